//! The bag, logs, `#[context]` and `#[synthesis]`.

use std::fs;

use bench_tests::{Line, finish, sandbox};

fn number(line: &Line, column: &str) -> f64 {
    line[column].parse().unwrap()
}

#[test]
fn values_keep_every_bit_through_the_journal() {
    let sandbox = sandbox!("recording");
    sandbox.run(&["values"]).assert_success();
    let fresh = sandbox.row("values");
    let cells = ["huge", "negative_zero", "nan", "infinite", "third", "absent", "label", "shape"]
        .map(|it| &fresh[it]);
    let layers = r#"{"layers":[3,4]}"#;
    assert_eq!(
        cells,
        [
            "18446744073709551615",
            "-0.0",
            "NaN",
            "-inf",
            "0.3333333333333333",
            "",
            "a \"b\", c",
            layers
        ]
    );
    sandbox.run(&["--exact", "synthesis"]).assert_success();
    assert_eq!(sandbox.row("values"), fresh);
}

#[test]
fn steps_nest_and_add_up_across_threads() {
    let sandbox = sandbox!("recording");
    sandbox.run(&["steps"]).assert_success();
    let row = sandbox.row("steps");
    assert!(number(&row, "inner_ms") >= 30.0 && number(&row, "outer_ms") >= 10.0);
    assert!(number(&row, "duration_ms") >= number(&row, "outer_ms"));
    assert_eq!(row["seen"], row["inner_ms"]);
    assert_eq!([&row["tick_ms"], &row["ticks_per_s"]], ["100.0", "1000000.0"]);
}

#[test]
fn a_measurement_gives_a_median_and_a_rate() {
    let sandbox = sandbox!("recording");
    let ran = sandbox.run(&["measured"]).assert_success();
    let row = sandbox.row("measured");
    assert!(number(&row, "nap_ms") >= 2.0 && number(&row, "duration_ms") >= 220.0);
    assert!((number(&row, "nap_ms") * number(&row, "naps_per_s") - 1000.0).abs() < 1e-6);
    assert_eq!(ran.text().contains("unoptimised"), cfg!(debug_assertions), "{}", ran.text());
}

#[test]
fn each_setting_is_a_row_that_shares_the_base() {
    let sandbox = sandbox!("recording");
    let ran = sandbox.run(&["search"]).assert_failure();
    ran.assert_says("the declared metric `recall` under the setting ef=40 was not recorded");
    let describe = |line: &Line| {
        ["challenger", "challenger.ef", "size", "recall", "status"].map(|it| &*line[it]).join(" ")
    };
    assert_eq!(
        sandbox.table().iter().take(6).map(describe).collect::<Vec<_>>(),
        [
            "graph-links=8-ef=10 10 8 0.18 passed",
            "graph-links=8-ef=40 40 8 0.48 passed",
            "graph-links=16-ef=10 10 16 0.26 passed",
            "graph-links=16-ef=40 40 16 0.56 passed",
            "graph-links=8-ef=10 10 8 0.18 failed",
            "graph-links=8-ef=40 40 8  failed",
        ]
    );
}

#[test]
fn a_skip_keeps_its_reason_and_fails_nothing() {
    let sandbox = sandbox!("recording");
    sandbox.run(&["skipping"]).assert_success().assert_says("ignored (no rows)");
    let row = sandbox.row("skipping");
    assert_eq!([&row["status"], &row["message"], &row["rows"]], ["skipped", "no rows", "0"]);
}

#[test]
fn a_log_has_events_from_every_source_and_obeys_rust_log() {
    let sandbox = sandbox!("recording");
    let log = |filter: &str| {
        finish(sandbox.command(&["logging"]).env("RUST_LOG", filter)).assert_success();
        sandbox.logs().first().map(|log| fs::read_to_string(log).unwrap())
    };
    let default = log("").unwrap();
    let lines: Vec<_> = default.lines().collect();
    assert_eq!(lines.len(), 2, "{default}");
    assert!(
        lines[0].contains("WARN recording: tests/suites/recording.rs:")
            && lines[0].ends_with("from the log crate"),
        "{default}"
    );
    assert!(lines[1].ends_with("from another thread answer=42"));
    assert!(log("recording=debug").unwrap().contains("a detail"));
    assert_eq!(log("error"), None);
}

#[test]
fn a_synthesis_runs_after_the_cases_and_sees_the_whole_table() {
    let sandbox = sandbox!("recording");
    let ran = sandbox.run(&["forgets=false::graph-links=8", "synthesis"]).assert_failure();
    assert_eq!(ran.tests()[1..], ["synthesis::best_recall", "synthesis"]);
    ran.assert_says("no recall is above 0.5");
    sandbox.run(&["forgets=false::graph-links=16"]).assert_success();
    sandbox.run(&["best_recall"]).assert_success().assert_says("the best recall is 0.56");

    let provenance = fs::read_to_string(sandbox.runs()[0].join("provenance.json")).unwrap();
    let provenance: serde_json::Value = serde_json::from_str(&provenance).unwrap();
    assert_eq!(provenance["context"]["driver"], serde_json::json!(["cuda", 12]));
}

#[test]
fn no_verdict_rests_on_some_of_the_folds_or_on_outdated_rows() {
    const NO_VERDICT: &str = "every dataset has cases not yet run";
    let mut sandbox = sandbox!("recording");
    sandbox.run(&["folded-fold=0"]).assert_says(NO_VERDICT);
    sandbox.run(&["folded-fold=1"]).assert_says("graph-links=8-width=0 ranks first");
    sandbox.write("grown", "");
    sandbox.rebuild();
    sandbox.run(&["folded-fold=1"]).assert_says(NO_VERDICT);
    sandbox.run(&["folded-fold=0"]).assert_says("share first place");
}
