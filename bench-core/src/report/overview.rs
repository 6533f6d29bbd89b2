//! What the terminal and the page both say about a snapshot.

use std::{collections::HashMap, iter, ptr};

use crate::{
    model::{Cell, Provenance, Row, Sheet, Snapshot, Status},
    results::{self, Leaderboard, wording::count},
};

pub(super) const UNOPTIMISED: &str = "unoptimised build";

pub(super) struct Overview<'a> {
    pub snapshot: &'a Snapshot,
    pub sections: Vec<Section<'a>>,
    /// How many cases have each status that occurs.
    pub statuses: Vec<(Status, usize)>,
    /// How many cases have a gate's finding.
    pub gated: usize,
    /// What to know before trusting the numbers.
    pub notes: Vec<String>,
}

/// The cases that are compared with each other: those of one protocol and its parameters.
pub(super) struct Section<'a> {
    pub label: String,
    /// One for each declared metric.
    pub boards: Vec<Leaderboard>,
    /// The pairs of metrics that its protocol trades off.
    pub tradeoffs: &'a [(String, String)],
    /// The runs that its finished rows come from.
    runs: Vec<&'a Provenance>,
    stretches: Vec<&'a [Row]>,
}

impl<'a> Overview<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let (mut sections, mut places) = (Vec::<Section>::new(), HashMap::new());
        let (mut counts, mut gated) = ([0; Status::ALL.len()], 0);
        for stretch in snapshot.rows.chunk_by(|a, b| a.case.protocol.label == b.case.protocol.label)
        {
            let label = stretch[0].case.protocol.pooled_label().into_owned();
            let place = *places.entry(label).or_insert_with_key(|label| {
                let (boards, runs, stretches) = Default::default();
                let name = &stretch[0].case.protocol.name;
                let declared = snapshot.protocols.iter().find(|protocol| protocol.name == *name);
                let tradeoffs = declared.map_or(&[][..], |protocol| &protocol.tradeoffs);
                sections.push(Section { label: label.clone(), boards, tradeoffs, runs, stretches });
                sections.len() - 1
            });
            let Section { runs, stretches, .. } = &mut sections[place];
            stretches.push(stretch);
            let mut previous = ptr::null();
            for row in stretch {
                counts[row.outcome.status as usize] += 1;
                gated += usize::from(has_finding(row));
                if row.outcome.status != Status::NotRun && !ptr::eq(previous, &*row.run) {
                    previous = &*row.run;
                    runs.push(&row.run);
                }
            }
        }
        for board in results::leaderboards(snapshot) {
            sections[places[&board.protocol]].boards.push(board);
        }
        for section in &mut sections {
            section.runs.sort_unstable_by_key(|&run| ptr::from_ref(run));
            section.runs.dedup_by_key(|run| ptr::from_ref(*run));
        }
        let statuses = Status::ALL.map(|status| (status, counts[status as usize]));
        let statuses = statuses.into_iter().filter(|&(_, cases)| cases > 0).collect();
        let notes = snapshot.notes.iter().cloned().chain(mixed_conditions(&sections)).collect();
        Self { snapshot, sections, statuses, gated, notes }
    }

    /// Whether the rows come from runs of a suite, and not from another tool's table.
    pub fn has_runs(&self) -> bool {
        !self.snapshot.runs.is_empty()
    }

    /// The suite, and its table if that is not the main one.
    pub fn title(&self) -> String {
        match &self.snapshot.table.0[..] {
            "" => self.snapshot.suite.clone(),
            table => format!("{} ({table})", self.snapshot.suite),
        }
    }

    /// `12 cases`.
    pub fn size(&self) -> String {
        count(self.snapshot.rows.len(), "case")
    }
}

impl<'a> Section<'a> {
    /// The rows of several variants of one protocol, under its name.
    pub fn join(variants: &[Self]) -> Self {
        Self {
            label: variants[0].first().case.protocol.name.to_string(),
            boards: variants[0].boards.clone(),
            tradeoffs: variants[0].tradeoffs,
            runs: variants.iter().flat_map(|it| it.runs.iter().copied()).collect(),
            stretches: variants.iter().flat_map(|it| it.stretches.iter().copied()).collect(),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &'a Row> {
        self.stretches.iter().copied().flatten()
    }

    /// Its first row, which shows the roles that the protocol takes.
    pub fn first(&self) -> &'a Row {
        &self.stretches[0][0]
    }

    /// Whether its rows were timed, which those of another tool's table were not.
    pub fn is_timed(&self) -> bool {
        !self.first().run.run.is_empty()
    }

    pub fn is_unoptimised(&self) -> bool {
        self.runs.iter().any(|run| !run.build.is_optimized())
    }

    /// The first `most` names under which a `wanted` kind of number was recorded.
    pub fn columns(&self, most: usize, wanted: fn(&Cell) -> bool) -> Vec<&'a str> {
        let mut names = Vec::new();
        for row in self.rows() {
            for cell in all_sheets(row).flat_map(|sheet| &sheet.cells) {
                if wanted(cell) && cell.value.as_f64().is_some() && !names.contains(&&*cell.name) {
                    names.push(&*cell.name);
                }
                if names.len() == most {
                    return names;
                }
            }
        }
        names
    }
}

/// The base sheet and those of the settings, whether or not each is a line of the table.
pub(super) fn all_sheets(row: &Row) -> impl Iterator<Item = &Sheet> {
    iter::once(&row.outcome.base).chain(&row.outcome.settings)
}

pub(super) fn has_finding(row: &Row) -> bool {
    let outcome = &row.outcome;
    let in_settings = || outcome.settings.iter().any(|sheet| sheet.gate.is_some());
    outcome.base.gate.is_some() || (!outcome.settings.is_empty() && in_settings())
}

/// The indices of a board's challengers, best first where it ranks them.
pub(super) fn by_standing(board: &Leaderboard) -> Vec<usize> {
    match &board.standings[..] {
        [] => (0..board.challengers.len()).collect(),
        standings => standings.iter().map(|standing| standing.challenger).collect(),
    }
}

/// Whether to mark a score as the best on its dataset, which needs a rival.
pub(super) fn is_marked(board: &Leaderboard, challenger: usize, dataset: usize) -> bool {
    board.challengers.len() > 1 && board.is_best(challenger, dataset)
}

/// The place of a standing, from 1. Equal mean ranks share one.
pub(super) fn place(board: &Leaderboard, mean_rank: f64) -> usize {
    1 + board.standings.partition_point(|other| other.mean_rank < mean_rank)
}

fn mixed_conditions(sections: &[Section]) -> impl Iterator<Item = String> {
    let note = |what: &str, differ: fn(&Provenance, &Provenance) -> bool| {
        let is_mixed = |section: &&Section| section.runs.windows(2).any(|w| differ(w[0], w[1]));
        let mixed: Vec<_> = sections.iter().filter(is_mixed).map(|s| &s.label).collect();
        let names = results::wording::list(&mixed);
        (!mixed.is_empty()).then(|| {
            format!("The rows of {names} {what}; run them together to compare like with like.")
        })
    };
    let builds =
        note("come from different builds", |a, b| a.build.fingerprint != b.build.fingerprint);
    builds.into_iter().chain(note("ran under different limits", |a, b| a.limits != b.limits))
}
