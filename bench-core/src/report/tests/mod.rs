//! The report on tables that are empty, degenerate, hostile or large.

mod snapshots;
mod speed;

use std::{collections::BTreeMap, fs, path::Path, sync::Arc};

use serde_json::{Value as Json, json};

use super::{History, HistoryPoint, publish, summary, write_report};
use crate::model::{
    Attachment, CellKind, Direction, Outcome, Param, SeriesStyle, Sheet, Snapshot, TableName,
};
use snapshots::{cell, declare, failed, grid, metric, names, passed, run, series};

const NONE: [&str; 0] = [];

/// What `publish` left behind.
struct Output {
    terminal: String,
    page: String,
    figures: BTreeMap<String, String>,
}

impl Output {
    fn of(snapshot: &Snapshot) -> Self {
        Self::within(tempfile::tempdir().unwrap().path(), snapshot, &[])
    }

    /// Also checks what must hold for any table.
    fn within(folder: &Path, snapshot: &Snapshot, histories: &[History]) -> Self {
        let published = publish(snapshot, folder, histories).unwrap();
        let files = fs::read_dir(folder.join("figures")).into_iter().flatten().map(Result::unwrap);
        let read = |file: fs::DirEntry| {
            (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
        };
        let output = Self {
            terminal: published.to_string(),
            page: fs::read_to_string(&published.report).unwrap(),
            figures: files.map(read).collect(),
        };
        assert!(output.terminal.starts_with(&summary(snapshot)));
        assert!(!output.terminal.contains(|c: char| c.is_control() && c != '\n'));
        for (name, svg) in &output.figures {
            assert!(!svg.trim_end().contains(char::is_control), "{name}");
            let tags = svg.split('<').filter_map(|part| Some(part.split_once('>')?.0));
            for tag in tags.filter(|tag| !tag.starts_with("svg")) {
                assert!(!tag.contains("NaN") && !tag.contains("inf"), "{name}: {tag}");
            }
        }
        output
    }

    /// One column of the page's table, decoded as its script does.
    fn column(&self, name: &str) -> Vec<Json> {
        let data = self.page.split_once(r#"id="lines">"#).unwrap().1;
        let data: Json = serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap();
        let column = data["columns"].as_array().unwrap().iter().position(|n| n == name).unwrap();
        let mut above = Json::Null;
        let cell = |line: &Json| {
            if let Some(pair) = line.as_array().unwrap().chunks(2).find(|pair| pair[0] == column) {
                above = pair[1].clone();
            }
            above.clone()
        };
        data["lines"].as_array().unwrap().iter().map(cell).collect()
    }
}

#[test]
fn a_small_suite_shows_its_values_and_verdict() {
    let snapshot = grid(&["slow", "quick"], &["iris", "wine"], 1, |c, d| match (c, d) {
        (0, 1) => failed("diverged"),
        _ => passed(0.5 - 0.25 * c as f64),
    });
    let expected = "\
fit: loss, lower is better (* best)
  dataset   quick     slow
  iris     0.2500*  0.5000
  wine     0.2500*  failed

  #  challenger  mean rank  95% interval  wins  ties  losses  no result on
  1  quick            1.00  1.00 to 1.00     2     0       0
  2  slow             2.00  2.00 to 2.00     0     0       2     1 dataset
quick ranks first on loss (mean rank 1.00 over 2 datasets), but there are too few datasets to tell.

demo: 4 cases, 3 passed, 1 failed
";
    assert_eq!(summary(&snapshot), expected);
    let Output { page, figures, .. } = Output::of(&snapshot);
    assert!(page.find("diverged").unwrap() < page.find("ranks first").unwrap());
    let kinds = ["loss-bars", "loss-heat-map", "loss-ranks", "quality-time", "steps"];
    assert!(figures.keys().eq(&kinds.map(|kind| format!("fit-{kind}.svg"))));
    assert!(figures.values().all(|svg| page.contains(svg)));
}

#[test]
fn degenerate_tables_render_and_claim_nothing() {
    let (three, many) = (names("c", 3), names("d", 20));
    let snapshots = [
        grid(&three, &many, 1, |_, _| passed(f64::NAN)),
        grid(&["alone"], &many, 1, |_, d| passed(d)),
        grid(&three, &["only"], 1, |c, _| passed(c)),
        grid(&three, &many, 2, |_, _| passed(0.0)),
        grid(&three, &many, 1, |_, _| failed("no")),
        grid(&three, &many, 1, |_, _| Outcome::default()),
        grid(&NONE, &NONE, 1, |_, _| passed(1)),
        Snapshot::default(),
    ];
    for snapshot in snapshots {
        let output = Output::of(&snapshot);
        assert_eq!(output.column("status").len(), snapshot.rows.len());
        for text in [output.terminal, output.page] {
            assert!(!text.contains("significantly") && !text.contains("CD ="), "{text}");
        }
    }
}

#[test]
fn any_numbers_give_finite_drawings() {
    let mut rng = fastrand::Rng::with_seed(1);
    let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, 5e-324, 0.0, -0.0];
    for _ in 0..150 {
        let (challengers, datasets) = (names("c", rng.usize(..4)), names("d", rng.usize(..4)));
        let (repeats, has_settings, share) = (rng.u32(1..4), rng.bool(), rng.f64());
        let mut fork = rng.fork();
        let mut any =
            || if fork.f64() < share { fork.choice(odd).unwrap() } else { fork.f64() - 0.3 };
        let mut snapshot = grid(&challengers, &datasets, repeats, |_, _| {
            let mut outcome = if rng.u8(..12) == 0 { failed("no") } else { passed(any()) };
            outcome.base.cells.push(cell("fit_ms", any().abs(), CellKind::Step));
            for style in [SeriesStyle::Points, SeriesStyle::Line, SeriesStyle::Convergence] {
                let points = (0..rng.usize(..5)).map(|_| (any(), any()));
                outcome.base.attachments.push(series(&format!("{style:?}"), style, points));
            }
            let setting = vec![Param::new("ef", 1.into(), "1")];
            outcome.settings.extend(has_settings.then(|| Sheet { setting, ..Sheet::default() }));
            outcome
        });
        let protocol = declare(&mut snapshot);
        protocol.metrics.push(metric("fit_ms", Direction::Maximize));
        protocol.tradeoffs.push(("loss".into(), "fit_ms".into()));
        let point = |day: u8| HistoryPoint {
            label: day.to_string(),
            value: any(),
            expected: Some((any(), any())),
            tripped: rng.bool(),
            is_break: rng.bool(),
        };
        let history = History { title: "drift".into(), points: (0..4).map(point).collect() };
        let output = Output::within(tempfile::tempdir().unwrap().path(), &snapshot, &[history]);
        assert!(output.figures.contains_key("history-drift.svg"));
    }
}

#[test]
fn text_stays_text() {
    let hostile = ["</script><script>alert(1)</script>", "\u{1b}[2J\"'&\n<!--", "../=1+1|_%\\"];
    let mut snapshot = grid(&hostile, &hostile, 1, |c, d| {
        let mut outcome = if c == d { failed(hostile[c]) } else { passed(c) };
        outcome.base.gate = Some(hostile[d].into());
        outcome.base.cells.push(cell(hostile[c], hostile[d], CellKind::Metric));
        outcome.base.attachments.push(series(
            hostile[d],
            SeriesStyle::Line,
            [(0.0, 1.0)].into_iter(),
        ));
        outcome
    });
    snapshot.suite = hostile.concat();
    snapshot.notes.push(hostile.concat());
    let output = Output::of(&snapshot);
    assert_eq!(output.page.matches("<script").count(), 2);
    assert!(!output.page.contains("<!--"));
    assert!(output.terminal.contains(r"\u{1b}[2J"));
    assert_eq!(output.column("dataset")[..3], hostile);
    assert_eq!(output.figures.keys().filter(|name| name.contains("series")).count(), 3);
    assert!(output.figures.values().all(|svg| !svg.contains("<script")));
}

#[test]
fn the_pages_table_keeps_special_values_apart() {
    let values =
        [0.0.into(), (-0.0).into(), f64::NAN.into(), (1u64 << 63).into(), Default::default()];
    let snapshot = grid(&NONE, &names("d", 5), 1, |_, d| passed(crate::Value::clone(&values[d])));
    let column = Json::from(Output::of(&snapshot).column("loss"));
    assert_eq!(column.to_string(), r#"[0.0,-0.0,["NaN"],["9223372036854775808"],null]"#);
}

#[test]
fn rows_link_to_the_files_that_they_have() {
    let mut snapshot = grid(&["a"], &names("d", 3), 1, |_, _| passed(1));
    snapshot.rows[0].outcome.logged = true;
    snapshot.rows[1].outcome.base.attachments.push(Attachment::File("artifacts/x/a #1.txt".into()));
    let folder = tempfile::tempdir().unwrap();
    let profile = format!("runs/first/profiles/{}.svg", snapshot.rows[0].case.file_stem());
    fs::create_dir_all(folder.path().join("runs/first/profiles")).unwrap();
    fs::write(folder.path().join(&profile), "").unwrap();
    let expected = [
        json!(["log", snapshot.rows[0].log_path(), "flamegraph", profile]),
        json!(["a #1.txt", "runs/first/artifacts/x/a%20%231.txt"]),
        json!([]),
    ];
    assert_eq!(Output::within(folder.path(), &snapshot, &[]).column("links"), expected);
}

#[test]
fn other_builds_and_limits_are_pointed_out() {
    let mut snapshot = grid(&["a", "b"], &["d"], 1, |c, _| passed(c));
    let output = Output::of(&snapshot);
    assert!(
        !output.terminal.contains("note:")
            && !output.figures["fit-steps.svg"].contains("unoptimised")
    );

    let mut older = run("earlier", "0");
    Arc::make_mut(&mut older).limits.cores = Some(1);
    snapshot.rows[1].run = older.clone();
    snapshot.runs.push(older);
    declare(&mut snapshot).metrics[0].name = "duration_ms".into();
    let output = Output::of(&snapshot);
    assert_eq!(output.column("older build"), [false, true]);
    for words in ["different builds", "different limits", "unoptimised build"] {
        assert!(output.terminal.contains(words) && output.page.contains(words), "{words}");
    }
    assert!(output.figures.values().all(|svg| svg.contains("unoptimised build")));
}

#[test]
fn giving_up_on_a_slow_dataset_does_not_look_quick() {
    let snapshot = grid(&["quitter", "stayer"], &["easy", "hard"], 1, |c, d| match (c, d) {
        (0, 1) => failed("too hard"),
        _ => Outcome { duration_ms: [[7.0, 0.0], [3.0, 999.0]][c][d], ..passed(1) },
    });
    let steps = &Output::of(&snapshot).figures["fit-steps.svg"];
    assert!(steps.contains(">7</text>") && steps.contains(">3</text>"), "{steps}");
}

#[test]
fn a_protocol_without_challenger_or_metric_lists_what_it_recorded() {
    let mut snapshot = grid(&NONE, &["orders", "users"], 1, |_, d| passed(d + 10));
    declare(&mut snapshot).metrics.clear();
    let Output { terminal, figures, .. } = Output::of(&snapshot);
    assert!(
        terminal.starts_with("fit\n  case    status  loss  duration_ms\n  orders  passed    10")
    );
    assert!(figures["fit-loss-bars.svg"].contains(">11</text>"));
}

#[test]
fn a_large_table_stays_bounded_and_says_so() {
    let snapshot = grid(&names("challenger-", 50), &names("d", 450), 1, |c, d| passed(c * d % 97));
    let output = Output::of(&snapshot);
    let tables = output.terminal.lines().filter(|line| line.starts_with("  "));
    assert!(output.terminal.lines().count() < 40 && tables.map(str::len).max() <= Some(160));
    assert!(output.figures.len() < 12 && output.page.len() < 2_500_000);
    assert!(output.page.contains("the first 40 of 50 challengers"));
    assert!(output.page.contains("the first 400 of 450 datasets"));
    assert_eq!(output.column("loss").len(), 50 * 450);
}

#[test]
fn only_our_stale_figures_go() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, figures) = (folder.path(), folder.path().join("figures"));
    Output::within(folder, &grid(&["a", "b"], &["x", "y"], 1, |c, _| passed(c)), &[]);
    fs::copy(figures.join("fit-loss-ranks.svg"), figures.join("for-the-paper.svg")).unwrap();
    let mut quick = grid(&["a"], &["x"], 1, |_, _| passed(2));
    quick.table = TableName("quick".into());
    assert_eq!(Output::within(folder, &quick, &[]).figures.len(), 6);
    assert!(folder.join("figures-quick/fit-loss-bars.svg").exists());

    let output = Output::within(folder, &grid(&["a"], &["x"], 1, |_, _| passed(1)), &[]);
    assert!(output.figures.keys().eq(["fit-loss-bars.svg", "for-the-paper.svg"]));
    fs::write(folder.join("plain"), "").unwrap();
    let permissions = |name| fs::metadata(folder.join(name)).unwrap().permissions();
    assert_eq!(permissions("results.csv"), permissions("plain"));
}

#[test]
fn the_table_is_written_when_the_report_cannot_be() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("report.html")).unwrap();
    let error =
        publish(&grid(&["a"], &["x"], 1, |_, _| passed(1)), folder.path(), &[]).unwrap_err();
    assert!(format!("{error:#}").contains("results.csv is up to date, but the report is not"));
    assert_eq!(fs::read_to_string(folder.path().join("results.csv")).unwrap().lines().count(), 2);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn another_tools_table_has_no_times_or_provenance() {
    let mut snapshot = grid(&["a", "b"], &["x", "y"], 1, |c, _| passed(c));
    snapshot.runs.clear();
    snapshot.rows.iter_mut().for_each(|row| row.run = Arc::default());
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("theirs.html");
    write_report(&snapshot, &page, &folder.path().join("their figures"), &[]).unwrap();
    let page = fs::read_to_string(page).unwrap();
    assert!(page.contains("their%20figures/fit-loss-ranks.svg"));
    assert!(!page.contains("Provenance") && !page.contains("duration_ms"));
    assert!(!folder.path().join("results.csv").exists());
}
