//! Beyond one machine: shards, Slurm and wrappers.

mod shards;
#[cfg(target_os = "linux")]
mod slurm;
#[cfg(target_os = "linux")]
mod wrap;

use std::path::Path;

use bench_tests::{read_csv, sandbox};

/// The case, status and metric of each line of the table in `results`.
fn metrics(results: &Path) -> Vec<[String; 3]> {
    let lines = read_csv(&results.join("results.csv")).into_iter();
    lines.map(|line| ["case", "status", "error"].map(|column| line[column].clone())).collect()
}

/// The thousand cases, as one machine runs them.
fn local_metrics() -> Vec<[String; 3]> {
    let suite = sandbox!("cluster");
    suite.run(&[]).assert_success();
    let metrics = metrics(&suite.results());
    assert_eq!(metrics.iter().filter(|[_, status, _]| status == "passed").count(), 1000);
    metrics
}
