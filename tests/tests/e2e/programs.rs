//! Outside programs as challengers.
#![cfg(unix)]

use std::fs;

use bench_tests::{Line, Sandbox, finish, is_alive, sandbox, wait_until};

const SCRIPT: &str = "scripts/script.py";

/// A shell program that runs `body` for each request but `version`.
fn with_shell(body: &str) -> Sandbox {
    let sandbox = sandbox!("programs");
    let script = format!(
        r#"answer() {{ printf '@bench-core %s\n' "$1"; }}
        say() {{ answer "{{\"result\": {{\"value\": \"$1\"}}}}"; }}
        answer '{{}}'
        while read -r request; do
            case $request in *'"version"'*) say 1.2; continue; esac
            {body}
        done"#
    );
    sandbox.write("program.sh", script);
    sandbox
}

fn with_python(script: &str) -> Sandbox {
    let sandbox = sandbox!("programs");
    sandbox.write(SCRIPT, script);
    sandbox
}

/// Runs one case, whatever comes of it.
fn run(sandbox: &Sandbox, case: &str, flags: &[&str]) -> Line {
    sandbox.run(&[&["--exact", case], flags].concat());
    sandbox.row(case)
}

fn log(sandbox: &Sandbox) -> String {
    fs::read_to_string(&sandbox.logs()[0]).unwrap()
}

#[track_caller]
fn assert_ended(row: &Line, status: &str, parts: &[&str]) {
    assert_eq!(row["status"], status, "{row:?}");
    assert!(parts.iter().all(|part| row["message"].contains(part)), "{row:?}");
}

#[test]
fn a_program_has_the_seed_limits_and_log_of_its_case() {
    let sandbox = with_shell(
        r#"echo on stdout; echo on stderr >&2; printf unfinished
        say "$FULL_SEED $BENCH_CASE_SEED $BENCH_CASE_SECONDS $BENCH_CASE_ROWS $OPENBLAS_NUM_THREADS""#,
    );
    sandbox.write("bench.toml", "timeout = '90s'\ncores = 1");
    let row = run(&sandbox, "work::shell", &[]);
    let seed: u64 = row["answer"].split(' ').next().unwrap().parse().unwrap();
    assert_eq!(row["answer"], format!("{seed} {} 90  1", seed & 0x7fff_ffff));
    assert_eq!(row["challenger_version"], "1.2");
    assert!(row["program_startup_ms"].parse::<f64>().unwrap() > 0.0);
    let log = log(&sandbox);
    assert!(["on stdout", "on stderr", "unfinished"].iter().all(|it| log.contains(it)), "{log}");
    assert!(!log.contains("@bench-core"), "{log}");
}

#[test]
fn arrays_come_back_bit_for_bit() {
    let sandbox = with_shell(
        r#"file=${request#*\"x\":\"}; answer "{\"result\": {\"array\": \"${file%%\"*}\"}}""#,
    );
    let row = run(&sandbox, "echo::shell", &[]);
    assert_eq!((&*row["status"], &*row["echoed"]), ("passed", "6"));
    assert!(row["program_transfer_ms"].parse::<f64>().unwrap() > 0.0);
}

#[test]
fn every_way_to_go_wrong_names_its_cause() {
    for (body, status, cause) in [
        ("exit 3", "failed", "it exited with code 3 without answering"),
        ("sleep 600 & kill -SEGV $$", "failed", "SIGSEGV"),
        (r#"answer '{"error": "no convergence"}'"#, "failed", "no convergence"),
        (r#"answer '{"skip": "too few rows"}'"#, "skipped", "too few rows"),
        (r#"answer '{"reslut": 1}'"#, "failed", "unknown field `reslut`"),
        (r#"answer '{"result": {"array": "lost.npy"}}'"#, "failed", "cannot read lost.npy"),
    ] {
        let row = run(&with_shell(body), "work::shell", &[]);
        assert_ended(&row, status, &["`work` of program.sh", cause]);
    }
}

#[test]
fn a_missing_program_skips_but_a_missing_script_fails() {
    let sandbox = sandbox!("programs");
    sandbox.run(&["--protocol", "work"]).assert_failure();
    let not_found = ["bench-core-has-no-such-program was not found"];
    assert_ended(&sandbox.row("work::absent-required=false"), "skipped", &not_found);
    assert_ended(&sandbox.row("work::absent-required=true"), "failed", &not_found);
    assert_ended(&sandbox.row("work::shell"), "failed", &["program.sh does not exist"]);
    assert_ended(&sandbox.row("work::python"), "failed", &["script.py does not exist"]);

    sandbox.write(SCRIPT, "");
    finish(sandbox.command(&["work::python"]).env("PATH", sandbox.root())).assert_success();
    assert_ended(&sandbox.row("work::python"), "skipped", &["python3 was not found"]);
    finish(sandbox.command(&["work::python"]).env("BENCH_PYTHON", "venv/python")).assert_failure();
    assert_ended(&sandbox.row("work::python"), "failed", &["venv/python", "BENCH_PYTHON"]);
}

#[test]
fn a_program_is_killed_at_the_time_limit_and_leaves_no_files() {
    let sandbox = with_shell("echo $$ > pid; echo thinking >&2; sleep 600");
    let temporary = sandbox.root().join("tmp");
    fs::create_dir(&temporary).unwrap();
    finish(sandbox.command(&["--exact", "work::shell", "--timeout=2s"]).env("TMPDIR", &temporary));
    assert_eq!(sandbox.row("work::shell")["status"], "timeout");
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    assert!(log(&sandbox).contains("thinking"));
    let pid = sandbox.read("pid").trim().parse().unwrap();
    wait_until("the program has ended", || !is_alive(pid));
}

#[test]
fn resume_reruns_a_case_whose_script_has_changed() {
    let sandbox = with_shell("echo >> calls; say first");
    for _ in 0..2 {
        assert_eq!(run(&sandbox, "work::shell", &["--resume"])["answer"], "first");
    }
    assert_eq!(sandbox.read("calls"), "\n");
    sandbox.write("program.sh", sandbox.read("program.sh").replace("first", "second"));
    assert_eq!(run(&sandbox, "work::shell", &["--resume"])["answer"], "second");
}

#[test]
#[ignore = "needs Python with NumPy"]
fn python_exchanges_arrays_and_values() {
    let sandbox = with_python(
        "def echo(x): return x\n\
         def describe(labels, flags):\n \
            return {'types': f'{labels.dtype} {flags.dtype}', 'pair': (labels.sum(), labels * 2)}",
    );
    assert_ended(&run(&sandbox, "echo::python", &[]), "passed", &[]);
    let row = run(&sandbox, "exchange::python", &[]);
    assert_ended(&row, "passed", &[]);
    assert_eq!(row["types"], "int64 bool");
    assert_eq!([&row["sum"], &row["doubled"]].map(|it| it.parse()), [Ok(7.0), Ok(14.0)]);
    for (column, cause) in [
        ("unknown", "add `def nonesuch(...)`"),
        ("twice", "`x` is passed twice"),
        ("no_array", "is the value `1`, not an array"),
        ("no_entry", r#"the entries ["pair", "types"]"#),
    ] {
        assert!(row[column].contains(cause), "{}", row[column]);
    }
}

#[test]
#[ignore = "needs Python with NumPy"]
fn python_is_seeded_and_its_start_is_timed_apart() {
    let sandbox = with_python(
        r#"import bench_core, numpy, os, random, sys, time
time.sleep(0.2)
def work():
    print('@bench-core {"error": "only printed"}')
    os.system("echo from a child")
    assert sys.stdin.read() == "" and bench_core.seconds == 90 and bench_core.cores is None
    assert bench_core.seed == int(os.environ["FULL_SEED"]) % 2**31
    return f"{random.random()} {numpy.random.rand()} {hash('text')}"
"#,
    );
    let [row, again] = [(); 2].map(|()| run(&sandbox, "work::python", &["--timeout", "90s"]));
    assert_ended(&row, "passed", &[]);
    assert_eq!(row["answer"], again["answer"]);
    assert!(log(&sandbox).contains("only printed\"}\nfrom a child"));
    let [startup, work, own, whole] = ["program_startup_ms", "work_ms", "own_ms", "duration_ms"]
        .map(|column| row[column].parse::<f64>().unwrap());
    assert!(startup >= 200.0 && own < work && startup + work <= whole, "{row:?}");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python"]
fn python_is_killed_at_the_memory_limit() {
    let sandbox =
        with_python("import time\ndef work():\n held = b'x' * 400_000_000; time.sleep(60)");
    assert_eq!(run(&sandbox, "work::python", &["--memory", "200MB"])["status"], "out_of_memory");
}

#[test]
#[ignore = "needs Python"]
fn python_errors_name_their_cause() {
    for (script, status, cause) in [
        ("import no_such_package", "skipped", "has no module `no_such_package`"),
        ("def work():\n import no_such_package", "skipped", "has no module `no_such_package`"),
        ("import json.nonesuch", "failed", "ModuleNotFoundError"),
        ("def work(:", "failed", "SyntaxError"),
        ("def work():\n 1 / 0", "failed", "ZeroDivisionError: division by zero (line 2)"),
        ("def work():\n exit(0)", "failed", "exited with code 0 without answering"),
        ("def work():\n return object()", "failed", "cannot return a"),
        ("import bench_core\nraise bench_core.Skip('no GPU')", "skipped", "no GPU"),
    ] {
        assert_ended(&run(&with_python(script), "work::python", &[]), status, &[SCRIPT, cause]);
    }
}

#[test]
#[ignore = "needs Python"]
fn resume_follows_the_modules_beside_a_script() {
    let sandbox = with_python("def work():\n import helper\n return helper.ANSWER");
    for answer in ["1", "22"] {
        sandbox.write("scripts/helper.py", format!("ANSWER = {answer}"));
        assert_eq!(run(&sandbox, "work::python", &["--resume"])["answer"], answer);
    }
}
