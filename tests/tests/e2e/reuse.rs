//! Seeds, `--resume` and `--failed`.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    process::Stdio,
    thread,
    time::Duration,
};

use bench_tests::{Line, Sandbox, read_csv, sandbox};

/// A table without what differs between two runs of the same cases.
fn stable(mut table: Vec<Line>) -> Vec<Line> {
    for line in &mut table {
        line.retain(|column, _| {
            !["run", "duration_ms", "cpu_ms", "peak_memory_bytes"].contains(&column.as_str())
        });
    }
    table
}

#[test]
fn seeds_follow_the_documented_hash() {
    let sandbox = sandbox!("seeds");
    sandbox
        .run(&["--exact", "cross-fold=3::model-id=0::generated-id=1::repeat=1", "--seed=7"])
        .assert_success();
    let row = &read_csv(&sandbox.results().join("results-seed=7.csv"))[0];
    // From an independent implementation of the hash in the manual.
    assert_eq!(
        [&row["dataset_seed"], &row["challenger_seed"], &row["protocol_seed"]],
        ["11962938952066089507", "5180899906111735680", "5030779739061386053"]
    );
    assert_eq!([&row["seed"], &row["repeat"]], ["7", "1"]);
    assert!(!sandbox.results().join("results.csv").exists());
}

#[test]
fn no_filter_order_or_thread_count_changes_a_number() {
    let table = |runs: &[&[&str]]| {
        let sandbox = sandbox!("seeds");
        runs.iter().for_each(|args| {
            drop(sandbox.run(&[*args, &["--protocol=cross"]].concat()).assert_success())
        });
        stable(sandbox.table())
    };
    let serial = table(&[&["--test-threads=1"]]);
    assert_eq!(serial.len(), 80);
    assert_eq!(table(&[&["--test-threads=5", "--shuffle"]]), serial);
    assert_eq!(table(&[&["--in-process", "model-id=1"], &["--skip=model-id=1"]]), serial);

    let distinct =
        |column: &str| serial.iter().map(|line| &line[column]).collect::<HashSet<_>>().len();
    assert_eq!(["dataset_seed", "challenger_seed", "protocol_seed"].map(distinct), [2, 40, 40]);
}

#[test]
fn the_folds_of_a_repeat_test_each_row_once_and_alike_for_every_challenger() {
    let sandbox = sandbox!("seeds");
    sandbox.run(&["cross"]).assert_success();
    let mut folds: BTreeMap<_, Vec<Vec<usize>>> = BTreeMap::new();
    for line in sandbox.table() {
        let key = ["dataset", "repeat", "challenger"].map(|column| line[column].clone());
        folds.entry(key).or_default().push(serde_json::from_str(&line["tested"]).unwrap());
    }
    let folds: Vec<_> = folds.into_values().collect();
    for challengers in folds.chunks(2) {
        assert_eq!(challengers[0], challengers[1]);
        let mut tested = challengers[0].concat();
        tested.sort_unstable();
        assert!(tested.into_iter().eq(0..53));
    }
    assert_eq!(folds.iter().collect::<HashSet<_>>().len(), 4);
}

fn with_files() -> Sandbox {
    let sandbox = sandbox!("seeds");
    sandbox.write("data/a.txt", "1");
    sandbox.write("data/b.txt", "2");
    sandbox
}

#[test]
fn resume_reruns_exactly_what_has_changed_and_says_why() {
    let mut sandbox = with_files();
    let resume = |sandbox: &Sandbox, extra: &[&str], reason: &str| -> Vec<_> {
        let ran = sandbox
            .run(&[&["read", "--resume", "--test-threads=1"], extra].concat())
            .assert_says(reason);
        ran.tests().into_iter().map(String::from).collect()
    };
    assert_eq!(resume(&sandbox, &[], "3: not run yet").len(), 3);
    sandbox.write("data/a.txt", "1");
    assert!(resume(&sandbox, &[], "3 of 3 cases are done").is_empty());

    // The same size and time of change: only the content tells.
    let path = sandbox.root().join("data/b.txt");
    let modified = path.metadata().unwrap().modified().unwrap();
    fs::File::options()
        .write(true)
        .open(sandbox.write("data/b.txt", "3"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(resume(&sandbox, &[], "1: data/b.txt has changed"), ["read::listed-b"]);
    assert_eq!(sandbox.row("read::listed-b")["value"], "3");
    sandbox.write("other.txt", "now here");
    assert_eq!(resume(&sandbox, &[], "1: other.txt has changed"), ["read::tracked"]);
    sandbox.write("version", "2.0");
    assert_eq!(resume(&sandbox, &[], "1: a version has changed"), ["read::tracked"]);

    assert_eq!(resume(&sandbox, &["--seed=1"], "3: not run yet").len(), 3);
    assert_eq!(resume(&sandbox, &["--timeout=1h"], "3: the limits have changed").len(), 3);
    sandbox.rebuild();
    assert_eq!(resume(&sandbox, &["--timeout=1h"], "3: the build has changed").len(), 3);
    assert_eq!(sandbox.run(&["read"]).tests().len(), 3, "a plain run reuses nothing");
    let provenance =
        fs::read_to_string(sandbox.runs().pop().unwrap().join("provenance.json")).unwrap();
    assert!(
        provenance.contains(
            "\"data/a.txt\": \"d63bd9a826af91c1fea371965a64e11ee20f13e46b5f52c59901136605b3a487\""
        ),
        "{provenance}"
    );
}

#[test]
fn resume_loads_no_dataset_when_everything_is_done() {
    let sandbox = sandbox!("seeds");
    sandbox.run(&["--protocol=cross"]).assert_success();
    let (loads, table) = (sandbox.read("loads"), sandbox.table());
    assert_eq!(
        sandbox.run(&["--protocol=cross", "--resume"]).assert_success().tests(),
        ["synthesis"]
    );
    assert_eq!((sandbox.read("loads"), sandbox.table()), (loads, table));
}

#[test]
fn failed_reruns_with_the_original_seed_after_the_code_was_mended() {
    let mut sandbox = with_files();
    sandbox.write("data/b.txt", "13");
    sandbox.run(&["read", "--seed=5"]).assert_failure();
    let table = |sandbox: &Sandbox| read_csv(&sandbox.results().join("results-seed=5.csv"));
    let before = table(&sandbox);
    sandbox.write("mended", "");
    sandbox.rebuild();
    assert_eq!(sandbox.run(&["read", "--failed"]).assert_success().tests(), ["read::listed-b"]);
    let after = table(&sandbox);
    assert_eq!((&after[0], &*after[1]["status"]), (&before[0], "passed"));
    assert_eq!(after[1]["protocol_seed"], before[1]["protocol_seed"]);
}

#[test]
fn a_run_killed_a_hundred_times_ends_with_the_table_of_an_undisturbed_one() {
    let undisturbed = sandbox!("seeds");
    undisturbed.run(&["long"]).assert_success();

    let sandbox = sandbox!("seeds");
    let mut rng = fastrand::Rng::with_seed(1);
    let args = ["--protocol=long", "--resume"];
    let mut kills = 0;
    while kills < 100 {
        let earlier_runs = sandbox.runs().len();
        let mut run =
            sandbox.command(&args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Most moments count from when the run has its folder, which is when it starts to write.
        while rng.u8(..250) > 0
            && sandbox.runs().len() == earlier_runs
            && run.try_wait().unwrap().is_none()
        {
            thread::sleep(Duration::from_millis(1));
        }
        thread::sleep(Duration::from_micros(rng.u64(..80_000)));
        run.kill().unwrap();
        if run.wait().unwrap().success() {
            // It has finished already, so that table is checked, and the rest of the kills start anew.
            assert_eq!(stable(sandbox.table()), stable(undisturbed.table()));
            fs::remove_dir_all(sandbox.results()).unwrap();
        } else {
            kills += 1;
        }
    }
    sandbox.run(&args).assert_success();
    assert_eq!(stable(sandbox.table()), stable(undisturbed.table()));
}
