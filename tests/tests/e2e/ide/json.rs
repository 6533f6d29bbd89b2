//! libtest's JSON, under the command lines that IDEs use.

use std::collections::BTreeMap;

use bench_tests::{Ran, sandbox};
use serde_json::Value;

const EXPLORER: &[&str] = &["-Z", "unstable-options", "--format=json", "--nocapture"];
const RUSTROVER: &[&str] = &["--format=json", "--exact", "-Z", "unstable-options", "--show-output"];

/// Each test's result, from a stream in which every line must be an event in its right place.
#[track_caller]
fn results(ran: &Ran) -> BTreeMap<String, Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
    let events: Vec<Value> = ran.stdout.lines().map(parse).collect();
    let [start, tests @ .., end] = &events[..] else { panic!("{}", ran.text()) };
    let mut latest = BTreeMap::new();
    for event in tests {
        let before = latest.insert(event["name"].as_str().unwrap().to_owned(), event.clone());
        let expected = (event["event"] != "started").then(|| "started".into());
        assert_eq!(before.map(|before| before["event"].clone()), expected, "{event}");
    }
    latest.retain(|_, event| event["event"] != "started");
    for (word, key) in [("ok", "passed"), ("failed", "failed"), ("ignored", "ignored")] {
        assert_eq!(end[key], latest.values().filter(|event| event["event"] == word).count());
    }
    assert!(latest.values().all(|event| event["exec_time"].is_f64()));
    assert!(start["test_count"].as_u64() >= Some(latest.len() as u64));
    assert_eq!(end["event"] == "ok", ran.code == Some(0), "{}", ran.text());
    latest
}

fn ask(path: &str, flags: &[&str]) -> BTreeMap<String, Value> {
    results(&sandbox!("tools").run(&[&[path], flags].concat()))
}

#[test]
fn each_ide_gets_a_result_with_output_under_the_name_that_it_asked_for() {
    let expected = [
        ("noisy", "ok", "\"name\": \"forged\""),
        ("failing", "failed", "about to fail"),
        ("crashing", "failed", "about to crash"),
        ("skipping", "ignored", ""),
        ("shelved", "ignored", ""),
    ];
    for flags in [EXPLORER, RUSTROVER] {
        for (challenger, event, output) in expected {
            let path = format!("entrants::{challenger}");
            let results = ask(&path, flags);
            assert!(results.contains_key(&path) && results.len() == 3, "{results:?}");
            for (name, result) in results {
                assert!(name.contains(challenger), "{name}");
                assert_eq!(result["event"], event, "{result}");
                assert!(result["stdout"].as_str().unwrap_or_default().contains(output), "{result}");
            }
        }
    }
}

#[test]
fn the_time_of_a_path_is_that_of_its_cases() {
    let results = ask("entrants::noisy", RUSTROVER);
    let mut times = results.values().map(|result| result["exec_time"].as_f64().unwrap());
    let (path, cases) = (times.next().unwrap(), times.sum::<f64>());
    assert!(path >= 0.010 && (path - cases).abs() < 1e-9, "{results:?}");
}

#[test]
fn every_kind_of_item_and_a_module_can_be_asked_for() {
    for (path, event) in
        [("scoring", "failed"), ("text", "failed"), ("trailing", "ok"), ("tally", "ok")]
    {
        assert_eq!(ask(path, RUSTROVER)[path]["event"], event, "{path}");
    }
    let results = ask("entrants", EXPLORER);
    assert_eq!(results.keys().filter(|name| name.starts_with("entrants::")).count(), 6);
    assert_eq!(results["entrants::steady"]["event"], "ok");
}

#[test]
fn a_whole_run_has_results_for_paths_only_in_the_explorer() {
    let sandbox = sandbox!("tools");
    let has_path = |flags: &[&str]| {
        let ran = sandbox.run(&[&["--challenger=steady"], flags].concat());
        results(&ran).contains_key("entrants::steady")
    };
    assert!(has_path(EXPLORER));
    assert!(!has_path(&["--format=json"]));
}

#[test]
fn a_run_that_ends_early_still_answers_for_the_path() {
    let flags = [RUSTROVER, &["--fail-fast", "--test-threads=1"]].concat();
    let result = &ask("scoring", &flags)["scoring"];
    assert_eq!(result["event"], "failed");
    assert!(result["stdout"].as_str().unwrap().contains("the run ended before"), "{result}");
}

#[test]
fn output_stays_out_of_the_stream_without_workers_too() {
    let results = ask("entrants::noisy", &[EXPLORER, &["--in-process"]].concat());
    assert_eq!(results.len(), 3);
}
