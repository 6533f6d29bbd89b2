//! What cargo knows about the workspace.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};
use serde::Deserialize;

use crate::Result;

#[derive(Deserialize)]
pub(super) struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    pub packages: Vec<Package>,
}

#[derive(Deserialize)]
pub(super) struct Package {
    pub name: String,
    pub edition: String,
    pub manifest_path: PathBuf,
    pub dependencies: Vec<Dependency>,
    pub targets: Vec<Target>,
}

#[derive(Deserialize)]
pub(super) struct Dependency {
    pub name: String,
    /// `dev` or `build`; absent for a normal dependency.
    pub kind: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Target {
    pub name: String,
    pub kind: Vec<String>,
}

impl Workspace {
    /// The workspace around the current folder. Nothing is resolved, fetched or built.
    pub fn current() -> Result<Self> {
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["metadata", "--no-deps", "--format-version", "1"])
            .output()
            .context("cannot run cargo")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", complaint.trim().trim_start_matches("error: "));
        serde_json::from_slice(&output.stdout).context("cannot read `cargo metadata`")
    }

    /// The innermost package that holds the current folder.
    pub fn package_here(&self) -> Option<&Package> {
        let here = env::current_dir().ok()?;
        let around = self.packages.iter().filter(|package| here.starts_with(package.root()));
        around.max_by_key(|package| package.root().components().count())
    }
}

impl Package {
    pub fn root(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}
