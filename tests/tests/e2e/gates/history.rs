//! Watched values.

use std::fs;

use bench_tests::{Ran, Sandbox, sandbox, wait_until};

use super::{as_nextest, commit, failed, git, results};

const NOISE: [f64; 10] = [0.3, -0.5, 0.1, 0.8, -0.2, -0.9, 0.4, 0.0, -0.1, 0.6];

fn retrain(sandbox: &Sandbox, level: f64, flags: &[&str]) -> Ran {
    sandbox.write("today.txt", format!("level={level}"));
    sandbox.run(flags)
}

/// Ten values around `mean`.
fn trained_around(mean: f64) -> Sandbox {
    let sandbox = sandbox!("gates");
    for noise in NOISE {
        retrain(&sandbox, mean + noise, &[]).assert_success();
    }
    sandbox
}

/// Ten weeks, not yet run, with about 1% missing.
pub fn ten_weeks() -> Sandbox {
    let sandbox = sandbox!("gates");
    for (noise, week) in NOISE.iter().zip(1..) {
        sandbox.write(&format!("week-{week:02}.txt"), format!("missing={}", 1.0 + noise / 10.0));
    }
    sandbox
}

pub fn week(number: usize) -> String {
    format!("incoming::weekly-week-{number:02}")
}

/// The text of the one history in a folder.
fn stored_in(sandbox: &Sandbox, folder: &str) -> String {
    let files = fs::read_dir(sandbox.root().join(folder)).unwrap().map(|it| it.unwrap().path());
    let [file] = &files.filter(|path| path.is_file()).collect::<Vec<_>>()[..] else { panic!() };
    fs::read_to_string(file).unwrap()
}

pub fn stored(sandbox: &Sandbox) -> String {
    stored_in(sandbox, "baselines/gates/history")
}

#[test]
fn ten_fails_after_ten_values_around_zero_and_passes_after_ten_around_ten() {
    retrain(&trained_around(10.0), 10.0, &[]).assert_success();

    let sandbox = trained_around(0.0);
    let before = stored(&sandbox);
    assert_eq!(before.lines().count(), 11);
    // The mean is 0.05 and the deviation 0.5104; Student's multiple for ten values is 4.294.
    let ran = retrain(&sandbox, 10.0, &[]).assert_failure();
    let ran = ran.assert_says("`level` is 10, too high: expected -2.142 to 2.242 from 10 earlier");
    retrain(&sandbox, -10.0, &[]).assert_failure().assert_says("too low");
    retrain(&sandbox, 2.0, &["--watch-plain"]).assert_failure().assert_says("-1.481 to 1.581");
    retrain(&sandbox, 2.0, &["--watch-sigmas=1", "--watch-window=4"]).assert_says("from 4 earlier");
    retrain(&sandbox, f64::INFINITY, &["--accept"])
        .assert_failure()
        .assert_says("cannot be accepted");
    assert_eq!(stored(&sandbox), before);

    sandbox.write("today.txt", "level=10");
    sandbox.paste(&ran.command_with("--accept")).assert_success();
    let after = stored(&sandbox);
    assert!(after.strip_prefix(&before).unwrap().contains(r#""restart":true"#));
    retrain(&sandbox, 11.0, &[]).assert_success().assert_says("too little history to test: 1 of 2");
    assert!(sandbox.read("bench-results/gates/report.html").contains("new start"));
    assert!(!sandbox.root().join("baselines/gates/baseline.jsonl").exists());
}

#[test]
fn a_rerun_adds_nothing_but_new_input_with_the_same_value_does() {
    let sandbox = sandbox!("gates");
    let run = |text: &str| {
        sandbox.write("today.txt", text);
        sandbox.run(&["--history", "kept"])
    };
    for text in ["level=3", "level=3", "level=3 day=2", "level=3"] {
        run(text).assert_success();
    }
    assert_eq!(stored_in(&sandbox, "kept/history").lines().count(), 3);
    run("level=3.0000000000000004").assert_success();
    run("level=3.000001").assert_failure().assert_says("expected exactly 3");
    results(&sandbox, &["accept"]).assert_success().assert_says("starts its history again");
    assert!(stored_in(&sandbox, "kept/history").contains("3.000001"));
    assert!(!sandbox.root().join("baselines").exists());
}

#[test]
fn a_jump_from_one_to_five_percent_missing_fails_that_week_alone() {
    let sandbox = ten_weeks();
    sandbox.run(&[]).assert_success();
    commit(&sandbox);
    sandbox.run(&[]).assert_success();
    assert_eq!(git(&sandbox, "status --porcelain"), "");

    sandbox.write("week-11.txt", "missing=5");
    sandbox.write("week-12.txt", "missing=1.02");
    sandbox.write("week-13.txt", "missing=NaN low=0.6");
    let ran = sandbox.run(&[]).assert_says("`missing` is 5, too high").assert_says("is NaN");
    let ran = ran.assert_says("`histogram` at x = 0 is 0.6, too high");
    assert_eq!(failed(&ran), [week(11), week(13)]);
    let history = stored(&sandbox);
    assert!(!history.contains(r#""value":5.0"#) && !history.contains("week-13"));
    let report = sandbox.read("bench-results/gates/report.html");
    assert!(report.contains("missing in incoming::weekly") && report.contains(">tripped<"));
    results(&sandbox, &["report"]).assert_success();
    assert!(sandbox.read("bench-results/gates/report.html").contains(">tripped<"));

    // Old files go, and a corrected one takes its place among the dates.
    for name in ["week-01.txt", "week-02.txt", "week-13.txt"] {
        fs::remove_file(sandbox.root().join(name)).unwrap();
    }
    sandbox.write("week-11.txt", "missing=0.97");
    sandbox.run(&[]).assert_success();
    let history = stored(&sandbox);
    let at = |text| history.find(text).unwrap();
    assert!(at("week-01") < at("week-10") && at("week-10") < at(r#"0.97,"date":"week-11""#));
    assert!(at(r#"0.97,"date":"week-11""#) < at("week-12"));
}

#[test]
fn a_date_is_tested_against_the_earlier_ones_whichever_ends_first() {
    let sandbox = ten_weeks();
    sandbox.write("week-01.txt", "missing=1.03 after=done");
    sandbox.write("week-11.txt", "missing=5 touch=done");
    let ran = sandbox.run(&["--test-threads=2"]).assert_says("from 10 earlier values");
    assert_eq!(failed(&ran), [week(11)]);
}

#[test]
fn a_bad_date_that_ran_alone_is_withdrawn_once_the_earlier_ones_have_run() {
    let sandbox = ten_weeks();
    sandbox.write("week-11.txt", "missing=5");
    sandbox.write("week-12.txt", "missing=4");
    sandbox.run(&["week-11"]).assert_success().assert_says("too little history");
    assert_eq!(failed(&sandbox.run(&[])), [week(11), week(12)]);
    assert!(stored(&sandbox).contains(r#""value":5.0,"date":"week-11","withdrawn":true"#));
}

#[test]
fn dates_that_end_early_in_other_processes_are_tested_by_synthesis() {
    let sandbox = ten_weeks();
    sandbox.write("week-11.txt", "missing=5");
    let late: Vec<_> = (2..=11).map(week).collect();
    for tests in [&late[..], &[week(1)]] {
        for ran in as_nextest(&sandbox, "run", tests, false) {
            ran.assert_success();
        }
    }
    // As under `--retries 1`.
    for _attempt in 0..2 {
        let ran = as_nextest(&sandbox, "run", &["synthesis".into()], false).remove(0);
        ran.assert_failure().assert_says("week-11: `missing` is 5, too high");
    }
    let ran = sandbox.run(&["--exact", "synthesis", "--accept"]).assert_failure();
    assert!(sandbox.row(&week(11))["gate"].contains("from 10 earlier values"));
    assert_eq!(sandbox.run(&["--failed"]).tests(), [&*week(11), "synthesis"]);
    sandbox.paste(&ran.command_with("week-11")).assert_success();
    sandbox.run(&[]).assert_success();
}

#[test]
fn a_date_that_waits_for_its_turn_survives_a_kill() {
    let sandbox = sandbox!("gates");
    sandbox.write("week-01.txt", "after=released");
    sandbox.write("week-02.txt", "");
    let mut child = sandbox.spawn(&["--test-threads=2"]);
    wait_until("the second week is journaled", || {
        let files = sandbox.runs().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let mut journals = files.filter(|it| it.file_name().to_string_lossy().ends_with(".jsonl"));
        journals.any(|it| fs::read_to_string(it.path()).unwrap().contains("is_untested"))
    });
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.write("released", "");
    results(&sandbox, &["report"]).assert_success();
    assert_eq!(sandbox.row(&week(2))["status"], "passed");
    sandbox.run(&["--resume"]).assert_success();
    assert!(stored(&sandbox).contains("week-01") && stored(&sandbox).contains("week-02"));
}

#[test]
fn a_damaged_history_fails_its_case_and_is_never_overwritten() {
    let sandbox = sandbox!("gates");
    retrain(&sandbox, 1.0, &[]).assert_success();
    let folder = fs::read_dir(sandbox.root().join("baselines/gates/history")).unwrap();
    let file = folder.map(|it| it.unwrap().path()).find(|path| path.is_file()).unwrap();
    let text = stored(&sandbox) + "=======\n";
    fs::write(file, &text).unwrap();
    retrain(&sandbox, 2.0, &["--accept"]).assert_failure().assert_says(":3 is in a merge conflict");
    assert_eq!(stored(&sandbox), text);
}

#[test]
fn a_shift_of_every_date_fails_and_replaces_nothing_until_it_is_accepted() {
    for accepts_stored in [false, true] {
        let sandbox = ten_weeks();
        sandbox.run(&[]).assert_success();
        let before = stored(&sandbox);
        for (noise, week) in NOISE.iter().zip(1..) {
            sandbox.write(&format!("week-{week:02}.txt"), format!("missing={}", 5.0 + noise));
        }
        let ran = sandbox.run(&[]).assert_failure().assert_says("`missing` was 1.03 and is 5.3");
        assert_eq!(failed(&ran), (1..=10).map(week).collect::<Vec<_>>());
        assert_eq!(stored(&sandbox), before);

        match accepts_stored {
            true => results(&sandbox, &["accept"]).assert_success(),
            false => sandbox.run(&["--accept"]).assert_success(),
        };
        let after = stored(&sandbox);
        assert!(after.contains(r#""value":5.3,"date":"week-01","was":[1.03]"#), "{after}");
        assert!(!after.contains("restart"));
        sandbox.run(&[]).assert_success();
        assert_eq!(stored(&sandbox), after);
    }
}

#[test]
fn a_stored_date_keeps_its_value_whether_the_new_one_passes_or_not() {
    let sandbox = ten_weeks();
    sandbox.write("week-11.txt", "missing=5");
    sandbox.run(&["--accept"]).assert_success().assert_says("starts its history again");
    let before = stored(&sandbox);
    sandbox.write("week-01.txt", "missing=1.04");
    sandbox.write("week-11.txt", "missing=50");
    let ran = sandbox.run(&[]).assert_says("keeps 1.03");
    assert_eq!(failed(&ran), [week(11)]);
    assert_eq!(stored(&sandbox), before);
    sandbox.paste(&ran.command_with("week-11")).assert_success();
    sandbox.run(&[]).assert_success();
}

#[test]
fn what_accepting_cannot_clear_is_not_offered_for_acceptance() {
    let sandbox = sandbox!("gates");
    sandbox.write("week-01.txt", "missing=NaN");
    let nan = sandbox.run(&[]).assert_says("is NaN");
    sandbox.write("week-01.txt", "");
    sandbox.paste(&nan.command_with("week-01")).assert_success();

    let folder = fs::read_dir(sandbox.root().join("baselines/gates/history")).unwrap();
    let file = folder.map(|it| it.unwrap().path()).find(|path| path.is_file()).unwrap();
    fs::write(file, "{").unwrap();
    for ran in [nan, sandbox.run(&[]).assert_says("is damaged")] {
        assert!(!ran.assert_failure().text().contains("--accept"));
    }
}
