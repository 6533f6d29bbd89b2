//! Provenance, replay, `--against` and `--since`, on temporary git repositories.
#![cfg(unix)]

mod against;
mod provenance;
mod replay;
mod since;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use bench_tests::{Project, finish, repository};

/// A suite whose scores come from a constant, a path dependency beside the repository, a tracked
/// file, an ignored file, the seed and the limit on rows.
const SUITE: &str = r#"
use bench_core::prelude::*;

bench_core::main!();

const GAIN: f64 = 1.0;

#[challenger]
fn tuned() -> f64 { GAIN * sibling::ONE }

#[challenger]
fn steady() -> f64 { sibling::ONE }

#[dataset(file = files("data/*.txt"))]
fn number(file: DataFile) -> Result<f64> { Ok(std::fs::read_to_string(file)?.parse()?) }

#[dataset]
fn private() -> Result<f64> {
    bench_core::track_input("private/value");
    Ok(std::fs::read_to_string("private/value")?.parse()?)
}

#[protocol(maximize(score), repeats(3))]
fn rate(gain: &mut f64, data: &f64, seed: Seed, limits: Limits, bag: &Bag) {
    let noise = (seed.get() % 1000) as f64 / 7e4;
    bag.record("score", *gain * (data + noise) + limits.cap_rows(100) as f64);
}
"#;

fn write_library(project: &Project, folder: &str, name: &str) {
    let manifest = format!("[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    project.write(format!("{folder}/Cargo.toml"), manifest);
    project.write(format!("{folder}/src/lib.rs"), "pub const ONE: f64 = 1.0;\n");
}

/// A package with [`SUITE`] and `more` of it, not yet in git.
fn project(name: &str, more: &str) -> Project {
    let project = Project::new(name, &[SUITE, more].concat());
    write_library(&project, "../sibling", "sibling");
    let dependency = "[dev-dependencies]\nsibling = { path = \"../sibling\" }\n";
    project.edit("Cargo.toml", "[dev-dependencies]\n", dependency);
    project.write("data/a.txt", "2");
    project.write("private/value", "5");
    project.write(".gitignore", "/private\n");
    fs::create_dir(scratch(&project)).unwrap();
    project
}

/// The folder for temporary files.
fn scratch(project: &Project) -> PathBuf {
    project.root().with_file_name("tmp")
}

fn cargo_test(project: &Project, args: &[&str]) -> Command {
    let mut cargo = project.program("cargo");
    cargo.args(["test", "--test", "suite", "--"]).args(args).env("TMPDIR", scratch(project));
    cargo
}

/// Builds the only suite, and returns its binary.
fn built(project: &Project) -> PathBuf {
    let build = ["test", "--no-run", "--message-format=json-render-diagnostics"];
    let messages = project.cargo(&build).assert_success();
    let messages = messages.stdout.lines().map(|line| serde_json::from_str(line).unwrap());
    let is_suite = |message: &serde_json::Value| message["target"]["kind"][0] == "test";
    let mut suites = messages.filter(is_suite);
    suites.find_map(|suite| suite["executable"].as_str().map(PathBuf::from)).unwrap()
}

/// Every file below `dir` with its content, those in `.git` too, but for results.
fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            files.insert(path.clone(), fs::read(path).unwrap());
        } else if !path.ends_with("bench-results") {
            files.extend(contents(&path));
        }
    }
    files
}

#[track_caller]
fn assert_untouched(project: &Project, before: &BTreeMap<PathBuf, Vec<u8>>) {
    let after = contents(&project.root());
    let paths = before.keys().chain(after.keys());
    let changed: Vec<_> = paths.filter(|&path| before.get(path) != after.get(path)).collect();
    assert!(changed.is_empty(), "{changed:?}");
}

#[test]
#[ignore = "needs actionlint"]
fn the_documented_workflow_passes_actionlint() {
    let workflow = repository().join("docs/pull-request.yml");
    finish(Command::new("actionlint").arg(&workflow)).assert_success();
}

#[test]
fn the_manual_shows_the_workflow_as_it_is() {
    let read = |name| fs::read_to_string(repository().join("docs").join(name)).unwrap();
    assert!(read("pull-requests.md").contains(&read("pull-request.yml")));
}
