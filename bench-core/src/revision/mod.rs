//! Running another commit, for replays and `--against`, and what the changes since one can affect.

mod against;
pub(crate) mod cargo;
mod changes;
mod checkout;
pub(crate) mod errand;
mod paired;
mod reach;
mod replay;
mod side;
mod since;

use std::{
    fmt::Display,
    io::{self, Write},
    path::{Component, Path, PathBuf},
    process::{Child, ExitStatus},
    thread,
    time::Duration,
};

use anyhow::ensure;

pub(crate) use against::Against;
pub(crate) use replay::{Fidelity, Recorded, Replay};
pub(crate) use since::Since;

use crate::{Result, os};

/// Says what is going on, since another commit may take long to build and run.
fn announce(what: impl Display) {
    writeln!(io::stderr(), "{what}").ok();
}

/// A short wait, which fails once the user has asked to stop.
fn pause() -> Result<()> {
    thread::sleep(Duration::from_millis(20));
    ensure!(os::interruption().is_none(), "interrupted");
    Ok(())
}

/// Waits for a process, and kills it once the user has asked to stop.
fn wait(child: &mut Child) -> Result<ExitStatus> {
    loop {
        let status = child.try_wait()?;
        if let Err(interrupted) = pause() {
            child.kill().and_then(|()| child.wait()).ok();
            return Err(interrupted);
        } else if let Some(status) = status {
            return Ok(status);
        }
    }
}

/// `path` without `.` and `..`, whether or not it exists.
fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            component => normal.push(component),
        }
    }
    normal
}

/// `path` without links, where it exists. On Windows, git would not know the canonical form.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().ok().filter(|_| cfg!(unix)).unwrap_or_else(|| normalized(path))
}

/// The names by which git may know a file: as it is written, and where its links lead.
fn spellings(path: &Path) -> Vec<PathBuf> {
    let mut spellings = vec![normalized(path), resolved(path)];
    spellings.dedup();
    spellings
}

/// Whether a file of this name decides how packages are built.
fn shapes_the_build(path: &Path) -> bool {
    BUILD_FILES.iter().any(|name| path.ends_with(name))
}

const BUILD_FILES: [&str; 6] = [
    "Cargo.toml",
    "Cargo.lock",
    ".cargo/config.toml",
    ".cargo/config",
    "rust-toolchain.toml",
    "rust-toolchain",
];

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}
