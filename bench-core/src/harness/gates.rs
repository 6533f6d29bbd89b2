//! The regression gates in a run: each case as it ends, and what only `synthesis` can see.

use std::{collections::HashMap, sync::Once};

use anyhow::Context;

use super::{say, session::Session};
use crate::{
    Result,
    exec::{Executed, Job, Observer},
    gate::{self, Gates, Rule, Setup},
    model::{Outcome, Provenance, Row, Snapshot},
    plan::{Case, Ignored, SYNTHESIS, Topic},
    results::wording::{count, list},
    store::RunPlan,
};

/// How many cases one of `synthesis`'s findings lists.
const MOST_LISTED: usize = 20;

/// The gates, ready for the cases of a job; none on the other side of a replay or `--against`.
pub(super) struct Gatekeeper(Option<Gates>);

impl Gatekeeper {
    /// As [`Job::execute`], with each outcome judged before it is journaled.
    pub fn execute(self, job: &Job, observer: &mut dyn Observer) -> Result<Executed> {
        let Self(Some(gates)) = self else { return job.execute(observer) };
        let watching =
            || job.cases.iter().enumerate().filter(|(_, it)| !it.protocol.watched.is_empty());
        let predecessors = gates.timelines().predecessors(watching().map(|(at, it)| (at, &it.id)));
        // A process that has joined a run knows little more about it than its name.
        let has_joined = job.provenance.started.is_empty()
            && job.cases.iter().any(|case| gates.concern(&case.protocol));
        let stored = has_joined.then(|| job.run.provenance()).transpose()?;
        let run = stored.as_ref().unwrap_or(job.provenance);
        let mut gated = Gated { gates, predecessors, run, observer };
        let mut executed = job.execute(&mut gated)?;
        let closed = Self(Some(gated.gates)).close();
        executed.faults.extend(closed.err().map(|error| format!("{error:#}")));
        Ok(executed)
    }

    /// For a job that other hosts have run. Their locks may not have kept one from undoing what
    /// another accepted.
    pub fn gather(self, job: &Job, mut executed: Executed) -> Executed {
        let Self(Some(gates)) = self else { return executed };
        let rows = job.cases.iter().zip(&executed.rows).map(|(it, (_, row))| (&*it.protocol, row));
        if !job.run.is_closed()
            && let Err(error) = gates.accept_again(rows)
        {
            executed.faults.push(format!("not all was accepted: {error:#}"));
        }
        executed
    }

    /// Gates or accepts a row that `--resume` would reuse, and returns whether it passes. A listing
    /// writes nothing, so it keeps each case that the process for that test has yet to look at.
    pub fn clears(&mut self, case: &Case, row: &Row, is_listing: bool) -> bool {
        self.0.as_mut().is_none_or(|gates| match is_listing {
            true => gates.is_settled(row, &case.protocol),
            false => gates.clear(row, &case.protocol),
        })
    }

    /// Writes what was accepted.
    pub fn close(self) -> Result<()> {
        if let Some(gates) = self.0 {
            tell(&gates.close().context("nothing was accepted")?);
        }
        Ok(())
    }
}

struct Gated<'a> {
    gates: Gates,
    predecessors: HashMap<usize, usize>,
    run: &'a Provenance,
    observer: &'a mut dyn Observer,
}

impl Observer for Gated<'_> {
    fn started(&mut self, index: usize) {
        self.observer.started(index);
    }

    fn output(&mut self, bytes: &[u8]) {
        self.observer.output(bytes);
    }

    fn follows(&self, index: usize) -> Option<usize> {
        self.predecessors.get(&index).copied()
    }

    fn judge(&mut self, case: &Case, outcome: &mut Outcome) {
        self.gates.judge(&case.id, &case.protocol, outcome, self.run);
    }

    fn finished(&mut self, index: usize, outcome: &Outcome) {
        self.observer.finished(index, outcome);
    }

    fn wants_stop(&self) -> bool {
        self.observer.wants_stop()
    }
}

impl Session {
    pub(super) fn gate_setup(&self) -> Setup {
        let settings = self.settings();
        let rule = Rule {
            sigmas: settings.watch_sigmas,
            is_plain: settings.watch_plain,
            window: settings.watch_window,
        };
        let (suite, table) = (&self.suite, self.invocation.table());
        Setup::new(&suite.root, &suite.name, &table, settings.history.as_deref(), rule)
    }

    /// Fails, before any case has run, if the baseline cannot be read.
    pub(super) fn gatekeeper(&self, cases: &[Case]) -> Result<Gatekeeper> {
        if self.invocation.libtest.errand {
            return Ok(Gatekeeper(None));
        }
        let ids: Vec<_> = cases.iter().map(|case| &case.id).collect();
        let settings = self.settings();
        let mut gates = Gates::open(self.gate_setup(), &self.run_plan()?, &ids, settings.accept)?;
        if self.nextest.is_some() || settings.shard.is_some() || self.task().is_some() {
            gates.expect_other_processes();
        }
        // nextest names every test in full, whatever the user has asked for.
        if self.filter.exact && self.nextest.is_none() {
            gates.allow_dropping(self.filter.patterns.iter().cloned());
        }
        Ok(Gatekeeper(Some(gates)))
    }

    /// What fails `synthesis`, if that test is to run: dates that no process could test when they
    /// ended, and accepted cases that have vanished.
    pub(super) fn review(&self, plan: &RunPlan, snapshot: &mut Snapshot) -> Vec<String> {
        let is_selected =
            self.filter.ignored != Ignored::Only && self.filter.admits(SYNTHESIS, false);
        if !is_selected || self.settings().shard.is_some() {
            return Vec::new();
        }
        self.advise(snapshot);
        let findings = [self.test_late_dates(plan, snapshot), self.check_vanished(plan, snapshot)];
        let texts = findings.map(|it| it.unwrap_or_else(|error| Some(format!("{error:#}"))));
        texts.into_iter().flatten().collect()
    }

    /// Says how to accept many cases at once, or that this table is the one without a baseline.
    fn advise(&self, snapshot: &Snapshot) {
        let accept =
            || self.command(&[self.invocation.case_flags(), vec!["--accept".into()]].concat());
        let is_moved = |row: &&Row| row.outcome.is_flagged() && !row.outcome.needs_mending;
        let (moved, setup) = (snapshot.rows.iter().filter(is_moved).count(), self.gate_setup());
        if moved > 1 {
            let cases = count(moved, "case");
            say(format_args!("note: {cases} fail a gate. To accept them all: {}", accept()));
        } else if self.settings().constraint.is_some() && setup.lacks_own_baseline() {
            let file = setup.baseline.strip_prefix(&self.suite.root).unwrap_or(&setup.baseline);
            let file = file.display();
            say(format_args!("note: no {file} gates this constraint. To write it: {}", accept()));
        }
    }

    /// Whether the user has asked for a part of the suite, and so for no word on the rest.
    pub(super) fn selects_a_part(&self) -> bool {
        let is_selector = |key: &String| Topic::of(key) == Some(Topic::Selection);
        self.invocation.explicit.keys().any(is_selector)
    }

    fn test_late_dates(&self, plan: &RunPlan, snapshot: &mut Snapshot) -> Result<Option<String>> {
        let untested = snapshot.rows.iter().enumerate().filter(|(_, row)| row.outcome.is_untested);
        let (places, ids): (Vec<_>, Vec<_>) = untested.map(|(at, row)| (at, &row.case)).unzip();
        if places.is_empty() {
            return Ok(None);
        }
        // Accepting something else must not accept the dates that an earlier command left.
        let accepts = self.settings().accept
            && places.iter().all(|&at| gate::is_switched_on(&snapshot.rows[at].run, "accept"));
        let gates = Gates::open(self.gate_setup(), plan, &ids, accepts)?;
        tell(&gates.revise(&self.store, snapshot, &places)?);
        let describe = |row: &Row| {
            let name = row.case.name();
            let command =
                |extra: &[&str]| self.command_for(&name, &[&["--include-ignored"], extra].concat());
            Some(format!("{}: {}", row.case, objection(&row.outcome, command)?))
        };
        let tripped: Vec<_> =
            places.iter().filter_map(|&at| describe(&snapshot.rows[at])).collect();
        Ok((!tripped.is_empty()).then(|| listed(&tripped)))
    }

    fn check_vanished(&self, plan: &RunPlan, snapshot: &mut Snapshot) -> Result<Option<String>> {
        if self.selects_a_part() {
            return Ok(None);
        }
        let setup = self.gate_setup();
        let vanished = setup.vanished(plan)?;
        if vanished.is_empty() {
            return Ok(None);
        }
        let cases = count(vanished.len(), "accepted case");
        if self.settings().accept {
            setup.drop_vanished(plan, &vanished)?;
            tell(&[format!("dropped from the baseline: {cases} that had vanished")]);
            return Ok(None);
        }
        let finding = format!("{cases} vanished from the suite");
        snapshot.notes.push(format!("{finding}: {}", list(&vanished)));
        let accept = self.command_for(SYNTHESIS, &["--accept"]);
        Ok(Some(format!(
            "{finding}:\n{}\nif that is right, accept it: {accept}",
            listed(&vanished)
        )))
    }

    fn command_for(&self, test: &str, extra: &[&str]) -> String {
        let mut arguments = vec!["--exact".to_owned(), test.to_owned()];
        arguments.extend(self.invocation.case_flags());
        arguments.extend(extra.iter().map(|&flag| flag.to_owned()));
        self.command(&arguments)
    }
}

/// The gates' findings on an outcome, if it has any, and what to do about them. `command` runs its
/// case with more flags.
pub(super) fn objection(outcome: &Outcome, command: impl Fn(&[&str]) -> String) -> Option<String> {
    outcome.findings().next()?;
    let advice = match outcome.needs_mending {
        true => format!("mend that, then rerun: {}", command(&[])),
        false => format!("if that is right, accept it: {}", command(&["--accept"])),
    };
    Some(outcome.findings().chain([&*advice]).collect::<Vec<_>>().join("\n"))
}

fn listed(lines: &[String]) -> String {
    let (shown, rest) = lines.split_at(lines.len().min(MOST_LISTED));
    let more = if rest.is_empty() { String::new() } else { format!("\nand {} more", rest.len()) };
    shown.join("\n") + &more
}

fn tell(notes: &[String]) {
    // One command opens the gates for the rows that it reuses, for its cases and for `synthesis`.
    static ON_TIMINGS: Once = Once::new();
    for note in notes {
        let say = || say(format_args!("note: {note}"));
        if note == gate::TIMINGS_LEFT_ALONE { ON_TIMINGS.call_once(say) } else { say() }
    }
}
