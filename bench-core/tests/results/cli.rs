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
fn compare_judges_what_is_named_as_a_metric() {
    let scratch = with_tables();
    let tables = [
        ("skipped", "dataset,challenger,status,auc\nx,a,skipped,\n"),
        ("crashed", "dataset,challenger,status,auc\nx,a,crashed,\n"),
        ("text", "dataset,challenger,auc\nx,a,OOM\nx,b,0.3\n"),
        ("seeds", "dataset,challenger,seed,auc\nx,a,1,0.1\nx,a,2,0.9\n"),
        ("retried", "dataset,challenger,seed,auc\nx,a,1,1\nx,a,1,1\ny,a,5,2\n"),
        ("reseeded", "dataset,challenger,seed,auc\nx,a,1,1\nx,a,1,1\ny,a,6,2\n"),
        ("sorted", "dataset,challenger,seed,auc\nx,a,2,0.9\nx,a,1,0.1\n"),
    ];
    tables.iter().for_each(|(name, text)| drop(scratch.write(&format!("{name}.csv"), text)));
    let codes = [
        ("old.csv same.csv --minimize fit_ms", 1),
        ("old.csv same.csv --minimize fit_ms --ties 1", 0),
        ("better.csv old.csv --maximize auc --ties 0.2", 0),
        ("better.csv old.csv --maximize auc --ties 0.05", 1),
        ("skipped.csv crashed.csv --maximize auc", 1),
        ("crashed.csv skipped.csv --maximize auc", 0),
        ("old.csv text.csv --maximize auc", 2),
        ("retried.csv reseeded.csv --maximize auc", 0),
        ("seeds.csv sorted.csv --maximize auc", 0),
    ];
    for (arguments, code) in codes {
        let output = scratch.run(&format!("compare {arguments} --fail-on worse"));
        assert_eq!(output.status.code(), Some(code), "{arguments}");
    }
}

#[test]
fn an_update_of_another_tools_table_loses_no_row() {
    let scratch = Scratch::new();
    let updated = |old: &str, new: &str, options: &str| {
        scratch.write("old.csv", old);
        scratch.write("new.csv", new);
        let output = scratch.run(format!("export new.csv --update old.csv {options}").trim());
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() || scratch.read("old.csv") == old);
        if output.status.success() { scratch.read("old.csv") } else { error }
    };
    let old = "Dataset,Algorithm,Score\nx,1.1,1\nx,1.10,2\n";
    let after = updated(old, "dataset,algorithm,score\nx,1.10,3\n", "");
    assert_eq!(after, old.replace(",2", ",3"));

    let (old, new) = ("dataset,solver,t\nx,a,1\n", "dataset,solver,t\nx,b,2\n");
    assert!(updated(old, new, "").contains("--challenger-column"));
    assert_eq!(updated(old, new, "--challenger-column solver"), format!("{old}x,b,2\n"));

    let (old, new) = ("task,model,of,v\nx,a,auc,1\nx,a,f1,2\n", "task,model,of,v\nx,a,f1,3\n");
    assert!(updated(old, new, "").contains("several committed rows are \"x::a\""));
    assert_eq!(updated(old, new, "--protocol-column of"), old.replace(",2", ",3"));

    let old = "task,model,seed,v\nx,a,0,7\nx,a,1,8\n";
    assert_eq!(updated(old, "task,model,seed,v\nx,a,1,9\n", ""), old.replace('8', "9"));
    for column in ["seed", "challenger.k"] {
        let [old, new] = ["0,7", "1,9"].map(|end| format!("task,model,{column},v\nx,a,{end}\n"));
        assert_eq!(updated(&old, &new, ""), old + "x,a,1,9\n");
    }
}

#[test]
fn an_update_of_some_settings_or_columns_leaves_the_others() {
    let scratch = Scratch::new();
    let old =
        "case,challenger,status,v,run,remark\nc,a-k=1,passed,1,r2,one\nc,a-k=2,passed,2,r2,two\n";
    let new = "case,challenger,status,v,run\nc,a-k=1,passed,5,r3\nc,a-k=2,passed,6,r3\n";
    let update = |new: &str, options: &str| {
        scratch.write("old.csv", old);
        scratch.write("new.csv", new);
        let output = scratch.run(format!("export new.csv --update old.csv {options}").trim());
        assert!(output.status.success(), "{output:?}");
        (scratch.read("old.csv"), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(update(new, "").0, old.replace("1,r2", "5,r3").replace("2,r2", "6,r3"));
    assert_eq!(update(new, "--where challenger=a-k=2").0, old.replace("2,r2", "6,r3"));

    let (table, notes) = update(&new.replace("r3", "r1"), "--select case,v");
    assert!(table == old && notes.contains("left out 2 rows from an earlier run"), "{notes}");
    let (table, notes) = update("case,challenger,status,v,run\nc,a-k=1,timeout,,r3\n", "");
    assert!(table.ends_with("remark\nc,a-k=1,timeout,,r3,one\n"), "{table}");
    assert!(notes.contains("did not reach: a-k=2 in c"), "{notes}");
    scratch.write("new.csv", new.replace("r3", "r4"));
    let error = scratch.error("export new.csv --update old.csv --where challenger=a-k=2");
    assert!(error.contains("choose all its settings"), "{error}");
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
