//! Testing what a case watches against its history.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{
    Finding, Rule, Setup, Timelines,
    history::{Log, Reading, Source, Subject, Verdict},
    timeline::{Date, history_name},
};
use crate::{
    Result,
    model::{Attachment, CaseId, Outcome, Protocol, Provenance, Sheet, Value, file_stem},
};

const MOST_NOTES: usize = 10;

pub(super) struct Watcher {
    folder: PathBuf,
    rule: Rule,
    accepts: bool,
    pub timelines: Timelines,
    /// Whether another process may yet add an earlier date.
    pub may_defer: bool,
    /// The logs of the timelines, which many cases share.
    open: HashMap<String, Log>,
    notes: Vec<String>,
}

impl Watcher {
    pub fn new(setup: &Setup, timelines: Timelines, accepts: bool) -> Self {
        let (folder, rule) = (setup.history.clone(), setup.rule);
        let (open, notes) = Default::default();
        Self { folder, rule, accepts, timelines, may_defer: false, open, notes }
    }

    /// `None` if the case cannot be tested yet, because the date before it is not in its history.
    pub fn check(
        &mut self,
        case: &CaseId,
        protocol: &Protocol,
        outcome: &Outcome,
        run: &Provenance,
    ) -> Result<Option<Vec<Finding>>> {
        let (name, date) = (history_name(case), self.timelines.date_of(case));
        let source = source(date.as_ref(), outcome, run);
        let is_later = |other: &str| date.as_ref().is_some_and(|date| date.precedes(other));
        let awaited = date.as_ref().and_then(Date::previous).filter(|_| self.may_defer);
        let mut log = self.open.remove(&name).unwrap_or_else(|| log_of(&self.folder, &name));
        let findings = log.update(|log| {
            if let Some(awaited) =
                awaited.filter(|it| !log.has_date(it) && !log.has_date(&source.date))
            {
                self.notes.push(format!("{case} follows {awaited}, so `synthesis` will test it"));
                return None;
            }
            let mut findings = Vec::new();
            for (sheet, subject, reading) in readings(protocol, outcome) {
                let verdict = reading.map_or_else(Verdict::Tripped, |reading| {
                    log.observe(
                        (subject.clone(), reading),
                        &source,
                        &is_later,
                        self.rule,
                        self.accepts,
                    )
                });
                match (verdict.remark(), verdict) {
                    (_, Verdict::Tripped(problem)) => {
                        findings.push(Finding { sheet, text: format!("{subject} {problem}") });
                    }
                    (Some(remark), _) => self.notes.push(format!("{case}: {subject} {remark}")),
                    (None, _) => {}
                }
            }
            Some(findings)
        });
        if date.is_some() {
            self.open.insert(name, log);
        }
        findings
    }

    pub fn notes(mut self) -> Vec<String> {
        if self.notes.len() > MOST_NOTES + 1 {
            let rest = self.notes.drain(MOST_NOTES..).len();
            self.notes.push(format!("and {rest} more notes on watched values"));
        }
        self.notes
    }
}

pub(super) fn log_of(folder: &Path, name: &str) -> Log {
    Log::at(folder.join(file_stem(name) + ".jsonl"))
}

pub(super) fn source(date: Option<&Date>, outcome: &Outcome, run: &Provenance) -> Source {
    if let Some(date) = date {
        return Source::dated(date.text);
    }
    let is_clean = run.git.as_ref().is_some_and(|git| !git.dirty);
    Source {
        date: String::new(),
        time: run.started.clone(),
        commit: run.commit().filter(|_| is_clean).unwrap_or_default(),
        code: Source::hash([&*run.build.fingerprint]),
        input: Source::hash(outcome.inputs.iter().map(|input| &*input.digest)),
    }
}

/// Each watched value, or why there is none, with the place of its sheet.
pub(super) fn readings<'a>(
    protocol: &'a Protocol,
    outcome: &'a Outcome,
) -> impl Iterator<Item = (usize, Subject, Result<Reading, String>)> {
    outcome.sheets().enumerate().flat_map(move |(place, sheet)| {
        protocol.watched.iter().map(move |name| {
            let subject = Subject { watch: name.clone(), setting: sheet.setting_suffix() };
            (place, subject, reading(outcome, sheet, name))
        })
    })
}

fn reading(outcome: &Outcome, sheet: &Sheet, name: &str) -> Result<Reading, String> {
    let series = |attachment: &Attachment| match attachment {
        Attachment::Series(series) if series.name == name => {
            Some(Reading::Series { x: series.x.clone(), y: series.y.clone() })
        }
        _ => None,
    };
    let Some((value, _)) = outcome.metric(sheet, name) else {
        let found = sheet.attachments.iter().chain(&outcome.base.attachments).find_map(series);
        return found.ok_or_else(|| {
            "is watched but was not recorded; record it with `bag.record` or `bag.series`".into()
        });
    };
    let reading = match &value {
        Value::List(items) => {
            items.iter().map(Value::as_f64).collect::<Option<_>>().map(Reading::List)
        }
        value => value.as_f64().map(Reading::Number),
    };
    reading
        .ok_or_else(|| "is watched, so it must be a number, a list of numbers or a series".into())
}
