//! `--shard` and `cargo bench-results merge`.

use std::{collections::HashSet, fs};

use bench_tests::{Ran, Sandbox, finish, read_csv, sandbox};

use super::{local_metrics, metrics};

fn merge(suite: &Sandbox, args: &[&str]) -> Ran {
    finish(suite.program(env!("CARGO_BIN_EXE_bench-results")).arg("merge").args(args))
}

fn listed(suite: &Sandbox, args: &[&str]) -> Vec<String> {
    let list = suite.run(&[&["--list", "estimate"], args].concat()).assert_success().stdout;
    list.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect()
}

#[test]
fn seven_merged_shards_equal_a_local_run() {
    let suite = sandbox!("cluster");
    suite.write("strict", "");
    for number in 1..=7 {
        let args = [format!("--shard={number}/7"), format!("--out=shards/{number}")];
        suite.run(&[&args[0], &args[1]]).assert_success().assert_says("run it after merge");
    }
    merge(&suite, &["shards", "--out=all"]).assert_success().assert_says("Merged 7 shards");
    assert_eq!(metrics(&suite.root().join("all")), local_metrics());
    assert!(suite.read("all/report.html").contains("sampler-draws=20"));

    let table = suite.read("all/results.csv");
    merge(&suite, &["shards", "shards/3", "all", "--out=all"]).assert_success();
    merge(&suite, &["shards", "--out=again"]).assert_success();
    let table_again = suite.read("again/results.csv");
    merge(&suite, &["shards", "--out=again"]).assert_success();
    assert_eq!(suite.read("again/results.csv"), table_again);
    assert_eq!(table.lines().count(), suite.read("all/results.csv").lines().count());
    let judged = suite.run(&["synthesis", "--out=all"]).assert_success();
    assert!(judged.stdout.contains("2 passed"), "{}", judged.text());
}

#[test]
fn shards_are_disjoint_keep_datasets_whole_and_ignore_what_is_stored() {
    let suite = sandbox!("cluster");
    let shards: Vec<_> = (1..=5).map(|n| listed(&suite, &[&format!("--shard={n}/5")])).collect();
    assert_eq!(shards.iter().flatten().collect::<HashSet<_>>().len(), 1000);
    for shard in &shards {
        let datasets: HashSet<_> = shard.iter().map(|name| name.rsplit("::").next()).collect();
        assert_eq!((shard.len(), datasets.len()), (200, 10));
    }

    suite.run(&["draws=1::"]).assert_success();
    let mut left = shards[1].clone();
    left.retain(|name| !name.contains("draws=1::"));
    assert_eq!(listed(&suite, &["--shard=2/5", "--resume"]), left);
    // The rows that --resume spared are merged too.
    for shard in ["--shard=1/2", "--shard=2/2"] {
        suite.run(&[shard, "--resume"]).assert_success();
    }
    merge(&suite, &["bench-results/cluster", "--out=all"]).assert_success();
    assert_eq!(metrics(&suite.root().join("all")), local_metrics());
}

#[test]
fn a_missing_shard_is_named_and_no_older_row_hides_it() {
    let suite = sandbox!("cluster");
    suite.run(&["--out=all"]).assert_success();
    suite.run(&["--shard=1/2", "--out=a"]).assert_success();
    merge(&suite, &["a", "--out=all"]).assert_failure().assert_says("shard 2/2 is missing");
    let not_run = || {
        let lines = metrics(&suite.root().join("all"));
        lines.iter().filter(|[_, status, _]| status == "not_run").count()
    };
    assert_eq!(not_run(), 500);
    suite.run(&["--exact", "synthesis", "--out=all"]);
    assert_eq!(not_run(), 500);

    suite.run(&["--shard=2/2", "--out=b"]).assert_success();
    merge(&suite, &["a", "b", "--out=all"]).assert_success();
    assert_eq!(not_run(), 0);
}

#[test]
fn shards_of_another_plan_table_commit_or_build_are_refused() {
    let mut suite = sandbox!("cluster");
    let refused = |suite: &Sandbox, first: &str, args: &[&str], why: &str| {
        suite.run(&[&["id=10", "--out=other"], args].concat()).assert_success();
        merge(suite, &[first, "other", "--out=all"]).assert_failure().assert_says(why);
        assert!(!suite.root().join("all").exists());
    };
    suite.run(&["id=10", "--shard=1/2", "--out=first"]).assert_success();
    refused(&suite, "first", &[], "holds no shard");
    refused(&suite, "first", &["--shard=2/3"], "different plans");
    refused(&suite, "first", &["--shard=2/2", "id=11"], "different plans");
    refused(&suite, "first", &["--shard=2/2", "--seed=1"], "different tables");
    refused(&suite, "first", &["--shard=2/2", "--timeout=1h"], "different limits");
    suite.rebuild();
    refused(&suite, "first", &["--shard=2/2"], "different binaries");

    let git = |args: &[&str]| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        finish(suite.program("git").args(identity).args(args)).assert_success();
    };
    git(&["init"]);
    git(&["commit", "--allow-empty", "--no-gpg-sign", "-m", "one"]);
    suite.run(&["id=10", "--shard=1/2", "--out=first"]).assert_success();
    git(&["commit", "--allow-empty", "--no-gpg-sign", "-m", "two"]);
    refused(&suite, "first", &["--shard=2/2"], "different commits");
}

#[test]
fn logs_and_artifacts_come_along_and_an_empty_shard_is_not_missing() {
    let suite = sandbox!("cluster");
    for number in 1..=4 {
        let args = [format!("--shard={number}/4"), format!("--out=shards/{number}")];
        suite.run(&["--ignored", "echo", &args[0], &args[1]]).assert_success();
    }
    merge(&suite, &["shards", "--out=bench-results/cluster"]).assert_success();
    fs::remove_dir_all(suite.root().join("shards")).unwrap();
    assert_eq!(read_csv(&suite.results().join("results.csv")).len(), 3);
    assert_eq!(suite.logs().len(), 3);
    for log in suite.logs() {
        let artifacts = suite.runs()[0].join("artifacts").join(log.file_stem().unwrap());
        let said = fs::read_to_string(artifacts.join("said.txt")).unwrap();
        assert_eq!(fs::read_to_string(log).unwrap(), format!("heard {said}\n"));
    }
}

#[test]
fn a_rerun_in_a_shards_folder_counts_unless_its_code_differs() {
    let mut suite = sandbox!("gates");
    let status =
        |suite: &Sandbox| read_csv(&suite.root().join("all/results.csv"))[0]["status"].clone();
    suite.write("scores/a.txt", "end=fail");
    let rerun = suite.run(&["--shard=1/1", "--out=a"]).assert_failure().command_with("--exact");
    suite.write("scores/a.txt", "");
    suite.paste(&rerun).assert_success();
    merge(&suite, &["a", "--out=all"]).assert_success();
    assert_eq!(status(&suite), "passed");

    suite.write("scores/a.txt", "end=fail");
    suite.run(&["--out=a", "--repeats=2"]).assert_failure();
    merge(&suite, &["a", "--out=all"]).assert_success().assert_says("have different plans");
    suite.rebuild();
    suite.run(&["--out=a"]).assert_failure();
    merge(&suite, &["a", "--out=all"]).assert_success().assert_says("is left out, since");
    assert_eq!(status(&suite), "passed");
    suite.run(&["--out=all"]).assert_failure();
    merge(&suite, &["a", "--out=all"]).assert_says("shards are older than 1 run");
}
