//! Published tables, against values from SciPy and from the papers.

use bench_core::results::{Aggregate, Results, Schema};
use serde_json::Value as Json;

use crate::support::{Scratch, shared};

fn reference(name: &str) -> Json {
    serde_json::from_slice(&shared(&format!("reference/{name}.json"))).unwrap()
}

fn ranked(file: &str, options: &str) -> Json {
    let scratch = Scratch::new();
    scratch.write("table.csv", shared(file));
    scratch.json(format!("rank table.csv {options}").trim())
}

/// Everything in `ours` is in `theirs`, within `tolerance`.
fn assert_within(ours: &Json, theirs: &Json, tolerance: f64, place: &str) {
    match (ours, theirs) {
        (Json::Object(ours), _) => {
            assert!(!ours.is_empty(), "{place}");
            for (key, value) in ours.iter().filter(|(key, _)| *key != "method") {
                assert_within(value, &theirs[key], tolerance, &format!("{place}.{key}"));
            }
        }
        (Json::Array(ours), Json::Array(theirs)) => {
            assert_eq!(ours.len(), theirs.len(), "{place}");
            ours.iter().zip(theirs).for_each(|(a, b)| assert_within(a, b, tolerance, place));
        }
        (Json::Number(a), Json::Number(b)) => {
            let gap = (a.as_f64().unwrap() - b.as_f64().unwrap()).abs();
            assert!(gap <= tolerance, "{place}: {a} is not {b}");
        }
        _ => assert_eq!(ours, theirs, "{place}"),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_ranking_table_gives_its_reference_values() {
    for name in
        ["amlb2019_1h", "demsar2006_printed", "demsar2006_untied", "pysad_auroc", "ucr_aeon"]
    {
        let ours = ranked(&format!("ranking/{name}.csv"), "--maximize value");
        let theirs = reference(&format!("ranking_{name}"));
        let keys = "challengers datasets mean_ranks friedman iman_davenport nemenyi pairs";
        for key in keys.split(' ') {
            assert_within(&ours[key], &theirs[key], 1e-6, &format!("{name}.{key}"));
        }
        assert!(ours["pairs"].as_array().unwrap().iter().all(|pair| pair["method"] == "exact"));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn demsars_table_gives_his_published_figures() {
    let ours = ranked("ranking/demsar2006_untied.csv", "--maximize value");
    let published =
        serde_json::json!({ "C4.5": 3.143, "C4.5+m": 2.000, "C4.5+cf": 2.893, "C4.5+m+cf": 1.964 });
    assert_within(&published, &ours["mean_ranks"], 5e-4, "mean_ranks");
    assert_within(&1.25.into(), &ours["nemenyi"]["0.05"]["cd"], 5e-3, "cd");
}

#[test]
#[ignore = "needs ../shared"]
fn a_wide_table_with_bold_cells_ranks_as_its_long_form() {
    let ours = ranked("pysad/auroc.csv", "--wide --maximize auroc");
    assert_within(
        &reference("ranking_pysad_auroc")["mean_ranks"],
        &ours["mean_ranks"],
        1e-6,
        "ranks",
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_automl_benchmarks_files_aggregate_to_their_reference_values() {
    for (file, expected) in reference("amlb")["files"].as_object().unwrap() {
        let table = Results::read(Scratch::new().write("amlb.csv", shared(file))).unwrap();
        assert_eq!(expected["rows"], table.len());
        let cells = expected["cells"].as_array().unwrap();
        let keys =
            ["task", "framework", "constraint"].into_iter().filter(|k| cells[0][k].is_string());
        let ours = table.group_by(keys.clone()).unwrap().aggregate([
            Aggregate::count("fold").named("rows"),
            Aggregate::count("result").named("ok"),
            Aggregate::mean("result").named("mean"),
            Aggregate::std_dev("result").named("sd"),
        ]);
        let ours: Vec<Json> = ours.unwrap().records().unwrap();
        assert_eq!(ours.len(), cells.len());
        for own in &ours {
            let cell = cells.iter().find(|cell| keys.clone().all(|key| cell[key] == own[key]));
            assert_within(own, cell.unwrap(), 1e-6, file);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_automl_benchmarks_files_rank_with_no_options() {
    let table =
        Results::read(Scratch::new().write("a.csv", shared("amlb/2019_results_small-8c1h.csv")));
    let board = table.unwrap().rank(&Schema::new()).unwrap().remove(0);
    assert_eq!((board.challengers.len(), board.ranked.len()), (5, 16));
    // `car` is scored by log loss, of which TPOT has the least.
    let car = board.datasets.iter().position(|name| **name == *"car").unwrap();
    assert_eq!(&*board.challengers[board.best_on(car)[0]], "TPOT");

    let by_budget = ranked("amlb/2023_results_slice.csv", "");
    assert_eq!(by_budget.as_array().unwrap().len(), 5);
    let longest = ranked("amlb/2023_results_slice.csv", "--protocol 4h8c");
    assert_eq!((&longest["challengers"], &longest["datasets"]), (&8.into(), &12.into()));
}
