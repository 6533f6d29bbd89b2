//! Tables and commands for the tests.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use bench_core::{Value, results::Results};
use tempfile::TempDir;

/// Text that means something in some format.
pub const AWKWARD: &[&str] = &[
    "",
    " ",
    "=1+1",
    "+1",
    "-x",
    "@sum",
    " =1",
    "'",
    "''a",
    "'=1",
    "'NaN",
    "NaN",
    "Infinity",
    "inf",
    "NA",
    "none",
    "null",
    "1",
    "01",
    "1.10",
    "1e5",
    "1,5",
    "64,64",
    "1 000",
    "true",
    "[1]",
    "{}",
    "[a",
    "a,b",
    "a;b",
    "a|b",
    "a\tb",
    "a\nb",
    "a\r\nb",
    "\"",
    "# note",
    "50%",
    " padded ",
    "\u{a0}x",
    "a_b",
    "<script>",
    "\u{1b}[31m",
    "\0",
    "\\",
    "$x$ & {y} ~ ^ #",
    "*",
    "--",
    "é ß ą",
    "λ=1",
    "日本語 🦀",
];

pub fn special_numbers() -> Vec<Value> {
    let floats = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.0, 5e-324, f64::MAX, 1e16];
    let integers = [0, -1, 1 << 63, (1 << 53) + 1, i64::MIN.into(), i128::MAX];
    let values = floats.map(Value::Float).into_iter().chain(integers.map(Value::Int));
    values.chain([Value::Missing]).collect()
}

/// A folder to work in.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `cargo bench-results` with the words of `line`.
    pub fn run(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-bench-results"));
        command.arg("bench-results").args(line.split(' ')).env_remove("BENCH_OUT");
        command.current_dir(self.0.path()).output().unwrap()
    }

    /// What a command prints, given that it succeeds.
    pub fn stdout(&self, line: &str) -> String {
        succeeded(self.run(line))
    }

    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.stdout(&format!("{line} --format json"))).unwrap()
    }

    /// What a command complains of, given that it ends in an error.
    pub fn error(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Runs another program here, and gives what it prints.
    pub fn tool(&self, program: &str, args: &[&str]) -> String {
        succeeded(Command::new(program).args(args).current_dir(self.0.path()).output().unwrap())
    }
}

fn succeeded(output: Output) -> String {
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{out}\n{err}");
    out.into_owned()
}

pub fn csv(text: &str) -> Results {
    Results::read(Scratch::new().write("table.csv", text)).unwrap()
}

/// A file of the shared test data.
pub fn shared(name: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(name);
    fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
