//! The suite of a recorded run, built from another commit or from today's files.

use std::{
    fs::{self, File},
    io::{self, Seek},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use super::{
    announce,
    cargo::{self, Workspace},
    checkout::Checkout,
    errand, normalized, wait,
};
use crate::{
    Result,
    model::{Build, Provenance, Row, Status},
    provenance::git,
    results::wording::{count, list},
    store::{Run, Store},
};

pub(super) struct Side {
    /// The folder of the suite's package.
    pub root: PathBuf,
    /// What the reader of a comparison must know about this side.
    pub notes: Vec<String>,
    profile: &'static str,
    /// What follows `cargo test`.
    arguments: Vec<String>,
    variables: Vec<(&'static str, PathBuf)>,
    checkout: Option<Checkout>,
}

impl Side {
    /// The suite of `run` as it is now, in the workspace around `dir`.
    pub fn today(dir: &Path, run: &Provenance) -> Result<Self> {
        Ok(Self::of(Workspace::around(dir)?.package(&run.package)?, run))
    }

    fn of(package: &cargo::Package, run: &Provenance) -> Self {
        let is_release = run.build.is_optimized() && !run.build.debug_assertions;
        let profile = match run.command_line.iter().any(|argument| argument == "--bench") {
            true => "bench",
            false if is_release => "release",
            false => "test",
        };
        let kind = if run.cargo_args.iter().any(|it| it == "--bench") { "bench" } else { "test" };
        let mut arguments = package.selector(&run.build.features);
        arguments.extend([format!("--{kind}={}", run.suite), format!("--profile={profile}")]);
        let root = package.root().to_owned();
        Self { root, notes: Vec::new(), profile, arguments, variables: Vec::new(), checkout: None }
    }

    /// The suite of `run` at `commit` of the repository around `dir`.
    pub fn at(commit: &str, dir: &Path, run: &Provenance) -> Result<Self> {
        let build_dir = Workspace::around(dir)?.build_directory;
        let target_dir = build_dir.join("bench-revision");
        let checkout = Checkout::create(&git::top(dir)?, commit, &target_dir)?;
        let package_dir = run.git.as_ref().map_or("", |git| &git.package_dir);
        let start = normalized(&checkout.top.join(package_dir));
        // The package may have moved within its workspace.
        let has_manifest = |dir: &&Path| checkout.holds(dir) && dir.join("Cargo.toml").exists();
        let start = start.ancestors().find(has_manifest);
        let workspace = Workspace::around(start.context("git has no Cargo.toml for the suite")?)?;
        let package = workspace.package(&run.package)?;
        ensure!(checkout.holds(package.root()), "git does not keep the package `{}`", package.name);

        let mut side = Self::of(package, run);
        let mut foreign = Vec::new();
        for (folder, name) in package.local_packages(&run.build.features)? {
            // Cargo names what it compiles by the profile, and by the path within the workspace,
            // which is the same in both checkouts. This setting changes no code, but gives the
            // commit's own packages other names, so that all else in the folder can be shared.
            if checkout.leads_to(&folder) {
                side.configure(&format!("package.{name}.debug=\"line-directives-only\""));
            }
            if !checkout.holds(&folder) && !["bench-core", "bench-macros"].contains(&&*name) {
                foreign.push(name);
            }
        }
        if !foreign.is_empty() {
            let names = list(&foreign);
            side.notes
                .push(format!("path dependencies outside the commit are as of today: {names}"));
        }
        side.variables =
            vec![("CARGO_BUILD_BUILD_DIR", build_dir), ("CARGO_TARGET_DIR", target_dir)];
        Ok(Self { checkout: Some(checkout), ..side })
    }

    /// Gives the commit today's version of a data file or folder.
    pub fn adopt(&self, path: &Path) -> Result<()> {
        self.checkout.iter().try_for_each(|checkout| checkout.adopt(path))
    }

    fn configure(&mut self, setting: &str) {
        self.arguments.push(format!("--config=profile.{}.{setting}", self.profile));
    }

    fn cargo_test(&self) -> Command {
        let mut cargo = cargo::command(&self.root);
        cargo.arg("test").args(&self.arguments).envs(self.variables.iter().cloned());
        cargo
    }

    /// Compiles the suite, as optimised as `like` where that is given.
    pub fn build(&mut self, like: Option<&Build>) -> Result<()> {
        let built = self.compile()?;
        let Some(Build { opt_level, debug_assertions, .. }) = like else { return Ok(()) };
        if (&built.opt_level, &built.debug_assertions) != (opt_level, debug_assertions) {
            let level = opt_level.parse::<u8>().map_or(format!("{opt_level:?}"), |n| n.to_string());
            self.configure(&format!("opt-level={level}"));
            self.configure(&format!("debug-assertions={debug_assertions}"));
            self.compile()?;
        }
        Ok(())
    }

    fn compile(&self) -> Result<Profile> {
        #[derive(Deserialize)]
        struct Artifact {
            profile: Profile,
        }
        let mut messages = tempfile::tempfile()?;
        let mut cargo = self.cargo_test();
        cargo.args(["--no-run", "--message-format=json-render-diagnostics"]);
        let mut cargo = cargo.stdout(messages.try_clone()?).spawn().context("cannot run cargo")?;
        ensure!(wait(&mut cargo)?.success(), "the suite does not build; cargo says why above");
        messages.rewind()?;
        let messages = io::read_to_string(messages)?;
        let artifacts = messages.lines().filter_map(|it| serde_json::from_str::<Artifact>(it).ok());
        let suite = artifacts.map(|artifact| artifact.profile).find(|profile| profile.test);
        suite.context("cargo has built no test")
    }

    /// Runs those of the cases in `names` that this side has, into the new results folder `out`.
    /// Their failures and gates are no error. `None` if it has none of them.
    pub fn run(&self, names: &[String], flags: &[String], out: &Store) -> Result<Option<Run>> {
        out.create()?;
        let log_path = out.dir().join("output.log");
        let log = File::create(&log_path)?;
        announce(format_args!(
            "Running {}; see {}",
            count(names.len(), "case"),
            log_path.display()
        ));
        let mut cargo = self.cargo_test();
        cargo.args(["--quiet", "--", errand::FLAG]).args(flags);
        cargo.arg("--out").arg(out.dir()).arg("--history").arg(out.dir().join("history"));
        cargo.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log);
        let mut cargo = cargo.spawn().context("cannot run cargo")?;
        let lifeline = cargo.stdin.take().context("cargo has an input")?;
        let status = thread::scope(|scope| {
            // A suite that does not read them has failed, which its status tells.
            scope.spawn(|| errand::send(names, &lifeline).ok());
            wait(&mut cargo)
        })?;
        let run = out.runs()?.into_iter().next();
        let has_run = |row: &Row| row.outcome.status != Status::NotRun;
        let is_complete = match &run {
            Some(run) => run.is_closed() && run.snapshot()?.rows.iter().all(has_run),
            None => status.success(),
        };
        if is_complete {
            return Ok(run);
        }
        let log = String::from_utf8_lossy(&fs::read(&log_path)?).into_owned();
        let cause = log.lines().find_map(|line| line.strip_prefix("error: "));
        bail!("the suite ended early: {}\nsee {}", cause.unwrap_or("no cause"), log_path.display())
    }
}

#[derive(Deserialize)]
struct Profile {
    opt_level: String,
    debug_assertions: bool,
    test: bool,
}

/// How `new` was compiled differently from `old`, apart from its dependencies.
pub(super) fn build_differences(old: &Build, new: &Build) -> Vec<String> {
    let facts = |build: &Build| {
        [
            ("the toolchain", build.rustc.clone()),
            ("the target", build.target.clone()),
            ("the opt-level", build.opt_level.clone()),
        ]
    };
    let pairs = facts(old).into_iter().zip(facts(new));
    pairs.filter_map(|((what, old), (_, new))| difference(what, &old, &new)).collect()
}

pub(super) fn difference(what: &str, old: &str, new: &str) -> Option<String> {
    (old != new).then(|| format!("{what} was `{old}` and is `{new}`"))
}
