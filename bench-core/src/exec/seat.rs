//! What the harness knows about one worker: its cases, what it is doing, and whether it may go on.

use std::{
    collections::VecDeque,
    fs::File,
    io::Read,
    time::{Duration, Instant},
};

use super::{
    Job, Observer,
    launch::Process,
    ledger::{out_of_memory, timed_out},
    load_limits::LoadLimits,
    wire::{Command, Request},
};
use crate::{
    model::{Outcome, Status},
    os,
};

/// A worker is given about this much work ahead.
const WORK_AHEAD_MS: f64 = 6.0;
const MAX_WINDOW: usize = 2048;
/// What a case costs a worker beyond its own duration.
const OVERHEAD_MS: f64 = 0.003;
/// Unstarted cases are taken back from a worker that has sat on them for this long.
const PATIENCE: Duration = Duration::from_millis(30);
/// How often memory is sampled for the record alone. Under a limit it is at every look.
const MEMORY_INTERVAL: Duration = Duration::from_millis(250);
/// How long the events of a dead worker are waited for, when something else holds its channel.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// A worker that runs cases under a time limit must also start within a limit.
const START_LIMIT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Starting,
    Idle,
    Dropping,
    Loading,
    Running,
    Leaving,
}

/// Why the harness killed a worker, and in which phase of which case.
pub(super) struct Sentence {
    pub during: (Phase, Option<usize>),
    pub status: Status,
    pub message: String,
}

pub(super) struct Seat {
    pub process: Process,
    /// Tells its events from the late ones of the seat's earlier workers.
    pub serial: u64,
    pub phase: Phase,
    pub phase_since: Instant,
    /// Whether the phase's time limit still applies.
    pub is_on_the_clock: bool,
    /// The cases that it has not finished, and when each was sent. It is at the first.
    pub sent: VecDeque<(usize, Instant)>,
    pub last_finished: Option<usize>,
    /// What the running case has put in its bag.
    pub recorded: Outcome,
    /// The most memory that the worker and its children were seen to use during this case.
    pub peak_memory: u64,
    pub sentence: Option<Sentence>,
    pub is_recalled: bool,
    pub is_dismissed: bool,
    /// How many cases it may hold. It grows while they turn out to be short.
    window: usize,
    typical_ms: f64,
    memory_sampled: Instant,
    dead_since: Option<Instant>,
    /// The running case's output, as far as it has not been streamed.
    output: Option<File>,
}

impl Seat {
    pub fn new(process: Process, serial: u64) -> Self {
        let now = Instant::now();
        Self {
            process,
            serial,
            phase: Phase::Starting,
            phase_since: now,
            is_on_the_clock: true,
            sent: VecDeque::new(),
            last_finished: None,
            recorded: Outcome::default(),
            peak_memory: 0,
            sentence: None,
            is_recalled: false,
            is_dismissed: false,
            window: 1,
            typical_ms: 0.0,
            memory_sampled: now,
            dead_since: None,
            output: None,
        }
    }

    pub fn current(&self) -> Option<usize> {
        self.sent.front().map(|&(index, _)| index)
    }

    pub fn enter(&mut self, phase: Phase, now: Instant) {
        self.is_on_the_clock = true;
        (self.phase, self.phase_since, self.memory_sampled, self.peak_memory) =
            (phase, now, now, 0);
    }

    /// How many more cases to send it now.
    pub fn appetite(&self) -> usize {
        let is_listening = !self.is_recalled && !self.is_dismissed && self.dead_since.is_none();
        let is_ready = !matches!(self.phase, Phase::Starting | Phase::Leaving);
        let is_low = self.sent.len() <= self.window / 2;
        if is_listening && is_ready && is_low { self.window - self.sent.len() } else { 0 }
    }

    pub fn assign(&mut self, job: &Job, batch: &[usize], now: Instant) {
        if job.streams {
            // Opened before the case starts, it stays the same file when it becomes the log.
            self.output = File::open(&self.process.scratch_log).ok();
        }
        self.sent.extend(batch.iter().map(|&index| (index, now)));
        self.process.send(&Command::Run(
            batch.iter().map(|&index| Request::from(&job.cases[index])).collect(),
        ));
    }

    pub fn dismiss(&mut self) {
        self.is_dismissed = true;
        self.process.send(&Command::Finish);
    }

    /// Widens or narrows the window after a case that took `duration_ms`.
    pub fn pace(&mut self, duration_ms: f64) {
        self.typical_ms = duration_ms.max(0.9 * self.typical_ms + 0.1 * duration_ms);
        let fitting = (WORK_AHEAD_MS / (self.typical_ms + OVERHEAD_MS)) as usize;
        self.window = (self.window + 3).min(fitting).clamp(1, MAX_WINDOW);
    }

    /// Passes on up to `limit` bytes that the running case has written since the last call.
    pub fn stream(&mut self, observer: &mut dyn Observer, limit: u64) {
        let Some(output) = &self.output else { return };
        let (mut unread, mut chunk) = (output.take(limit), vec![0; 1 << 16]);
        while let Ok(count @ 1..) = unread.read(&mut chunk) {
            observer.output(&chunk[..count]);
        }
    }

    pub fn condemn(&mut self, (status, message): (Status, String), now: Instant) {
        self.sentence.get_or_insert(Sentence {
            during: (self.phase, self.current()),
            status,
            message,
        });
        self.process.kill();
        self.dead_since.get_or_insert(now);
    }

    /// Enforces the limits, and takes back cases that wait behind a slow one. Returns whether the
    /// worker is dead and its events are no longer worth waiting for.
    pub fn inspect(&mut self, job: &Job, loads: &LoadLimits, now: Instant) -> bool {
        if let Some(dead_since) = self.dead_since {
            return now - dead_since > LAST_WORDS;
        }
        if self.process.has_exited() {
            self.process.kill();
            self.dead_since = Some(now);
        } else if let Some(verdict) =
            self.overtime(job, loads, now).or_else(|| self.overweight(job, now))
        {
            self.condemn(verdict, now);
        } else if self.sent.len() > 1 && !self.is_recalled && now - self.sent[0].1 > PATIENCE {
            (self.is_recalled, self.window) = (true, 1);
            self.process.send(&Command::Recall);
        }
        false
    }

    fn overtime(&self, job: &Job, loads: &LoadLimits, now: Instant) -> Option<(Status, String)> {
        let case = &job.cases[self.current().or(self.last_finished).unwrap_or_default()];
        let limit = match self.phase {
            Phase::Idle => None,
            Phase::Running => case.time_limit,
            Phase::Starting => loads.get(case).map(|limit| limit.max(START_LIMIT)),
            Phase::Loading | Phase::Dropping | Phase::Leaving => loads.get(case),
        };
        limit.filter(|&limit| self.is_on_the_clock && now - self.phase_since > limit).map(timed_out)
    }

    fn overweight(&mut self, job: &Job, now: Instant) -> Option<(Status, String)> {
        let is_due = job.settings.memory.is_some() || now - self.memory_sampled > MEMORY_INTERVAL;
        if !is_due || !matches!(self.phase, Phase::Loading | Phase::Running) {
            return None;
        }
        self.memory_sampled = now;
        let pid = self.process.id();
        let rough = os::tree_memory(pid)?;
        if rough > self.peak_memory + self.peak_memory / 50
            || job.settings.memory.is_some_and(|limit| rough > limit)
        {
            self.peak_memory = self.peak_memory.max(os::exact_tree_memory(pid)?);
        }
        let limit = job.settings.memory.filter(|&limit| self.peak_memory > limit)?;
        Some(out_of_memory(self.peak_memory, limit))
    }
}
