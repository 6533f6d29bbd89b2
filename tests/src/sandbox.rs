//! A built suite in a temporary package folder.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
};

use tempfile::TempDir;

/// One line of a CSV file, by column.
pub type Line = BTreeMap<String, String>;

/// A suite's binary, and an empty folder that it takes for its package.
pub struct Sandbox {
    suite: &'static str,
    binary: PathBuf,
    top: TempDir,
}

impl Sandbox {
    /// Use [`sandbox!`](crate::sandbox).
    pub fn new(suite: &'static str, binary: impl Into<PathBuf>) -> Self {
        let sandbox = Self { suite, binary: binary.into(), top: TempDir::new().unwrap() };
        fs::create_dir_all(sandbox.root()).unwrap();
        sandbox
    }

    /// The package root. Like the examples, it lies two folders down.
    pub fn root(&self) -> PathBuf {
        self.top.path().join("examples/package")
    }

    /// The suite's results folder.
    pub fn results(&self) -> PathBuf {
        self.root().join("bench-results").join(self.suite)
    }

    /// Writes a file, relative to the package root.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        write(&self.root().join(path), content)
    }

    /// The text of a file, relative to the package root; empty if there is none.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap_or_default()
    }

    /// From now on runs a copy of the binary that differs from it, as a rebuild would. Returns its path.
    pub fn rebuild(&mut self) -> PathBuf {
        let rebuilt = self.top.path().join("rebuilt");
        // Another process writes it: a file that this one held open could be busy when it is started.
        let script = r#"cp "$0" "$1.new" && echo >> "$1.new" && mv "$1.new" "$1""#;
        finish(Command::new("sh").args(["-c", script]).arg(&self.binary).arg(&rebuilt))
            .assert_success();
        self.binary = rebuilt.clone();
        rebuilt
    }

    /// Any program, with the environment that cargo would give the suite.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = clean_command(program, &self.root());
        command
            .env("CARGO_PKG_NAME", env!("CARGO_PKG_NAME"))
            .env("CARGO_MANIFEST_DIR", self.root());
        command
    }

    /// The suite, with these arguments.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(args);
        command
    }

    /// Runs the suite to its end.
    pub fn run(&self, args: &[&str]) -> Ran {
        finish(&mut self.command(args))
    }

    /// Starts the suite. `Ran::from` waits for it.
    pub fn spawn(&self, args: &[&str]) -> Child {
        self.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Runs what follows ` -- ` in a cargo command that the suite printed, as a shell would.
    pub fn paste(&self, command: &str) -> Ran {
        let (_, arguments) = command.split_once(" -- ").expect("a cargo command with arguments");
        finish(
            self.program("sh").arg("-c").arg(format!("exec \"$0\" {arguments}")).arg(&self.binary),
        )
    }

    /// The lines of `results.csv`.
    pub fn table(&self) -> Vec<Line> {
        read_csv(&self.results().join("results.csv"))
    }

    /// The one line of `results.csv` for this case.
    #[track_caller]
    pub fn row(&self, case: &str) -> Line {
        let lines: Vec<_> = self.table().into_iter().filter(|line| line["case"] == case).collect();
        assert_eq!(lines.len(), 1, "lines for {case}");
        lines.into_iter().next().unwrap()
    }

    /// The folders of the runs, oldest first.
    pub fn runs(&self) -> Vec<PathBuf> {
        visible(&self.results().join("runs"))
    }

    /// The logs of the newest run.
    pub fn logs(&self) -> Vec<PathBuf> {
        visible(&self.runs().last().expect("a run").join("logs"))
    }
}

pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    path.to_owned()
}

/// A command that no setting of the person or runner who started the tests can reach.
pub(crate) fn clean_command(program: impl AsRef<std::ffi::OsStr>, dir: &Path) -> Command {
    let mut command = Command::new(program);
    let prefixes =
        ["BENCH_", "NEXTEST", "RUST_LOG", "RUST_TEST_", "RUST_BACKTRACE", "GITHUB_", "GIT_"];
    for (name, _) in env::vars_os() {
        if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
        .env("XDG_CONFIG_HOME", dir.join("../user-config"))
        .current_dir(dir)
        .stdin(Stdio::null());
    command
}

fn visible(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().map(Result::unwrap);
    let entries = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The lines of a CSV file with a header.
#[track_caller]
pub fn read_csv(path: &Path) -> Vec<Line> {
    let reader = csv::Reader::from_path(path);
    let mut reader = reader.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let header = reader.headers().unwrap().clone();
    let line = |record: csv::StringRecord| {
        header.iter().zip(&record).map(|(k, v)| (k.into(), v.into())).collect()
    };
    reader.records().map(|record| line(record.unwrap())).collect()
}

/// Runs a command to its end.
pub fn finish(command: &mut Command) -> Ran {
    command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")).into()
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl From<Child> for Ran {
    fn from(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }
}

impl Ran {
    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Checks for exit code 0.
    #[track_caller]
    pub fn assert_success(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.text());
        self
    }

    /// Checks for an exit code other than 0.
    #[track_caller]
    pub fn assert_failure(self) -> Self {
        assert!(self.code.is_some_and(|code| code != 0), "{:?}\n{}", self.code, self.text());
        self
    }

    /// Checks that either stream has this text.
    #[track_caller]
    pub fn assert_says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "`{text}` is not in:\n{}", self.text());
        self
    }

    /// The first printed cargo command that contains `text`.
    #[track_caller]
    pub fn command_with(&self, text: &str) -> String {
        let output = self.text();
        let mut commands = output.lines().filter_map(|line| Some(&line[line.find("cargo ")?..]));
        let command = commands.find(|command| command.contains(text));
        command.unwrap_or_else(|| panic!("no command with `{text}` in:\n{output}")).to_owned()
    }

    /// The names of the tests that were reported, in that order.
    pub fn tests(&self) -> Vec<&str> {
        let lines =
            self.stdout.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
        lines.map(|(name, _)| name.trim_end()).collect()
    }
}
