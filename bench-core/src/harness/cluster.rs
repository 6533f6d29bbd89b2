//! A suite's part in a Slurm job: submitting it, following it, or being one of its tasks.

mod shard;

use std::{env, fs, path::Path, process::ExitCode};

use anyhow::{Context, bail, ensure};

use super::{
    FAILURE,
    closing::{Closer, Closing},
    invocation::Invocation,
    reporter::Reporter,
    say,
    session::{Session, store_of},
};
use crate::{
    Result,
    cluster::{self, Follower, Submission, Task},
    exec::{Executed, Observer},
    model::{Provenance, escape_controls},
    os::DivertedOutput,
    plan::{Case, Plan, Selection},
    provenance::{Suite, Target},
    results::wording::count,
    store::{Run, RunPlan, Store},
};

/// What this process is to a job.
pub(super) enum Post {
    Follower(Submission),
    Task(Task),
}

impl Post {
    pub fn run(&self) -> &Run {
        match self {
            Self::Follower(submission) | Self::Task(Task { submission, .. }) => &submission.run,
        }
    }

    pub fn open_run(&self) -> Result<(Run, Provenance, RunPlan)> {
        let run = self.run();
        Ok((run.clone(), run.provenance()?, run.plan()?))
    }
}

/// `--attach` and `--cancel`.
pub(super) fn rejoin(suite: Suite, given: Invocation) -> Result<ExitCode> {
    let (attach, cancel) = (given.settings.attach, given.settings.cancel);
    ensure!(!(attach && cancel), "give --attach or --cancel, not both");
    let store = store_of(&suite, &given.settings);
    store.check_owner(&suite.name)?;
    let submission = Submission::latest(&store)?;
    if attach && submission.run.is_closed() {
        let (job, dir) = (submission.name(), store.dir().display());
        say(format_args!("note: no job in {dir} is open; this is the last one, {job}"));
    }
    let mut invocation = Invocation::restore(&submission.run, env::args_os().skip(1))?;
    invocation.settings.junit = given.settings.junit;
    let session = Session::of_job(suite, invocation, Post::Follower(submission))?;
    if cancel {
        return session.cancel();
    }
    let closers = Closer::select(&session.filter)?;
    session.follow_to_end(Selection::default(), &closers, DivertedOutput::to_stderr()?)
}

/// Runs the task that Slurm started this process as. It writes rows, and leaves the table alone.
pub(super) fn serve_task(target: Target, folder: &Path) -> Result<ExitCode> {
    let task = Task::claim(folder)?;
    let Submission { run, manifest } = &task.submission;
    let mut suite = Suite::locate(target);
    (suite.root, suite.name) = (manifest.root.clone(), run.provenance()?.suite);
    let threads = format!("--test-threads={}", manifest.workers);
    let invocation = Invocation::restore(run, [threads.into()])?;
    let session = Session::of_job(suite, invocation, Post::Task(task))?;
    let task = session.task().context("this process is a task")?;

    let mut cases = task.cases_left(&session.plan.catalog)?;
    say(format_args!("attempt {}: {} to run", task.attempt, count(cases.len(), "case")));
    crate::exec::running_order(&mut cases, None);
    let started = session.start(&cases)?;
    let selection = Selection { cases, ..Selection::default() };
    let tests = session.tests(&selection, &[], Some(&started))?;
    let mut reporter = Reporter::start(tests, &session.invocation.libtest, None, None)?;
    let mut closing = Closing::new(&session);
    session.run_cases(started, selection, &mut reporter, &mut closing)?;
    reporter.end()?;
    closing.problems.iter().for_each(|problem| say(format_args!("error: {problem}")));
    if !closing.is_complete() {
        return Ok(ExitCode::from(FAILURE));
    }
    if !closing.problems.is_empty() {
        task.leave_faults(&closing.problems.join("\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Session {
    /// The suite as it was submitted, whatever has been edited since.
    fn of_job(suite: Suite, invocation: Invocation, post: Post) -> Result<Self> {
        let (root, run) = (&suite.root, post.run());
        env::set_current_dir(root)
            .with_context(|| format!("cannot enter the package, {}", root.display()))?;
        crate::suite::set_package_root(root);
        Ok(Self {
            plan: Plan::stored(run.plan()?.catalog),
            store: Store::at(run.dir().ancestors().nth(2).context("a run lies in `runs`")?),
            filter: invocation.libtest.filter(true),
            nextest: None,
            post: Some(post),
            suite,
            invocation,
        })
    }

    pub(super) fn task(&self) -> Option<&Task> {
        if let Some(Post::Task(task)) = &self.post { Some(task) } else { None }
    }

    /// The job that this process follows.
    pub(super) fn followed(&self) -> Option<&Submission> {
        if let Some(Post::Follower(submission)) = &self.post { Some(submission) } else { None }
    }

    /// Whether the run that this process has a part in may get more rows from others.
    pub(super) fn job_goes_on(&self, executed: &Executed) -> bool {
        let is_left = executed.interruption.is_some() || executed.error.is_some();
        self.task().is_some() || (self.followed().is_some() && is_left)
    }

    /// Runs the selected cases here or, under `--slurm`, there.
    pub(super) fn dispatch(
        &mut self,
        mut selection: Selection,
        closers: &[Closer],
        diverted: DivertedOutput,
    ) -> Result<ExitCode> {
        let settings = self.settings();
        ensure!(settings.slurm || !settings.detach, "--detach goes with --slurm");
        if selection.cases.is_empty() {
            self.note_idle_shard()?;
        }
        if !settings.slurm || selection.cases.is_empty() {
            return self.execute(selection, closers, diverted);
        }
        ensure!(
            self.nextest.is_none(),
            "nextest runs its tests itself; use --slurm with `cargo test`"
        );
        ensure!(!settings.in_process, "--in-process and --slurm exclude each other; leave one out");
        self.post = Some(Post::Follower(self.submit(std::mem::take(&mut selection.cases))?));
        if self.settings().detach {
            self.say_how_to_rejoin();
            return Ok(ExitCode::SUCCESS);
        }
        self.follow_to_end(selection, closers, diverted)
    }

    fn submit(&self, cases: Vec<Case>) -> Result<Submission> {
        let (table, plan) = (self.invocation.table(), self.run_plan()?);
        let earlier = self.store.table(&self.suite.name, &table, &plan, None)?;
        let tasks = cluster::divide(cases.clone(), &earlier.rows, self.settings())?;
        let (run, ..) = self.open_run(&cases)?;
        let send = || {
            self.invocation.save(&run)?;
            let workers = self.invocation.libtest.threads().unwrap_or(1);
            let submission = Submission::prepare(run.clone(), &self.suite.root, workers, &tasks)?;
            let id = submission.send_all(&tasks, self.settings())?;
            let (cases, tasks) = (count(cases.len(), "case"), count(tasks.len(), "task"));
            say(format_args!("Submitted {cases} in {tasks} as the Slurm job {id}."));
            Ok(submission)
        };
        // A run that never started would only put `not_run` in the table.
        send().inspect_err(|_| drop(fs::remove_dir_all(run.dir())))
    }

    fn follow_to_end(
        &self,
        mut selection: Selection,
        closers: &[Closer],
        diverted: DivertedOutput,
    ) -> Result<ExitCode> {
        let submission = self.followed().context("this process follows a job")?;
        for task in 1..=submission.manifest.tasks {
            // Tasks start in this order, so their tests are reported in it.
            let cases = submission.cases(task, &self.plan.catalog)?.into_iter();
            selection.cases.extend(cases.map(|case| Case { group: task as u32, ..case }));
        }
        let code = self.execute(selection, closers, diverted);
        if submission.run.is_closed() {
            retire(submission);
        } else {
            self.say_how_to_rejoin();
        }
        code
    }

    /// Stands in for running `cases`: `observer` hears of each as its row arrives.
    pub(super) fn follow(
        &self,
        submission: &Submission,
        cases: &[Case],
        observer: &mut dyn Observer,
    ) -> Result<Executed> {
        let (catalog, settings) = (&self.plan.catalog, self.settings());
        let say = |news: String| say(format_args!("note: {}", escape_controls(&news)));
        Follower { submission, catalog, cases, settings, say }.follow(observer)
    }

    fn cancel(&self) -> Result<ExitCode> {
        let submission = self.followed().context("this process follows a job")?;
        let (run, name) = (&submission.run, submission.name());
        if run.is_closed() {
            bail!("the suite's latest job, {name}, has ended already");
        }
        submission.cancel()?;
        let rows = run.snapshot()?.rows;
        run.close(&mut run.provenance()?, rows.iter().map(|row| &row.outcome))?;
        retire(submission);
        let mut closing = Closing::new(self);
        closing.refresh();
        print!("{}", closing.summary());
        say(format_args!("Cancelled {name}. Its finished cases keep their rows."));
        ensure!(closing.problems.is_empty(), "{}", closing.problems.join("\n"));
        Ok(ExitCode::SUCCESS)
    }

    fn say_how_to_rejoin(&self) {
        let out = self.settings().out.as_ref().map(|_| self.store.dir().display());
        let [attach, cancel] = ["--attach", "--cancel"].map(|flag| {
            let out = out.iter().map(|dir| format!("--out={dir}"));
            self.command(&out.chain([flag.to_owned()]).collect::<Vec<_>>())
        });
        say(format_args!(
            "The job goes on. To follow it:\n    {attach}\nTo cancel it:\n    {cancel}"
        ));
    }
}

/// Deletes what only tasks need.
fn retire(submission: &Submission) {
    submission.delete_binary();
    Invocation::forget_private(&submission.run);
}
