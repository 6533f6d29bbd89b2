//! `cargo bench-results` on the results of real runs.

use std::{fs, path::Path};

use bench_tests::{Project, Ran, Sandbox, finish, read_csv, sandbox};

const COMMAND: &str = env!("CARGO_BIN_EXE_bench-results");
const DATA: &str = "../../datasets/polyfit/own.csv";

fn command(sandbox: &Sandbox, line: &str) -> Ran {
    finish(sandbox.program(COMMAND).args(line.split(' ')))
}

/// The polyfit suite with one data file, after a full run.
fn polyfit() -> Sandbox {
    let sandbox = sandbox!("polyfit");
    sandbox.write(DATA, "x,y\n1,1\n2,4\n3,9\n4,17\n");
    sandbox.run(&[]).assert_success();
    sandbox
}

fn name(run: &Path) -> &str {
    run.file_name().unwrap().to_str().unwrap()
}

#[test]
fn stored_results_are_shown_ranked_and_rebuilt_without_the_suite() {
    let sandbox = polyfit();
    command(&sandbox, "show").assert_success().assert_says("10 cases");
    for source in ["polyfit", "latest", "bench-results/polyfit/results.csv"] {
        let ranked = command(&sandbox, &format!("rank {source} --format json")).assert_success();
        let board: serde_json::Value = serde_json::from_str(&ranked.stdout).unwrap();
        assert_eq!(board["mean_ranks"]["polyfit-degree=2"], 1.1, "{source}");
    }
    command(&sandbox, "rank --minimize fit_ms").assert_success().assert_says("fit_ms, lower is");
    command(&sandbox, "export --format latex").assert_success().assert_says("\\boldmath");

    let table = sandbox.read("bench-results/polyfit/results.csv");
    assert_eq!(command(&sandbox, "export").stdout, table);
    for view in ["results.csv", "report.html"] {
        fs::remove_file(sandbox.results().join(view)).unwrap();
    }
    command(&sandbox, "report").assert_success();
    assert_eq!(sandbox.read("bench-results/polyfit/results.csv"), table);

    let page = sandbox.read("bench-results/polyfit/report.html");
    command(&sandbox, "report latest --maximize cvrmse")
        .assert_success()
        .assert_says("report-run=");
    assert!(page.contains("cvrmse") && page == sandbox.read("bench-results/polyfit/report.html"));
}

#[test]
fn compare_knows_which_way_a_declared_metric_is_worse() {
    let sandbox = polyfit();
    sandbox.run(&[]).assert_success();
    command(&sandbox, "compare previous latest --fail-on change").assert_success();
    sandbox.write(DATA, "x,y\n1,9\n2,1\n3,17\n4,4\n");
    sandbox.run(&[]).assert_success();
    let worse = command(&sandbox, "compare previous latest --fail-on worse");
    assert_eq!(worse.assert_says("2 values moved (0 better, 2 worse)").code, Some(1));
    command(&sandbox, "compare latest previous --fail-on worse").assert_success();
}

#[test]
fn compare_leaves_out_what_a_run_did_not_select() {
    let sandbox = polyfit();
    sandbox.run(&["degree=2"]).assert_success();
    for order in ["previous latest", "latest previous"] {
        let ran = command(&sandbox, &format!("compare {order} --fail-on change")).assert_success();
        ran.assert_says("left out 5 rows").assert_says("0 new, 0 vanished");
    }
    sandbox.run(&["degree=1"]).assert_success();
    let disjoint = command(&sandbox, "compare previous latest --fail-on worse");
    assert_eq!(disjoint.assert_says("nothing to check").code, Some(2));
}

#[test]
fn latest_and_prune_cover_every_suite() {
    let sandbox = polyfit();
    sandbox.run(&[]).assert_success();
    let other = sandbox.results().with_file_name("other");
    fs::rename(sandbox.results(), &other).unwrap();
    sandbox.run(&["degree=2"]).assert_success();
    sandbox.run(&["degree=2"]).assert_success();
    command(&sandbox, "show latest").assert_success().assert_says("5 cases");
    command(&sandbox, "show latest --suite other").assert_success().assert_says("10 cases");
    command(&sandbox, "compare previous latest").assert_success().assert_says("5 rows in both");
    let pruned = command(&sandbox, "prune").assert_success();
    assert_eq!(pruned.stdout.matches("Deleted 1 of 2 runs").count(), 2, "{}", pruned.stdout);
}

#[test]
fn a_filtered_run_in_a_fresh_checkout_updates_only_its_rows() {
    let sandbox = polyfit();
    command(&sandbox, "export -o committed.csv").assert_success();
    let before = read_csv(&sandbox.root().join("committed.csv"));
    fs::remove_dir_all(sandbox.results()).unwrap();
    sandbox.run(&["degree=2::ansc"]).assert_success();
    command(&sandbox, "export --update committed.csv").assert_success();
    let after = read_csv(&sandbox.root().join("committed.csv"));
    assert_eq!(after.len(), before.len());
    for (old, new) in before.iter().zip(&after) {
        assert_eq!(old["case"], new["case"]);
        assert_eq!(old != new, old["case"].contains("degree=2::ansc"), "{}", old["case"]);
    }
}

#[test]
fn an_update_keeps_tables_apart_and_names_cases_that_are_gone() {
    let sandbox = polyfit();
    command(&sandbox, "export -o main.csv").assert_success();
    let before = sandbox.read("main.csv");
    sandbox.write("bench.toml", "constraint = 'quick'\n[constraints.quick]\nrows = 3");
    sandbox.run(&[]).assert_success();
    let mixed = command(&sandbox, "export --table quick --update main.csv");
    assert_eq!(mixed.assert_says("table `main`, and these are of `quick`").code, Some(2));
    assert_eq!(sandbox.read("main.csv"), before);
    let cut_down = "export --table quick --update quick.csv --select case,cvrmse";
    command(&sandbox, cut_down).assert_says("so it is new");
    command(&sandbox, cut_down).assert_says("is unchanged");
    command(&sandbox, "export --update quick.csv").assert_failure();
    command(&sandbox, "show --table quik").assert_failure().assert_says("`main` and `quick`");

    sandbox.write("own.csv", "Dataset,Challenger,CVRMSE\nother,polyfit-degree=1,7\n");
    command(&sandbox, "export --where dataset=csvfile-own --update own.csv").assert_success();
    let own = sandbox.read("own.csv");
    assert!(own.starts_with("Dataset,Challenger,CVRMSE\nother,polyfit-degree=1,7\ncsvfile-own,"));
    sandbox.write("own.csv", own.replace("Dataset", "task"));
    command(&sandbox, "export --update own.csv").assert_failure().assert_says("cannot be matched");

    sandbox.write("main.csv", before.replace("degree=1", "degree=9"));
    command(&sandbox, "export --update main.csv").assert_says("kept 5 cases that the suite lacks");
}

#[test]
fn a_cut_down_table_is_a_gate_and_keeps_what_was_added_to_it() {
    let sandbox = sandbox!("gates");
    sandbox.write("scores/a.txt", "");
    sandbox.run(&[]).assert_success();
    command(&sandbox, "export -o cut.csv --select case,run,hits").assert_success();
    let added = sandbox.read("cut.csv").replacen('\n', ",paper\n", 1).replace(",7\n", ",7,1.5\n");
    sandbox.write("cut.csv", &added);
    let update = "export --update cut.csv --select case,run,hits";
    command(&sandbox, update).assert_says("is unchanged");
    sandbox.run(&[]).assert_success();
    command(&sandbox, update).assert_says("the rerun rows have no paper");

    let sandbox = polyfit();
    let columns = "protocol,challenger,dataset,repeat,message";
    command(&sandbox, &format!("export -o cut.csv --select {columns}")).assert_success();
    let remarked = sandbox.read("cut.csv").replace("message", "remark").replace(",\n", ",ok\n");
    sandbox.write("cut.csv", &remarked);
    command(&sandbox, "compare cut.csv polyfit --fail-on change").assert_success();
    // As if each case had had a setting then.
    sandbox.write("cut.csv", remarked.replace("degree=2", "degree=2-ef=10"));
    command(&sandbox, "export --update cut.csv").assert_failure().assert_says("`case` column");
}

#[test]
fn latest_is_the_last_run_under_any_constraint() {
    let sandbox = polyfit();
    sandbox.run(&[]).assert_success();
    sandbox.write("bench.toml", "constraint = 'quick'\n[constraints.quick]");
    sandbox.run(&[]).assert_success();
    sandbox.write(DATA, "x,y\n1,9\n2,1\n3,17\n4,4\n");
    sandbox.run(&[]).assert_success();
    let compare = "compare previous latest --fail-on worse";
    assert_eq!(command(&sandbox, compare).assert_says("results-quick.csv").code, Some(1));
    command(&sandbox, &format!("{compare} --table main")).assert_success();
}

#[test]
fn rows_from_two_versions_of_a_file_are_not_ranked_against_each_other() {
    let sandbox = polyfit();
    sandbox.write(DATA, "x,y\n1,9\n2,1\n3,17\n4,4\n");
    sandbox.run(&["degree=2"]).assert_success().assert_says("another version of");
    for line in [
        "rank",
        "rank --minimize cvrmse",
        "export --format md",
        "rank bench-results/polyfit/results.csv --minimize cvrmse",
    ] {
        let ranked = command(&sandbox, line).assert_success().assert_says("own.csv");
        ranked.assert_says("1 dataset with cases not yet run is left out");
    }
    command(&sandbox, "accept").assert_failure().assert_says("1 case of an earlier build or data");
    fs::remove_dir_all(sandbox.root().join("baselines")).unwrap();
    sandbox.run(&["--resume"]).assert_success();
    assert!(!command(&sandbox, "rank").assert_says("over 5 datasets").text().contains("own.csv"));
}

#[test]
fn prune_deletes_only_what_no_table_needs() {
    let sandbox = polyfit();
    for args in [&["--seed", "1"][..], &[], &["degree=2"], &["degree=2"]] {
        sandbox.run(args).assert_success();
    }
    let (runs, table) = (sandbox.runs(), sandbox.table());
    for careful in ["prune --dry-run", "prune --keep 5", "prune --older-than 1d"] {
        command(&sandbox, careful).assert_success();
        assert_eq!(sandbox.runs(), runs, "{careful}");
    }
    // As a run that is still going on another machine has it.
    fs::remove_file(runs[3].join("closed")).unwrap();
    command(&sandbox, "prune").assert_success().assert_says("never ended");
    assert_eq!(sandbox.runs(), runs[1..]);
    // As a run that is still going on this one has it.
    let files = fs::read_dir(&runs[3]).unwrap().map(|entry| entry.unwrap().path());
    let journal = files.into_iter().find(|path| path.extension().is_some_and(|end| end == "jsonl"));
    let writer = fs::File::open(journal.unwrap()).unwrap();
    writer.lock().unwrap();
    command(&sandbox, "prune --unfinished").assert_success().assert_says("still running");
    writer.unlock().unwrap();
    command(&sandbox, "prune --unfinished").assert_success();
    assert_eq!(sandbox.runs(), [1, 2, 4].map(|run| runs[run].clone()));
    command(&sandbox, "report").assert_success();
    assert_eq!(sandbox.table(), table);

    let newest = name(&runs[4]);
    command(&sandbox, &format!("prune {newest}")).assert_says("a current table needs it");
    command(&sandbox, &format!("prune {newest} --force")).assert_success();
    assert!(sandbox.table().iter().all(|line| line["run"] == name(&runs[2])));
}

#[test]
fn the_suite_that_init_adds_runs() {
    let project = Project::new("initialised", "bench_core::main!();");
    let added = finish(project.program(COMMAND).arg("init")).assert_success();
    let printed = added.command_with("--test benchmark");
    let ran = project.cargo(&printed.split(' ').skip(1).collect::<Vec<_>>()).assert_success();
    assert!(!ran.stderr.contains("tests/benchmark.rs:"), "{}", ran.stderr);
    assert_eq!(read_csv(&project.root().join("bench-results/benchmark/results.csv")).len(), 18);
}
