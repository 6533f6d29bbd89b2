//! Outside programs, above all Python scripts, as challengers.
//!
//! A [`Program`] says what to start. Its [`Process`] stays up until it is dropped, and each
//! [`Call`] runs one of its functions, with arrays in and out. It has the case's seed and limits,
//! and what it prints goes to the case's log.
//!
//! ```no_run
//! use bench_core::{ndarray::{Array1, array}, prelude::*, program::Program};
//!
//! # fn example(seed: Seed, limits: Limits) -> Result<()> {
//! // ridge.py defines `fit(x, y)` and `predict(x)`.
//! let ridge = Program::python("ridge.py").start(seed, limits)?;
//! ridge.call("fit").array("x", &array![[1.0], [2.0]]).array("y", &[2.0, 4.0]).run()?;
//! let predicted: Array1<f64> = ridge.call("predict").array("x", &array![[3.0]]).run()?.array()?;
//! # Ok(())
//! # }
//! ```
//!
//! `docs/programs.md` has the lines that a program in another language reads and writes.

mod call;
mod channel;
mod environment;
mod overhead;
mod process;
mod python;
mod reply;
pub(crate) mod scratch;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::ensure;

use super::files::package_root;
use crate::{Limits, Result, Seed, Skip, track_input};
pub use call::Call;
pub(crate) use overhead::record_overhead;
pub use process::Process;
pub use python::package_version;
pub use reply::Reply;

/// How to start an outside program. It runs in the package root, where relative paths start.
#[derive(Clone, Debug)]
pub struct Program {
    kind: Kind,
    /// What errors call it.
    name: String,
    arguments: Vec<OsString>,
    scripts: Vec<PathBuf>,
    variables: Vec<(OsString, OsString)>,
    is_required: bool,
}

#[derive(Clone, Debug)]
enum Kind {
    Python,
    Executable(PathBuf),
}

impl Program {
    /// A Python script, whose top-level functions can be called.
    ///
    /// The interpreter is the one that `BENCH_PYTHON` names, or else `python3` (`python` on
    /// Windows). Arrays need NumPy.
    pub fn python(script: impl AsRef<Path>) -> Self {
        Self::of(Kind::Python).script(script)
    }

    /// Any program that answers calls on its standard input and output: a path, or a name on `PATH`.
    pub fn new(executable: impl AsRef<Path>) -> Self {
        let executable = executable.as_ref();
        Self {
            name: executable.display().to_string(),
            ..Self::of(Kind::Executable(executable.into()))
        }
    }

    fn of(kind: Kind) -> Self {
        let (arguments, scripts, variables) = Default::default();
        Self { kind, name: String::new(), arguments, scripts, variables, is_required: false }
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// Adds a file as an argument. It must exist, and `--resume` reruns the case when it has changed.
    #[must_use]
    pub fn script(mut self, path: impl AsRef<Path>) -> Self {
        if self.scripts.is_empty() {
            self.name = path.as_ref().display().to_string();
        }
        let path = package_root().join(path);
        self.scripts.push(path.clone());
        self.arg(path)
    }

    /// Sets a variable. It beats those that the seed and limits set.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Whether a missing interpreter or package fails the case. By default it skips the case.
    #[must_use]
    pub fn required(self, is_required: bool) -> Self {
        Self { is_required, ..self }
    }

    /// Starts the program, and waits until it is ready: for Python, until the script's imports are
    /// done. That time goes to the column `program_startup_ms`.
    pub fn start(&self, seed: Seed, limits: Limits) -> Result<Process> {
        Process::start(self, seed, limits).map_err(|error| match error.is::<Skip>() {
            true => error.context(format!("{} cannot run here", self.name)),
            false => error.context(format!("cannot start {}", self.name)),
        })
    }

    /// What the program's function `version` returns, for the option `version(...)` of an item. It
    /// starts the program to ask; [`package_version`] is quicker.
    pub fn version(&self) -> Result<String> {
        let process = self.start(Seed::new(0), Limits::default())?;
        Ok(process.call("version").run()?.value()?.to_string())
    }

    /// `scratch` is a folder that lasts as long as the process.
    fn command(&self, seed: Seed, limits: Limits, scratch: &Path) -> Result<Command> {
        for script in &self.scripts {
            track_input(script);
            let shown = script.display();
            ensure!(script.exists(), "{shown} does not exist; give its path from the package root");
        }
        let mut command = match &self.kind {
            Kind::Python => python::host(scratch)?,
            Kind::Executable(executable) => {
                let executable = locate(executable);
                if executable.is_absolute() {
                    track_input(&executable);
                }
                Command::new(executable)
            }
        };
        environment::describe_case(&mut command, seed, limits);
        command.args(&self.arguments).envs(self.variables.clone()).current_dir(package_root());
        Ok(command)
    }
}

/// A path starts at the package root, and a bare name is left for the system to find.
fn locate(executable: &Path) -> PathBuf {
    let is_bare = executable.components().count() == 1;
    if is_bare { executable.to_owned() } else { package_root().join(executable) }
}
