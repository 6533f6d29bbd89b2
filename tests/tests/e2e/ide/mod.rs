//! What IDEs, debuggers, `cargo bench` and CI services get from a suite.

#[cfg(unix)]
mod analyzer;
mod json;
mod junit;
#[cfg(unix)]
mod lsp;

use std::fs;

use bench_tests::{finish, read_csv, repository, sandbox};

#[test]
#[ignore = "needs gdb"]
fn gdb_stops_in_a_challenger_with_no_extra_flag() {
    let sandbox = sandbox!("tools");
    let mut gdb = sandbox.program("gdb");
    gdb.args(["--batch", "--nx", "-iex", "set debuginfod enabled off"]);
    // The pause at the breakpoint is longer than the time limit, which must not count.
    for command in ["tbreak tools::entrants::steady", "run", "shell sleep 0.3", "continue"] {
        gdb.args(["-ex", command]);
    }
    gdb.args(["--args", env!("CARGO_BIN_EXE_tools"), "entrants::steady", "--exact", "--nocapture"]);
    finish(gdb.env("BENCH_TIMEOUT", "200ms"))
        .assert_says("breakpoint 1, tools::entrants::steady (level=1)")
        .assert_says("4 passed")
        .assert_says("exited normally");
}

const QUICK_BY_DEFAULT: &str = "constraint = 'quick'\n[constraints.quick]\nchallenger = 'noisy'\n";

#[test]
fn the_flag_of_cargo_bench_sets_the_default_constraint_aside() {
    let sandbox = sandbox!("tools");
    sandbox.write("bench.toml", QUICK_BY_DEFAULT);
    let count = |file| read_csv(&sandbox.results().join(file)).len();
    sandbox.run(&["noisy", "steady"]).assert_success();
    assert_eq!(count("results-quick.csv"), 2);
    sandbox.run(&["noisy", "steady", "--bench"]).assert_success();
    assert_eq!(count("results.csv"), 6);
    sandbox.run(&["failing", "--bench"]).assert_failure().assert_says("rerun: cargo bench ");
    sandbox.run(&["noisy", "steady", "--bench", "--constraint=quick"]).assert_says("2 passed");
}

#[test]
#[ignore = "needs an optimised build"]
fn cargo_bench_runs_the_example_optimised() {
    let sandbox = sandbox!("polyfit");
    let mut cargo = sandbox.program("cargo");
    cargo.current_dir(repository()).env("BENCH_OUT", sandbox.results());
    finish(cargo.arg("bench")).assert_success().assert_says("13 passed");
    assert_eq!(sandbox.table().len(), 12);
    let provenance = fs::read_to_string(sandbox.runs()[0].join("provenance.json")).unwrap();
    let provenance: serde_json::Value = serde_json::from_str(&provenance).unwrap();
    assert_eq!(provenance["build"]["opt_level"], "3");
}
