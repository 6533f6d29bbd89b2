//! `cargo bench-results watch`.

use bench_tests::{Ran, Sandbox, sandbox};
use serde_json::{Value, json};

use super::results;

fn cell(tags: &[&str], output: Value) -> Value {
    json!({"cell_type": "code", "metadata": {"tags": tags}, "source": ["x"], "outputs": [output]})
}

fn printed(text: &str) -> Value {
    json!({"output_type": "stream", "name": "stdout", "text": [text]})
}

fn watch(sandbox: &Sandbox, cells: &[Value], flags: &[&str]) -> Ran {
    sandbox.write("weekly.ipynb", json!({"nbformat": 4, "cells": cells}).to_string());
    results(sandbox, &[&["watch", "weekly.ipynb"], flags].concat())
}

fn cells(accuracy: f64) -> [Value; 3] {
    let data = json!({"text/plain": "np.float64(0.25)"});
    [
        cell(&[], printed(&format!("took {} s\n", fastrand::f64()))),
        cell(&["watch"], printed(&format!("accuracy: {accuracy}\n"))),
        cell(&["watch:share"], json!({"output_type": "execute_result", "data": data})),
    ]
}

#[test]
fn the_numbers_of_tagged_cells_are_tested_against_their_history() {
    let sandbox = sandbox!("gates");
    watch(&sandbox, &cells(0.90), &[]).assert_success().assert_says("too little history");
    for accuracy in [0.91, 0.89, 0.90, 0.92, 0.88, 0.88] {
        watch(&sandbox, &cells(accuracy), &[]).assert_success();
    }
    let history = sandbox.read("baselines/notebooks/weekly.jsonl");
    assert_eq!((history.matches("accuracy").count(), history.contains("took")), (5, false));

    let ran = watch(&sandbox, &cells(0.5), &[]).assert_says("FAILED `accuracy` is 0.5, too low");
    assert_eq!(ran.code, Some(1));
    ran.assert_says("ok     `share`")
        .assert_says("cargo bench-results watch weekly.ipynb --accept");
    watch(&sandbox, &cells(0.5), &["--accept"]).assert_success();
    watch(&sandbox, &cells(0.5), &[]).assert_success();
}

#[test]
fn a_notebook_with_nothing_sound_to_watch_is_an_error() {
    let sandbox = sandbox!("gates");
    let raised = json!({"output_type": "error", "ename": "KeyError", "evalue": "'age'"});
    let good = || cell(&["watch"], printed("n = 1"));
    for (cells, complaint) in [
        (vec![cell(&["watched"], printed("1"))], "no cell with the tag `watch`"),
        (vec![cell(&["watch"], printed("done"))], "cell 1 printed no number"),
        (vec![cell(&[], raised), good()], "cell 1: it raised KeyError"),
        (vec![good(), good()], "cell 2 prints `n` again"),
    ] {
        assert_eq!(watch(&sandbox, &cells, &[]).assert_says(complaint).code, Some(2));
    }
    assert!(!sandbox.root().join("baselines").exists());
}

#[test]
fn a_nan_is_not_offered_for_acceptance() {
    let sandbox = sandbox!("gates");
    let ran = watch(&sandbox, &[cell(&["watch"], printed("loss: nan"))], &[]).assert_failure();
    assert!(!ran.assert_says("is NaN").text().contains("--accept"));
}
