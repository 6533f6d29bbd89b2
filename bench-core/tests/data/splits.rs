//! Splits and folds.

use bench_core::{
    Result, Seed,
    data::{Folds, Split},
};

use crate::support::{assert_fails, parse};

fn tests(folds: Result<Folds>) -> Vec<Vec<usize>> {
    folds.unwrap().iter().map(|split| split.test).collect()
}

#[track_caller]
fn assert_partition(parts: impl IntoIterator<Item = Vec<usize>>, rows: usize) {
    let mut all: Vec<_> = parts.into_iter().flatten().collect();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..rows));
}

/// Published results rest on these folds: a failure here is never mended by changing the numbers.
#[test]
fn the_shuffle_never_changes() {
    let (seed, labels) = (Seed::new(42), [0, 0, 0, 0, 0, 0, 1, 1, 1]);
    assert_eq!(tests(Folds::k_fold(9, 3, seed)), [[1, 6, 7], [2, 4, 5], [0, 3, 8]]);
    assert_eq!(tests(Folds::stratified(labels, 3, seed)), [[1, 4, 6], [2, 5, 8], [0, 3, 7]]);
    assert_eq!(Split::holdout(9, 0.3, seed).unwrap().test, [4, 6, 8]);
    assert_eq!(Split::stratified_holdout(labels, 0.3, seed).unwrap().test, [2, 5, 8]);
}

#[test]
fn folds_partition_the_rows_and_spread_each_class() {
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..300 {
        let labels: Vec<_> = (0..rng.usize(4..60)).map(|_| rng.u8(..9).isqrt()).collect();
        let (rows, seed) = (labels.len(), Seed::new(rng.u64(..)));
        let k = rng.usize(2..=rows);
        let stratified = Folds::stratified(&labels, k, seed).unwrap();
        for folds in [&Folds::k_fold(rows, k, seed).unwrap(), &stratified] {
            assert_partition(folds.iter().map(|split| split.test), rows);
            for Split { train, test } in folds.iter() {
                assert!([rows / k, rows.div_ceil(k)].contains(&test.len()));
                assert_partition([train, test], rows);
            }
        }
        let holdout = Split::stratified_holdout(&labels, 0.3, seed).unwrap();
        for class in 0..3 {
            let count = |rows: &[usize]| rows.iter().filter(|&&row| labels[row] == class).count();
            let total = count(&holdout.train) + count(&holdout.test);
            assert!(stratified.iter().all(|split| (count(&split.test) * k).abs_diff(total) < k));
            assert!((count(&holdout.test) * rows).abs_diff(total * holdout.test.len()) <= rows);
        }
        assert_partition([holdout.train, holdout.test], rows);
        let renamed = labels.iter().map(|label| 9 - label);
        assert_eq!(Folds::stratified(renamed, k, seed).unwrap(), stratified);
    }
}

#[test]
fn every_row_is_as_likely_to_be_tested() {
    let mut counts = [0; 10];
    for seed in 0..5000 {
        counts[Split::holdout(10, 0.1, Seed::new(seed)).unwrap().test[0]] += 1;
    }
    assert!(counts.iter().all(|count| (420..580).contains(count)), "{counts:?}");
}

#[test]
fn time_ordered_splits_train_on_the_past() {
    let folds = Folds::time_ordered(10, 3).unwrap();
    assert_eq!(folds.get(0).unwrap(), Split { train: vec![0, 1, 2, 3], test: vec![4, 5] });
    assert_eq!(folds.get(2).unwrap(), Split { train: (0..8).collect(), test: vec![8, 9] });
    assert_eq!(Split::time_ordered(100, 0.07).unwrap().test, Vec::from_iter(93..100));
    assert_fails(folds.get(3), &["no fold 3"]);
}

#[test]
fn impossible_splits_are_errors() {
    let seed = Seed::new(0);
    for share in [0.0, 1.0, 20.0, -0.1, f64::NAN] {
        assert_fails(Split::holdout(10, share, seed), &["between 0 and 1"]);
    }
    assert_fails(Folds::k_fold(3, 4, seed), &["3 rows cannot make 4 folds"]);
    assert_fails(Folds::time_ordered(3, 3), &["3 rows"]);
    assert_fails(Folds::stratified([0.0, f64::NAN], 2, seed), &["index 1"]);
}

#[test]
fn folds_come_from_a_file() {
    let read = |text: &str| Folds::from_table(&parse(text).unwrap(), 3);
    assert_eq!(tests(read("Fold\n2\n1\n2\n")), [vec![1], vec![0, 2]]);
    assert_eq!(tests(read("0\n-1\n1\n")), [[0], [2]]);
    assert_eq!(tests(read("row_id,fold\n2,0\n0,1\n1,1\n")), [vec![2], vec![0, 1]]);
    let listed = read("type,rowid,fold\ntrain,2,0\nTEST,0,0\n").unwrap();
    assert_eq!(listed.get(0).unwrap(), Split { train: vec![2], test: vec![0] });

    assert_fails(read("fold\n0\n1\n"), &["3 rows"]);
    assert_fails(read("fold\n0\n0\n0\n"), &["no row to train on"]);
    assert_fails(read("rowid,fold\n1,0\n2,1\n3,1\n"), &["line 4", "count from 0"]);
    assert_fails(read("rowid,fold\n0,0\n0,1\n1,1\n"), &["one fold"]);
    assert_fails(read("type,rowid,fold\nTRAIN,1,0\nTEST,1,0\n"), &["both trains and tests"]);
    assert_fails(read("type,rowid,fold\nTRAIN,1,0\nVALID,2,0\n"), &["line 3", "neither"]);
}
