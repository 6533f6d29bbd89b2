//! The `slurm` folder of a run: all that its tasks need, so that they read nothing that the user
//! may edit in the meantime.
//!
//! Each file here has one writer, and none is locked.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process, thread,
    time::Duration,
};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use super::{
    request,
    slurm::{self, Entry, Stage},
};
use crate::{
    Result, exec,
    model::Catalog,
    os,
    plan::{Case, Settings},
    store::{self, Run, Store},
};

/// The argument that makes the suite's binary a task. The submission's folder follows it.
pub(crate) const TASK_FLAG: &str = "--bench-core-task";

const FOLDER: &str = "slurm";
const MANIFEST: &str = "slurm/job.json";
const SCRIPT: &str = "task.sh";
const BINARY: &str = "binary";
/// An empty file, made when the job is cancelled.
const CANCELLED: &str = "cancelled";
/// How often a task looks whether it is still wanted.
const VIGIL: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// The package root.
    pub root: PathBuf,
    /// How many cases a task runs at once.
    pub workers: usize,
    pub tasks: usize,
}

/// A task's cases: each one's position in the run's catalog, its time limit and its group.
#[derive(Serialize, Deserialize)]
struct Assignment {
    cases: Vec<(usize, Option<Duration>, u32)>,
}

/// A run whose cases go to Slurm. Its tasks are counted from 1.
pub(crate) struct Submission {
    pub run: Run,
    pub manifest: Manifest,
}

impl Submission {
    /// Writes the folder. Nothing is sent yet.
    pub fn prepare(run: Run, root: &Path, workers: usize, tasks: &[Vec<Case>]) -> Result<Self> {
        let manifest = Manifest { root: root.to_owned(), workers, tasks: tasks.len() };
        let submission = Self { run, manifest };
        store::create_dir(&submission.dir())?;
        let kept = exec::keep_binary(&submission.dir())?;
        fs::rename(&kept, submission.dir().join(BINARY))
            .with_context(|| format!("cannot move {}", kept.display()))?;
        // The paths are arguments, so that no shell ever reads them.
        let script = format!(
            "#!/bin/sh\nexec \"$1/{BINARY}\" {TASK_FLAG} \"$1\" >>\"$1/task-$SLURM_ARRAY_TASK_ID.log\" 2>&1\n"
        );
        os::replace_file(&submission.dir().join(SCRIPT), script.as_bytes())?;
        for (task, cases) in (1..).zip(tasks) {
            let cases = cases.iter().map(|it| (it.position, it.time_limit, it.group)).collect();
            submission.run.write_json(&Self::assignment(task), &Assignment { cases })?;
        }
        submission.run.write_json(MANIFEST, &submission.manifest)?;
        Ok(submission)
    }

    fn open(run: Run) -> Result<Self> {
        Ok(Self { manifest: run.json(MANIFEST)?, run })
    }

    /// The newest one that has not ended or, if all have, the newest.
    pub fn latest(store: &Store) -> Result<Self> {
        let mut runs = store.runs()?;
        runs.retain(|run| run.dir().join(MANIFEST).exists());
        Self::open(runs.into_iter().min_by_key(Run::is_closed).with_context(|| {
            let dir = store.dir().display();
            format!("{dir} has no Slurm job; submit one with --slurm, or repeat its --out")
        })?)
    }

    pub fn dir(&self) -> PathBuf {
        self.run.dir().join(FOLDER)
    }

    /// The job's name in Slurm.
    pub fn name(&self) -> String {
        name(&self.run)
    }

    fn assignment(task: usize) -> String {
        format!("{FOLDER}/task-{task}.json")
    }

    pub(super) fn task_file(&self, task: usize, extension: &str) -> PathBuf {
        self.dir().join(format!("task-{task}.{extension}"))
    }

    pub fn cases(&self, task: usize, catalog: &Catalog) -> Result<Vec<Case>> {
        let Assignment { cases } = self.run.json(&Self::assignment(task))?;
        let case = |(position, time_limit, group)| {
            let (_, grid) = catalog.grids().take_while(|(start, _)| *start <= position).last()?;
            let (id, protocol) = (catalog.case_at(position)?, grid.protocol.clone());
            Some(Case { id, position, protocol, time_limit, group })
        };
        let cases: Option<_> = cases.into_iter().map(case).collect();
        cases.with_context(|| format!("{} does not fit its run's plan", self.dir().display()))
    }

    /// Submits `tasks`, which have these `cases` left, as one array. Returns its id.
    pub(super) fn send(
        &self,
        tasks: &[usize],
        cases: &[Vec<&Case>],
        settings: &Settings,
    ) -> Result<String> {
        let options = request::options(cases, self.manifest.workers, settings)?;
        let (dir, script) = (self.dir(), self.dir().join(SCRIPT));
        let command = [script.as_os_str(), dir.as_os_str()];
        slurm::submit(&self.name(), tasks, settings.slurm_throttle, &options, &command)
    }

    /// Submits every task, and takes the job back if Slurm says at once that it can never start.
    pub fn send_all(&self, tasks: &[Vec<Case>], settings: &Settings) -> Result<String> {
        let numbers: Vec<_> = (1..=tasks.len()).collect();
        let cases: Vec<_> = tasks.iter().map(|cases| cases.iter().collect()).collect();
        let id = self.send(&numbers, &cases, settings)?;
        let queue = slurm::queue(&self.name()).unwrap_or_default();
        if let Some(stuck) = queue.values().find(|entry| entry.stage() == Stage::Stuck) {
            self.cancel()?;
            bail!("{}", never_starts(stuck));
        }
        Ok(id)
    }

    /// Also stops the tasks that Slurm has lost sight of.
    pub fn cancel(&self) -> Result<()> {
        os::replace_file(&self.dir().join(CANCELLED), b"")?;
        slurm::cancel(&self.name())
    }

    pub fn is_cancelled(&self) -> bool {
        self.dir().join(CANCELLED).exists()
    }

    /// For when no task will start any more.
    pub fn delete_binary(&self) {
        fs::remove_file(self.dir().join(BINARY)).ok();
    }
}

fn name(run: &Run) -> String {
    format!("bench-{}", run.id())
}

pub(super) fn never_starts(entry: &Entry) -> String {
    let advice = match entry.reason.as_str() {
        reason if reason.contains("Time") || reason.contains("Wall") => {
            "shorten the tasks with more --slurm-shards or a lower --timeout"
        }
        _ => "check --cores, --memory and the --slurm-* settings against `sinfo`",
    };
    format!("Slurm can never start the job ({}); {advice}", entry.reason)
}

/// One start of one task, on a node.
pub(crate) struct Task {
    pub submission: Submission,
    pub number: usize,
    /// Counts this task's starts from 1.
    pub attempt: u32,
}

impl Task {
    /// Makes this process the task that Slurm started it as.
    ///
    /// A task outlives its node's daemon, and then runs beside its own next attempt. So the process
    /// ends when there is one, or when the job is cancelled.
    pub fn claim(folder: &Path) -> Result<Self> {
        let submission = Submission::open(Run::at(folder.parent().unwrap_or(folder)))?;
        let number = env::var("SLURM_ARRAY_TASK_ID").ok().and_then(|number| number.parse().ok());
        let number = number.context("only Slurm starts tasks; submit the suite with --slurm")?;
        let marker = |attempt: u32| submission.task_file(number, &format!("attempt-{attempt}"));
        let mut attempt = 1;
        while let Err(error) = File::create_new(marker(attempt)) {
            if error.kind() != io::ErrorKind::AlreadyExists {
                return Err(error).context(format!("cannot write {}", marker(attempt).display()));
            }
            attempt += 1;
        }
        let signs = [marker(attempt + 1), submission.dir().join(CANCELLED)];
        thread::Builder::new().spawn(move || {
            while !signs.iter().any(|sign| sign.exists()) {
                thread::sleep(VIGIL);
            }
            process::exit(1)
        })?;
        Ok(Self { submission, number, attempt })
    }

    /// Keeps the tasks of one node on different CPUs, where Slurm does not.
    pub fn first_seat(&self) -> usize {
        self.number * self.submission.manifest.workers
    }

    /// Its cases that no earlier attempt has finished.
    pub fn cases_left(&self, catalog: &Catalog) -> Result<Vec<Case>> {
        let mut cases = self.submission.cases(self.number, catalog)?;
        if self.attempt > 1 {
            let mut is_done = vec![false; catalog.len()];
            let index = catalog.index();
            self.submission.run.tail().poll(&index, |position, _| is_done[position] = true)?;
            cases.retain(|case| !is_done[case.position]);
        }
        Ok(cases)
    }

    /// Leaves what went wrong outside any case for whoever follows the job.
    pub fn leave_faults(&self, faults: &str) -> Result<()> {
        os::replace_file(&self.submission.task_file(self.number, "faults"), faults.as_bytes())
    }
}
