//! Names, matching by type, and selection.

use std::{collections::HashSet, fs};

use bench_tests::{Ran, Sandbox, finish, sandbox};

fn names(ran: &Ran) -> Vec<&str> {
    ran.stdout.lines().filter_map(|line| line.strip_suffix(": test")).collect()
}

fn list(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let ran = sandbox.run(&[args, &["--list", "--skip=synthesis"]].concat()).assert_success();
    names(&ran).into_iter().map(String::from).collect()
}

#[test]
fn items_match_by_type_and_are_named_by_their_parameters() {
    let sandbox = sandbox!("names");
    let ran = sandbox.run(&["--skip=odd"]).assert_success().assert_says("ignored (needs a GPU)");
    ran.assert_says("11 passed; 0 failed; 1 ignored; 0 measured; 12 filtered out");
    let table: Vec<_> = sandbox
        .table()
        .iter()
        .map(|line| format!("{} {}{}", line["case"], line["score"], line["length"]))
        .collect();
    assert_eq!(
        table,
        [
            "length::literal 4",
            "score::boxed-one::ones-size=2-kind=a,b 2.0",
            "score::coupled-l1=0.5-l2=1-depth=none::ones-size=2-kind=a,b 3.0",
            "score::coupled-l1=0.5-l2=1-depth=3::ones-size=2-kind=a,b 9.0",
            "score::coupled-l1=1-l2=3-depth=none::ones-size=2-kind=a,b 8.0",
            "score::coupled-l1=1-l2=3-depth=3::ones-size=2-kind=a,b 14.0",
            "threaded::coupled-l1=0.5-l2=1-depth=none 1.5",
            "threaded::coupled-l1=0.5-l2=1-depth=3 4.5",
            "threaded::coupled-l1=1-l2=3-depth=none 4.0",
            "threaded::coupled-l1=1-l2=3-depth=3 7.0",
        ]
    );
    let row = sandbox.row("threaded::coupled-l1=1-l2=3-depth=none");
    assert_eq!(
        [&row["challenger.l1"], &row["challenger.l2"], &row["challenger.depth"]],
        ["1.0", "3", ""]
    );
    assert_eq!(sandbox.table()[1]["challenger_version"], "1.4");
}

#[test]
fn every_odd_name_has_its_own_row_log_and_files_inside_the_run() {
    let sandbox = sandbox!("names");
    let ran = sandbox.run(&["odd"]).assert_success();
    assert!(!ran.text().contains('\u{1b}'));
    assert_eq!(sandbox.row(r"odd-name=two\nlines")["protocol.name"], "two\nlines");
    let logs = sandbox.logs();
    let folded: HashSet<_> = logs.iter().map(|log| log.to_string_lossy().to_lowercase()).collect();
    let texts: HashSet<_> = logs.iter().map(|log| fs::read_to_string(log).unwrap()).collect();
    let artifacts = fs::read_dir(sandbox.runs()[0].join("artifacts")).unwrap().count();
    assert_eq!([sandbox.table().len(), folded.len(), texts.len(), artifacts], [12; 4]);
    assert_eq!(fs::read_dir(sandbox.root()).unwrap().count(), 1);

    for name in list(&sandbox, &["odd"]) {
        assert_eq!(list(&sandbox, &["--exact", &name]), [name]);
    }
}

#[test]
fn files_are_named_below_the_fixed_folder_and_found_anew_each_run() {
    let sandbox = sandbox!("names");
    for path in [
        "data/a/x.csv",
        "data/b/x.csv",
        "data/b/Y.CSV",
        "data/b/._x.csv",
        "data/x.txt",
        "data/x.bin",
    ] {
        sandbox.write(path, path);
    }
    let run = |pattern: &str| finish(sandbox.command(&["length::text"]).env("PATTERN", pattern));
    let datasets = |pattern: &str| -> Vec<_> {
        run(pattern).assert_success();
        sandbox.table().iter().map(|line| line["dataset"].clone()).collect()
    };
    assert_eq!(datasets("data/x.*"), ["text-x.bin", "text-x.txt"]);
    assert_eq!(datasets("data/x.txt"), ["text-x"]);
    assert_eq!(datasets("data/**/*.csv"), ["text-a/x", "text-b/Y.CSV", "text-b/x"]);
    assert_eq!(sandbox.table()[0]["dataset.file"], "data/a/x.csv");

    fs::remove_file(sandbox.root().join("data/b/x.csv")).unwrap();
    sandbox.write("data/new.csv", "");
    let mut found = datasets("data/**/*.csv");
    found.sort();
    assert_eq!(found, ["text-a/x", "text-b/Y.CSV", "text-new"]);

    let ran = run("data/*.tsv").assert_failure().assert_says("no file matches `data/*.tsv`");
    assert!(!ran.assert_says("dataset `text` (tests/suites/names.rs:").text().contains("panicked"));
}

#[test]
fn duplicates_and_mismatches_are_refused_with_their_sources() {
    let ran = sandbox!("duplicate").run(&[]).assert_failure();
    ran.assert_says(
        "suites/duplicate.rs:8) and dataset `data` (tests/suites/duplicate.rs:13) have one name",
    );

    let ran = finish(sandbox!("names").command(&[]).env("EXTRA_NAME", "Case")).assert_failure();
    ran.assert_says("gives `odd-name=Case` twice");

    (sandbox!("unmatched").run(&[]).assert_failure())
        .assert_says("protocol `fit` (tests/suites/unmatched.rs:19) takes its challenger as `&mut dyn unmatched::Model`")
        .assert_says("challenger `linear` (tests/suites/unmatched.rs:14) returns `unmatched::Linear`, but no protocol takes it")
        .assert_says("Make a `#[challenger]` return `impl unmatched::Model`");
}

#[test]
fn selectors_are_exact_and_list_what_they_know() {
    let sandbox = sandbox!("names");
    let count = |args: &[&str]| list(&sandbox, args).len();
    assert_eq!(count(&["--challenger", "coupled"]), 8);
    assert_eq!(count(&["--challenger", "boxed-one,slow", "--protocol", "score"]), 2);
    assert_eq!(count(&["--challenger", "coupled-l1=1-l2=3-depth=3"]), 2);
    assert_eq!(count(&["--dataset", "literal"]), 1);
    assert_eq!(count(&["--tag", "linear", "--skip-tag", "generated"]), 4);
    assert_eq!(count(&["boxed", "literal"]), 2);
    assert_eq!(count(&["--ignored"]), 1);
    assert_eq!(count(&["--exact", "scorers::coupled"]), 8);
    assert_eq!(count(&["--exact", "score::boxed"]), 0);
    for (args, message) in [
        (
            ["--challenger", "couple"],
            "no challenger is named `couple`. The challengers are: boxed-one, coupled, slow",
        ),
        (["--skip-tag", "real"], "The tags are: generated, linear, text"),
        (["--param", "one.size=3"], "no item is named `one`"),
        (["--param", "ones.length=3"], "its parameters are: size, kind"),
        (["--param", "ones.size=big"], "it is not a valid `usize`"),
        (
            ["--param", "ones.kind=c"],
            "new ones need a type that implements `FromStr`. The values are: a,b",
        ),
        (["--param", "coupled.l2=9"], "a coupled parameter takes no new ones"),
    ] {
        sandbox.run(&args).assert_failure().assert_says(message);
    }
    assert!(!sandbox.results().exists());
    sandbox.run(&["--ignored"]).assert_success().assert_says("1 passed; 0 failed; 0 ignored");
}

#[test]
fn param_picks_or_adds_values_and_they_leave_the_table_again() {
    let sandbox = sandbox!("names");
    let picks = [
        "--param=coupled.l1=0.50",
        "--param=coupled.depth=none,7",
        "--param=ones.kind=a,b",
        "threaded",
    ];
    assert_eq!(
        list(&sandbox, &picks),
        ["threaded::coupled-l1=0.5-l2=1-depth=none", "threaded::coupled-l1=0.5-l2=1-depth=7"]
    );

    sandbox.run(&["threaded"]).assert_success();
    sandbox.run(&picks).assert_success();
    assert_eq!(sandbox.table().len(), 5);
    assert_eq!(sandbox.row("threaded::coupled-l1=0.5-l2=1-depth=7")["score"], "8.5");
    sandbox.run(&["literal"]).assert_success();
    assert!(sandbox.table().iter().all(|line| line["challenger.depth"] != "7"));
    assert_eq!(sandbox.table().len(), 5);
}

#[test]
fn libtest_flags_are_taken() {
    let sandbox = sandbox!("names");
    let flags = [
        "--no-capture",
        "--test-threads",
        "1",
        "-q",
        "--format=terse",
        "--color",
        "never",
        "--test",
        "--shuffle-seed=3",
    ];
    let ran = sandbox.run(
        &[&flags[..], &["-Zunstable-options", "--report-time", "--logfile=log.txt", "literal"]]
            .concat(),
    );
    ran.assert_success().assert_says("running 1 test\n.\n");
    assert_eq!(sandbox.read("log.txt"), "ok length::literal\n");
    sandbox.run(&["--test-threads=0"]).assert_failure();
    sandbox
        .run(&["--list", "literal"])
        .assert_says("length::literal: test\n\n1 test, 0 benchmarks\n");
    assert_eq!(
        sandbox.run(&["--list", "--format=terse", "literal"]).stdout,
        "length::literal: test\n"
    );
    sandbox
        .run(&["--help"])
        .assert_success()
        .assert_says("BENCH_SKIP_TAG")
        .assert_says("--timeout <TIME>");
}
