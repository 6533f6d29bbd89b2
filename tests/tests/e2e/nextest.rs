//! Suites under a real cargo-nextest.

use std::{fs, process::Command};

use bench_tests::{Line, Ran, Sandbox, finish, read_csv, repository, sandbox};
use serde_json::{Value, json};

const SHIPPED: &str = include_str!("../../../.config/nextest.toml");
const UNCONFIGURED: &str = "[profile.default]\nfail-fast = false\n";

/// `cargo nextest run` on binaries that are built, described by two files in the sandbox.
fn nextest_run(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.program("cargo");
    command.args(["nextest", "run", "--color=never"]);
    command.args(["--cargo-metadata=cargo.json", "--binaries-metadata=binaries.json"]);
    command
}

/// A package whose one test binary is the `tools` suite.
struct Package(Sandbox);

impl Package {
    fn new(configuration: &str) -> Self {
        let sandbox = sandbox!("tools");
        sandbox.write(".config/nextest.toml", configuration);
        sandbox.write("Cargo.toml", "[package]\nname = \"bench-tests\"\nedition = \"2024\"\n");
        sandbox.write("tests/tools.rs", "");
        let cargo = |args: &[&str]| finish(sandbox.program("cargo").args(args)).assert_success();
        let metadata = cargo(&["metadata", "--format-version=1"]).stdout;
        sandbox.write("cargo.json", &metadata);

        // nextest describes an empty test, whose place the suite takes.
        let listed =
            cargo(&["nextest", "list", "--list-type=binaries-only", "--message-format=json"]);
        let mut binaries: Value = serde_json::from_str(&listed.stdout).unwrap();
        binaries["rust-binaries"]["bench-tests::tools"]["binary-path"] =
            json!(env!("CARGO_BIN_EXE_tools"));
        sandbox.write("binaries.json", binaries.to_string());
        Self(sandbox)
    }

    /// Runs the cases of these protocols.
    fn run(&self, protocols: &str, args: &[&str]) -> Ran {
        finish(nextest_run(&self.0).env("BENCH_PROTOCOL", protocols).args(args))
    }

    fn report(&self) -> String {
        fs::read_to_string(self.0.results().join("report.html")).unwrap()
    }
}

/// Each line's values in these columns.
fn columns(table: &[Line], names: &[&str]) -> Vec<String> {
    let values = |line: &Line| names.iter().map(|&name| &*line[name]).collect::<Vec<_>>().join(" ");
    table.iter().map(values).collect()
}

#[test]
#[ignore = "needs cargo-nextest"]
fn polyfit_gives_the_rows_of_cargo_test_30_times_in_30() {
    let sandbox = sandbox!("polyfit");
    let out = |name: &str| sandbox.root().join(name);
    let cargo = |args: &[&str]| {
        let mut command = sandbox.program("cargo");
        command.current_dir(repository()).env("BENCH_OUT", out("plain")).args(args);
        finish(&mut command).assert_success().stdout
    };
    cargo(&["test"]);
    sandbox.write("cargo.json", cargo(&["metadata", "--format-version=1", "--no-deps"]));
    let binaries = ["nextest", "list", "--list-type=binaries-only", "--message-format=json"];
    sandbox.write("binaries.json", cargo(&binaries));

    let rows = |name: &str| {
        columns(&read_csv(&out(name).join("results.csv")), &["case", "seed", "status", "cvrmse"])
    };
    assert_eq!(rows("plain").len(), 12);
    for round in 1..=30 {
        let name = format!("round-{round}");
        let mut command = nextest_run(&sandbox);
        command.env("BENCH_OUT", out(&name)).arg(format!("--test-threads={}", 2 + round % 3));
        let ran = finish(&mut command).assert_success().assert_says("13 passed");
        assert!(!ran.text().contains("partial"), "{}", ran.text());
        assert_eq!(rows(&name), rows("plain"), "round {round}");
    }
}

#[test]
#[ignore = "needs cargo-nextest"]
fn every_kind_of_ending_gets_its_row_in_one_run() {
    let package = Package::new(SHIPPED);
    package.run("scoring", &[]).assert_failure().assert_says("tallied 12 rows");
    let mut statuses = columns(&package.0.table(), &["challenger", "status"]);
    statuses.dedup();
    statuses.sort();
    let expected = [
        "crashing crashed",
        "failing failed",
        "noisy passed",
        "skipping skipped",
        "steady-level=1 passed",
        "steady-level=2 passed",
    ];
    assert_eq!(statuses, expected);
    assert_eq!(package.0.runs().len(), 1);
    assert!(!package.report().contains("partial"));

    package.run("scoring", &["--run-ignored=all", "shelved", "synthesis"]).assert_success();
    assert_eq!(package.0.row("scoring::shelved::text-label=plain")["status"], "passed");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn a_retry_replaces_the_earlier_attempt() {
    let package = Package::new(SHIPPED);
    package.run("flaky", &["--retries=2"]).assert_failure().assert_says("1 flaky");
    assert_eq!(
        columns(&package.0.table(), &["case", "status", "attempt"]),
        ["flaky-passes_at=2 passed 2", "flaky-passes_at=9 failed 3"]
    );
}

/// The shipped configuration, with a time limit of two seconds for the cases that never end.
fn with_time_limit(grace: &str) -> String {
    format!(
        "{SHIPPED}\n[[profile.default.overrides]]\nfilter = 'test(stuck)'\n\
         slow-timeout = {{ period = '2s', terminate-after = 1, grace-period = '{grace}' }}\n"
    )
}

#[test]
#[ignore = "needs cargo-nextest"]
fn a_case_that_nextest_ends_at_its_time_limit_is_a_timeout() {
    let package = Package::new(&with_time_limit("60s"));
    package.run("stuck", &[]).assert_failure().assert_says("1 timed out");
    assert_eq!(package.0.row("stuck")["status"], "timeout");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn cases_that_are_killed_without_warning_have_rows_also_while_they_wait() {
    let package = Package::new(&with_time_limit("0s"));
    package.run("stuck", &[]).assert_failure().assert_says("1 timed out");
    let row = package.0.row("stuck");
    assert_eq!(row["status"], "crashed");
    assert!(row["message"].contains("a test runner killed it"), "{row:?}");

    // One of these waits for the other until both are killed.
    let package = Package::new(&with_time_limit("0s"));
    package.run("stuck,stuck_alone", &["-j2"]).assert_failure().assert_says("2 timed out");
    assert_eq!(columns(&package.0.table(), &["case"]), ["stuck", "stuck_alone"]);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn an_exclusive_case_runs_with_no_other_beside_it() {
    let package = Package::new(SHIPPED);
    package.run("busy,busy_alone,trailing", &["-j7"]).assert_success();
    let table = package.0.table();
    let time = |line: &Line, column: &str| line[column].parse::<f64>().unwrap();
    assert_eq!(table.len(), 7);
    for alone in table.iter().filter(|line| line["case"].starts_with("busy_alone")) {
        let beside = table.iter().filter(|other| {
            time(other, "from") < time(alone, "until") && time(alone, "from") < time(other, "until")
        });
        assert_eq!(beside.collect::<Vec<_>>(), [alone]);
    }
}

#[test]
#[ignore = "needs cargo-nextest"]
fn unconfigured_synthesis_fails_on_a_partial_table_and_its_advice_works() {
    let package = Package::new(UNCONFIGURED);
    let ran = package.run("busy,trailing", &["-j1"]).assert_failure();
    let text = ran.assert_says("1 of 5 cases had not run").text();
    assert!(!text.contains("tallied"), "{text}");
    assert!(package.report().contains("this nextest run is partial"));

    let advice = &text[text.find("[profile.default]").unwrap()..];
    let advice = advice.split_inclusive("success-output = \"final\"").next().unwrap();
    package.0.write(".config/nextest.toml", advice);
    package.run("busy,trailing", &["-j1"]).assert_success().assert_says("tallied 5 rows");
    assert!(!package.report().contains("partial"));
}

#[test]
#[ignore = "needs cargo-nextest"]
fn unconfigured_synthesis_passes_only_on_a_whole_table() {
    let package = Package::new(UNCONFIGURED);
    package.run("busy", &["-j1"]).assert_success();
    assert_eq!(package.0.table().len(), 4);

    // It starts beside the cases, and waits for those that it can see.
    let package = Package::new(UNCONFIGURED);
    let ran = package.run("busy", &["-j6"]);
    assert!(package.0.table().len() == 4 || ran.text().contains("partial"), "{}", ran.text());

    let package = Package::new(UNCONFIGURED);
    package.run("flaky", &["-j1", "--retries=1"]).assert_says("a retry may have replaced");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn a_filtered_run_replaces_only_its_own_rows_once_synthesis_runs() {
    let package = Package::new(SHIPPED);
    let runs = || columns(&package.0.table(), &["run"]);
    package.run("busy", &[]).assert_success();
    let first = runs();

    package.run("busy", &["n=2"]).assert_success();
    assert_eq!(runs(), first);
    package.run("busy", &["synthesis"]).assert_success().assert_says("4 of 4 cases had not run");
    let is_new = || runs().iter().map(|run| *run != first[0]).collect::<Vec<_>>();
    assert_eq!(is_new(), [false, true, false, false]);

    package.run("busy", &["n=4", "synthesis"]).assert_success().assert_says("3 of 4 cases");
    assert_eq!(is_new(), [false, true, false, true]);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn each_round_of_a_stress_run_is_a_run() {
    let package = Package::new(SHIPPED);
    package.run("trailing", &["--stress-count=3"]).assert_success();
    let runs = package.0.runs();
    assert_eq!(runs.len(), 3);
    assert!(runs[2].ends_with(&package.0.row("trailing")["run"]));
}
