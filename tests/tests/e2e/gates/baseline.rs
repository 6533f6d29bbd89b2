//! Accepted values.

use bench_tests::{Sandbox, sandbox};

use super::{as_nextest, commit, failed, git, results};

pub const FILE: &str = "baselines/gates/baseline.jsonl";

/// Two cases, `detect::scores-a` and `detect::scores-b`, both accepted.
pub fn accepted() -> Sandbox {
    let sandbox = sandbox!("gates");
    sandbox.write("scores/a.txt", "");
    sandbox.write("scores/b.txt", "");
    sandbox.run(&["--accept"]).assert_success();
    sandbox
}

#[test]
fn a_move_past_the_tolerance_fails_and_the_printed_command_accepts_only_that_row() {
    let sandbox = accepted();
    sandbox.write("scores/a.txt", "auroc=0.894");
    sandbox.write("scores/b.txt", "auroc=0.896");
    commit(&sandbox);
    let ran = sandbox.run(&[]).assert_failure().assert_says(
        "`auroc` moved from 0.9 to 0.894 (worse), by more than its tolerance of 0.005",
    );
    assert_eq!(failed(&ran), ["detect::scores-a"]);
    let row = sandbox.row("detect::scores-a");
    assert_eq!((&*row["status"], &*row["auroc"]), ("passed", "0.894"));
    assert!(row["gate"].contains("worse"));
    assert_eq!(git(&sandbox, "status --porcelain"), "");

    sandbox.paste(&ran.command_with("--accept")).assert_success();
    sandbox.run(&[]).assert_success();
    assert_eq!(git(&sandbox, "status --porcelain"), format!(" M {FILE}\n"));
    assert_eq!(git(&sandbox, "diff --numstat"), format!("1\t1\t{FILE}\n"));
    assert_eq!(
        sandbox.read(FILE),
        r#"{"format":1}
{"case":["detect","","scores-a",0],"values":{"auroc":0.894,"hits":7,"loss":2.0}}
{"case":["detect","","scores-b",0],"values":{"auroc":0.9,"hits":7,"loss":2.0}}
"#
    );
}

#[test]
fn each_metric_has_its_own_tolerance_and_each_table_its_own_baseline() {
    let sandbox = accepted();
    sandbox.write("scores/a.txt", "loss=0.1");
    sandbox.write("scores/b.txt", "loss=2.3 hits=8");
    let ran =
        sandbox.run(&[]).assert_says("`hits` moved from 7 to 8 (better), by more than rounding");
    assert_eq!(failed(&ran.assert_says("relative tolerance of 0.1")), ["detect::scores-b"]);

    let before = sandbox.read(FILE);
    sandbox.run(&["--seed", "1"]).assert_success();
    sandbox.run(&["--seed", "1", "--accept"]).assert_success();
    assert!(sandbox.read("baselines/gates/baseline-seed=1.jsonl").contains("2.3"));
    assert_eq!(sandbox.read(FILE), before);
}

#[test]
fn without_a_baseline_nothing_fails_and_nothing_is_written() {
    let sandbox = sandbox!("gates");
    sandbox.write("scores/a.txt", "");
    sandbox.run(&[]).assert_success();
    assert!(!sandbox.root().join("baselines").exists());
}

#[test]
fn new_skipping_and_vanished_cases_fail_until_each_is_accepted() {
    let sandbox = accepted();
    std::fs::rename(sandbox.root().join("scores/a.txt"), sandbox.root().join("scores/c.txt"))
        .unwrap();
    sandbox.write("scores/b.txt", "end=skip");
    let ran = sandbox.run(&[]).assert_says("the case is new").assert_says("now skips: one class");
    let ran = ran.assert_says("1 accepted case vanished from the suite:\ndetect::scores-a");
    assert_eq!(failed(&ran), ["detect::scores-b", "detect::scores-c", "synthesis"]);
    sandbox.run(&["--dataset", "scores-c", "--accept"]).assert_success();
    sandbox.paste(&ran.command_with("scores-b")).assert_success();
    assert_eq!(failed(&sandbox.run(&[])), ["synthesis"]);
    sandbox.paste(&ran.command_with("synthesis")).assert_success();
    sandbox.run(&[]).assert_success();
    assert_eq!(sandbox.read(FILE).lines().count(), 2);
}

#[test]
fn a_case_that_fails_keeps_its_accepted_row() {
    let sandbox = accepted();
    let before = sandbox.read(FILE);
    sandbox.write("scores/a.txt", "end=error");
    sandbox.run(&["--accept"]).assert_failure();
    results(&sandbox, &["accept"]).assert_success().assert_says("1 case that did not pass");
    assert_eq!(sandbox.read(FILE), before);
}

#[test]
fn a_setting_is_gated_as_a_challenger_is() {
    let sandbox = accepted();
    sandbox.write("scores/a.txt", "ef=10,20");
    sandbox.run(&["--accept"]).assert_success();
    sandbox.write("scores/a.txt", "ef=10,20 at20=0.5");
    sandbox.run(&[]).assert_failure().assert_says("`auroc` under the setting ef=20 moved");
    let flagged: Vec<_> = sandbox.table().iter().map(|row| !row["gate"].is_empty()).collect();
    assert_eq!(flagged, [false, true, false]);
    sandbox.write("scores/a.txt", "ef=10,30");
    let ran = sandbox.run(&[]).assert_says("under the setting ef=30 is new");
    let ran = ran.assert_says("under the setting ef=20 has vanished");
    sandbox.paste(&ran.command_with("--accept")).assert_success();
    sandbox.run(&[]).assert_success();
}

#[test]
fn running_other_cases_than_the_suite_declares_finds_and_changes_nothing() {
    let sandbox = accepted();
    sandbox.write("sizes", "3");
    sandbox.write("spare", "x");
    sandbox.run(&["--accept", "--include-ignored"]).assert_success();
    let before = sandbox.read(FILE);
    assert_eq!(before.lines().count(), 7);
    for flags in
        ["--repeats=2", "--param=sized.size=1,9", "scores-a", "--skip=sized", "--tag=scores"]
    {
        sandbox.run(&[flags]).assert_success();
        sandbox.run(&[flags, "--accept"]).assert_success();
        assert_eq!(sandbox.read(FILE), before, "{flags}");
    }
}

#[test]
fn a_damaged_baseline_is_named_and_never_overwritten() {
    let sandbox = accepted();
    let good = sandbox.read(FILE);
    let last = good.lines().last().unwrap();
    for (text, complaint) in [
        (
            format!("{good}<<<<<<< HEAD\n{last}\n=======\n>>>>>>> other\n"),
            ":4 is in a merge conflict",
        ),
        (good.replace('"', "\"\"").replace(',', ";"), ":1 is damaged"),
        (good.replace("0.9", "0,9"), ":2 is damaged"),
        (good.replace("0.9", "null"), "not a number"),
        (String::new(), "it is empty"),
        (format!("{good}{}\n", last.replace("0.9", "0.8")), "two lines with different values"),
        (good.replace(":1}", ":2}"), "update bench-core"),
    ] {
        sandbox.write(FILE, &text);
        sandbox.run(&["--accept"]).assert_failure().assert_says(complaint);
        results(&sandbox, &["accept"]).assert_failure().assert_says(complaint);
        assert_eq!(sandbox.read(FILE), text);
    }
    sandbox.write(FILE, format!("\u{feff}{good}\n{last}").replace('\n', "\r\n").replace(',', ", "));
    sandbox.run(&[]).assert_success();
    sandbox.run(&["--exact", "detect::scores-a"]).assert_success();
}

#[test]
fn processes_that_accept_at_once_lose_no_row() {
    let sandbox = sandbox!("gates");
    sandbox.write("sizes", "12");
    let tests: Vec<_> = (0..12).map(|size| format!("sized-size={size}")).collect();
    for ran in as_nextest(&sandbox, "first", &tests, true) {
        ran.assert_success();
    }
    assert_eq!(sandbox.read(FILE).lines().count(), 13);

    sandbox.write("sizes", "11");
    sandbox.write(FILE, sandbox.read(FILE).replace(r#""cost":1.0"#, r#""cost":2.0"#));
    let tests = ["sized-size=6", "sized-size=7", "synthesis"].map(String::from);
    let [same, moved, synthesis] =
        as_nextest(&sandbox, "second", &tests, false).try_into().unwrap();
    same.assert_success();
    moved.assert_failure().assert_says("from 2.0 to 1.0 (better)");
    synthesis.assert_failure().assert_says("sized-size=11");
}

#[test]
fn accepting_stored_results_clears_their_findings_without_a_run() {
    let sandbox = accepted();
    sandbox.write("scores/a.txt", "auroc=0.5");
    sandbox.write("scores/c.txt", "");
    std::fs::remove_file(sandbox.root().join("scores/b.txt")).unwrap();
    sandbox.run(&[]).assert_failure();
    let runs = sandbox.runs();

    results(&sandbox, &["accept", "scores-c"]).assert_success();
    assert!(sandbox.read(FILE).contains("scores-b"));
    assert!(sandbox.row("detect::scores-a")["gate"].contains("worse"));
    results(&sandbox, &["accept"]).assert_success().assert_says("vanished: detect::scores-b");
    assert_eq!(sandbox.runs(), runs);
    assert!(sandbox.table().iter().all(|row| row["gate"].is_empty()));
    assert!(!sandbox.read("bench-results/gates/report.html").contains("tripped a gate"));
    sandbox.run(&["--failed"]).assert_success().assert_says("0 of 2 cases have not passed");
    sandbox.run(&[]).assert_success();
}

#[test]
fn an_old_stored_row_does_not_undo_a_newer_baseline() {
    let sandbox = accepted();
    let pulled = sandbox.read(FILE).replacen("0.9", "0.7", 1);
    sandbox.write(FILE, &pulled);
    sandbox.run(&["scores-b"]).assert_success();
    results(&sandbox, &["accept"]).assert_success();
    assert_eq!(sandbox.read(FILE), pulled);
}

#[test]
fn a_case_that_skips_keeps_its_row_unless_it_is_accepted_by_name() {
    let sandbox = accepted();
    let before = sandbox.read(FILE);
    sandbox.write("scores/a.txt", "end=skip");
    let ran = sandbox.run(&["--accept"]).assert_says("now skips");
    assert_eq!(failed(&ran), ["detect::scores-a"]);
    sandbox.run(&["scores-a", "--accept"]).assert_failure();
    as_nextest(&sandbox, "run", &["detect::scores-a".into()], true).remove(0).assert_failure();
    results(&sandbox, &["accept"]).assert_failure().assert_says("--exact");
    assert_eq!(sandbox.read(FILE), before);

    sandbox.paste(&ran.command_with("--accept")).assert_success();
    assert!(!sandbox.read(FILE).contains("scores-a"));
    sandbox.write(FILE, before);
    sandbox.run(&[]).assert_failure();
    results(&sandbox, &["accept", "--exact", "detect::scores-a"]).assert_success();
    sandbox.run(&[]).assert_success();
}

#[test]
fn an_unoptimised_build_leaves_timings_alone() {
    let sandbox = sandbox!("gates");
    sandbox.write("timed", "a bb");
    let ran = sandbox.run(&["--accept"]).assert_success();
    assert_eq!(ran.text().matches("neither gated nor watched").count(), 1);
    results(&sandbox, &["accept"]).assert_success();
    assert!(!sandbox.read(FILE).contains("fit_ms"));

    let slow = sandbox.read(FILE).replace("}}", r#","fit_ms":500.0}}"#);
    sandbox.write(FILE, &slow);
    sandbox.run(&[]).assert_success();
    as_nextest(&sandbox, "run", &["timed-name=a".into()], false).remove(0).assert_success();
    sandbox.write(FILE, slow.replace(r#""cost":2"#, r#""cost":3"#));
    assert_eq!(failed(&sandbox.run(&[])), ["timed-name=bb"]);
    let ran = sandbox.run(&["--resume", "--accept"]).assert_success();
    assert_eq!(ran.text().matches("neither gated nor watched").count(), 1);
    assert_eq!(sandbox.read(FILE), slow);
    let history = sandbox.root().join("baselines/gates/history");
    assert!(!history.exists());

    // What counts is the build that made a row.
    sandbox.run(&[]).assert_success();
    let path = sandbox.runs().pop().unwrap().join("provenance.json");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(path, text.replace(r#""opt_level": "0""#, r#""opt_level": "3""#)).unwrap();
    results(&sandbox, &["accept"]).assert_success().assert_says("2 cases changed");
    assert!(sandbox.read(FILE).contains("fit_ms") && history.exists());
}

#[test]
fn many_moves_are_accepted_at_once_and_a_constraint_without_a_baseline_says_so() {
    let sandbox = accepted();
    sandbox.write("scores/a.txt", "hits=1");
    sandbox.write("scores/b.txt", "hits=1");
    let ran = sandbox.run(&[]).assert_failure().assert_says("2 cases fail a gate");
    sandbox.paste(&ran.command_with("-- --accept")).assert_success();
    sandbox.run(&[]).assert_success();

    sandbox.write("bench.toml", "constraint = 'quick'\n[constraints.quick]");
    sandbox.run(&[]).assert_success().assert_says("no baselines/gates/baseline-quick.jsonl gates");
    results(&sandbox, &["accept"]).assert_success();
    assert!(sandbox.read("baselines/gates/baseline-quick.jsonl").contains("scores-b"));
}

#[test]
fn a_move_in_an_earlier_build_is_accepted_only_by_name() {
    let mut sandbox = accepted();
    sandbox.write("scores/a.txt", "hits=1");
    sandbox.run(&[]).assert_failure();
    sandbox.rebuild();
    sandbox.run(&["scores-b"]).assert_success();
    let before = sandbox.read(FILE);
    results(&sandbox, &["accept"]).assert_failure().assert_says("1 case of an earlier build");
    assert_eq!(sandbox.read(FILE), before);
    results(&sandbox, &["accept", "scores-a"]).assert_success();
    assert!(sandbox.read(FILE).contains("\"hits\":1"));
}
