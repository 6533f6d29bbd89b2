//! Facts about the build, the machine and git.

pub(crate) mod git;
mod target;

use std::{env, fs, path::Path};

use anyhow::Context;
use serde::Deserialize;

pub(crate) use target::Suite;
pub use target::Target;

use crate::{
    Result,
    model::{Build, Machine, inputs},
    os,
};

/// The hash of the running binary.
pub(crate) fn fingerprint() -> Result<String> {
    let binary = os::running_executable().map_or_else(env::current_exe, Ok)?;
    inputs::digest(&binary).with_context(|| format!("cannot read {}", binary.display()))
}

pub(crate) fn build(suite: &Suite) -> Result<Build> {
    let target = &suite.target;
    Ok(Build {
        fingerprint: fingerprint()?,
        rustc: env!("BENCH_CORE_RUSTC").to_owned(),
        target: env!("BENCH_CORE_TARGET").to_owned(),
        opt_level: target.opt_level.to_owned(),
        debug_assertions: target.debug_assertions,
        features: target.features.iter().map(|&feature| feature.to_owned()).collect(),
        dependencies: locked_packages(&suite.root).unwrap_or_default(),
    })
}

/// Only names and versions: a package's source may be a URL with credentials.
pub(crate) fn locked_packages(root: &Path) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    struct Lock {
        package: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        version: String,
    }
    let text = root.ancestors().find_map(|dir| fs::read_to_string(dir.join("Cargo.lock")).ok())?;
    let packages = toml::from_str::<Lock>(&text).ok()?.package.into_iter();
    Some(packages.map(|Package { name, version }| format!("{name} {version}")).collect())
}

pub(crate) fn machine() -> Machine {
    let system = os::system_name().unwrap_or_else(|| env::consts::OS.to_owned());
    Machine {
        cpu: os::cpu_name(),
        cores: os::cores(),
        memory_bytes: os::total_memory(),
        os: format!("{system} {}", env::consts::ARCH),
    }
}
