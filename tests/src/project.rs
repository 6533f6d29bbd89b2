//! A temporary cargo package that depends on this checkout, for tests that need cargo itself.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use crate::{
    Ran, finish, repository,
    sandbox::{clean_command, write},
};

/// The same in every project, so that they share what is compiled.
const DEPENDENCY_PROFILE: &str = "[profile.dev.package.\"*\"]\ndebug = false\nopt-level = 0\n";

/// A package with one suite, `tests/suite.rs`.
pub struct Project {
    top: TempDir,
}

impl Project {
    /// All projects share one build folder, so each needs a `name` of its own.
    pub fn new(name: &str, suite: &str) -> Self {
        let project = Self { top: TempDir::new().unwrap() };
        let library = repository().join("bench-core");
        let manifest = format!(
            "[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
             [workspace]\n\n{DEPENDENCY_PROFILE}\n\
             [[test]]\nname = \"suite\"\nharness = false\nbench = true\n\n\
             [dev-dependencies]\nbench-core = {{ path = {library:?} }}\n"
        );
        project.write("Cargo.toml", manifest);
        project.write("Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
        project.write("tests/suite.rs", suite);
        project
    }

    /// A workspace with a copy of one of the examples and of its data, each in its usual place.
    pub fn with_example(name: &str) -> Self {
        let project = Self { top: TempDir::new().unwrap() };
        for path in ["Cargo.lock", &format!("examples/{name}"), &format!("datasets/{name}")] {
            copy(&repository().join(path), &project.root().join(path));
        }
        let members = "[workspace]\nresolver = \"3\"\nmembers = [\"examples/*\"]\n";
        project.write("Cargo.toml", format!("{members}\n{DEPENDENCY_PROFILE}"));
        let library = format!("{:?}", repository().join("bench-core"));
        project.edit(&format!("examples/{name}/Cargo.toml"), "\"../../bench-core\"", &library);
        project
    }

    /// The package root.
    pub fn root(&self) -> PathBuf {
        self.top.path().join("package")
    }

    /// Writes a file, relative to the package root.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        write(&self.root().join(path), content)
    }

    /// Replaces the first `old` in a file, which must have it.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root().join(path)).unwrap();
        assert!(text.contains(old), "`{old}` is not in {path}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Any program, in the package root. A cargo that it starts uses the shared build folder.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = clean_command(program, &self.root());
        command.env("CARGO_TARGET_DIR", repository().join("target/projects"));
        command.env("CARGO_NET_OFFLINE", "true").env_remove("CARGO_MANIFEST_DIR");
        command
    }

    /// Runs cargo to its end.
    pub fn cargo(&self, args: &[&str]) -> Ran {
        finish(self.program("cargo").args(args))
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Self::git_in(&self.root(), args)
    }

    /// As [`git`](Self::git), in any folder.
    #[track_caller]
    pub fn git_in(dir: &Path, args: &[&str]) -> String {
        let mut git = clean_command("git", dir);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        finish(git.args(identity).args(args)).assert_success().stdout
    }

    /// Brings the lock file up to date and commits everything, in a new repository if there is none.
    pub fn commit(&self, tag: &str) {
        self.cargo(&["tree", "--depth=0"]).assert_success();
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", tag]);
        self.git(&["tag", tag]);
    }
}

/// Copies a file, or a folder without the results in it.
fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        write(to, fs::read(from).unwrap());
    } else if !from.ends_with("bench-results") {
        for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
            copy(&from.join(&name), &to.join(&name));
        }
    }
}
