//! `--profile`.

use std::{fs, path::PathBuf};

use bench_tests::{Sandbox, sandbox};

fn profiles(sandbox: &Sandbox, prefix: &str, extension: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(sandbox.runs().pop().unwrap().join("profiles")).unwrap();
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with(prefix) && name.ends_with(extension)
    };
    files.map(|entry| entry.unwrap().path()).filter(is_wanted).collect()
}

/// The percentage that a flamegraph gives a function.
fn share(svg: &str, function: &str) -> f64 {
    let frames =
        svg.split("<title>").filter_map(|frame| frame.strip_prefix(function)?.strip_prefix(" ("));
    let percent = |frame: &str| frame.split_once("%)")?.0.rsplit(' ').next()?.parse::<f64>().ok();
    frames.map(|frame| percent(frame).unwrap()).sum()
}

#[test]
fn a_profile_shows_where_the_time_goes() {
    let sandbox = sandbox!("profiled");
    let ran = sandbox.run(&["--profile", "--profile-budget=4s", "split"]).assert_success();
    ran.assert_says("steps: long ").assert_says("profiled::spin");

    let svg = fs::read_to_string(&profiles(&sandbox, "split", ".svg")[0]).unwrap();
    assert!(share(&svg, "profiled::split") > 97.0);
    assert!((share(&svg, "profiled::three_quarters") - 75.0).abs() < 10.0);
    assert!((share(&svg, "profiled::one_quarter") - 25.0).abs() < 10.0);
    assert!(!svg.contains("bench_core::exec") && !svg.contains("lang_start"));

    let protobuf = fs::read(&profiles(&sandbox, "split", ".pb")[0]).unwrap();
    assert!(String::from_utf8_lossy(&protobuf).contains("profiled::three_quarters"));
    assert_eq!(profiles(&sandbox, "all-uneven", ".svg").len(), 1);
    assert_eq!(profiles(&sandbox, "all.svg", "").len(), 1);
    // The row is that of one run, not of the repeats.
    assert!(sandbox.row("split::uneven")["long_ms"].parse::<f64>().unwrap() < 1000.0);
}

#[test]
fn cases_that_allocate_or_panic_neither_hang_nor_lose_a_row() {
    let sandbox = sandbox!("profiled");
    let ran = sandbox.run(&["--profile", "--profile-budget=30ms", "rough"]).assert_failure();
    assert!(!ran.text().contains("under the profiler"), "{}", ran.text());
    let table = sandbox.table();
    assert_eq!(table.len(), 200);
    assert!(table.iter().all(|line| line["bytes"] == "1999000"));
    assert_eq!(table.iter().filter(|line| line["status"] == "passed").count(), 100);
    let graphs = profiles(&sandbox, "rough", ".svg");
    assert!(graphs.len() > 100, "{} graphs", graphs.len());
    assert!(
        graphs.iter().all(|graph| fs::read_to_string(graph).unwrap().contains("profiled::rough"))
    );
}

#[test]
fn a_fault_under_the_profiler_costs_only_the_profile() {
    let sandbox = sandbox!("profiled");
    let ran = sandbox.run(&["--profile", "fragile"]).assert_success();
    ran.assert_says("no profile for fragile: it died under the profiler");
    assert_eq!(sandbox.row("fragile")["value"], "1");
    assert!(profiles(&sandbox, "", "").is_empty());
}

#[test]
fn a_case_without_samples_gets_no_empty_graph() {
    let sandbox = sandbox!("profiled");
    let ran = sandbox.run(&["--profile", "--profile-budget=1ms", "idle"]).assert_success();
    // A tick may just catch the few microseconds that it is awake.
    match &profiles(&sandbox, "idle", ".svg")[..] {
        [graph] => assert!(share(&fs::read_to_string(graph).unwrap(), "profiled::idle") > 0.0),
        _ => drop(ran.assert_says("no profile for idle: it gave no samples")),
    }
}

#[test]
fn a_case_that_times_out_is_profiled_up_to_its_limit() {
    let sandbox = sandbox!("profiled");
    sandbox.run(&["--profile", "endless"]).assert_failure();
    assert_eq!(sandbox.row("endless")["status"], "timeout");
    let svg = fs::read_to_string(&profiles(&sandbox, "endless", ".svg")[0]).unwrap();
    assert!(share(&svg, "profiled::three_quarters") > 90.0);
}

#[test]
fn repetitions_run_as_the_case_did_or_give_no_graph() {
    let sandbox = sandbox!("profiled");
    let args = ["--profile", "--profile-budget=300ms", "--test-threads=2", "once", "alone"];
    let ran = sandbox.run(&args).assert_success();
    ran.assert_says("no profile for once: it passed, but failed when it was run again");
    assert_eq!(profiles(&sandbox, "alone", ".svg").len(), 2);
}
