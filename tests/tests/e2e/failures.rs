//! A case that goes wrong costs its own row, and nothing else.

use std::fs;

use bench_tests::{Sandbox, finish, sandbox};

fn log_of(sandbox: &Sandbox, stem: &str) -> String {
    let is_its =
        |log: &std::path::PathBuf| log.file_name().unwrap().to_string_lossy().starts_with(stem);
    let log =
        sandbox.logs().into_iter().find(is_its).unwrap_or_else(|| panic!("no log for {stem}"));
    String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned()
}

#[test]
fn each_ending_gets_its_row_and_log_with_what_came_before() {
    for threads in ["--test-threads=1", "--test-threads=3"] {
        let sandbox = sandbox!("failures");
        let ran = sandbox.run(&["--protocol=ending", threads]).assert_failure();
        assert_eq!(sandbox.table().len(), 11);
        for (how, status, message) in [
            ("fine", "passed", ""),
            ("panic", "failed", "panicked at tests/suites/failures.rs:"),
            ("error", "failed", "the context: the cause"),
            ("abort", "crashed", "SIGABRT"),
            ("overflow", "crashed", "stack overflow"),
            ("segfault", "crashed", "SIGSEGV"),
            ("exit", "crashed", "exited with code 0"),
            ("kill", "crashed", "SIGKILL"),
            ("nan", "failed", "the declared metric `loss` is NaN"),
            ("unrecorded", "failed", "the declared metric `loss` was not recorded"),
            ("still fine", "passed", ""),
        ] {
            let row = sandbox.row(&format!("ending-how={how}"));
            assert_eq!((&*row["status"], &*row["before"]), (status, "7"), "{how}");
            assert!(row["message"].contains(message), "{how}: {}", row["message"]);
            assert!(!row["prepare_ms"].is_empty());
            let log = log_of(&sandbox, &format!("ending-how={}-", how.replace(' ', "_")));
            assert_eq!(log.matches("printed before").count(), 1, "{log}");
            for text in [
                &format!("printed before {how}\n"),
                &format!("logged before {how}\n"),
                "printed by C",
            ] {
                assert!(log.contains(text), "{how}: {log}");
            }
        }
        assert!(
            ran.stdout.contains("printed before abort")
                && !ran.stdout.contains("printed before fine")
        );
        assert!(!ran.text().contains('\u{1b}'));
        assert_eq!(ran.stdout.matches(" prepare_ms").count(), 1, "the summary is one table");
        assert_eq!(ran.tests().last(), Some(&"synthesis"));
    }
}

#[test]
fn a_failure_prints_the_command_that_reruns_just_that_case() {
    let sandbox = sandbox!("failures");
    let ran = finish(sandbox.command(&["misuse", "--seed", "4"]).env("BENCH_TIMEOUT", "1h 30m"));
    let command = ran.command_with("step clash");
    assert!(command.starts_with("cargo test -p bench-tests --test failures -- "), "{command}");
    assert!(command.contains("--seed=4") && command.contains("--timeout=1h 30m"), "{command}");
    assert_eq!(sandbox.paste(&command).tests(), ["misuse-how=step clash"]);
}

#[test]
fn output_of_any_kind_goes_to_the_log() {
    let sandbox = sandbox!("failures");
    let ran = sandbox.run(&["noise"]).assert_failure().assert_says("4 passed; 1 failed");
    assert!(ran.text().len() < 100_000 && ran.stdout.contains("bytes are left out here"));
    assert!(!ran.text().contains("forged"));
    assert_eq!(sandbox.row("noise-what=stdin")["read"], "0");
    assert_eq!(log_of(&sandbox, "noise-what=child"), "from a child\nand its errors\n");
    let mut sizes: Vec<_> =
        sandbox.logs().iter().map(|log| log.metadata().unwrap().len()).collect();
    sizes.sort_unstable();
    assert_eq!(sizes[2..], [100_000, 1 << 30], "a case that printed nothing has no log");
}

#[test]
fn nocapture_streams_in_order_and_still_writes_logs() {
    let sandbox = sandbox!("failures");
    let ran = sandbox.run(&[
        "how=fine",
        "how=abort",
        "--skip=loading",
        "--nocapture",
        "--test-threads=1",
    ]);
    let at = |text: &str| ran.stdout.find(text).unwrap_or_else(|| panic!("{text}: {}", ran.stdout));
    let order = [
        "test ending-how=fine",
        "printed before fine",
        "ok\n",
        "test ending-how=abort",
        "printed before abort",
        "FAILED",
    ];
    assert!(order.map(at).is_sorted(), "{}", ran.stdout);
    assert_eq!(ran.stdout.matches("printed before abort").count(), 1);
    assert!(log_of(&sandbox, "ending-how=fine").contains("printed before fine"));
    sandbox.run(&["how=fine", "--show-output"]).assert_success().assert_says("printed before fine");
}

#[test]
fn a_dataset_that_fails_is_loaded_once_and_fails_its_cases() {
    let sandbox = sandbox!("failures");
    let ran = sandbox.run(&["loading", "--test-threads=1"]).assert_failure();
    ran.assert_says("while the dataset `data-how=teardown` was dropped, its process was killed");
    for (how, status, message) in [
        ("error", "failed", "the dataset `data-how=error` failed to load: the file is corrupt"),
        ("panic", "failed", "the loader panicked"),
        ("abort", "crashed", "the dataset `data-how=abort` failed to load"),
        ("skip", "skipped", "not downloaded"),
        ("teardown", "passed", ""),
        ("sound", "passed", ""),
    ] {
        assert_eq!(sandbox.read(&format!("loads-{how}")), "+", "{how}");
        let lines: Vec<_> =
            sandbox.table().into_iter().filter(|line| line["dataset.how"] == how).collect();
        assert_eq!(lines.len(), 12);
        for line in lines {
            assert!(line["status"] == status && line["message"].contains(message), "{line:?}");
            // No case sees what an earlier one did to its challenger.
            assert_eq!(line["calls"], if status == "passed" { "1" } else { "" });
        }
    }
    assert_eq!(sandbox.read("drops"), "++");
}

#[test]
fn exactly_256_failures_fail_the_command() {
    let ran = sandbox!("failures").run(&["many"]).assert_says("0 passed; 256 failed");
    assert_eq!(ran.code, Some(101));
}

#[test]
fn misusing_the_bag_fails_the_case_and_says_where() {
    let sandbox = sandbox!("failures");
    sandbox.run(&["misuse"]).assert_failure();
    for (how, message) in [
        ("twice", "`fit_ms` is recorded twice"),
        ("built-in", "`status` is the name of a built-in column"),
        ("parameter column", "`dataset.id` is the name of a built-in column"),
        ("step clash", "`fit_ms` is recorded twice"),
        ("uneven series", "has 2 x values but 1 y values"),
    ] {
        let row = sandbox.row(&format!("misuse-how={how}"));
        assert_eq!([&row["status"], &row["fit_ms"], &row["after"]], ["failed", "1", "3"]);
        assert!(
            row["message"].contains(message) && row["message"].contains("suites/failures.rs:"),
            "{row:?}"
        );
    }
}

#[test]
fn in_process_cases_get_rows_too() {
    let sandbox = sandbox!("failures");
    let ran =
        sandbox.run(&["--in-process", "ending-how=fine", "ending-how=panic", "ending-how=abort"]);
    assert_eq!(ran.code, None, "the abort takes the process with it");
    sandbox.run(&["synthesis"]).assert_success();
    let statuses: Vec<_> = sandbox.table().into_iter().map(|line| line["status"].clone()).collect();
    assert_eq!(statuses, ["passed", "failed", "crashed"]);
    assert!(log_of(&sandbox, "ending-how=fine").contains("logged before fine"));
}

#[test]
fn exiting_with_zero_in_process_fails_the_command() {
    let ran = sandbox!("failures").run(&["--in-process", "ending-how=exit"]).assert_failure();
    ran.assert_says("called `exit` before the run had ended");
}

#[test]
fn a_wrapper_from_a_variable_is_not_printed() {
    let sandbox = sandbox!("failures");
    let mut command = sandbox.command(&["how=twice", "--junit=junit.xml"]);
    let ran = finish(command.env("BENCH_WRAP", "env TOKEN=secret")).assert_says("rerun: cargo");
    assert!(!(ran.text() + &sandbox.read("junit.xml")).contains("secret"));
}
