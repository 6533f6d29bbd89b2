//! A package with a library and a suite, under cargo and a real rust-analyzer.

use std::collections::BTreeMap;

use bench_tests::{Project, Ran, finish};
use serde_json::{Value, json};

use super::lsp::{Editor, uri};

const LIBRARY: &str = r#"//! Sorting.
use bench_core::prelude::*;

pub trait Sorter {
    fn sort(&mut self, values: &mut [u32]);
}

impl<F: FnMut(&mut [u32])> Sorter for F {
    fn sort(&mut self, values: &mut [u32]) {
        self(values)
    }
}

#[challenger]
pub fn stable() -> impl Sorter {
    |values: &mut [u32]| values.sort()
}

#[test]
fn a_unit_test_calls_a_challenger() {
    let mut values = [2, 1];
    stable().sort(&mut values);
    assert_eq!(values, [1, 2]);
}
"#;

const SUITE: &str = r#"use bench_core::{ensure, prelude::*};
use sorting::Sorter;

#[path = "parts/entrants.rs"]
mod entrants;

bench_core::main!();

#[dataset(length = [3, 30], tags("small"))]
fn reversed(length: u32) -> Vec<u32> {
    (0..length).rev().collect()
}

#[dataset]
fn doubled() -> Result<Vec<u32>> {
    Ok(reversed(4).repeat(2))
}

#[protocol(maximize(length))]
fn order(sorter: &mut dyn Sorter, values: &[u32], bag: &Bag) -> Result<()> {
    let mut values = values.to_vec();
    sorter.sort(&mut values);
    ensure!(values.is_sorted());
    bag.record("length", values.len());
    Ok(())
}
"#;

const ENTRANTS: &str = r#"use bench_core::prelude::*;
use sorting::Sorter;

#[challenger(passes = 1..=3, only(passes < 3))]
fn unstable(passes: u8) -> impl Sorter {
    move |values: &mut [u32]| (0..passes).for_each(|_| values.sort_unstable())
}

#[challenger(name("lazy"))]
fn unstable_but_idle() -> Box<dyn Sorter> {
    Box::new(|_: &mut [u32]| {})
}
"#;

fn project(name: &str) -> Project {
    let project = Project::new(name, SUITE);
    let manifest = std::fs::read_to_string(project.root().join("Cargo.toml")).unwrap();
    let manifest =
        manifest.replace("[dev-dependencies]", "[lib]\nname = \"sorting\"\n\n[dependencies]");
    project.write("Cargo.toml", manifest);
    project.write("src/lib.rs", LIBRARY);
    project.write("tests/parts/entrants.rs", ENTRANTS);
    project
}

#[test]
fn items_in_a_library_with_unit_tests_compile_and_run() {
    let ran = project("library-items").cargo(&["test", "--", "::stable", "unit"]).assert_success();
    let expected = [
        "a_unit_test_calls_a_challenger",
        "order::stable::doubled",
        "order::stable::reversed-length=3",
        "order::stable::reversed-length=30",
    ];
    assert_eq!(sorted_tests(&ran), expected);
}

fn sorted_tests(ran: &Ran) -> Vec<&str> {
    let mut tests = ran.tests();
    tests.sort_unstable();
    tests
}

/// A file that is open in the editor.
struct Tab {
    text: &'static str,
    id: Value,
}

impl Tab {
    fn open(editor: &mut Editor, project: &Project, path: &str, text: &'static str) -> Self {
        let uri = uri(&project.root().join(path));
        let document = json!({ "uri": uri, "languageId": "rust", "version": 1, "text": text });
        editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
        Self { text, id: json!({ "textDocument": { "uri": uri } }) }
    }

    /// The arguments for cargo of the lens with this title over a function.
    #[track_caller]
    fn lens(&self, editor: &mut Editor, function: &str, title: &str) -> Vec<String> {
        let line = self.text.lines().position(|line| line.contains(&format!("fn {function}(")));
        let lenses = editor.request("textDocument/codeLens", self.id.clone());
        let lens = lenses.as_array().unwrap().iter().find(|lens| {
            lens["range"]["start"]["line"] == line.unwrap()
                && lens["command"]["title"].as_str().is_some_and(|it| it.ends_with(title))
        });
        let lens = lens.unwrap_or_else(|| panic!("no `{title}` over `{function}` in {lenses:#}"));
        let args = &lens["command"]["arguments"][0]["args"];
        let words = |key: &str| serde_json::from_value::<Vec<String>>(args[key].clone()).unwrap();
        [words("cargoArgs"), vec!["--".to_owned()], words("executableArgs")].concat()
    }

    fn diagnostics(&self, editor: &mut Editor) -> Vec<Value> {
        let report = editor.request("textDocument/diagnostic", self.id.clone());
        report["items"].as_array().unwrap().clone()
    }
}

/// The final state of each test that the explorer hears of when it runs `id`.
fn explore(editor: &mut Editor, id: &str) -> BTreeMap<String, Value> {
    editor.request("experimental/runTest", json!({ "include": [id], "exclude": [] }));
    let mut states = BTreeMap::new();
    loop {
        let message = editor.receive();
        match message["method"].as_str() {
            Some("experimental/endRunTest") => return states,
            Some("experimental/changeTestState") => {
                let change = &message["params"];
                states.insert(
                    change["testId"].as_str().unwrap().into(),
                    change["state"]["tag"].clone(),
                );
            }
            _ => {}
        }
    }
}

#[test]
#[ignore = "needs rust-analyzer"]
fn rust_analyzer_runs_each_item_and_finds_no_fault() {
    let project = project("lenses");
    project.cargo(&["test", "--no-run"]).assert_success();
    // Built as the lenses build, the macros need no second compilation by `cargo check`.
    let build = ["cargo", "test", "--no-run", "--message-format=json"];
    let settings = json!({
        "cargo": { "buildScripts": { "overrideCommand": build } },
        "cachePriming": { "enable": false },
        "checkOnSave": false,
    });
    let editor = &mut Editor::open(&project, settings);
    let suite = Tab::open(editor, &project, "tests/suite.rs", SUITE);
    let entrants = Tab::open(editor, &project, "tests/parts/entrants.rs", ENTRANTS);
    let library = Tab::open(editor, &project, "src/lib.rs", LIBRARY);

    let mut click = |tab: &Tab, function| {
        assert!(tab.lens(editor, function, "Debug").iter().any(|word| word.ends_with(function)));
        finish(project.program("cargo").args(tab.lens(editor, function, "Run Test")))
    };
    let datasets = ["doubled", "reversed-length=3", "reversed-length=30"];
    let cases = [1, 2].map(|n| datasets.map(|it| format!("order::unstable-passes={n}::{it}")));
    assert_eq!(sorted_tests(&click(&entrants, "unstable").assert_success()), cases.concat());
    click(&entrants, "unstable_but_idle").assert_says("0 passed; 3 failed");
    click(&suite, "doubled").assert_says("3 passed; 1 failed");
    click(&suite, "order").assert_says("9 passed; 3 failed");

    for tab in [&suite, &entrants, &library] {
        assert_eq!(tab.diagnostics(editor), [Value::Null; 0], "in {}", tab.id);
    }

    for id in ["suite::entrants::unstable", "suite::entrants", "suite"] {
        let states = explore(editor, id);
        assert_eq!(states["suite::entrants::unstable"], "passed", "{id}");
        let idle = states.get("suite::entrants::unstable_but_idle");
        assert_eq!(idle.is_some_and(|state| state == "failed"), !id.ends_with("unstable"), "{id}");
    }

    // A real fault in an annotated function is still found.
    let mut change = suite.id.clone();
    change["textDocument"]["version"] = json!(2);
    change["contentChanges"] = json!([{ "text": SUITE.replace("reversed(4)", "reversed(4, 5)") }]);
    editor.notify("textDocument/didChange", change);
    let diagnostics = suite.diagnostics(editor);
    assert!(diagnostics.iter().any(|it| it["code"] == "E0107"), "{diagnostics:?}");
}
