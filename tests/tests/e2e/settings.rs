//! Flags, variables, `bench.toml` and constraints.

use bench_tests::{Sandbox, finish, read_csv, sandbox};

const FILE: &str = r#"
timeout = "1m"
constraint = "quick"

[constraints.quick]
rows = 20
repeats = 1
skip_tag = ["read"]
protocol = "cross"
param.cross.fold = [0, 1]

[constraints.1h8c]
timeout = "1h"
cores = 8
"#;

fn count(sandbox: &Sandbox, table: &str) -> usize {
    read_csv(&sandbox.results().join(table)).len()
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_files() {
    let sandbox = sandbox!("limits");
    let time = |args: &[&str], variable: &str| {
        finish(sandbox.command(&[args, &["budget-id=0"]].concat()).env("BENCH_TIMEOUT", variable))
            .assert_success();
        sandbox.table()[0]["limits"].split(' ').next().unwrap().to_owned()
    };
    assert_eq!(time(&[], ""), "None");
    sandbox.write("../user-config/bench-core/bench.toml", "timeout = '50s'");
    assert_eq!(time(&[], ""), "Some(50s)");
    sandbox.write("bench.toml", "\u{feff}Timeout = '40 s'\r\n");
    assert_eq!(time(&[], ""), "Some(40s)");
    sandbox.write(
        "bench.toml",
        "timeout = '40s'\n[suites.limits]\ntimeout = '35s'\n[suites.other]\ntimeout = '1s'",
    );
    assert_eq!(time(&[], ""), "Some(35s)");
    assert_eq!(time(&[], "30s"), "Some(30s)");
    assert_eq!(time(&["--timeout", "2M"], "30s"), "Some(120s)");
}

#[test]
fn a_constraint_has_its_own_table_and_cargo_bench_ignores_the_default_one() {
    let sandbox = sandbox!("seeds");
    sandbox.write("bench.toml", FILE);
    sandbox.run(&["cross", "--bench"]).assert_success();
    let full = sandbox.table();
    assert_eq!(full.len(), 80);

    sandbox.run(&[]).assert_success().assert_says("results-quick.csv");
    let quick = read_csv(&sandbox.results().join("results-quick.csv"));
    assert_eq!((quick.len(), quick[0]["tested"].split(',').count()), (8, 2));
    sandbox.run(&["--param=model.id=1", "--seed=2"]).assert_success();
    assert_eq!(count(&sandbox, "results-quick-seed=2.csv"), 4);
    sandbox.run(&["--constraint=none", "--rows=30", "fold=0"]).assert_success();
    assert_eq!(count(&sandbox, "results-rows=30.csv"), 8);
    assert_eq!(sandbox.table(), full);
}

#[test]
fn a_wrong_setting_names_its_source() {
    let sandbox = sandbox!("seeds");
    let with_file = |text: &str| {
        sandbox.write("bench.toml", text);
        sandbox.run(&["--list"]).assert_failure()
    };
    with_file("timout = '1m'")
        .assert_says("bench.toml: `timout` is not a setting. The settings are: challenger, ");
    with_file("[constraints.ci]\nmemory = 4").assert_says(
        "[constraints.ci]: invalid value '4' for '--memory <SIZE>': give a size with its unit",
    );
    with_file("[constraint.ci]\nrows = 4").assert_says("`[constraints.NAME]`, with an s");
    with_file("timeout = 10m").assert_says("bench.toml is not valid TOML").assert_says("line 1");
    with_file("[constraints.\"../up\"]").assert_says("this name cannot be part of a table's name");
    sandbox.write("bench.toml", FILE);
    sandbox
        .run(&["--constraint=fast"])
        .assert_failure()
        .assert_says("The constraints are: 1h8c, quick, none");
    finish(sandbox.command(&[]).env("BENCH_SHARD", "0/2"))
        .assert_failure()
        .assert_says("BENCH_SHARD: invalid value '0/2'");
}

#[test]
fn out_moves_the_results_and_refuses_another_suites_folder() {
    let (seeds, limits) = (sandbox!("seeds"), sandbox!("limits"));
    seeds.write("mine/notes.txt", "");
    finish(seeds.command(&["fold=0"]).env("BENCH_OUT", "mine")).assert_success();
    let out = seeds.root().join("mine");
    assert!(!seeds.results().exists() && !out.join(".gitignore").exists());
    limits
        .run(&["held", "--out", out.to_str().unwrap()])
        .assert_failure()
        .assert_says("holds the results of the suite `seeds`");
    assert_eq!(read_csv(&out.join("results.csv")).len(), 8);
}

#[test]
fn a_wrong_name_is_traced_to_its_variable_or_file() {
    let sandbox = sandbox!("seeds");
    let ran = bench_tests::finish(sandbox.command(&[]).env("BENCH_CHALLENGER", "lz"));
    ran.assert_failure().assert_says("BENCH_CHALLENGER sets this for every suite");
    sandbox.write("bench.toml", "param.lz.level = [1]");
    sandbox.run(&[]).assert_failure().assert_says("goes under `[suites.NAME]`");
}
