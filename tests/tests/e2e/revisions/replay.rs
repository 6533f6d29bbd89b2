//! `cargo bench-results replay`.

use std::{fs, path::PathBuf};

use bench_tests::{Project, Ran, finish, read_csv};

use super::{assert_untouched, cargo_test, contents, project, scratch};

/// Cases whose names together are too long for any command line.
const MANY: &str = r#"
#[protocol(name = (0..1200).map(|n| format!("{n:0>2000}")), ignore)]
fn many(name: String, bag: &Bag) { bag.record("length", name.len()) }

#[synthesis]
fn publish(_: &Results) { std::fs::write(format!("published-{GAIN}"), "").unwrap() }
"#;

/// Replays with variables that would change every row if they reached the suite.
fn replay(project: &Project, args: &[&str]) -> Ran {
    let mut command = project.program(env!("CARGO_BIN_EXE_bench-results"));
    command.arg("replay").args(args).env("TMPDIR", scratch(project));
    finish(command.env("BENCH_ROWS", "1").env("BENCH_DATASET", "nothing").env("BENCH_ACCEPT", "1"))
}

#[track_caller]
fn exits(code: i32, ran: Ran) -> Ran {
    assert_eq!(ran.code, Some(code), "{}", ran.text());
    ran
}

fn folder_of(replay: &Ran) -> PathBuf {
    replay.stdout.lines().last().unwrap().split_once(" is in ").unwrap().1.into()
}

fn newest_run(project: &Project) -> PathBuf {
    let runs = fs::read_dir(project.root().join("bench-results/suite/runs")).unwrap();
    runs.map(|entry| entry.unwrap().path()).max().unwrap()
}

#[test]
fn each_kind_of_replay_of_a_run_from_two_commits_ago() {
    let project = project("replay-kinds", MANY);
    project.commit("recorded");
    let flags = ["--seed=3", "--cores=1", "--include-ignored", "--skip=synthesis", "--quiet"];
    let mut record = cargo_test(&project, &flags);
    finish(record.env("CARGO_PROFILE_DEV_OPT_LEVEL", "1")).assert_success();
    let table = project.root().join("bench-results/suite/results-seed=3.csv");
    project.write("notes.txt", "a patch release");
    project.commit("patched");
    project.edit("tests/suite.rs", "= 1.0;", "= 1.25;");
    project.write("data/a.txt", "3");
    project.commit("today");
    let (before, recorded) = (contents(&project.root()), read_csv(&table));

    let strict = exits(0, replay(&project, &["latest", "--strict"]));
    let strict =
        strict.assert_says("1,212 rows in both tables: no value moved; 0 new, 0 vanished.");
    let again = read_csv(&folder_of(&strict).join("results-seed=3.csv"));
    let scores = |table: &[bench_tests::Line]| -> Vec<_> {
        table
            .iter()
            .map(|it| [&it["case"], &it["score"], &it["optimized"]].map(String::clone))
            .collect()
    };
    assert!(scores(&again) == scores(&recorded));

    exits(1, replay(&project, &["latest", "private", "--loose"]))
        .assert_says("6 rows in both tables: 3 values moved (3 better, 0 worse); 0 new");

    let published = project.write("../paper/table.csv", fs::read(&table).unwrap());
    let provenance = fs::read(newest_run(&project).join("provenance.json")).unwrap();
    project.write("../paper/provenance.json", provenance);
    assert_eq!(read_csv(&table), recorded);
    fs::remove_dir_all(project.root().join("bench-results")).unwrap();
    exits(0, replay(&project, &[published.to_str().unwrap(), "rate::", "--at=patched"]))
        .assert_says("12 rows in both tables: no value moved");
    assert_untouched(&project, &before);
}

#[test]
fn a_strict_replay_names_what_differs_and_sees_the_last_bit() {
    let project = project("replay-refusals", "");
    let record = || finish(&mut cargo_test(&project, &[])).assert_success();
    let refused = |why: &str| exits(2, replay(&project, &["latest", "--strict"])).assert_says(why);
    record();
    refused("made outside git");

    project.commit("one");
    let stray = project.write("stray.txt", "");
    record();
    refused("dirty tree, so it cannot be replayed exactly");
    fs::remove_file(stray).unwrap();

    record();
    project.write("private/value", "6");
    refused("the input private/value has other content");
    fs::remove_file(project.root().join("private/value")).unwrap();
    refused("the input private/value is missing");
    project.write("private/value", "5");

    project.edit("../sibling/Cargo.toml", "0.1.0", "0.1.1");
    refused("was `sibling 0.1.0` and is `sibling 0.1.1`");
    project.edit("../sibling/Cargo.toml", "0.1.1", "0.1.0");

    project.edit("../sibling/src/lib.rs", "1.0", "1.00000000000001");
    exits(1, replay(&project, &["latest", "--strict"])).assert_says("12 values moved");
    exits(0, replay(&project, &[])).assert_says("as of today: sibling");

    let provenance = newest_run(&project).join("provenance.json");
    project.edit(provenance.to_str().unwrap(), "\"rustc 1.", "\"rustc 0.");
    refused("the toolchain was `rustc 0.");
    exits(2, replay(&project, &["latest", "no-such-case"])).assert_says("nothing to replay");
}
