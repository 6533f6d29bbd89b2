//! `--wrap`.

use std::fs;

use bench_tests::sandbox;

#[test]
#[ignore = "needs bubblewrap"]
fn a_sandbox_keeps_timeouts_logs_and_crash_rows() {
    let suite = sandbox!("cluster");
    let wrap = format!(
        "--wrap=bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all --die-with-parent \
         --bind '{0}' '{0}'",
        suite.results().display()
    );
    suite.run(&["--ignored", "misbehave", "--timeout=3s", &wrap]).assert_failure();
    for (how, status) in
        [("pass", "passed"), ("abort", "crashed"), ("spin", "timeout"), ("write", "failed")]
    {
        assert_eq!(suite.row(&format!("misbehave-how={how}"))["status"], status);
        let logs = suite.logs().into_iter().map(|log| fs::read_to_string(log).unwrap());
        assert_eq!(logs.filter(|log| log.contains(&format!("about to {how}"))).count(), 1);
    }
    assert!(!suite.root().join("escaped").exists());
}

#[test]
fn a_wrapper_that_cannot_start_is_reported() {
    let suite = sandbox!("cluster");
    let ran = suite.run(&["id=10", "--wrap=./absent --flag"]).assert_failure();
    ran.assert_says("cannot start a worker with `./absent`");
    assert!(suite.table().iter().all(|line| line["status"] == "not_run"));
}
