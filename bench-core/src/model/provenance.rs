//! The facts that are kept about a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Limits, TableName, Value};

/// The checkout that a run was made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Git {
    /// The full hash of `HEAD`.
    pub commit: String,
    /// Whether anything but results and baselines differed from that commit.
    pub dirty: bool,
    /// The `origin` remote, without credentials.
    pub remote: Option<String>,
    /// The package's folder, relative to the top of the checkout.
    pub package_dir: String,
}

/// How the suite was compiled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Build {
    /// The BLAKE3 hash of the binary.
    pub fingerprint: String,
    pub rustc: String,
    pub target: String,
    pub opt_level: String,
    pub debug_assertions: bool,
    /// The features of the suite's own package.
    pub features: Vec<String>,
    /// `name version` for each package in the lock file.
    pub dependencies: Vec<String>,
}

impl Build {
    /// Whether its timings deserve a verdict.
    pub fn is_optimized(&self) -> bool {
        self.opt_level != "0"
    }
}

/// The machine that started the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Machine {
    pub cpu: Option<String>,
    pub cores: usize,
    pub memory_bytes: Option<u64>,
    pub os: String,
}

/// Everything that is known about one run, apart from its plan and rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    /// The name of the run's folder. Later runs sort later.
    pub run: String,
    /// UTC, in RFC 3339 form.
    pub started: String,
    pub package: String,
    pub suite: String,
    /// The arguments that make cargo pick the suite: `-p PACKAGE --test SUITE`.
    pub cargo_args: Vec<String>,
    /// The suite's own arguments.
    pub command_line: Vec<String>,
    /// Every setting in force, whatever its source, by its `bench.toml` key.
    pub settings: BTreeMap<String, Vec<String>>,
    /// The table that its rows belong to.
    pub table: TableName,
    /// The base seed.
    pub seed: u64,
    pub limits: Limits,
    pub git: Option<Git>,
    pub build: Build,
    pub machine: Machine,
    /// The BLAKE3 hash of each input file, by path. Filled in when the run ends.
    pub inputs: BTreeMap<String, String>,
    /// What the suite's `#[context]` functions returned.
    pub context: BTreeMap<String, Value>,
    /// The runs of the shards that it was merged from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<String>,
}

impl Provenance {
    /// The `commit` column: twelve digits, with `-dirty` where that applies.
    pub fn commit(&self) -> Option<String> {
        let git = self.git.as_ref()?;
        Some(format!("{:.12}{}", git.commit, if git.dirty { "-dirty" } else { "" }))
    }
}
