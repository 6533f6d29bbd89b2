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
             [workspace]\n\n[profile.dev.package.\"*\"]\ndebug = false\n\n\
             [[test]]\nname = \"suite\"\nharness = false\nbench = true\n\n\
             [dev-dependencies]\nbench-core = {{ path = {library:?} }}\n"
        );
        project.write("Cargo.toml", manifest);
        project.write("Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
        project.write("tests/suite.rs", suite);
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
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ];
        finish(self.program("git").args(identity).args(args)).assert_success().stdout
    }
}
