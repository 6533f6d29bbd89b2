//! Runs that are stopped, killed, or have the ground shift under them.

use std::{fs, process::Child};

use bench_tests::{Ran, Sandbox, finish, is_alive, sandbox, signal, wait_until};

/// Starts a run and waits until its fourth case hangs, with a child and a grandchild.
fn start_held(sandbox: &Sandbox) -> Child {
    sandbox.write("hold", "");
    let run = sandbox.spawn(&["held", "--test-threads=1"]);
    wait_until("the case hangs", || sandbox.read("pids").lines().count() == 3);
    fs::remove_file(sandbox.root().join("hold")).unwrap();
    run
}

fn await_no_survivor(sandbox: &Sandbox) {
    let pids = sandbox.read("pids");
    wait_until("the worker and its children are gone", || {
        pids.lines().all(|pid| !is_alive(pid.parse().unwrap()))
    });
}

fn statuses(sandbox: &Sandbox) -> Vec<String> {
    sandbox.table().iter().map(|line| line["status"].clone()).collect()
}

const HALF_DONE: [&str; 6] = ["passed", "passed", "passed", "not_run", "not_run", "not_run"];

#[test]
fn the_first_signal_writes_the_table_and_says_how_to_continue() {
    for stop in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = sandbox!("limits");
        let run = start_held(&sandbox);
        signal(run.id(), stop);
        let ran = Ran::from(run);
        assert_eq!(ran.code, Some(130), "{}", ran.text());
        assert!(!ran.text().contains("test result: ok"));
        assert_eq!(statuses(&sandbox), HALF_DONE);
        await_no_survivor(&sandbox);

        let resumed = sandbox.paste(&ran.command_with("--resume")).assert_success();
        assert_eq!(resumed.tests(), ["held-id=3", "held-id=4", "held-id=5"]);
        assert_eq!(statuses(&sandbox), ["passed"; 6]);
    }
}

#[test]
fn the_second_signal_kills_at_once() {
    let sandbox = sandbox!("limits");
    let run = start_held(&sandbox);
    // With the table locked, the first signal cannot end the run.
    let lock = fs::File::create(sandbox.results().join("runs/.lock")).unwrap();
    lock.lock().unwrap();
    signal(run.id(), libc::SIGINT);
    await_no_survivor(&sandbox);
    signal(run.id(), libc::SIGINT);
    assert_eq!(Ran::from(run).code, Some(130));
    assert!(!sandbox.results().join("results.csv").exists());
}

#[test]
fn after_sigkill_no_process_survives_and_every_finished_row_does() {
    let sandbox = sandbox!("limits");
    let run = start_held(&sandbox);
    signal(run.id(), libc::SIGKILL);
    assert_eq!(Ran::from(run).code, None);
    await_no_survivor(&sandbox);
    sandbox.run(&["synthesis"]).assert_success();
    assert_eq!(statuses(&sandbox), HALF_DONE);
}

#[test]
fn an_interrupted_rerun_keeps_the_rows_that_it_did_not_reach() {
    let sandbox = sandbox!("limits");
    sandbox.run(&["held"]).assert_success();
    let before = sandbox.table();
    let run = start_held(&sandbox);
    signal(run.id(), libc::SIGINT);
    Ran::from(run).assert_failure();
    let after = sandbox.table();
    assert!(after[..3].iter().all(|line| line["run"] != before[0]["run"]));
    let kept =
        |line: &bench_tests::Line| ["run", "status", "square"].map(|column| line[column].clone());
    assert!(after[3..].iter().map(kept).eq(before[3..].iter().map(kept)));
}

#[test]
fn a_replaced_worker_has_the_same_build_and_finds_cases_by_name() {
    let mut sandbox = sandbox!("limits");
    let binary = sandbox.rebuild();
    let size = binary.metadata().unwrap().len().to_string();
    for name in ["a", "b", "c", "d", "e"] {
        sandbox.write(&format!("parts/{name}"), name);
    }
    sandbox.write(
        "between",
        format!("printf 0 > parts/0; rm parts/d; rm {binary:?}; echo broken > {binary:?}"),
    );
    sandbox.run(&["shifting", "--test-threads=1"]).assert_failure();
    assert_eq!(statuses(&sandbox), ["passed", "crashed", "passed", "failed", "passed"]);
    assert!(
        sandbox.row("shifting-d")["message"].contains("has left the suite since the run began")
    );
    for name in ["a", "b", "c", "e"] {
        let row = sandbox.row(&format!("shifting-{name}"));
        assert_eq!((&*row["content"], &row["binary_bytes"]), (name, &size));
    }
}

#[test]
fn a_full_disk_is_reported_and_the_finished_rows_survive() {
    let mut sandbox = sandbox!("limits");
    let binary = sandbox.rebuild();
    // No file may grow past this size, which the journal of two thousand cases does.
    let limited = r#"trap '' XFSZ; ulimit -f 320; exec "$0" --protocol=queue --param=queue.id=$(seq -s, 0 99) --repeats=20"#;
    let ran = finish(sandbox.program("sh").args(["-c", limited]).arg(binary)).assert_failure();
    let reported = ran.tests().len();
    ran.assert_says("cannot write").assert_says(".jsonl: File too large").assert_says("--resume");
    sandbox.run(&["synthesis", "--repeats=20"]).assert_success();
    let statuses = statuses(&sandbox);
    let passed = statuses.iter().filter(|status| *status == "passed").count();
    assert!(passed >= reported.max(100) && passed < 2000, "{passed} rows, {reported} reported");
    assert_eq!(statuses.iter().filter(|status| *status == "not_run").count(), 2000 - passed);
}

#[test]
fn under_nextest_a_case_that_never_started_keeps_its_earlier_row() {
    let sandbox = sandbox!("limits");
    sandbox.run(&["held"]).assert_success();
    let mut command = sandbox.command(&["--exact", "held-id=0", "--wrap=false"]);
    finish(command.env("NEXTEST_RUN_ID", "one")).assert_failure();
    sandbox.run(&["synthesis"]).assert_success();
    assert_eq!(statuses(&sandbox), ["passed"; 6]);
}

#[test]
fn a_worker_that_cannot_start_ends_the_run_with_the_cause() {
    let sandbox = sandbox!("limits");
    let wrapper = "--wrap=sh -c 'echo no such image >&2; exit 125'";
    sandbox.run(&["held", wrapper, "--in-process"]).assert_failure().assert_says("outside --wrap");
    sandbox
        .run(&["held", wrapper])
        .assert_failure()
        .assert_says("exited with code 125\nno such image");
    assert_eq!(statuses(&sandbox), ["not_run"; 6]);
    sandbox
        .run(&["held", "--wrap=no-such-program"])
        .assert_failure()
        .assert_says("cannot start a worker with `no-such-program`");
}
