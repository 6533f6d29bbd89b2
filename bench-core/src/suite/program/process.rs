//! A running program, and what its answers mean.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use anyhow::{Context, anyhow, bail};
use serde::Deserialize;
use tempfile::TempDir;

use super::{
    Call, Kind, Program, channel::Channel, overhead::STARTUP, python, reply::Output, scratch,
};
use crate::{Error, Limits, Result, Seed, Skip, suite::files::package_root, track_input};

/// A program that [`Program::start`] has started. It keeps its state from call to call.
///
/// Dropping it closes its input, and kills it if it has not ended five seconds later.
#[derive(Debug)]
pub struct Process {
    channel: Mutex<Channel>,
    pub(super) name: String,
    is_required: bool,
    /// Dropped after the channel, when the program has ended.
    scratch: TempDir,
}

/// What a program writes when it is ready, and after each call.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Answer {
    pub result: Option<Output>,
    /// The time of the work itself.
    pub seconds: Option<f64>,
    /// Further files that its results depend on.
    inputs: Vec<PathBuf>,
    error: Option<String>,
    skip: Option<String>,
    /// Something that it needs is not installed.
    missing: Option<String>,
}

impl Process {
    pub(super) fn start(program: &Program, seed: Seed, limits: Limits) -> Result<Self> {
        let scratch = scratch::create().context("cannot make a temporary folder")?;
        let mut command = program.command(seed, limits, scratch.path())?;
        STARTUP.of(|| {
            let channel = Channel::open(&mut command)
                .map_err(|error| not_started(program, command.get_program().as_ref(), &error))?;
            let (name, is_required) = (program.name.clone(), program.is_required);
            let process = Self { channel: Mutex::new(channel), name, is_required, scratch };
            process.exchange(None)?;
            Ok(process)
        })
    }

    /// Prepares a call of one of its functions.
    pub fn call(&self, function: &str) -> Call<'_> {
        Call::new(self, function)
    }

    pub(super) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Sends the request, if there is one, and waits for an answer that reports success.
    pub(super) fn exchange(&self, request: Option<&str>) -> Result<Answer> {
        let mut channel = self.channel.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(request) = request {
            channel.send(request);
        }
        let answer: Answer = serde_json::from_slice(&channel.receive()?)
            .context("its answer is not in the form that docs/programs.md gives")?;
        answer.inputs.iter().for_each(|input| track_input(package_root().join(input)));
        match answer {
            Answer { error: Some(error), .. } => bail!(error),
            Answer { missing: Some(cause), .. } => Err(missing(cause, self.is_required)),
            Answer { skip: Some(reason), .. } => Err(Skip::new(reason).into()),
            answer => Ok(answer),
        }
    }
}

fn missing(cause: String, is_required: bool) -> Error {
    if is_required { anyhow!(cause) } else { Skip::new(cause).into() }
}

fn not_started(program: &Program, executable: &Path, error: &io::Error) -> Error {
    let name = executable.display();
    match program.kind {
        // Whoever names an interpreter expects it to run.
        Kind::Python if python::chosen_interpreter().is_some() => {
            anyhow!("cannot run {name}, which BENCH_PYTHON names: {error}")
        }
        _ if error.kind() != io::ErrorKind::NotFound => anyhow!("cannot run {name}: {error}"),
        Kind::Python => missing(
            format!("{name} was not found; install it, or name an interpreter in BENCH_PYTHON"),
            program.is_required,
        ),
        Kind::Executable(_) => {
            missing(format!("{name} was not found; install it"), program.is_required)
        }
    }
}
