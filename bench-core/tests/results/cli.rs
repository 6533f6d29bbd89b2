//! The subcommands that need no stored runs.

use crate::support::Scratch;

fn with_tables() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("old.csv", "dataset,challenger,auc,fit_ms\nx,a,0.5,1\nx,b,0.3,1\n");
    scratch
        .write("same.csv", "Challenger;Dataset;AUC;fit_ms\nb;x;0,30000000000000004;2\na;x;0,5;2\n");
    scratch.write("better.csv", "dataset,challenger,auc,fit_ms\nx,a,0.6,1\nx,b,0.3,1\n");
    scratch
}

#[test]
fn compare_fails_only_on_request() {
    let scratch = with_tables();
    let codes = [
        ("old.csv better.csv", 0),
        ("old.csv same.csv --fail-on change", 0),
        ("old.csv better.csv --fail-on change", 1),
        ("old.csv better.csv --fail-on worse --maximize auc", 0),
        ("better.csv old.csv --fail-on worse --maximize auc", 1),
        ("better.csv old.csv --fail-on worse", 2),
        ("old.csv absent.csv", 2),
    ];
    for (arguments, code) in codes {
        assert_eq!(
            scratch.run(&format!("compare {arguments}")).status.code(),
            Some(code),
            "{arguments}"
        );
    }
    let changes = scratch.stdout("compare old.csv better.csv --maximize auc --format csv");
    assert_eq!(changes, "row,column,old,new,change\na::x,auc,0.5,0.6,better\n");
    assert!(scratch.stdout("compare old.csv same.csv").contains("fit_ms 2.00x"));
}

#[test]
fn export_converts_chooses_and_updates() {
    let scratch = with_tables();
    scratch.stdout("export old.csv -o out/old.jsonl");
    assert_eq!(scratch.stdout("export out/old.jsonl"), scratch.read("old.csv"));
    assert_eq!(
        scratch.stdout("export old.csv --sort auc --select challenger"),
        "challenger\nb\na\n"
    );
    assert_eq!(
        scratch.stdout("export old.csv --sort -fit_ms,-challenger,auc --select challenger"),
        "challenger\nb\na\n"
    );
    assert!(scratch.stdout("export old.csv --maximize auc --format md").contains("**0.5000**"));
    scratch.stdout("export better.csv --where challenger=a --update old.csv");
    assert_eq!(scratch.read("old.csv"), scratch.read("better.csv"));
}

#[test]
fn show_and_report_take_another_tools_table() {
    let scratch = with_tables();
    let before = scratch.read("old.csv");
    assert_eq!(scratch.stdout("show old.csv").lines().count(), 3);
    assert!(scratch.stdout("show old.csv --maximize auc").contains("ranks first"));
    scratch.stdout("report old.csv --maximize auc");
    assert!(scratch.read("old-report/report.html").contains("too few datasets to tell"));
    assert_eq!(scratch.read("old.csv"), before);
    assert!(scratch.error("show").contains("no stored results here"));
}

#[test]
fn advice_names_the_option_that_is_needed() {
    let scratch = with_tables();
    let error = scratch.error("rank old.csv --maximize auc --metric fit_ms");
    assert!(error.contains("`--minimize fit_ms`"), "{error}");
    assert!(scratch.stdout("rank --help").contains("BENCH_OUT]"));
}

#[test]
fn init_adds_to_a_package_and_overwrites_nothing() {
    let scratch = Scratch::new();
    let manifest = "[package]\nname = \"mine\" # stays\nedition = \"2021\"\n\n[workspace]\n\n\
                    [dev-dependencies]\nserde = \"1\"";
    scratch.write("Cargo.toml", manifest);
    scratch.write("src/lib.rs", "");
    let printed = scratch.stdout("init first --git file:///bench-core");
    assert!(printed.contains("cargo test -p mine --test first"));
    let dependency = "bench-core = { git = \"file:///bench-core\" }\nserde";
    let target = "\n\n[[test]]\nname = \"first\"\nharness = false\nbench = true\n";
    assert_eq!(scratch.read("Cargo.toml"), manifest.replace("serde", dependency) + target);
    assert!(scratch.read(".config/nextest.toml").contains("priority = -100"));

    scratch.write("tests/first.rs", "// mine");
    scratch.write(".config/nextest.toml", "# mine");
    assert!(scratch.error("init first").contains("already has a test `first`"));
    assert!(scratch.error("init ../up").contains("a suite's name"));
    scratch.stdout("init second");
    assert_eq!(scratch.read("Cargo.toml").matches("bench-core =").count(), 1);
    assert_eq!(
        scratch.read("tests/first.rs") + &scratch.read(".config/nextest.toml"),
        "// mine# mine"
    );
    assert!(scratch.read("tests/second.rs").contains("bench_core::main!()"));
}
