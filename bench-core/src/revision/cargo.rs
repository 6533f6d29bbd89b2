//! Asking cargo about a workspace.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use serde::Deserialize;

use crate::{Result, provenance::git};

/// Cargo in `dir`, without what another cargo has told this process about its own package: build
/// scripts that watch those variables would run again.
pub(super) fn command(dir: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let prefixes = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_EXE_", "NEXTEST", "GITHUB_STEP_"];
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        let is_known = text == "OUT_DIR" || git::HOOK_VARIABLES.contains(&&*text);
        if is_known || prefixes.iter().any(|prefix| text.starts_with(prefix)) {
            cargo.env_remove(&name);
        }
    }
    cargo.current_dir(dir).stdin(Stdio::null());
    cargo
}

fn output(cargo: &mut Command) -> Result<String> {
    let output = cargo.output().context("cannot run cargo")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", complaint.trim().trim_start_matches("error: "));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The cargo of this user, whose configuration applies to every package.
pub(super) fn home() -> Option<PathBuf> {
    env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")))
}

#[derive(Deserialize)]
pub(crate) struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    /// Where compiled dependencies are.
    pub build_directory: PathBuf,
    pub packages: Vec<Package>,
}

#[derive(Deserialize)]
pub(crate) struct Package {
    pub name: String,
    pub edition: String,
    pub manifest_path: PathBuf,
    pub dependencies: Vec<Dependency>,
    pub targets: Vec<Target>,
    pub features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub name: String,
    /// `dev` or `build`; absent for a normal dependency.
    pub kind: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub name: String,
    pub kind: Vec<String>,
}

impl Workspace {
    pub fn current() -> Result<Self> {
        Self::around(&env::current_dir()?)
    }

    /// The workspace around `dir`. Nothing is resolved, fetched or built.
    pub fn around(dir: &Path) -> Result<Self> {
        let json = output(command(dir).args(["metadata", "--no-deps", "--format-version", "1"]))?;
        serde_json::from_str(&json).context("cannot read `cargo metadata`")
    }

    /// The innermost package that holds the current folder.
    pub fn package_here(&self) -> Option<&Package> {
        let here = env::current_dir().ok()?;
        let around = self.packages.iter().filter(|package| here.starts_with(package.root()));
        around.max_by_key(|package| package.root().components().count())
    }

    pub fn package(&self, name: &str) -> Result<&Package> {
        let package = self.packages.iter().find(|package| package.name == name);
        package.with_context(|| format!("the workspace has no package `{name}`"))
    }
}

impl Package {
    pub fn root(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    /// The arguments that pick this package, with just those of `features` that it has.
    pub fn selector(&self, features: &[impl AsRef<str>]) -> Vec<String> {
        let mut features: Vec<_> = features.iter().map(AsRef::as_ref).collect();
        features.retain(|&feature| self.features.contains_key(feature));
        vec![
            format!("--package={}", self.name),
            "--no-default-features".to_owned(),
            format!("--features={}", features.join(",")),
        ]
    }

    /// The folders of this package and of all its path dependencies, with their names. Unlike
    /// `cargo metadata`, this fetches nothing that the suite does not need.
    pub fn local_packages(
        &self,
        features: &[impl AsRef<str>],
    ) -> Result<BTreeMap<PathBuf, String>> {
        let tree = ["tree", "--prefix=none", "--format={p}", "--color=never"];
        let tree = output(command(self.root()).args(tree).args(self.selector(features)))?;
        Ok(tree.lines().filter_map(local_package).collect())
    }
}

/// Reads `name v1.0.0 (proc-macro) (/its/folder) (*)`, of which each bracket is optional.
fn local_package(line: &str) -> Option<(PathBuf, String)> {
    let (name, rest) = line.trim_end_matches(" (*)").split_once(' ')?;
    let source = rest.split_once(' ')?.1.trim_start_matches("(proc-macro) ");
    let folder = Path::new(source.strip_prefix('(')?.strip_suffix(')')?);
    folder.is_absolute().then(|| (folder.to_owned(), name.to_owned()))
}

/// What `rustc --version` says in `dir`.
pub(super) fn rustc_version(dir: &Path) -> Result<String> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = rustc.arg("--version").current_dir(dir).output().context("cannot run rustc")?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::local_package;

    #[test]
    fn only_path_dependencies_are_local() {
        for (line, folder) in [
            ("core v0.1.0 (/a/my (old) core)", Some("/a/my (old) core")),
            ("core v0.1.0 (proc-macro) (/a/core) (*)", Some("/a/core")),
            ("core v0.1.0 (proc-macro)", None),
            ("core v0.1.0 (https://host.example/core#1a2b3c4d)", None),
            ("core v0.1.0 (*)", None),
        ] {
            assert_eq!(local_package(line), folder.map(|it| (it.into(), "core".to_owned())));
        }
    }
}
