//! Tables and ranks of rows as a suite stores them.

use std::sync::Arc;

use super::*;
use crate::model::{
    self, Build, CaseId, Cell, CellKind, Direction, Metric, Outcome, Param, Part, Protocol,
    Provenance, Sheet, Snapshot, Status, Value,
};

/// The part with this label, in which `fold` is averaged.
fn part(label: &str) -> Option<Arc<Part>> {
    let mut words = label.split('-');
    let name = words.next().filter(|name| !name.is_empty())?;
    let param = |(key, text): (&str, &str)| Param {
        averaged: key == "fold",
        ..Param::new(key, text.parse::<i64>().unwrap().into(), text)
    };
    Some(
        Part::new(name.into(), words.filter_map(|w| w.split_once('=')).map(param).collect()).into(),
    )
}

fn sheet(loss: f64) -> Sheet {
    let cell = Cell { name: "loss".into(), value: loss.into(), kind: CellKind::Metric };
    Sheet { cells: vec![cell], ..Sheet::default() }
}

fn passed(loss: f64) -> Outcome {
    Outcome { status: Status::Passed, duration_ms: loss, base: sheet(loss), ..Outcome::default() }
}

fn with_settings(losses: &[(i64, f64)]) -> Outcome {
    let setting = |&(ef, loss): &(i64, f64)| Sheet {
        setting: vec![Param::new("ef", ef.into(), &ef.to_string())],
        ..sheet(loss)
    };
    Outcome { settings: losses.iter().map(setting).collect(), ..ended(Status::Passed) }
}

fn ended(status: Status) -> Outcome {
    Outcome { status, ..Outcome::default() }
}

/// An unoptimised run of a protocol `p` that minimises `loss` and `duration_ms`.
fn suite(cases: impl IntoIterator<Item = ([&'static str; 3], Outcome)>) -> Snapshot {
    let build = Build { opt_level: "0".into(), ..Build::default() };
    let run = Arc::new(Provenance { run: "r1".into(), build, ..Provenance::default() });
    let row = |(labels, outcome): ([&str; 3], _)| {
        let [protocol, challenger, dataset] = labels.map(part);
        let protocol = protocol.unwrap();
        let case = CaseId { protocol, challenger, dataset, repeat: 0, repeated: false };
        model::Row { case, outcome, run: run.clone() }
    };
    let direction = Direction::Minimize;
    let metric = |name: &str| Metric { name: name.into(), direction, ties: None, tolerance: None };
    let metrics = vec![metric("loss"), metric("duration_ms")];
    let protocols = vec![Protocol { name: "p".into(), metrics, ..Protocol::default() }.into()];
    Snapshot { protocols, rows: cases.into_iter().map(row).collect(), ..Snapshot::default() }
}

fn mean_ranks(board: &Leaderboard) -> Vec<(&str, f64)> {
    board.standings.iter().map(|standing| (&*standing.name, standing.mean_rank)).collect()
}

fn csv_of(snapshot: &Snapshot) -> String {
    let mut csv = Vec::new();
    write_csv(snapshot, &mut csv).unwrap();
    String::from_utf8(csv).unwrap()
}

/// The first board by `loss`, which the rows, their table and their file must all agree on.
fn board_of(snapshot: Snapshot, schema: Schema) -> Leaderboard {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_csv(&snapshot, file.as_file()).unwrap();
    let board = leaderboards(&snapshot).remove(0);
    let (table, read) =
        (Results::from_snapshot(snapshot.into()), Results::read(file.path()).unwrap());
    assert_eq!(read, table);
    let others = [
        table.leaderboards(),
        table.rank(&Schema::new().minimize("loss")),
        read.rank(&schema.minimize("loss")),
    ];
    for other in others {
        let other = other.unwrap().remove(0);
        assert_eq!((mean_ranks(&other), other.verdict()), (mean_ranks(&board), board.verdict()));
    }
    board
}

#[test]
fn each_setting_has_a_line_that_shares_the_cases_cells() {
    let mut outcome = with_settings(&[(10, 0.5), (40, 0.25)]);
    outcome.base.cells.push(Cell {
        name: "build_ms".into(),
        value: 2.0.into(),
        kind: CellKind::Step,
    });
    let failed = Outcome { message: Some("=1+1, \"no\"".into()), ..ended(Status::Failed) };
    let cases = [
        (["p", "hnsw-m=8", "d"], outcome),
        (["p", "flat", "d"], failed),
        (["p", "late", "d"], ended(Status::NotRun)),
    ];
    assert_eq!(
        csv_of(&suite(cases)),
        "case,protocol,challenger,dataset,challenger.m,challenger.ef,repeat,seed,status,gate,\
         duration_ms,build_ms,loss,message,run,commit,optimized\n\
         p::hnsw-m=8::d,p,hnsw-m=8-ef=10,d,8,10,0,0,passed,,0.0,2.0,0.5,,r1,,false\n\
         p::hnsw-m=8::d,p,hnsw-m=8-ef=40,d,8,40,0,0,passed,,0.0,2.0,0.25,,r1,,false\n\
         p::flat::d,p,flat,d,,,0,0,failed,,0.0,,,\"'=1+1, \"\"no\"\"\",r1,,false\n\
         p::late::d,p,late,d,,,0,0,not_run,,,,,,r1,,false\n"
    );
}

#[test]
fn a_crash_before_the_settings_fails_them_all() {
    let cases = [
        (["p", "hnsw", "easy"], with_settings(&[(10, 2.0), (40, 1.0)])),
        (["p", "hnsw", "hard"], ended(Status::Crashed)),
        (["p", "flat", "easy"], passed(3.0)),
        (["p", "flat", "hard"], passed(9.0)),
    ];
    let board = board_of(suite(cases), Schema::new());
    assert_eq!(mean_ranks(&board), [("hnsw-ef=40", 1.75), ("flat", 2.0), ("hnsw-ef=10", 2.25)]);
    assert_eq!([board.score(0, 1), board.score(1, 1)], [Score::Failed; 2]);
}

#[test]
fn a_setting_that_a_case_leaves_out_ranks_last() {
    let cases = [
        (["p", "hnsw", "easy"], with_settings(&[(10, 2.0), (40, 1.0)])),
        (["p", "hnsw", "hard"], with_settings(&[(10, 9.0)])),
    ];
    let board = board_of(suite(cases), Schema::new());
    assert_eq!((board.score(1, 1), board.rank(1, 1)), (Score::Skipped, Some(2.0)));
}

#[test]
fn averaged_parameters_pool_and_one_bad_fold_ranks_last() {
    let cases = [
        (["p-fold=0", "a", "x"], passed(1.0)),
        (["p-fold=0", "a", "y"], passed(0.0)),
        (["p-fold=0", "a", "z"], passed(0.0)),
        (["p-fold=0", "b", "x"], passed(2.0)),
        (["p-fold=0", "b", "y"], passed(f64::INFINITY)),
        (["p-fold=0", "b", "z"], passed(5.0)),
        (["p-fold=1", "a", "x"], passed(5.0)),
        (["p-fold=1", "a", "y"], ended(Status::Skipped)),
        (["p-fold=1", "b", "x"], passed(2.0)),
        (["p-fold=1", "b", "y"], passed(5.0)),
        (["p-fold=1", "b", "z"], passed(5.0)),
    ];
    let board = board_of(suite(cases), Schema::new().average("fold"));
    assert_eq!(mean_ranks(&board), [("b", 1.0), ("a", 2.0)]);
    let deviation = Some(8f64.sqrt());
    assert_eq!(board.score(0, 0), Score::Value { mean: 3.0, deviation, count: 2 });
    assert_eq!((board.score(0, 2), board.rank(0, 2)), (Score::NotRun, None));
    assert!(board.verdict().ends_with("; 1 dataset with cases not yet run is left out."));
}

#[test]
fn other_protocol_parameters_make_separate_leaderboards() {
    let cases =
        [(["p-k=1-fold=0", "a", "x"], passed(1.0)), (["p-k=2-fold=0", "a", "x"], passed(1.0))];
    let boards = leaderboards(&suite(cases));
    let primary = boards.iter().filter(|board| board.primary).map(|board| &*board.protocol);
    assert_eq!((boards.len(), primary.collect()), (4, vec!["p-k=1", "p-k=2"]));
}

#[test]
fn a_challenger_that_ran_nowhere_is_named_and_holds_nothing_up() {
    let cases = [
        (["p", "a", "x"], passed(1.0)),
        (["p", "b", "x"], passed(2.0)),
        (["p", "gpu", "x"], ended(Status::NotRun)),
    ];
    let board = board_of(suite(cases), Schema::new());
    assert_eq!(
        board.verdict(),
        "a ranks first on loss (mean rank 1.00 over 1 dataset), but there are too few datasets to \
         tell; gpu gave no result on any dataset and is left out."
    );
}

#[test]
fn a_timing_from_an_unoptimised_build_has_values_and_no_verdict() {
    let snapshot = suite([(["p", "a", "x"], passed(1.0)), (["p", "b", "x"], passed(2.0))]);
    let declared = leaderboards(&snapshot).remove(1);
    let table = Results::from_snapshot(snapshot.into());
    let named = table.rank(&Schema::new().minimize("duration_ms").dataset("dataset")).unwrap();
    for board in [&declared, &named[0]] {
        assert_eq!(board.score(1, 0).mean(), Some(2.0));
        assert!(board.standings.is_empty() && !board.is_best(0, 0));
        assert!(board.verdict().contains("unoptimised build"));
    }
}

#[test]
fn a_protocol_needs_neither_challenger_nor_dataset() {
    let board = board_of(suite([(["p", "", "x"], passed(1.0))]), Schema::new());
    assert_eq!(board.verdict(), "No verdict on loss: the protocol takes no challenger.");
    let cases = [(["p", "a", ""], passed(2.0)), (["p", "b", ""], passed(1.0))];
    assert_eq!(mean_ranks(&board_of(suite(cases), Schema::new())), [("b", 1.0), ("a", 2.0)]);
}

#[test]
fn a_filtered_table_ranks_the_rows_that_it_kept() {
    let cases = [("a", "x", 1.0), ("a", "y", 2.0), ("b", "x", 2.0), ("b", "y", 1.0)];
    let snapshot = suite(cases.map(|(c, d, loss)| (["p", c, d], passed(loss))));
    let table = Results::from_snapshot(snapshot.into()).filter(|row| row["dataset"] == "y");
    let board = table.sort_by(["loss"]).unwrap().leaderboard("loss").unwrap();
    assert_eq!(mean_ranks(&board), [("b", 1.0), ("a", 2.0)]);
}

#[test]
fn a_comparison_knows_the_declared_direction_and_keeps_timings_apart() {
    let table = |cases: [_; 4]| Results::from_snapshot(suite(cases).into());
    let old = table([
        (["p", "a", "x"], passed(1.0)),
        (["p", "a", "noise"], passed(0.3)),
        (["p", "a", "y"], passed(1.0)),
        (["p", "a", "gone"], passed(1.0)),
    ]);
    let new = table([
        (["p", "a", "fresh"], passed(1.0)),
        (["p", "a", "y"], ended(Status::Timeout)),
        (["p", "a", "noise"], passed(0.1 + 0.2)),
        (["p", "a", "x"], passed(0.5)),
    ]);
    let comparison = old.compare(&new, &Schema::new()).unwrap();
    let moves = |moves: &[Move]| -> Vec<_> {
        moves.iter().map(|m| (format!("{} {}", m.row, m.column), m.new.clone(), m.better)).collect()
    };
    let expected = [
        ("p::a::y status".into(), Value::from("timeout"), Some(false)),
        ("p::a::x loss".into(), 0.5.into(), Some(true)),
    ];
    assert_eq!(moves(&comparison.moved), expected);
    assert_eq!(
        moves(&comparison.timings),
        [("p::a::x duration_ms".into(), 0.5.into(), Some(true))]
    );
    assert_eq!([comparison.new, comparison.vanished], [["p::a::fresh"], ["p::a::gone"]]);
}

#[test]
fn a_file_knows_the_timings_whose_names_do_not_say_so() {
    let folder = tempfile::tempdir().unwrap();
    let saved = |file: &str, loss: f64, qps: f64| {
        let mut outcome = passed(loss);
        let cell = Cell { name: "qps, cold".into(), value: qps.into(), kind: CellKind::Timing };
        outcome.base.cells.push(cell);
        let snapshot = suite([(["p", "a", "x"], outcome.clone()), (["p", "b", "x"], outcome)]);
        Results::from_snapshot(snapshot.into()).save(folder.path().join(file)).unwrap();
        Results::read(folder.path().join(file)).unwrap()
    };
    for file in ["a.csv", "a.json", "a.jsonl"] {
        let old = saved(file, 1.0, 100.0);
        let is_unchanged = |new| old.compare(&new, &Schema::new()).unwrap().is_unchanged();
        assert!(is_unchanged(saved(file, 1.0, 120.0)) && !is_unchanged(saved(file, 2.0, 100.0)));
        let board = old.rank(&Schema::new().maximize("qps, cold")).unwrap().remove(0);
        assert!(board.unoptimized && board.standings.is_empty(), "{file}");
    }
}

/// The suite has `a` and `b` on these datasets.
fn planned(datasets: &[&str], snapshot: Snapshot) -> Snapshot {
    let grid = model::Grid {
        protocol: snapshot.protocols[0].clone(),
        variants: Vec::from_iter(part("p")),
        challengers: vec![part("a"), part("b")],
        datasets: datasets.iter().copied().map(part).collect(),
        repeats: 1,
    };
    Snapshot { catalog: model::Catalog(vec![grid]), ..snapshot }
}

#[test]
fn datasets_keep_the_plans_order_when_the_first_challenger_ran_on_a_later_one() {
    let cases = [("a", "z", 9.0), ("b", "x", 1.0), ("b", "y", 2.0), ("b", "z", 3.0)];
    let snapshot = suite(cases.map(|(c, d, loss)| (["p", c, d], passed(loss))));
    let board = leaderboards(&planned(&["x", "unrun", "y", "z"], snapshot)).remove(0);
    assert_eq!(board.datasets, ["x", "y", "z"].map(Arc::from));
    let means = [0, 1].map(|c| [0, 1, 2].map(|d| board.score(c, d).mean()));
    assert_eq!(means, [[None, None, Some(9.0)], [1.0, 2.0, 3.0].map(Some)]);
    assert_eq!((&board.ranked[..], board.rank(1, 2)), (&[2][..], Some(1.0)));
}

#[test]
fn a_case_that_was_not_selected_is_told_from_one_that_is_gone() {
    let old = suite(["x", "y", "gone"].map(|d| (["p", "a", d], with_settings(&[(1, 1.0)]))));
    let new = planned(&["x", "y"], suite([(["p", "a", "x"], with_settings(&[(2, 1.0)]))]));
    let [old, new] = [old, new].map(|snapshot| Results::from_snapshot(snapshot.into()));
    assert_eq!(
        old.selected_in(&new).unwrap().column("dataset").unwrap(),
        ["x", "gone"].map(Value::from)
    );
}
