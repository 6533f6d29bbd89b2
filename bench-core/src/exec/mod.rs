//! Running cases: workers, limits, logs and profiles.

mod in_process;
mod launch;
mod ledger;
mod load_limits;
mod log;
mod meter;
mod pool;
pub(crate) mod profile;
mod runner;
mod schedule;
mod seat;
mod wire;
mod worker;

use std::{path::Path, sync::Arc};

pub(crate) use launch::{Launcher, keep_binary};
pub(crate) use log::{excerpt, log_path};
pub(crate) use worker::{WORKER_FLAG, serve};

use crate::{
    Result,
    model::{Outcome, Provenance, Row},
    os::Interruption,
    plan::{Case, Settings},
    store::{self, Run},
};

/// Sees the cases start and end. An index is a place in [`Job::cases`].
pub(crate) trait Observer {
    fn started(&mut self, _index: usize) {}

    /// What a running case has printed, if the job streams.
    fn output(&mut self, _bytes: &[u8]) {}

    /// The case that must be judged before this one, whichever ends first.
    fn follows(&self, _index: usize) -> Option<usize> {
        None
    }

    /// May add gate findings to an outcome before it is journaled.
    fn judge(&mut self, _case: &Case, _outcome: &mut Outcome) {}

    /// The outcome is in the journal.
    fn finished(&mut self, _index: usize, _outcome: &Outcome) {}

    /// Whether to end the run early.
    fn wants_stop(&self) -> bool {
        false
    }
}

/// Where cases run.
pub(crate) enum Venue<'a> {
    Workers(&'a Launcher),
    /// In this process, where nothing can kill a case. One that went over a limit fails when it ends.
    Here,
    /// As `Here`, but a case may stand at a breakpoint for as long as it likes.
    Debugger,
}

/// Cases to run, and how.
pub(crate) struct Job<'a> {
    /// In [`running_order`].
    pub cases: &'a [Case],
    pub settings: &'a Settings,
    pub provenance: &'a Arc<Provenance>,
    /// The package root.
    pub root: &'a Path,
    pub run: &'a Run,
    pub venue: Venue<'a>,
    /// Whether to hand output to the observer as it comes.
    pub streams: bool,
    /// Counts from 1. The row of a later attempt replaces that of an earlier one.
    pub attempt: u32,
    /// Whether a test runner started this process for one case, and ends it at a time limit.
    pub is_supervised: bool,
}

/// How a job went.
pub(crate) struct Executed {
    /// A row for each case, in the job's order, with its position in the catalog.
    pub rows: Vec<(usize, Row)>,
    pub interruption: Option<Interruption>,
    /// What ended the job early, such as a full disk or a worker that cannot start.
    pub error: Option<crate::Error>,
    /// Faults that belong to no case, such as a crash while a dataset was dropped.
    pub faults: Vec<String>,
}

/// Puts the cases of a dataset side by side, and the exclusive ones last. `shuffle` orders the datasets.
pub(crate) fn running_order(cases: &mut [Case], shuffle: Option<u64>) {
    let place = |group: u32| match shuffle {
        Some(seed) => crate::model::stable_hash([&seed.to_le_bytes(), &group.to_le_bytes()]),
        None => group.into(),
    };
    cases.sort_by_cached_key(|case| (case.protocol.exclusive, place(case.group)));
}

impl Job<'_> {
    pub fn execute(&self, observer: &mut dyn Observer) -> Result<Executed> {
        let mut ledger = ledger::Ledger::open(self, observer)?;
        let result = match self.venue {
            Venue::Here | Venue::Debugger => in_process::run(self, &mut ledger),
            Venue::Workers(launcher) => {
                let shared = self.cases.partition_point(|case| !case.protocol.exclusive);
                pool::run(self, launcher, 0..shared, launcher.workers(), &mut ledger).and_then(
                    |()| pool::run(self, launcher, shared..self.cases.len(), 1, &mut ledger),
                )
            }
        };
        Ok(ledger.close(result.err()))
    }

    fn setup(&self) -> wire::Setup {
        wire::Setup {
            worker: store::random(),
            root: self.root.to_owned(),
            run_dir: self.run.dir().to_owned(),
            scratch_log: log::scratch_path(self.run.dir()),
            overrides: self.settings.overrides(),
            seed: self.provenance.seed,
            limits: self.settings.limits(),
            cpus: Vec::new(),
            profile_budget: None,
            log_filter: std::env::var("RUST_LOG").unwrap_or_default(),
        }
    }
}
