//! The anomaly and AutoML examples, on public data.

#[path = "../../../bench-core/tests/data/openml_server.rs"]
mod openml_server;

use std::{collections::BTreeSet, env, fs, path::Path, process::Command};

use bench_tests::{Line, finish, read_csv, repository, shared};
use openml_server::Server;

/// Runs an example with the features that `cargo test --workspace` has already built.
fn example(name: &str, out: &Path, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    let prefixes = ["BENCH_", "NEXTEST", "ANOMALY_", "AUTOML_", "CARGO_PKG_", "CARGO_MANIFEST_"];
    for (variable, _) in env::vars_os() {
        if prefixes.iter().any(|prefix| variable.to_string_lossy().starts_with(prefix)) {
            command.env_remove(variable);
        }
    }
    command.current_dir(repository()).args(["test", "--workspace", "--test", name, "--", "--out"]);
    command.arg(out).args(flags.split_whitespace());
    command
}

fn mean<'a>(rows: impl IntoIterator<Item = &'a Line>, column: &str) -> f64 {
    let values: Vec<f64> = rows.into_iter().map(|row| row[column].parse().unwrap()).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
#[ignore = "needs ../shared"]
fn anomaly_detectors_match_published_values_on_odds_and_run_on_nab() {
    let out = tempfile::tempdir().unwrap();
    let run = |flags| {
        let mut command = example("anomaly", out.path(), flags);
        finish(command.env("ANOMALY_DATA", shared("data"))).assert_success();
    };
    run("--constraint real");
    let rows = read_csv(&out.path().join("results-real.csv"));
    let (skipped, passed): (Vec<_>, Vec<_>) = rows
        .iter()
        .filter(|row| row["status"] != "not_run")
        .partition(|row| row["status"] == "skipped");
    assert!(skipped.iter().all(|row| row["dataset"].contains("art_flatline")));
    assert_eq!((passed.len(), skipped.len()), (5 * (7 + 5 + 5), 5 * 2));

    let random: Vec<_> = passed.into_iter().filter(|row| row["challenger"] == "random").collect();
    assert!(random.iter().all(|&row| (mean([row], "auroc") - 0.5).abs() < 0.15), "{random:?}");
    assert!((mean(random, "auroc") - 0.5).abs() < 0.02);

    // Both sides have one seed, and glass and vertebral have few anomalies.
    let published = read_csv(&shared("data/pysad/auroc.csv"));
    for dataset in ["cardio", "glass", "lympho", "pima", "vertebral"] {
        let theirs = published.iter().find(|row| row["Dataset"] == dataset).unwrap();
        for (challenger, column) in [("loda", "LODA"), ("half_space_trees", "HST")] {
            let is_ours =
                |row: &&Line| row["challenger"] == challenger && row["dataset"].ends_with(dataset);
            let ours = mean(rows.iter().filter(is_ours), "auroc");
            let theirs: f64 = theirs[column].trim_matches('*').parse().unwrap();
            assert!((ours - theirs).abs() < 0.08, "{challenger} on {dataset}: {ours}, {theirs}");
        }
    }

    run("--constraint real --rows 2000 --challenger random thyroid");
    let quick = read_csv(&out.path().join("results-real-rows=2000.csv"));
    assert_eq!(mean(quick.iter().filter(|row| row["status"] == "passed"), "points"), 2000.0);
}

#[test]
#[ignore = "needs the whole workspace built"]
fn the_anomaly_example_reads_ucr_series_in_a_column_or_a_row() {
    let folder = tempfile::tempdir().unwrap();
    let (data, out) = (folder.path().join("ucr"), folder.path().join("out"));
    fs::create_dir(&data).unwrap();
    // The spike in the training part must not count.
    let value = |point| if [20, 101, 102].contains(&point) { 90 } else { point % 2 };
    let values: Vec<_> = (1..=150).map(|point| format!("  {:.7e}", value(point) as f64)).collect();
    fs::write(data.join("001_UCR_Anomaly_column_30_101_102.txt"), values.join("\n")).unwrap();
    fs::write(data.join("002_UCR_Anomaly_row_30_101_102.txt"), values.join(" ")).unwrap();

    let mut command =
        example("anomaly", &out, "--constraint real --dataset ucr --challenger z_score");
    finish(command.env("ANOMALY_DATA", folder.path())).assert_success();
    let mut rows = read_csv(&out.join("results-real.csv"));
    rows.retain(|row| row["status"] == "passed");
    assert_eq!((rows.len(), mean(&rows, "points"), mean(&rows, "auroc")), (4, 150.0, 1.0));
}

#[test]
#[ignore = "needs ../shared and Python with scikit-learn"]
fn automl_runs_openml_task_59_beside_scikit_learn() {
    let (server, folder) = (Server::openml(shared("data/openml")), tempfile::tempdir().unwrap());
    let out = folder.path().join("out");
    let flags = "--constraint none --dataset openml --param openml.task=59 \
                 --param sklearn.model=logistic";
    let mut command = example("automl", &out, flags);
    command.env("BENCH_OPENML_URL", &server.url).env("BENCH_CACHE", folder.path().join("cache"));
    finish(&mut command).assert_success();
    assert_eq!(server.requests(), 4, "the task, the description, the data and the folds");

    let mut rows = read_csv(&out.join("results.csv"));
    rows.retain(|row| row["dataset"] == "openml-task=59");
    assert!(rows.len() == 60 && rows.iter().all(|row| row["status"] == "passed"), "{rows:?}");
    let of =
        |challenger: &'static str| rows.iter().filter(move |row| row["challenger"] == challenger);
    assert!((mean(of("constant"), "log_loss") - 3_f64.ln()).abs() < 1e-12);
    assert!(mean(of("sklearn-model=logistic"), "accuracy") > 0.9);
    for (python, rust) in of("sklearn-model=logistic").zip(of("smartcore_logistic")) {
        assert!(python["challenger_version"].starts_with("1."), "{python:?}");
        assert!(mean([python], "program_startup_ms") > 0.0);
        let gap = mean([python], "log_loss") - mean([rust], "log_loss");
        assert!(gap.abs() < 1e-3, "{python:?} {rust:?}");
    }

    // Every learner was tested on the rows of one of OpenML's folds.
    let splits = fs::read_to_string(shared("data/openml/xml/tasks/59/datasplits.arff")).unwrap();
    let mut folds = vec![BTreeSet::new(); 10];
    for line in splits.lines() {
        if let ["TEST", row, _, fold] = line.trim().split(',').collect::<Vec<_>>()[..] {
            folds[fold.parse::<usize>().unwrap()].insert(row.to_owned());
        }
    }
    let entries = |dir: &Path| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let run = entries(&out.join("runs")).find(|path| path.join("artifacts").is_dir()).unwrap();
    let mut uses = [0; 10];
    for case in entries(&run.join("artifacts")) {
        let predictions = read_csv(&case.join("predictions.csv"));
        let tested: BTreeSet<_> = predictions.iter().map(|row| row["row"].clone()).collect();
        uses[folds.iter().position(|fold| *fold == tested).unwrap()] += 1;
    }
    assert_eq!(uses, [6; 10]);
}
