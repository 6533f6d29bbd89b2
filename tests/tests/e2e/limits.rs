//! Limits, resources and scheduling.

use std::collections::HashSet;

use bench_tests::{Line, is_alive, sandbox, wait_until};

fn number(line: &Line, column: &str) -> f64 {
    line[column].parse().unwrap()
}

#[test]
fn a_timeout_kills_the_case_and_its_children() {
    let sandbox = sandbox!("limits");
    sandbox
        .run(&["hang", "impatient", "--timeout=1500ms"])
        .assert_failure()
        .assert_says("about to spin");
    for how in ["spin", "children"] {
        let row = sandbox.row(&format!("hang-how={how}"));
        assert_eq!([&row["status"], &row["before"]], ["timeout", "1"]);
        assert!((1500.0..2500.0).contains(&number(&row, "duration_ms")), "{row:?}");
    }
    assert_eq!(sandbox.row("hang-how=quick")["status"], "passed");
    let own = sandbox.row("impatient");
    assert_eq!(
        [&own["status"], &own["budget"], &own["message"]],
        ["timeout", "200.0", "it ran past its time limit of 200ms"]
    );
    let pids = sandbox.read("pids");
    assert_eq!(pids.lines().count(), 3);
    wait_until("the children are gone", || pids.lines().all(|pid| !is_alive(pid.parse().unwrap())));
}

#[test]
fn loading_is_not_charged_to_a_case_but_must_end() {
    let sandbox = sandbox!("limits");
    sandbox.run(&["after_loading", "--timeout=1s"]).assert_failure().assert_says("--load-timeout");
    for line in sandbox.table() {
        assert_eq!(
            line["status"],
            if line["dataset.milliseconds"] == "2500" { "passed" } else { "timeout" }
        );
        assert!(number(&line, "duration_ms") < 1000.0);
    }
    assert_eq!(sandbox.table().len(), 6);
}

#[test]
fn the_memory_limit_counts_what_is_in_use_by_this_case() {
    let sandbox = sandbox!("limits");
    sandbox
        .run(&["memory", "--memory=200MiB", "--test-threads=1"])
        .assert_failure()
        .assert_says("over its limit of 200.0 MiB");
    let statuses: Vec<_> = sandbox.table().iter().map(|line| line["status"].clone()).collect();
    assert_eq!(
        statuses,
        ["passed", "out_of_memory", "out_of_memory", "out_of_memory", "passed", "passed", "passed"]
    );
}

#[test]
fn cases_see_their_budget_and_keep_to_their_cpus() {
    let sandbox = sandbox!("limits");
    sandbox
        .run(&["budget", "--cores=1", "--timeout=1m", "--memory=1GB", "--test-threads=64"])
        .assert_success();
    let table = sandbox.table();
    assert!(table.iter().all(|line| line["limits"] == "Some(60s) Some(1) Some(1000000000) 1000"));
    assert!(
        table.iter().all(|line| !line["cpus"].contains(['-', ','])),
        "each has one CPU: {table:?}"
    );
    let distinct =
        |column: &str| table.iter().map(|line| &line[column]).collect::<HashSet<_>>().len();
    assert_eq!(distinct("cpus"), distinct("pid"));
    sandbox.run(&["budget", "--cores=100000"]).assert_failure().assert_says("this machine offers");
    assert_eq!(sandbox.runs().len(), 1);
}

#[test]
fn a_fresh_process_forgets_global_state() {
    let sandbox = sandbox!("limits");
    let earlier = |flag: &str| -> Vec<_> {
        sandbox.run(&["budget", "--test-threads=1", flag]).assert_success();
        sandbox.table().iter().map(|line| line["earlier"].clone()).collect()
    };
    assert_eq!(earlier("--fresh-process"), ["0"; 4]);
    assert_eq!(earlier("--fresh-process=false"), ["0", "1", "2", "3"]);
}

#[test]
fn peak_memory_is_the_cases_own() {
    let sandbox = sandbox!("limits");
    sandbox.run(&["usage", "--test-threads=1"]).assert_success();
    let [large, small] =
        ["100", "0"].map(|megabytes| sandbox.row(&format!("usage-megabytes={megabytes}")));
    assert!(
        number(&large, "peak_memory_bytes") > 100e6 && number(&small, "peak_memory_bytes") < 50e6
    );
    assert!(
        number(&large, "cpu_ms") > 0.0
            && number(&small, "cpu_ms") < number(&small, "duration_ms") / 2.0
    );
}

#[test]
fn a_worker_holds_one_dataset_at_a_time_and_builds_each_once() {
    let sandbox = sandbox!("limits");
    sandbox.run(&["on_large", "--test-threads=2"]).assert_success().assert_says("60 passed");
    let peak =
        sandbox.table().iter().map(|line| number(line, "peak_memory_bytes")).fold(0.0, f64::max);
    assert!((200e6..260e6).contains(&peak), "{peak}");
    let loads = sandbox.read("loads");
    assert_eq!(loads.lines().collect::<HashSet<_>>().len(), loads.lines().count());
    assert!(loads.lines().count() <= 22, "{loads}");
}

#[test]
fn an_exclusive_case_has_no_other_beside_it() {
    let sandbox = sandbox!("limits");
    sandbox.run(&["company", "--test-threads=4"]).assert_success();
    let table = sandbox.table();
    for alone in table.iter().filter(|line| line["case"].contains("none")) {
        let overlaps = |other: &&Line| {
            number(other, "from") < number(alone, "to")
                && number(alone, "from") < number(other, "to")
        };
        assert_eq!(table.iter().filter(overlaps).count(), 1);
    }
    assert_eq!(table.len(), 8);
}

#[test]
fn a_long_case_does_not_hold_up_those_queued_behind_it() {
    sandbox!("limits")
        .run(&["queue", "--test-threads=2", "--timeout=60s"])
        .assert_success()
        .assert_says("1000 passed");
}

#[test]
fn one_cases_limit_does_not_cut_short_a_load_that_others_share() {
    sandbox!("limits")
        .run(&["sharing", "--test-threads=1"])
        .assert_success()
        .assert_says("2 passed");
}
