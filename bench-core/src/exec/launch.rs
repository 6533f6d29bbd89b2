//! Starting worker processes, and the harness's end of their channel.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use anyhow::{Context, ensure};
use serde::Serialize;
use tempfile::TempDir;

use super::{
    WORKER_FLAG, log,
    wire::{self, Event, Setup},
};
use crate::{Result, os, plan::Settings, suite::program::scratch};

/// While a worker has many short cases, its events are read this often. Waking a reader for each
/// would cost more than the case.
const GATHERING: Duration = Duration::from_micros(700);

/// Starts workers, all from one build, and says how many the machine has room for.
pub(crate) struct Launcher {
    /// The wrapper's words, if any, then the binary.
    command: Vec<OsString>,
    /// Holds a link to the binary, where no other path is sure to keep naming this build.
    _keepsake: Option<TempDir>,
    workers: usize,
    /// Each worker's own CPUs, under `--cores`.
    cpu_sets: Vec<Vec<usize>>,
}

impl Launcher {
    /// `threads` caps the workers. The first gets the CPUs of seat `first_seat`, which keeps the
    /// processes of a test runner apart.
    pub fn new(
        settings: &Settings,
        threads: Option<usize>,
        first_seat: usize,
        run_dir: &Path,
    ) -> Result<Self> {
        let wrapper = settings.wrap.as_deref().unwrap_or_default();
        let words = shlex::split(wrapper)
            .with_context(|| format!("--wrap: `{wrapper}` has an open quote"))?;
        let mut command: Vec<OsString> = words.into_iter().map(OsString::from).collect();
        let (binary, keepsake) = match os::running_executable().filter(|_| command.is_empty()) {
            Some(binary) => (binary, None),
            None => {
                let dir = tempfile::Builder::new().prefix(".binary-").tempdir_in(run_dir)?;
                (keep_binary(dir.path())?, Some(dir))
            }
        };
        command.push(binary.into());
        let (workers, mut cpu_sets) = Self::capacity(settings, threads)?;
        let first_seat = first_seat.checked_rem(cpu_sets.len()).unwrap_or_default();
        cpu_sets.rotate_left(first_seat);
        Ok(Self { command, _keepsake: keepsake, workers, cpu_sets })
    }

    /// Refuses limits that this machine cannot give or keep.
    pub fn check(settings: &Settings) -> Result<()> {
        Self::capacity(settings, None).map(drop)
    }

    fn capacity(settings: &Settings, threads: Option<usize>) -> Result<(usize, Vec<Vec<usize>>)> {
        let available = os::cores();
        let mut workers = threads.unwrap_or(available);
        let mut cpu_sets = Vec::new();
        if let Some(cores) = settings.cores {
            ensure!(
                cores <= available,
                "each case is to have {cores} cores, but this machine offers {available}; \
                 lower --cores, or run it elsewhere with --slurm"
            );
            workers = workers.min(available / cores);
            cpu_sets =
                os::allowed_cpus().unwrap_or_default().chunks_exact(cores).map(Vec::from).collect();
        }
        if let Some(memory) = settings.memory {
            let is_measurable = os::resident_memory(std::process::id()).is_some();
            ensure!(is_measurable, "--memory works only on Linux; run without it");
            let fitting = os::total_memory().map_or(usize::MAX, |total| (total / memory) as usize);
            workers = workers.min(fitting.max(1));
        }
        Ok((workers, cpu_sets))
    }

    pub fn workers(&self) -> usize {
        self.workers
    }

    /// `deliver` gets the worker's events in order, on another thread, and `None` once they end.
    pub(super) fn launch(
        &self,
        seat: usize,
        mut setup: Setup,
        deliver: impl FnMut(Option<Vec<Event>>) + Send + 'static,
    ) -> Result<Process> {
        setup.cpus = self.cpu_sets.get(seat).cloned().unwrap_or_default();
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .arg(WORKER_FLAG)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        os::isolate(command.stderr(log::open_scratch(&setup.scratch_log)?));
        let mut child = command.spawn().with_context(|| {
            fs::remove_file(&setup.scratch_log).ok();
            format!("cannot start a worker with `{}`", self.command[0].display())
        })?;
        let events = child.stdout.take().context("a worker has a channel")?;
        let is_busy = Arc::new(AtomicBool::new(false));
        let mut process = Process {
            worker: setup.worker,
            commands: child.stdin.take(),
            child,
            is_busy: is_busy.clone(),
            scratch_log: setup.scratch_log.clone(),
        };
        process.send(&setup);
        thread::Builder::new().spawn(move || forward(events, &is_busy, deliver))?;
        Ok(process)
    }
}

/// Puts the running binary in `dir`, where a rebuild cannot replace it.
pub(crate) fn keep_binary(dir: &Path) -> Result<PathBuf> {
    let original = env::current_exe()?;
    let kept = dir.join(original.file_name().context("the binary has a name")?);
    // Linkers replace a file and do not write into it, so a link is as good as a copy.
    let copy = |_| fs::copy(os::running_executable().unwrap_or(original.clone()), &kept).map(drop);
    fs::hard_link(&original, &kept)
        .or_else(copy)
        .with_context(|| format!("cannot write {}", kept.display()))?;
    Ok(kept)
}

fn forward(
    channel: ChildStdout,
    is_busy: &AtomicBool,
    mut deliver: impl FnMut(Option<Vec<Event>>),
) {
    const BATCH: usize = 4096;
    let mut channel = BufReader::with_capacity(1 << 16, channel);
    let (mut frame, mut events) = (Vec::new(), Vec::new());
    if wire::await_greeting(&mut channel).is_ok() {
        while let Ok(event) = wire::decode(&mut channel, &mut frame) {
            events.push(event);
            let is_drained = channel.buffer().is_empty();
            if is_drained || events.len() >= BATCH {
                deliver(Some(std::mem::take(&mut events)));
            }
            if is_drained && is_busy.load(Ordering::Relaxed) {
                thread::sleep(GATHERING);
            }
        }
    }
    deliver(Some(events));
    deliver(None);
}

/// A running worker. Dropping it kills it, with all that it started.
pub(super) struct Process {
    worker: u64,
    child: Child,
    commands: Option<ChildStdin>,
    is_busy: Arc<AtomicBool>,
    pub scratch_log: PathBuf,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// A worker that cannot be reached is dead, which the end of its events will tell.
    pub fn send(&mut self, message: &impl Serialize) {
        let mut frame = Vec::new();
        wire::encode(message, &mut frame);
        if let Some(commands) = &mut self.commands {
            commands.write_all(&frame).ok();
        }
    }

    /// Says whether it has enough cases to go on with while its events gather.
    pub fn set_busy(&self, is_busy: bool) {
        self.is_busy.store(is_busy, Ordering::Relaxed);
    }

    pub fn has_exited(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(Some(_)))
    }

    pub fn kill(&mut self) {
        // Closing the channel also ends a worker that signals cannot reach, as in a container.
        if let Some(channel) = self.commands.take() {
            os::kill_tree(self.id());
            drop(channel);
        }
    }

    pub fn reap(&mut self) -> io::Result<ExitStatus> {
        self.kill();
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.reap().ok();
        fs::remove_file(&self.scratch_log).ok();
        scratch::clear_after(self.worker);
    }
}
