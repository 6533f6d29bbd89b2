//! `--profile`: running cases a second time, in other workers, under a sampling profiler.
//!
//! The rows are in the journal by then, so nothing that goes wrong here can change one.

mod frames;
mod sampling;
mod summary;

use std::{
    path::Path,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};

pub(super) use frames::{challenger_starts_here, protocol_starts_here};
pub(super) use sampling::{prepare, sample};

use super::{
    Job, Launcher,
    launch::Process,
    load_limits::LoadLimits,
    wire::{Command, Event, Setup},
};
use crate::{
    Result,
    model::{Row, Status},
    os::{self, Stacks},
    plan::Case,
    store,
};

/// What a profiled case may take beyond its budget and ten times its own duration. After that, the
/// profiler is taken to have hung.
const SLACK: Duration = Duration::from_secs(30);

/// The samples of one case.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Samples {
    stacks: Stacks,
    rounds: Rounds,
}

/// Runs of one case, added up.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Rounds {
    count: u64,
    time: Duration,
    steps: Vec<(String, Duration)>,
    /// The error of the first one that failed.
    failure: Option<String>,
}

impl Rounds {
    fn add_step(&mut self, name: &str, time: Duration) {
        match self.steps.iter_mut().find(|(known, _)| known == name) {
            Some((_, total)) => *total += time,
            None => self.steps.push((name.to_owned(), time)),
        }
    }
}

/// Profiles the job's cases, given their `rows`, and returns what to tell the user.
pub(crate) fn run(job: &Job, launcher: &Launcher, rows: &[(usize, Row)]) -> Result<String> {
    let dir = job.run.dir().join("profiles");
    store::create_dir(&dir)?;
    let has_run = |(_, row): &(&Case, &Row)| {
        matches!(row.outcome.status, Status::Passed | Status::Failed | Status::Timeout)
    };
    let cases = job.cases.iter().zip(rows.iter().map(|(_, row)| row)).filter(has_run);
    let (summary, loads) = (Mutex::new(summary::Summary::default()), LoadLimits::of(job));
    let work = |seat: usize, cases: &[(&Case, &Row)], next: &AtomicUsize| {
        let mut worker = None;
        while let Some(&(case, row)) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            if os::interruption().is_some() {
                break;
            }
            let samples = profile(job, launcher, seat, &mut worker, case, row, loads.get(case));
            let samples = samples.and_then(|samples| write(&dir, case, row, samples));
            summary.lock().unwrap_or_else(PoisonError::into_inner).add(&case.id, samples);
        }
    };
    let (exclusive, shared): (Vec<_>, _) = cases.partition(|(case, _)| case.protocol.exclusive);
    for (cases, seats) in [(&shared, launcher.workers()), (&exclusive, 1)] {
        let next = &AtomicUsize::new(0);
        thread::scope(|scope| {
            for seat in 0..seats.min(cases.len()) {
                scope.spawn(move || work(seat, cases, next));
            }
        });
    }
    let summary = summary.into_inner().unwrap_or_else(PoisonError::into_inner);
    // Under a test runner or Slurm, each process sees only a part of what would be combined.
    if !job.is_supervised && !job.settings.slurm {
        summary.write_combined(&dir)?;
    }
    Ok(format!("{summary}profiles: {}\n\n", dir.display()))
}

struct Worker {
    process: Process,
    events: Receiver<Option<Vec<Event>>>,
}

/// Leaves the worker in `idle` if it is fit for another case.
fn profile(
    job: &Job,
    launcher: &Launcher,
    seat: usize,
    idle: &mut Option<Worker>,
    case: &Case,
    row: &Row,
    load_limit: Option<Duration>,
) -> Result<Samples> {
    let budget = job.settings.profile_budget;
    let launch = || -> Result<Worker> {
        let (sender, events) = mpsc::channel();
        let setup = Setup { profile_budget: Some(budget), ..job.setup() };
        Ok(Worker {
            process: launcher.launch(seat, setup, move |batch| drop(sender.send(batch)))?,
            events,
        })
    };
    let is_new = idle.is_none();
    let mut worker = idle.take().map_or_else(launch, Ok)?;
    worker.process.send(&Command::Run(vec![case.into()]));

    let allowance = SLACK + budget + Duration::from_secs_f64(row.outcome.duration_ms / 100.0);
    let mut deadline = is_new.then(|| Instant::now() + 4 * SLACK);
    loop {
        ensure!(os::interruption().is_none(), "the run was stopped");
        ensure!(
            deadline.is_none_or(|deadline| Instant::now() < deadline),
            "it hung under the profiler"
        );
        let Ok(events) = worker.events.recv_timeout(Duration::from_millis(50)) else {
            ensure!(!worker.process.has_exited(), "it died under the profiler");
            continue;
        };
        for event in events.context("it died under the profiler")? {
            match event {
                Event::Ready | Event::Dropping | Event::Loading => {
                    deadline = load_limit.map(|limit| Instant::now() + limit);
                }
                Event::Started => deadline = Some(Instant::now() + allowance),
                Event::Broken(error) => bail!("{error}"),
                Event::Sampled { samples, is_spent } => {
                    *idle = (!is_spent && !job.settings.fresh_process).then_some(worker);
                    return samples.map_err(crate::Error::msg);
                }
                _ => {}
            }
        }
    }
}

fn write(dir: &Path, case: &Case, row: &Row, samples: Samples) -> Result<Samples> {
    if let Some(error) = &samples.rounds.failure {
        let has_passed = row.outcome.status == Status::Passed;
        ensure!(!has_passed, "it passed, but failed when it was run again: {error}");
    }
    ensure!(
        !samples.stacks.is_empty(),
        "it gave no samples; it waits, or works in another process"
    );
    let (stem, title) = (case.id.file_stem(), case.id.name());
    let graph = dir.join(format!("{stem}.svg"));
    os::replace_with(&graph, |out| os::write_flamegraph(&samples.stacks, &title, "samples", out))?;
    os::replace_with(&dir.join(format!("{stem}.pb")), |out| os::write_pprof(&samples.stacks, out))?;
    Ok(samples)
}
