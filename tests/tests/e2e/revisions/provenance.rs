//! What a run records about its checkout and machine.

use std::fs;

use bench_tests::{Project, Sandbox, finish, sandbox};
use serde_json::Value;

fn polyfit() -> Sandbox {
    let sandbox = sandbox!("polyfit");
    sandbox.write("../../datasets/polyfit/line.csv", "x,y\n1,2\n2,4\n3,7\n4,8\n5,9\n");
    sandbox
}

/// Commits everything, and returns the commit.
fn commit(sandbox: &Sandbox) -> String {
    let git = |args: &[&str]| Project::git_in(&sandbox.root().join("../.."), args);
    git(&["init", "--quiet"]);
    git(&["add", "--all"]);
    git(&["commit", "--quiet", "--message=all"]);
    git(&["rev-parse", "HEAD"]).trim().to_owned()
}

fn provenance(sandbox: &Sandbox) -> Value {
    let file = sandbox.runs().pop().unwrap().join("provenance.json");
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn commit_column(sandbox: &Sandbox) -> String {
    sandbox.run(&[]).assert_success();
    sandbox.table()[0]["commit"].clone()
}

#[test]
fn a_run_without_git_has_all_else() {
    let sandbox = polyfit();
    sandbox.write("Cargo.lock", "[[package]]\nname = \"dep\"\nversion = \"1.2.3\"\n");
    assert_eq!(commit_column(&sandbox), "");
    commit(&sandbox);
    finish(sandbox.command(&["--timeout=1m"]).env("PATH", "")).assert_success();

    let run = provenance(&sandbox);
    assert_eq!(run["git"], Value::Null);
    assert!(run["build"]["rustc"].as_str().unwrap().starts_with("rustc 1."));
    assert_eq!(run["build"]["fingerprint"].as_str().unwrap().len(), 64);
    assert_eq!(run["build"]["dependencies"][0], "dep 1.2.3");
    assert_eq!(run["inputs"]["../../datasets/polyfit/line.csv"].as_str().unwrap().len(), 64);
    assert!(run["machine"]["cores"].as_u64().unwrap() > 0);
    assert!(run["started"].as_str().unwrap().ends_with('Z'));
    assert_eq!(run["command_line"][0], "--timeout=1m");
    assert_eq!(run["settings"]["timeout"][0], "1m");
}

#[test]
fn only_results_and_baselines_leave_a_tree_clean() {
    let sandbox = polyfit();
    sandbox.write("Cargo.toml", "[[test]]\nname = \"other\"\n");
    sandbox.write("notes.txt", "a");
    let clean = commit(&sandbox)[..12].to_owned();
    sandbox.write("baselines/polyfit/notes.txt", "this suite's");
    sandbox.write("baselines/other/baseline.jsonl", "another suite's");
    sandbox.write("bench-results/other/results.csv", "case\n");
    assert_eq!(commit_column(&sandbox), clean);

    let dirty = format!("{clean}-dirty");
    for path in ["new.rs", "baselines/forest/fit.py", "src/baselines/other/mod.rs", "notes.txt"] {
        let file = sandbox.write(path, "b");
        assert_eq!(commit_column(&sandbox), dirty, "{path}");
        fs::remove_file(file).unwrap();
    }
    assert_eq!(commit_column(&sandbox), dirty, "a deleted file");
}

#[test]
fn no_file_of_a_run_holds_a_credential() {
    let sandbox = polyfit();
    let lock = "[[package]]\nname = \"dep\"\nversion = \"1.0.0\"\n\
                source = \"git+https://me:hunter2@host.example/dep\"\n";
    sandbox.write("Cargo.lock", lock);
    commit(&sandbox);
    let remote = "https://me:hunter2@host.example/a.git?token=hunter2";
    Project::git_in(&sandbox.root(), &["remote", "add", "origin", remote]);
    let mut command = sandbox.command(&["--wrap", "env TOKEN=hunter2"]);
    finish(command.env("API_KEY", "hunter2")).assert_success();

    assert_eq!(provenance(&sandbox)["git"]["remote"], "https://host.example/a.git");
    for (path, content) in super::contents(&sandbox.results()) {
        assert!(!String::from_utf8_lossy(&content).contains("hunter2"), "{}", path.display());
    }
}
