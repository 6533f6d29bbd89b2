//! Real files against what other tools read from them.

use std::{collections::BTreeMap, fs, path::PathBuf};

use bench_core::{
    data::{Folds, Kind, Table},
    metrics,
};
use serde_json::{Value, json};

use crate::support::{assert_close, reference, shared};

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let object = object.as_object().unwrap();
    assert!(!object.is_empty());
    object.iter()
}

fn files(pattern: &str) -> Vec<PathBuf> {
    let found = glob::glob(shared("").join(pattern).to_str().unwrap()).unwrap();
    let found: Vec<_> = found.map(Result::unwrap).collect();
    assert!(!found.is_empty(), "{pattern}");
    found
}

/// Sums differ by their order, in proportion to their terms.
#[track_caller]
fn assert_sum(values: impl IntoIterator<Item = f64>, expected: &Value) {
    let (sum, scale) = values.into_iter().fold((0.0, 1.0), |(a, b), x| (a + x, b + x.abs()));
    assert_close(sum / scale, expected.as_f64().unwrap() / scale);
}

fn assert_columns(table: &Table, expected: &Value) {
    assert_eq!(table.len(), expected["rows"]);
    assert_eq!(table.names().len(), entries(&expected["columns"]).count());
    for (name, expected) in entries(&expected["columns"]) {
        let is_numeric = table.kind(name).unwrap() == Kind::Numeric;
        assert_eq!(is_numeric, expected["kind"] == "numeric", "{table:?}: {name}");
        if is_numeric {
            let mut values = table.numbers_vec(name).unwrap();
            values.retain(|value| !value.is_nan());
            values.sort_by(f64::total_cmp);
            assert_eq!(table.len() - values.len(), expected["missing"]);
            assert_eq!(values.first().copied(), expected["min"].as_f64());
            assert_eq!(values.last().copied(), expected["max"].as_f64());
            assert_sum(values, &expected["sum"]);
        } else {
            let (column, mut counts) = (table.categories(name).unwrap(), BTreeMap::new());
            for &code in column.codes.iter().flatten() {
                *counts.entry(&column.names[code]).or_insert(0) += 1;
            }
            assert_eq!(table.len() - counts.values().sum::<usize>(), expected["missing"], "{name}");
            assert_eq!(counts.len(), expected["distinct"], "{name}");
            if let Some(expected) = expected.get("counts") {
                assert_eq!(&json!(counts), expected);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn tabular_files() {
    for (name, expected) in entries(&reference("tabular")["files"]) {
        assert_columns(&Table::read(shared(&format!("tabular/{name}"))).unwrap(), expected);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn arff_files_and_their_folds() {
    let reference = reference("openml");
    for (path, expected) in entries(&reference["datasets"]) {
        let table = Table::read(shared(path)).unwrap();
        assert_columns(&table, expected);
        for (name, levels) in entries(&expected["declared"]).filter(|entry| entry.1.is_array()) {
            assert_eq!(&json!(table.categories(name).unwrap().names), levels);
        }
    }
    for (path, expected) in entries(&reference["splits"]) {
        let folds = Folds::read(shared(path), expected["rows"].as_u64().unwrap() as usize).unwrap();
        let expected = expected["folds"].as_array().unwrap();
        assert_eq!(folds.count(), expected.len());
        for (split, expected) in folds.iter().zip(expected) {
            assert_eq!(split.train.len(), expected["train"]);
            assert_eq!(split.test.iter().sum::<usize>(), expected["test_rowid_sum"]);
            assert_eq!(json!(split.test[..5]), expected["first_test_rowids"]);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn csv_spectrum() {
    for path in files("csv/*.csv") {
        let expected = fs::read(path.with_extension("json")).unwrap();
        let expected: Vec<BTreeMap<String, String>> = serde_json::from_slice(&expected).unwrap();
        let table = Table::read(&path).unwrap();
        for name in expected[0].keys() {
            let cells: Vec<_> = expected.iter().map(|row| &*row[name]).collect();
            assert_eq!(table.text(name).unwrap(), cells, "{table:?}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_other_csv_file_reads_as_the_csv_crate_reads_it() {
    for folder in ["amlb", "nab", "nist", "polyfit", "pysad", "ranking"] {
        for path in files(&format!("{folder}/**/*.csv")) {
            // One of NAB's files ends in a row of totals.
            let table = Table::reader().skip_footer(0).read(&path).unwrap();
            let mut plain = csv::Reader::from_path(&path).unwrap();
            let records: Vec<_> = plain.records().map(Result::unwrap).collect();
            for (at, name) in plain.headers().unwrap().iter().enumerate() {
                let cells: Vec<_> = records.iter().map(|record| record[at].trim()).collect();
                let found = table.text(name).unwrap();
                assert_eq!(Vec::from_iter(found.iter().map(|cell| cell.trim())), cells);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn nist_files_equal_their_csv_copies() {
    for (name, expected) in entries(&reference("nist")["datasets"]) {
        let copy = Table::read(shared(&format!("nist/{name}.csv"))).unwrap();
        let original = Table::reader().skip_lines(60).read(shared(&format!("nist/{name}.dat")));
        let all = || 0..copy.names().len();
        assert_eq!(copy.len(), expected["rows"]);
        assert_eq!(original.unwrap().matrix(all()).unwrap(), copy.matrix(all()).unwrap());
    }
}

#[test]
#[ignore = "needs ../shared"]
fn nab_series() {
    for (name, expected) in entries(&reference("nab")["files"]) {
        let table = Table::read(shared(&format!("nab/data/{name}"))).unwrap();
        let values = table.numbers("value").unwrap();
        assert_eq!(table.len(), expected["rows"]);
        assert_sum(values.to_vec(), &expected["value_sum"]);
        let windows: Vec<[String; 2]> =
            serde_json::from_value(expected["windows"].clone()).unwrap();
        let is_anomaly = |time: String| {
            windows.iter().any(|[start, end]| (&start[..19]..=&end[..19]).contains(&&*time))
        };
        let truth = table.text("timestamp").unwrap().into_iter().map(is_anomaly);
        match expected["value_as_score_roc_auc"].as_f64() {
            Some(area) => assert_close(metrics::roc_auc(truth, &values).unwrap(), area),
            None => assert!(windows.is_empty()),
        }
    }
}

#[test]
#[cfg(all(feature = "mat", feature = "npz"))]
#[ignore = "needs ../shared"]
fn odds_arrays() {
    for (name, expected) in entries(&reference("odds")["files"]) {
        let arrays = bench_core::data::Arrays::read(shared(&format!("odds/{name}"))).unwrap();
        let (x, y) = (arrays.matrix("X").unwrap(), arrays.vector("y").unwrap());
        assert_eq!(json!(x.dim()), json!([expected["rows"], expected["features"]]));
        assert_eq!(Some(y.sum()), expected["anomalies"].as_f64());
        for (at, column) in x.columns().into_iter().enumerate() {
            assert_eq!(column.first().copied(), expected["first_row"][at].as_f64());
            assert_eq!(column.last().copied(), expected["last_row"][at].as_f64());
            assert_sum(column.to_vec(), &expected["column_sums"][at]);
        }
        let score = |metric: &str| expected["column0_as_score"][metric].as_f64().unwrap();
        assert_close(metrics::roc_auc(&y, x.column(0)).unwrap(), score("roc_auc"));
        assert_close(
            metrics::average_precision(&y, x.column(0)).unwrap(),
            score("average_precision"),
        );
    }
}
