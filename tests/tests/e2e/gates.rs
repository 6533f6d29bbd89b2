//! The regression gates: baselines, histories and notebooks.

mod baseline;
mod history;
mod notebook;
mod partial;

use std::process::Stdio;

use bench_tests::{Ran, Sandbox, finish};

/// Runs `cargo bench-results`.
fn results(sandbox: &Sandbox, args: &[&str]) -> Ran {
    finish(sandbox.program(env!("CARGO_BIN_EXE_bench-results")).args(args))
}

/// Runs git, which must succeed, and returns what it printed.
fn git(sandbox: &Sandbox, line: &str) -> String {
    let identity = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"];
    let mut git = sandbox.program("git");
    git.args(identity.iter().flat_map(|it| ["-c", it])).args(line.split(' '));
    finish(&mut git).assert_success().stdout
}

fn commit(sandbox: &Sandbox) {
    for line in ["init -q", "add -A", "commit -qm state"] {
        git(sandbox, line);
    }
}

/// Starts a process for each test at once, as nextest does in its run `run`.
fn as_nextest(sandbox: &Sandbox, run: &str, tests: &[String], accepts: bool) -> Vec<Ran> {
    sandbox.write(".config/nextest.toml", "filter = 'test(/^synthesis/)'");
    let start = |test: &String| {
        let mut command = sandbox.command(&["--exact", test, "--nocapture"]);
        command.env("NEXTEST_RUN_ID", run).env("NEXTEST_WORKSPACE_ROOT", sandbox.root());
        command.env("BENCH_ACCEPT", accepts.to_string());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = tests.iter().map(start).collect();
    children.into_iter().map(Ran::from).collect()
}

/// The names of the tests that failed, sorted.
fn failed(ran: &Ran) -> Vec<&str> {
    let lines = ran
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("test ")?.strip_suffix("... FAILED"));
    let mut names: Vec<_> = lines.map(str::trim_end).collect();
    names.sort_unstable();
    names
}
