//! Testing what a case watches against its history.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{
    Finding, Rule, Setup, Timelines, Trial,
    history::{Log, Reading, Source, Subject, Verdict},
    timeline::{Date, history_name},
};
use crate::{
    Result,
    model::{Attachment, Outcome, Provenance, Sheet, Value, file_stem},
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
    pub fn check(&mut self, trial: Trial) -> Result<Option<Vec<Finding>>> {
        let Trial { case, outcome, run, .. } = trial;
        let readings: Vec<_> = readings(trial).collect();
        if readings.is_empty() {
            return Ok(Some(Vec::new()));
        }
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
            for (sheet, subject, reading) in readings {
                let verdict = reading.map_or_else(Verdict::Unsound, |reading| {
                    log.observe(
                        (subject.clone(), reading),
                        &source,
                        &is_later,
                        self.rule,
                        self.accepts,
                    )
                });
                let Some(remark) = verdict.remark() else { continue };
                let text = format!("{subject} {remark}");
                match verdict {
                    Verdict::Tripped(_) => findings.push(Finding::moved(sheet, text)),
                    Verdict::Unsound(_) => findings.push(Finding::unsound(sheet, text)),
                    _ => self.notes.push(format!("{case}: {text}")),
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

/// Each watched value, or why there is none, with the place of its sheet. An unoptimised build's
/// timings are left out.
pub(super) fn readings<'a>(
    Trial { protocol, outcome, run, .. }: Trial<'a>,
) -> impl Iterator<Item = (usize, Subject, Result<Reading, String>)> + 'a {
    outcome.sheets().enumerate().flat_map(move |(place, sheet)| {
        let counts =
            move |name: &&String| run.build.is_optimized() || !is_timing(outcome, sheet, name);
        protocol.watched.iter().filter(counts).map(move |name| {
            let subject = Subject { watch: name.clone(), setting: sheet.setting_suffix() };
            (place, subject, reading(outcome, sheet, name))
        })
    })
}

pub(super) fn is_timing(outcome: &Outcome, sheet: &Sheet, name: &str) -> bool {
    outcome.metric(sheet, name).is_some_and(|(_, is_timing)| is_timing)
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
