//! The gates where a command runs only some of its cases: `--resume` and `--shard`.

use std::fs;

use bench_tests::{Sandbox, sandbox, wait_until};

use super::{
    baseline::{FILE, accepted},
    failed,
    history::{stored, ten_weeks, week},
    results,
};

#[test]
fn resuming_holds_the_finished_rows_to_the_baseline_of_today() {
    let sandbox = accepted();
    sandbox.write(FILE, sandbox.read(FILE).replacen("0.9", "0.7", 1));
    let listed = sandbox.run(&["--resume", "--list"]).stdout;
    assert!(listed.contains("scores-a") && !listed.contains("scores-b"), "{listed}");
    let ran = sandbox.run(&["--resume"]).assert_says("1 of 2 cases are done");
    assert_eq!(failed(&ran), ["detect::scores-a"]);
}

#[test]
fn resuming_holds_the_finished_rows_to_the_history_of_today() {
    let sandbox = ten_weeks();
    sandbox.write("week-11.txt", "missing=1.2");
    sandbox.run(&[]).assert_success();
    sandbox.run(&["--resume"]).assert_success().assert_says("11 of 11 cases are done");
    assert!(failed(&sandbox.run(&["--resume", "--watch-sigmas=2"])).contains(&&*week(11)));
}

#[test]
fn resuming_accepts_the_finished_rows_without_running_them() {
    let sandbox = sandbox!("gates");
    sandbox.write("sizes", "2");
    sandbox.run(&[]).assert_success();
    let listed = sandbox.run(&["--resume", "--accept", "--list"]).stdout;
    assert!(listed.contains("sized-size=1") && !sandbox.root().join(FILE).exists());
    sandbox.run(&["--resume", "--accept"]).assert_success().assert_says("2 of 2 cases are done");
    assert_eq!(sandbox.read(FILE).lines().count(), 3);
}

#[test]
fn resuming_accepts_what_a_killed_run_had_finished() {
    let sandbox = sandbox!("gates");
    sandbox.write("scores/a.txt", "");
    sandbox.write("week-01.txt", "after=released");
    let mut child = sandbox.spawn(&["--accept", "--test-threads=2"]);
    wait_until("a row is journaled", || {
        let files = sandbox.runs().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let mut texts = files.filter_map(|it| fs::read_to_string(it.path()).ok());
        texts.any(|text| text.contains(r#""status":"passed""#))
    });
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.write("released", "");
    sandbox.run(&["--accept", "--resume"]).assert_success().assert_says("1 of 2 cases are done");
    assert!(sandbox.read(FILE).contains("scores-a"));
}

/// Runs both of two shards, each into its own folder, and returns the tests that failed.
fn shards(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let run = |number| {
        let (shard, out) = (format!("--shard={number}/2"), format!("--out=parts/{number}"));
        let ran = sandbox.run(&[&[&*shard, &*out], flags].concat());
        assert_eq!(ran.code == Some(0), failed(&ran).is_empty(), "{}", ran.text());
        failed(&ran).into_iter().map(String::from).collect::<Vec<_>>()
    };
    [2, 1].into_iter().flat_map(run).collect()
}

fn merge(sandbox: &Sandbox) {
    results(sandbox, &["merge", "parts", "--out", "bench-results/gates"]).assert_success();
}

#[test]
fn each_shard_gates_and_accepts_its_own_cases_and_misses_no_other() {
    let sandbox = sandbox!("gates");
    for name in ["a", "b", "c", "d"] {
        sandbox.write(&format!("scores/{name}.txt"), "");
    }
    assert!(shards(&sandbox, &["--accept"]).is_empty());
    let before = sandbox.read(FILE);
    assert_eq!(before.lines().count(), 5);
    assert!(shards(&sandbox, &[]).is_empty());
    sandbox.run(&["--shard=1/2", "--accept", "--out=alone"]).assert_success();
    assert_eq!(sandbox.read(FILE), before);

    sandbox.write("scores/b.txt", "auroc=0.5");
    fs::remove_file(sandbox.root().join("scores/d.txt")).unwrap();
    assert_eq!(shards(&sandbox, &[]), ["detect::scores-b"]);
    merge(&sandbox);
    sandbox.run(&["synthesis"]).assert_failure().assert_says("1 accepted case vanished");
    results(&sandbox, &["accept"]).assert_success().assert_says("1 case changed");
    assert!(shards(&sandbox, &[]).is_empty());
    assert_eq!(sandbox.read(FILE).lines().count(), 4);
}

#[test]
fn dates_that_no_shard_could_test_are_tested_after_the_merge() {
    let sandbox = ten_weeks();
    sandbox.write("week-11.txt", "missing=5");
    assert!(shards(&sandbox, &[]).is_empty());
    merge(&sandbox);
    sandbox.run(&["synthesis"]).assert_failure().assert_says("week-11: `missing` is 5, too high");
    assert_eq!(stored(&sandbox).matches(r#""missing""#).count(), 10);
    assert_eq!(shards(&sandbox, &[]), [week(11)]);
}

#[test]
fn accepting_merged_shards_adds_what_passed_on_other_machines() {
    let sandbox = sandbox!("gates");
    sandbox.write("today.txt", "level=3");
    assert!(shards(&sandbox, &[]).is_empty());
    fs::remove_dir_all(sandbox.root().join("baselines")).unwrap();
    merge(&sandbox);
    for _ in 0..2 {
        results(&sandbox, &["accept"]).assert_success();
        assert_eq!(stored(&sandbox).matches("level").count(), 1);
    }
}
