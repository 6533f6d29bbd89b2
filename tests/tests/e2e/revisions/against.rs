//! `--against`.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::Stdio,
};

use bench_tests::{Project, Ran, finish, is_alive, read_csv, signal, wait_until};

use super::{assert_untouched, built, cargo_test, contents, project, scratch, write_library};

/// Leaves a stash, a staged file, an edit, new code that does not compile, and hooks that would tell.
fn start_other_work(project: &Project) {
    for (content, args) in [("stashed", &["stash"][..]), ("staged", &["add", ".gitignore"])] {
        project.edit(".gitignore", "\n", &format!("\n{content}\n"));
        project.git(args);
    }
    project.edit(".gitignore", "\n", "\nedited\n");
    project.write("src/bin/draft.rs", "fn main() { let _ = draft::NEW; }\n");
    project.write("src/lib.rs", "pub const NEW: u8 = 1;\n");
    project.edit("Cargo.toml", "[workspace]", "[lib]\nname = \"draft\"\n\n[workspace]");
    for hook in ["post-checkout", "post-index-change", "reference-transaction"] {
        let script = format!("#!/bin/sh\ntouch {:?}\n", project.root().join(hook));
        let hook = project.write(format!(".git/hooks/{hook}"), script);
        fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

fn add_submodule(project: &Project) {
    write_library(project, "../upstream", "inner");
    let upstream = project.root().with_file_name("upstream");
    for args in [&["init"][..], &["add", "."], &["commit", "--message=one"]] {
        Project::git_in(&upstream, args);
    }
    project.git(&["init"]);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "../upstream", "inner"]);
    project.edit("Cargo.toml", "sibling =", "inner = { path = \"inner\" }\nsibling =");
    project.edit("tests/suite.rs", "GAIN * sibling::ONE", "GAIN * inner::ONE");
}

#[test]
fn it_lists_what_the_code_has_moved_on_the_same_data_seeds_and_limits() {
    let project = project("against-moves", "#[challenger] fn retired() -> f64 { 0.0 }");
    add_submodule(&project);
    project.commit("base");
    start_other_work(&project);
    project.edit("inner/src/lib.rs", "1.0", "1.5");
    project.edit("tests/suite.rs", "retired()", "newcomer()");
    project.edit(
        "tests/suite.rs",
        "0.0 }",
        "0.0 }\n#[challenger(k = [1])] fn k(k: u8) -> f64 { k.into() }",
    );
    project.write("data/a.txt", "3");
    project.write("data/b.txt", "4");
    project.write("bench.toml", "[constraints.quick]\nrows = 10\nparam.k.k = [2]\n");
    let binary = built(&project);
    let (before, build) = (contents(&project.root()), fs::read(&binary).unwrap());

    let summary = project.write("../summary.md", "An earlier step.\n");
    let mut command = cargo_test(&project, &["--against=base", "--constraint=quick", "--seed=7"]);
    let ran = finish(command.env("GITHUB_STEP_SUMMARY", &summary)).assert_success();
    let counts = "18 rows in both tables: 9 values moved (9 better, 0 worse); 18 new, 9 vanished.";
    let ran = ran.assert_says(counts).assert_says("Paired t-tests");
    assert!(!ran.stderr.contains("Compiling bench-core"), "{}", ran.stderr);
    let tests: Vec<_> = ran.stdout.lines().skip_while(|it| !it.starts_with("Paired")).collect();
    assert_eq!(tests.iter().filter(|it| it.contains("tuned") && it.contains("better")).count(), 3);

    let folder = ran.stdout.lines().find_map(|it| it.strip_prefix("Both tables are in ")).unwrap();
    let table = |name| read_csv(&project.root().join(folder).join(name));
    assert_eq!((table("old.csv").len(), table("new.csv").len()), (18, 36));
    for change in table("changes.csv") {
        let challenger = change["row"].split("::").nth(1).unwrap();
        let found = (challenger, &*change["change"]);
        let expected =
            [("tuned", "better"), ("newcomer", "new"), ("k-k=2", "new"), ("retired", "vanished")];
        assert!(expected.contains(&found), "{change:?}");
    }
    let summary = fs::read_to_string(summary).unwrap();
    assert!(summary.starts_with("An earlier step.\n\n### suite against base"), "{summary}");
    assert!(summary.contains(counts), "{summary}");
    assert_untouched(&project, &before);
    assert!(fs::read(built(&project)).unwrap() == build, "the user's binary was replaced");

    let strictly =
        |filter| finish(&mut cargo_test(&project, &["--against=base", "--fail-on-move", filter]));
    project.edit("tests/suite.rs", "newcomer()", "retired()");
    project.edit("tests/suite.rs", "repeats(3)", "repeats(3), tolerance(score = 2.25)");
    strictly("tuned::private").assert_failure().assert_says("the results have moved");
    strictly("tuned::number").assert_success().assert_says("6 values moved");
}

#[test]
fn it_leaves_the_checkout_alone_when_it_is_stopped_or_the_base_does_not_build() {
    let stall = r#"#[protocol] fn stall() {
        if GAIN == 1.0 {
            let started = std::env::var("STARTED").unwrap();
            std::fs::write(started, std::process::id().to_string()).unwrap();
            std::thread::sleep(std::time::Duration::from_secs(600));
        }
    }"#;
    let project = project("against-stops", stall);
    project.commit("stalls");
    project.edit("tests/suite.rs", "= 1.0;", "= oops;");
    project.commit("broken");
    start_other_work(&project);
    project.edit("tests/suite.rs", "= oops;", "= 2.0;");
    let (binary, before) = (built(&project), contents(&project.root()));
    let suite = |args: &[&str]| {
        let mut command = project.program(&binary);
        command.args(args).env("TMPDIR", scratch(&project));
        command
    };
    let leftovers = || {
        let names =
            fs::read_dir(scratch(&project)).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().starts_with("bench-core")).count()
    };

    for (stop, code, left) in [(libc::SIGINT, Some(130), 0), (libc::SIGKILL, None, 1)] {
        let started = project.write("../started", "");
        let mut command = suite(&["stall", "--against=stalls"]);
        command.env("STARTED", &started).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(0).spawn().unwrap();
        let worker = || fs::read_to_string(&started).unwrap().parse::<u32>().ok();
        // Other tests may hold the build folder for a long time.
        while worker().is_none() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        signal(child.id(), stop);
        let ran = Ran::from(child);
        assert_eq!((ran.code, leftovers()), (code, left), "{}", ran.text());
        wait_until("the other side has ended", || !is_alive(worker().unwrap()));
        assert_untouched(&project, &before);
    }

    // As in a hook, where these would turn git on the user's index.
    let git_dir = project.root().join(".git");
    let mut command = suite(&["--against=broken"]);
    command.env("GIT_INDEX_FILE", git_dir.join("index")).env("GIT_DIR", git_dir);
    finish(&mut command).assert_failure().assert_says("oops").assert_says("does not build");
    assert_eq!(read_csv(&project.root().join("bench-results/suite/results.csv")).len(), 13);
    assert_eq!(leftovers(), 0);
    assert_untouched(&project, &before);

    let ran = finish(&mut suite(&["--against=nowhere"])).assert_failure();
    assert!(ran.assert_says("has no commit `nowhere`").tests().is_empty());
    finish(&mut suite(&["--fail-on-move"])).assert_failure().assert_says("add --against");
}
