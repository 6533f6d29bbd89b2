//! The polyfit example, and how its table follows its runs.

use std::{fs, path::Path};

use bench_core::{Table, ndarray::Array1};
use bench_tests::{Ran, Sandbox, repository, sandbox, shared};
use serde_json::Value;

use challengers::{PolyFit, Regressor};

#[path = "../../../examples/polyfit/tests/polyfit/challengers.rs"]
mod challengers;

fn with_files_from(dir: &Path) -> Sandbox {
    let sandbox = sandbox!("polyfit");
    for name in ["constant-1.csv", "v-shape.csv"] {
        sandbox.write(&format!("../../datasets/polyfit/{name}"), fs::read(dir.join(name)).unwrap());
    }
    sandbox
}

fn example() -> Sandbox {
    with_files_from(&repository().join("datasets/polyfit"))
}

fn json(path: &str) -> Value {
    serde_json::from_slice(&fs::read(shared(path)).unwrap()).unwrap()
}

#[test]
fn a_run_leaves_twelve_rows_and_twelve_logs() {
    let sandbox = example();
    let ran = sandbox.run(&[]).assert_success().assert_says("running 13 tests");
    assert_eq!(ran.tests()[12..], ["synthesis"]);
    assert_eq!((sandbox.table().len(), sandbox.logs().len()), (12, 12));
    assert!(sandbox.results().join("report.html").exists());
    assert_eq!(fs::read_to_string(sandbox.results().join(".gitignore")).unwrap(), "*\n");
    let log = fs::read_to_string(&sandbox.logs()[0]).unwrap();
    assert!(
        log.contains(" INFO polyfit: ") && log.contains("main.rs:14: fitting model points=11"),
        "{log}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn every_value_matches_numpy() {
    let sandbox = with_files_from(&shared("data/polyfit"));
    sandbox.run(&[]).assert_success();
    let (expected, table) = (json("data/polyfit/expected.json"), sandbox.table());
    assert_eq!(table.len(), 12);
    for line in table {
        let degree: usize = line["challenger.degree"].parse().unwrap();
        let expected = expected[&line["dataset"]][degree - 1].as_f64().unwrap();
        assert!((line["cvrmse"].parse::<f64>().unwrap() - expected).abs() < 1e-12, "{line:?}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_fit_gets_seven_digits_of_filip() {
    let table = Table::read(shared("data/nist/Filip.csv")).unwrap();
    let (x, y) = (table.numbers("x").unwrap(), table.numbers("y").unwrap());
    let mut fit = PolyFit::new(10);
    fit.fit(&x, &y).unwrap();
    let certified = json("data/reference/nist.json")["datasets"]["Filip"]["coefficients"].take();
    let certified = Array1::from_vec(serde_json::from_value::<Vec<f64>>(certified).unwrap());
    let errors = ((&fit.coefficients - &certified) / &certified).abs();
    assert!(errors.iter().all(|&error| error < 1e-7), "{errors}");
    assert!((fit.predict(&x) - y).abs().iter().all(|&residual| residual < 0.01));
}

#[test]
fn a_filtered_run_changes_only_its_own_rows() {
    let sandbox = example();
    sandbox.run(&[]).assert_success();
    for (filter, count) in [("polyfit-degree=2", 6), ("polyfit-degree=2::ansc", 4)] {
        let before = sandbox.table();
        assert_eq!(sandbox.run(&[filter]).assert_success().tests().len(), count);
        let after = sandbox.table();
        assert_eq!(after.len(), 12);
        for (before, after) in before.iter().zip(&after) {
            assert_eq!(before != after, after["case"].contains(filter), "{after:?}");
        }
    }
}

#[test]
fn a_filter_that_matches_nothing_touches_nothing() {
    let sandbox = example();
    sandbox.run(&[]).assert_success();
    let table = sandbox.results().join("results.csv");
    fs::write(&table, "untouched").unwrap();
    sandbox.run(&["nothing"]).assert_success().assert_says("running 0 tests");
    assert_eq!(
        (fs::read_to_string(&table).unwrap().as_str(), sandbox.runs().len()),
        ("untouched", 1)
    );
}

#[test]
fn synthesis_alone_rebuilds_the_same_table_from_the_journals() {
    let sandbox = example();
    for filter in ["", "degree=1", "degree=1", "id=3", "degree=1", "v-shape"] {
        sandbox.run(&[filter]).assert_success();
    }
    let before = sandbox.table();
    for file in ["results.csv", "runs/.shortcuts.json"] {
        fs::remove_file(sandbox.results().join(file)).unwrap();
        assert_eq!(sandbox.run(&["synthesis"]).assert_success().tests(), ["synthesis"]);
        assert_eq!(sandbox.table(), before);
    }

    // Rows that a deleted run had replaced count again.
    for run in &sandbox.runs()[3..] {
        fs::remove_dir_all(run).unwrap();
    }
    sandbox.run(&["synthesis"]).assert_success();
    let third = sandbox.runs()[2].file_name().unwrap().to_string_lossy().into_owned();
    assert_eq!(sandbox.table().iter().filter(|line| line["run"] == third).count(), 6);
    assert_eq!(sandbox.table().len(), 12);
}

#[test]
fn runs_at_the_same_time_keep_each_others_rows() {
    let sandbox = example();
    let runs = ["id=1", "id=2", "id=3", "id=4", "constant", "v-shape"]
        .map(|filter| sandbox.spawn(&[filter]));
    runs.into_iter().for_each(|run| drop(Ran::from(run).assert_success()));
    assert_eq!(sandbox.table().iter().filter(|line| line["status"] == "passed").count(), 12);
}

#[test]
fn a_torn_journal_is_named_and_its_other_rows_load() {
    let sandbox = example();
    sandbox.run(&[]).assert_success();
    let files = fs::read_dir(&sandbox.runs()[0]).unwrap().map(|entry| entry.unwrap().path());
    let journal =
        files.into_iter().find(|path| path.extension().is_some_and(|it| it == "jsonl")).unwrap();
    let whole = fs::read(&journal).unwrap();
    fs::write(&journal, &whole[..whole.len() - 20]).unwrap();
    sandbox.run(&["synthesis"]).assert_says(".jsonl is damaged at line 13");
    let count =
        |status: &str| sandbox.table().iter().filter(|line| line["status"] == status).count();
    assert_eq!((count("passed"), count("not_run")), (11, 1));

    fs::write(&journal, "{\"format\":2,\"attempt\":1}\n").unwrap();
    sandbox
        .run(&["synthesis"])
        .assert_failure()
        .assert_says("has format 2, and this release reads up to 1");
    assert_eq!(count("passed"), 11);
}
