//! The histories of a table's cases, as the report draws them.

use std::collections::{BTreeMap, HashSet};

use super::{
    Rule, Setup, Timelines, Trial,
    history::{self, Entry, Log, Reading, Subject, Verdict},
    protocol_of,
    timeline::history_name,
    watch::{log_of, readings, source},
};
use crate::{
    model::{History, HistoryPoint, Protocol, Row, Snapshot, Status},
    store::RunPlan,
};

/// Where the plot of a series ends, in half-widths of the band.
const FARTHEST: f64 = 10.0;

/// Each watched value's past, with the table's values that tripped and so are not part of it.
pub(crate) fn histories(setup: &Setup, plan: &RunPlan, snapshot: &Snapshot) -> Vec<History> {
    if snapshot.protocols.iter().all(|protocol| protocol.watched.is_empty()) {
        return Vec::new();
    }
    let mut members: BTreeMap<String, (&Protocol, Vec<&Row>)> = BTreeMap::new();
    for row in &snapshot.rows {
        let protocol = protocol_of(&snapshot.protocols, &row.case);
        if let Some(protocol) = protocol.filter(|protocol| !protocol.watched.is_empty()) {
            members.entry(history_name(&row.case)).or_insert((protocol, Vec::new())).1.push(row);
        }
    }
    let (timelines, mut histories) = (Timelines::of(plan), Vec::new());
    for (name, (protocol, rows)) in members {
        let mut log = log_of(&setup.history, &name);
        // The cases of a history that cannot be read have failed with the reason.
        if log.read().is_err() {
            continue;
        }
        rows.iter().for_each(|row| add_tripped(&mut log, row, protocol, &timelines, setup.rule));
        let mut seen = HashSet::new();
        let subjects = log.entries.iter().map(|entry| &entry.subject);
        let subjects =
            subjects.filter(|it| protocol.watched.contains(&it.watch) && seen.insert(*it));
        histories.extend(subjects.map(|subject| draw(&log, subject, &name, setup.rule)));
    }
    histories
}

fn add_tripped(log: &mut Log, row: &Row, protocol: &Protocol, timelines: &Timelines, rule: Rule) {
    let outcome = &row.outcome;
    if outcome.status != Status::Passed || !outcome.is_flagged() {
        return;
    }
    let date = timelines.date_of(&row.case);
    let source = source(date.as_ref(), outcome, &row.run);
    let is_later = |other: &str| date.as_ref().is_some_and(|date| date.precedes(other));
    for (_, subject, reading) in readings(Trial::of(row, protocol)) {
        let Ok(value) = reading else { continue };
        let (place, has_own) = log.place(&subject, &source, &is_later);
        let verdict = match has_own.then(|| &log.entries[place]) {
            Some(own) if own.value.is_same(&value) => continue,
            Some(own) if !own.withdrawn => log.test_change(place, &value, rule),
            _ => history::test(&value, &log.before(place, &subject, rule), rule),
        };
        if matches!(verdict, Verdict::Tripped(_)) {
            let (source, was) = (source.clone(), Vec::new());
            let tripped = Entry { subject, value, source, was, restart: false, withdrawn: true };
            log.entries.insert(place, tripped);
        }
    }
}

/// A number is drawn as it is, and a series by the one of its numbers that is farthest out.
fn draw(log: &Log, subject: &Subject, name: &str, rule: Rule) -> History {
    let own = || log.entries.iter().enumerate().filter(|(_, entry)| entry.subject == *subject);
    let is_number = |entry: &Entry| matches!(entry.value, Reading::Number(_));
    let of_numbers = own().next_back().is_some_and(|(_, last)| is_number(last));
    let point = |(place, entry): (usize, &Entry)| {
        let earlier = if entry.restart { Vec::new() } else { log.before(place, subject, rule) };
        let bands = history::bands(&entry.value, &earlier, rule);
        let numbers = entry.value.numbers();
        let (value, expected) = if of_numbers {
            (numbers[0], bands.map(|bands| bands[0].ends()))
        } else {
            let distances = bands.iter().flatten().zip(numbers).map(|(band, it)| band.distance(it));
            (distances.fold(0.0, f64::max).min(FARTHEST), bands.map(|_| (0.0, 1.0)))
        };
        let source = &entry.source;
        let label =
            if source.date.is_empty() { source.time.get(..10) } else { Some(&*source.date) };
        HistoryPoint {
            label: label.unwrap_or_default().to_owned(),
            value,
            expected,
            tripped: entry.withdrawn,
            is_break: entry.restart,
        }
    };
    let unit = if of_numbers { "" } else { " (farthest point, in half-widths of its band)" };
    History {
        title: format!("{}{} in {name}{unit}", subject.watch, subject.setting),
        points: own().filter(|(_, entry)| is_number(entry) == of_numbers).map(point).collect(),
    }
}
