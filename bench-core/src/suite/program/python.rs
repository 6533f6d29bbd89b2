//! Finding Python, and starting a script in it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};

use super::locate;
use crate::Result;

const DEFAULT_INTERPRETER: &str = if cfg!(windows) { "python" } else { "python3" };

/// The interpreter that the user has asked for, if any.
pub(super) fn chosen_interpreter() -> Option<PathBuf> {
    env::var_os("BENCH_PYTHON").filter(|it| !it.is_empty()).map(|it| locate(it.as_ref()))
}

fn interpreter() -> Command {
    Command::new(chosen_interpreter().unwrap_or(DEFAULT_INTERPRETER.into()))
}

/// Runs the module that answers calls for the script which is its first argument.
pub(super) fn host(scratch: &Path) -> Result<Command> {
    let host = scratch.join("bench_core.py");
    fs::write(&host, include_str!("bench_core.py"))
        .with_context(|| format!("cannot write {}", host.display()))?;
    let mut command = interpreter();
    // Unbuffered, so that the log is whole even if the case is killed.
    command.arg("-u").arg(host);
    Ok(command)
}

/// The version of a Python package, by the name under which it is installed, for the option
/// `version(package_version("scikit-learn")?)`. The package is not imported.
pub fn package_version(package: &str) -> Result<String> {
    let code = "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))";
    let mut command = interpreter();
    let output = command.args(["-c", code, package]).output();
    let output =
        output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(
        output.status.success(),
        "cannot find the version of `{package}`: {}",
        String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default()
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
