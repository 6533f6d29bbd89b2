//! The report that a run leaves.

use std::fs;

use bench_tests::{Sandbox, finish, repository, sandbox};

fn use_in_browser(sandbox: &Sandbox, metric: &str) {
    let script = repository().join("tests/browser/check_report.py");
    finish(sandbox.program("python3").arg(script).arg(sandbox.results()).arg(metric))
        .assert_success();
}

#[test]
fn every_link_of_a_report_leads_to_a_file() {
    let sandbox = sandbox!("reported");
    let ran = sandbox.run(&[]).assert_failure().assert_says("1,000 cases, 999 passed, 1 failed");
    ran.assert_says("descent-rate=9 ranks first on loss");
    let page = fs::read_to_string(sandbox.results().join("report.html")).unwrap();
    assert!(!page.contains("<img") && !page.contains('\u{1b}'));

    let links =
        page.split('"').filter(|text| text.starts_with("runs/") || text.starts_with("figures/"));
    let paths: Vec<_> = links.map(|link| link.replace("%20", " ").replace("%23", "#")).collect();
    for path in &paths {
        assert!(sandbox.results().join(path).is_file(), "{path}");
    }
    let endings = [
        ".log",
        "trace #1.txt",
        "-ranks.svg",
        "-heat-map.svg",
        "-bars.svg",
        "-series.svg",
        "-tradeoff.svg",
        "-quality-time.svg",
        "-steps.svg",
    ];
    for ending in endings {
        assert!(paths.iter().any(|path| path.ends_with(ending)), "{ending}");
    }
}

#[test]
#[ignore = "needs Chromium and Python's playwright"]
fn a_large_report_with_markup_in_its_names_works_in_a_browser() {
    let sandbox = sandbox!("reported");
    sandbox.run(&[]).assert_failure();
    use_in_browser(&sandbox, "loss");
}

#[test]
#[ignore = "needs Chromium and Python's playwright"]
fn the_polyfit_report_works_in_a_browser() {
    let sandbox = sandbox!("polyfit");
    sandbox.write("../../datasets/polyfit/steps.csv", "x,y\n1,1\n2,1\n3,2\n4,2\n");
    sandbox.run(&[]).assert_success();
    use_in_browser(&sandbox, "cvrmse");
}
