//! Running the selected cases on this machine, and reporting each as a test.

use std::{
    io::{self, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

use super::{
    closing::Closing,
    gates::{Gatekeeper, objection},
    reporter::{Finding, Reporter, Verdict},
    session::Session,
};
use crate::{
    Result,
    cluster::Task,
    exec::{self, Job, Launcher, Observer, Venue},
    model::{Outcome, Provenance, Status},
    os,
    plan::{Case, Ignored, Selection},
    store::{FreshRun, Run, RunPlan},
};

/// How many cases the report expects a cluster to run at once.
const REMOTE_PARALLEL: usize = 256;

/// A run that is ready for its cases.
pub(super) struct Started {
    run: Run,
    provenance: Arc<Provenance>,
    plan: RunPlan,
    gates: Gatekeeper,
    /// `None` if the cases run in this process, or on a cluster.
    launcher: Option<Launcher>,
    is_remote: bool,
}

impl Started {
    pub fn parallel(&self) -> usize {
        let otherwise = if self.is_remote { REMOTE_PARALLEL } else { 1 };
        self.launcher.as_ref().map_or(otherwise, Launcher::workers)
    }

    pub fn is_in_process(&self) -> bool {
        self.launcher.is_none() && !self.is_remote
    }
}

impl Session {
    pub(super) fn start(&self, cases: &[Case]) -> Result<Started> {
        let settings = self.settings();
        let (is_debugged, is_remote) = (os::debugger_is_attached(), self.followed().is_some());
        if !is_debugged && !is_remote {
            Launcher::check(settings)?;
        }
        anyhow::ensure!(
            !settings.in_process || settings.wrap.as_ref().is_none_or(String::is_empty),
            "--in-process starts no worker, so the cases would run outside --wrap; drop one of \
             them (`--wrap=` undoes bench.toml)"
        );
        if settings.profile {
            os::check_profiler()?;
        }
        let gates = self.gatekeeper(cases)?;
        os::catch_interruptions();
        let (run, provenance, plan) = self.open_run(cases)?;
        let slot = self.nextest.as_ref().map(|nextest| nextest.slot);
        let first_seat = slot.or(self.task().map(Task::first_seat)).unwrap_or_default();
        let launch =
            || Launcher::new(settings, self.invocation.libtest.threads(), first_seat, run.dir());
        let launcher =
            (!settings.in_process && !is_debugged && !is_remote).then(launch).transpose()?;
        Ok(Started { run, provenance: Arc::new(provenance), plan, gates, launcher, is_remote })
    }

    pub(super) fn run_cases(
        &self,
        started: Started,
        selection: Selection,
        reporter: &mut Reporter,
        closing: &mut Closing,
    ) -> Result<()> {
        let Started { run, provenance, plan, gates, launcher, is_remote } = started;
        let (cases, libtest) = (&selection.cases, &self.invocation.libtest);
        let is_exclusive = cases.iter().any(|case| case.protocol.exclusive);
        let has_exclusive = self.plan.catalog.0.iter().any(|grid| grid.protocol.exclusive);
        let _turn = (self.nextest.is_some() && has_exclusive)
            .then(|| run.take_turn(&cases[0].id, is_exclusive))
            .transpose()?;
        let attempt = self.nextest.as_ref().map(|nextest| nextest.attempt);
        let job = Job {
            cases,
            settings: self.settings(),
            provenance: &provenance,
            root: &self.suite.root,
            run: &run,
            venue: match &launcher {
                Some(launcher) => Venue::Workers(launcher),
                None if os::debugger_is_attached() => Venue::Debugger,
                None => Venue::Here,
            },
            streams: libtest.is_uncaptured() && !libtest.is_for_machines() && launcher.is_some(),
            attempt: attempt.or(self.task().map(|task| task.attempt)).unwrap_or(1),
            is_supervised: self.nextest.is_some(),
        };
        let first_test = selection.ignored.len();
        let mut witness = Witness {
            session: self,
            cases,
            first_test,
            run_dir: run.dir(),
            streams: job.streams,
            reporter,
        };
        let executed = match self.followed() {
            Some(submission) => gates.gather(&job, self.follow(submission, cases, &mut witness)?),
            None => gates.execute(&job, &mut witness)?,
        };
        let is_last = self.nextest.is_none() && !self.job_goes_on(&executed);

        if self.settings().profile
            && !is_remote
            && executed.error.is_none()
            && os::interruption().is_none()
        {
            let profiled = Launcher::new(self.settings(), libtest.threads(), 0, run.dir())
                .and_then(|launcher| exec::profile::run(&job, &launcher, &executed.rows));
            closing.preface =
                profiled.unwrap_or_else(|error| format!("no profiles: {error:#}\n\n"));
        }
        closing.unfinished =
            executed.rows.iter().filter(|(_, row)| row.outcome.status == Status::NotRun).count();
        closing.problems.extend(executed.faults);
        closing.problems.extend(executed.error.map(|error| format!("{error:#}")));
        if is_last {
            let mut rows = executed.rows;
            let mut completed = Provenance::clone(&provenance);
            let closed = run.close(&mut completed, rows.iter().map(|(_, row)| &row.outcome));
            closing.problems.extend(closed.err().map(|error| format!("{error:#}")));
            let provenance = Arc::new(completed);
            rows.iter_mut().for_each(|(_, row)| row.run = provenance.clone());
            closing.fresh = Some((plan, FreshRun { provenance, rows }));
        }
        Ok(())
    }

    /// The command that runs one case again, as it has just run, with `extra` flags.
    pub(super) fn rerun_command(&self, case: &Case, extra: &[&str]) -> String {
        let mut arguments = vec!["--exact".to_owned(), case.id.name()];
        if self.filter.ignored != Ignored::Report {
            arguments.push("--include-ignored".to_owned());
        }
        arguments.extend(self.invocation.case_flags());
        arguments.extend(extra.iter().map(|&flag| flag.to_owned()));
        self.command(&arguments)
    }
}

/// Turns what happens to the cases into test results.
pub(super) struct Witness<'a> {
    pub session: &'a Session,
    pub cases: &'a [Case],
    /// The number of the first case among the tests.
    pub first_test: usize,
    pub run_dir: &'a Path,
    /// Whether the cases' output has been shown already.
    pub streams: bool,
    pub reporter: &'a mut Reporter,
}

impl Witness<'_> {
    fn finding(&self, case: &Case, outcome: &Outcome) -> Finding {
        let message = outcome.message.as_deref().unwrap_or_default();
        if let Some(text) = objection(outcome, |extra| self.session.rerun_command(case, extra)) {
            return Finding::Failed(text);
        }
        match outcome.status {
            Status::Passed => Finding::Passed,
            Status::Skipped => Finding::Ignored(message.to_owned()),
            status => {
                let log = outcome.logged.then(|| exec::log_path(self.run_dir, &case.id));
                let log = log.map(|log| format!("\nlog: {}", log.display())).unwrap_or_default();
                Finding::Failed(format!(
                    "{status}: {message}{log}\nrerun: {}",
                    self.session.rerun_command(case, &[])
                ))
            }
        }
    }
}

impl Observer for Witness<'_> {
    fn started(&mut self, index: usize) {
        self.reporter.started(self.first_test + index);
    }

    fn output(&mut self, bytes: &[u8]) {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush()).ok();
    }

    fn finished(&mut self, index: usize, outcome: &Outcome) {
        let case = &self.cases[index];
        let finding = self.finding(case, outcome);
        let is_wanted = self.reporter.wants_all_output || matches!(finding, Finding::Failed(_));
        let output = (outcome.logged && is_wanted && !self.streams)
            .then(|| exec::excerpt(&exec::log_path(self.run_dir, &case.id)));
        let time = Duration::from_nanos((outcome.duration_ms * 1e6) as u64);
        self.reporter.finished(
            self.first_test + index,
            &Verdict { finding, output: output.unwrap_or_default(), time },
        );
    }

    fn wants_stop(&self) -> bool {
        self.session.invocation.libtest.fail_fast && self.reporter.has_failures()
    }
}
