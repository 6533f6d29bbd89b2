//! What went wrong, before anything else: cases with one message stand together.

use std::collections::HashMap;

use maud::{Html, html};

use super::links::Links;
use crate::{
    model::{Row, Sheet, Status, escape_controls},
    report::{
        overview::{Overview, all_sheets, has_finding},
        text::excerpt,
    },
    results::wording::count,
};

const MOST_MESSAGES: usize = 40;
const MOST_UNFOLDED: usize = 5;
const MOST_CASES: usize = 5;
const MOST_CHARACTERS: usize = 2000;

struct Fault<'a> {
    /// A status, or `gate`.
    kind: &'static str,
    message: &'a str,
    first: Vec<(&'a Row, &'a Sheet)>,
    cases: usize,
}

pub(super) fn section(overview: &Overview, links: &Links) -> Option<Html> {
    let is_fault = |status: Status| !status.is_ok() && status != Status::NotRun;
    if overview.gated == 0 && !overview.statuses.iter().any(|&(status, _)| is_fault(status)) {
        return None;
    }
    let (mut faults, mut places, mut unlisted) = (Vec::<Fault>::new(), HashMap::new(), 0);
    let mut add = |kind, message, row, sheet| {
        if faults.len() < MOST_MESSAGES {
            places.entry((kind, message)).or_insert_with(|| {
                faults.push(Fault { kind, message, first: Vec::new(), cases: 0 });
                faults.len() - 1
            });
        }
        let Some(&place) = places.get(&(kind, message)) else { return unlisted += 1 };
        let fault = &mut faults[place];
        fault.cases += 1;
        fault.first.extend((fault.cases <= MOST_CASES).then_some((row, sheet)));
    };
    let rows = &overview.snapshot.rows;
    for row in rows.iter().filter(|row| is_fault(row.outcome.status)) {
        let outcome = &row.outcome;
        add(outcome.status.as_str(), outcome.message.as_deref().unwrap_or(""), row, &outcome.base);
    }
    for row in rows.iter().filter(|row| has_finding(row)) {
        for (finding, sheet) in all_sheets(row).filter_map(|s| Some((s.gate.as_deref()?, s))) {
            add("gate", finding, row, sheet);
        }
    }
    let (unfolded, folded) = faults.split_at(faults.len().min(MOST_UNFOLDED));
    Some(html! {
        section #failures {
            h2 { "Failures" }
            @for fault in unfolded { (fault.markup(links)) }
            @if !folded.is_empty() {
                details {
                    summary { (count(folded.len(), "more message")) }
                    @for fault in folded { (fault.markup(links)) }
                }
            }
            @if unlisted > 0 {
                p.aside { "Not listed here: " (count(unlisted, "more failure")) ". See " a href="#rows" { "all rows" } "." }
            }
        }
    })
}

impl Fault<'_> {
    fn markup(&self, links: &Links) -> Html {
        html! {
            article.fault {
                @for (row, sheet) in &self.first {
                    p {
                        span.status.(self.kind) { (self.kind) } " "
                        code { (row.case.name()) (sheet.setting_suffix()) }
                        @for (text, address) in links.of(row, sheet) { " " a href=(address) { (text) } }
                    }
                }
                @if self.cases > MOST_CASES { p.aside { "and " (count(self.cases - MOST_CASES, "more case")) } }
                @if !self.message.is_empty() {
                    pre { @for line in excerpt(self.message, MOST_CHARACTERS).lines() { (escape_controls(line)) "\n" } }
                }
            }
        }
    }
}
