//! Turning the end of a case into its row: the last checks, the journal, then the observer.

use std::{collections::HashMap, time::Duration};

use bytesize::ByteSize;

use super::{Executed, Job, Observer, Venue, wire::Ending};
use crate::{
    Error, Result,
    model::{Compactor, Outcome, Row, Sheet, Status, millis},
    os,
    plan::Case,
    store::Journal,
};

/// A row that took this long to make is worth waiting for the disk.
const WORTH_SYNCING_MS: f64 = 1000.0;

pub(super) struct Ledger<'a> {
    job: &'a Job<'a>,
    pub observer: &'a mut dyn Observer,
    journal: Journal,
    rows: Vec<(usize, Row)>,
    /// The cases that are settled, but not yet in the journal.
    uncommitted: Vec<usize>,
    /// The cases that wait to be judged, by the case that each follows.
    held: HashMap<usize, usize>,
    is_judged: Vec<bool>,
    announced: Vec<usize>,
    faults: Vec<String>,
    compactor: Compactor,
}

impl<'a> Ledger<'a> {
    pub fn open(job: &'a Job<'a>, observer: &'a mut dyn Observer) -> Result<Self> {
        let not_run = |case: &Case| {
            (
                case.position,
                Row {
                    case: case.id.clone(),
                    outcome: Outcome::default(),
                    run: job.provenance.clone(),
                },
            )
        };
        let (journal, rows) =
            (job.run.journal(job.attempt)?, job.cases.iter().map(not_run).collect());
        let mut ledger = Self {
            job,
            observer,
            journal,
            rows,
            uncommitted: Vec::new(),
            held: HashMap::new(),
            is_judged: vec![false; job.cases.len()],
            announced: Vec::new(),
            faults: Vec::new(),
            compactor: Compactor::default(),
        };
        if job.is_supervised && matches!(job.venue, Venue::Workers(_)) {
            (0..job.cases.len()).try_for_each(|index| ledger.announce(index))?;
        }
        Ok(ledger)
    }

    pub fn should_stop(&self) -> bool {
        os::interruption().is_some() || self.observer.wants_stop()
    }

    pub fn announce(&mut self, index: usize) -> Result<()> {
        self.announced.push(index);
        self.journal.announce(&self.job.cases[index].id)
    }

    pub fn fault(&mut self, fault: String) {
        self.faults.push(fault);
    }

    /// `recorded` holds what the case put in its bag.
    pub fn settle(&mut self, index: usize, recorded: Outcome, ending: Ending) {
        let case = &self.job.cases[index];
        let Ending { status, message, duration_ms, usage, inputs, logged } = ending;
        let (message, usage) = (message.map(Box::from), usage.map(Box::new));
        let mut outcome =
            Outcome { status, message, duration_ms, usage, inputs, logged, ..recorded };
        self.compactor.compact(&mut outcome);
        outcome.base_is_row = base_is_row(case, &outcome);
        if outcome.status == Status::Passed
            && let Some((status, message)) =
                self.overrun(case, &outcome).or_else(|| misrecorded(case, &outcome))
        {
            (outcome.status, outcome.message) = (status, Some(message.into()));
        }
        let has_run = outcome.status != Status::NotRun;
        let awaited = self.observer.follows(index).filter(|&it| has_run && !self.is_judged[it]);
        if let Some(awaited) = awaited {
            // Its row must survive even if the run ends before its turn.
            self.journal.append(&case.id, &Outcome { is_untested: true, ..outcome.clone() });
            self.held.insert(awaited, index);
        }
        self.rows[index].1.outcome = outcome;
        let mut next = awaited.is_none().then_some(index);
        while let Some(index) = next.take() {
            let (case, outcome) = (&self.job.cases[index], &mut self.rows[index].1.outcome);
            if has_run {
                self.observer.judge(case, outcome);
                self.is_judged[index] = true;
                next = self.held.remove(&index);
            }
            self.journal.append(&case.id, outcome);
            self.uncommitted.push(index);
        }
    }

    /// A case can pass a limit and end before anyone looks.
    fn overrun(&self, case: &Case, outcome: &Outcome) -> Option<(Status, String)> {
        if matches!(self.job.venue, Venue::Debugger) {
            return None;
        }
        if let Some(limit) = case.time_limit.filter(|&limit| outcome.duration_ms > millis(limit)) {
            return Some(timed_out(limit));
        }
        let peak = outcome.usage.as_ref()?.peak_memory_bytes?;
        self.job
            .settings
            .memory
            .filter(|&limit| peak > limit)
            .map(|limit| out_of_memory(peak, limit))
    }

    /// Journals what was settled. Only then does anyone hear of it.
    pub fn commit(&mut self) -> Result<()> {
        if let Err(error) = self.journal.flush() {
            // The table shows only what the journal holds.
            self.uncommitted
                .drain(..)
                .for_each(|index| self.rows[index].1.outcome = Outcome::default());
            return Err(error);
        }
        let outcome = |index: usize| &self.rows[index].1.outcome;
        if self.uncommitted.iter().any(|&index| outcome(index).duration_ms >= WORTH_SYNCING_MS) {
            self.journal.sync()?;
        }
        for index in
            self.uncommitted.drain(..).filter(|&index| outcome(index).status != Status::NotRun)
        {
            self.observer.finished(index, outcome(index));
        }
        Ok(())
    }

    pub fn close(mut self, error: Option<Error>) -> Executed {
        // Without this line, an announced case would be taken for one whose process was killed.
        for (_, row) in self.announced.iter().map(|&index| &self.rows[index]) {
            if row.outcome.status == Status::NotRun {
                self.journal.append(&row.case, &row.outcome);
            }
        }
        let error = error.or(self.commit().err());
        for index in self.held.into_values() {
            self.rows[index].1.outcome.is_untested = true;
        }
        Executed { rows: self.rows, interruption: os::interruption(), error, faults: self.faults }
    }
}

pub(super) fn timed_out(limit: Duration) -> (Status, String) {
    let limit = humantime::format_duration(limit);
    (Status::Timeout, format!("it ran past its time limit of {limit}"))
}

pub(super) fn out_of_memory(used: u64, limit: u64) -> (Status, String) {
    let (used, limit) = (ByteSize(used), ByteSize(limit));
    (Status::OutOfMemory, format!("it had {used} of memory in use, over its limit of {limit}"))
}

/// The base is a row of its own if it is complete, and the settings' rows would hide a part of it.
fn base_is_row(case: &Case, outcome: &Outcome) -> bool {
    let is_hidden = |name: &str| outcome.settings.iter().any(|sheet| sheet.cell(name).is_some());
    !outcome.settings.is_empty()
        && outcome.base.cells.iter().any(|cell| is_hidden(&cell.name))
        && case
            .protocol
            .metrics
            .iter()
            .all(|metric| outcome.metric(&outcome.base, &metric.name).is_some())
}

/// Fails a case that lacks a declared metric, or whose setting is named like a parameter.
fn misrecorded(case: &Case, outcome: &Outcome) -> Option<(Status, String)> {
    let params = case.id.challenger.iter().flat_map(|challenger| &challenger.params);
    let mut settings = outcome.settings.iter().flat_map(|sheet| &sheet.setting);
    if let Some(setting) =
        settings.find(|setting| params.clone().any(|param| param.key == setting.key))
    {
        let key = &setting.key;
        return Some((
            Status::Failed,
            format!("the setting `{key}` is also a parameter of the challenger; rename it"),
        ));
    }
    for name in case.protocol.metrics.iter().map(|metric| &metric.name) {
        // If one setting records a metric, no other may borrow it from the base.
        let is_per_setting = outcome.settings.iter().any(|sheet| sheet.cell(name).is_some());
        let value = |sheet: &Sheet| {
            outcome.metric(sheet, name).filter(|_| !is_per_setting || sheet.cell(name).is_some())
        };
        for sheet in outcome.sheets() {
            let problem = match value(sheet).map(|(value, _)| (value.as_f64(), value)) {
                Some((Some(number), _)) if !number.is_nan() => continue,
                Some((Some(_), _)) => "is NaN".to_owned(),
                Some((None, value)) if !value.is_missing() => {
                    format!("is `{value}`, which is not a number")
                }
                _ => format!("was not recorded; call `bag.record(\"{name}\", ...)`"),
            };
            let setting = sheet.under_setting();
            return Some((
                Status::Failed,
                format!("the declared metric `{name}`{setting} {problem}"),
            ));
        }
    }
    None
}
