//! The leaderboards of a suite's rows.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    Leaderboard,
    tally::{Axis, Tally},
};
use crate::model::{CaseId, Direction, Grid, Metric, Part, Row, Snapshot, Status};

/// Chooses lines by the numbers of their row and sheet.
type Keep<'a> = &'a dyn Fn(usize, usize) -> bool;

/// One leaderboard for each declared metric of each protocol, and for each value of the protocol's
/// parameters that are not averaged.
pub(crate) fn leaderboards(snapshot: &Snapshot) -> Vec<Leaderboard> {
    leaderboards_of_lines(snapshot, &|_, _| true)
}

/// As [`leaderboards`], for some of the lines.
pub(in crate::results) fn leaderboards_of_lines(of: &Snapshot, keep: Keep) -> Vec<Leaderboard> {
    boards(of, of.rows.iter(), None, keep)
}

/// The scores in any column, declared or not, of some rows that share a pooled protocol label.
/// Nothing is ranked.
pub(crate) fn scoreboard<'a>(
    snapshot: &'a Snapshot,
    rows: impl Iterator<Item = &'a Row>,
    column: &str,
) -> Leaderboard {
    let (name, direction) = (column.to_owned(), Direction::Minimize);
    let metric = Metric { name, direction, ties: None, tolerance: None };
    boards(snapshot, rows, Some(&metric), &|_, _| true).remove(0)
}

/// For the declared metrics, `rows` are all that the snapshot has.
fn boards<'a>(
    snapshot: &'a Snapshot,
    rows: impl Iterator<Item = &'a Row>,
    undeclared: Option<&Metric>,
    keep: Keep,
) -> Vec<Leaderboard> {
    let (mut protocols, mut groups) = (Axis::default(), Vec::<Group>::new());
    let (mut previous, mut is_whole) = (None, true);
    let outdated = if undeclared.is_none() { snapshot.outdated_rows() } else { Default::default() };
    for (index, row) in rows.enumerate() {
        if !(keep(index, 0) || (1..=row.outcome.settings.len()).any(|sheet| keep(index, sheet))) {
            is_whole = false;
            continue;
        }
        let group = pool(&mut protocols, Some(&row.case.protocol));
        if group == groups.len() {
            let declared = snapshot.protocols.iter().find(|p| p.name == row.case.protocol.name);
            let declared = declared.map_or(&[][..], |protocol| &protocol.metrics);
            let metrics = undeclared.map_or(declared, std::slice::from_ref);
            let is_required = |metric: &Metric| {
                let protocols = snapshot.catalog.0.iter().map(|grid| &grid.protocol);
                let own = protocols.filter(|it| it.name == row.case.protocol.name);
                undeclared.is_none()
                    && own.flat_map(|it| &it.metrics).any(|it| it.name == metric.name)
            };
            let boards = metrics.iter().map(|it| Board::new(it, is_required(it))).collect();
            groups.push(Group { name: &row.case.protocol.name, boards, repeats: BTreeSet::new() });
        }
        let again = previous.replace(&row.case).is_some_and(|case| is_same(case, &row.case));
        groups[group].repeats.insert(row.case.repeat);
        let status =
            if outdated.contains_key(&index) { Status::NotRun } else { row.outcome.status };
        for board in &mut groups[group].boards {
            board.add(row, status, again, &|sheet| keep(index, sheet));
        }
    }

    if is_whole && undeclared.is_none() {
        snapshot
            .catalog
            .0
            .iter()
            .for_each(|grid| expect_replicates(grid, &mut protocols, &mut groups));
    }

    let mut leaderboards = Vec::new();
    for (id, group) in groups.into_iter().enumerate() {
        let grids = snapshot.catalog.0.iter().filter(|grid| *grid.protocol.name == *group.name);
        let plan = grids.flat_map(|grid| &grid.datasets).flatten().map(|part| part.pooled_label());
        for (index, board) in group.boards.into_iter().enumerate() {
            let mut matrix = board.tally.finish(protocols.sizes[id] * group.repeats.len());
            matrix.follow(plan.clone());
            let complete = std::mem::take(&mut matrix.complete);
            let mut made = Leaderboard::new(&protocols.pools.list()[id], board.metric, matrix);
            (made.timing, made.unoptimized) = (board.timing, board.unoptimized);
            if undeclared.is_none() {
                made.primary = index == 0;
                made.rank_on(complete);
            }
            leaderboards.push(made);
        }
    }
    leaderboards
}

/// Counts in the replicates that the suite has but that no run has selected yet, so that a few
/// folds do not pass for all of them.
fn expect_replicates(grid: &Grid, protocols: &mut Axis, groups: &mut [Group]) {
    let pools: BTreeSet<_> = grid.variants.iter().filter_map(|part| protocols.join(part)).collect();
    for group in pools {
        groups[group].repeats.extend(0..grid.repeats);
        for Board { tally, .. } in &mut groups[group].boards {
            for (axis, parts) in
                [(&mut tally.families, &grid.challengers), (&mut tally.datasets, &grid.datasets)]
            {
                for part in
                    parts.iter().flatten().filter(|part| part.params.iter().any(|it| it.averaged))
                {
                    axis.join(part);
                }
            }
        }
    }
}

/// The quick test for equal cases that a table from another tool, which shares its parts, needs.
fn is_same(a: &CaseId, b: &CaseId) -> bool {
    let address = |part: &Option<Arc<Part>>| part.as_ref().map(Arc::as_ptr);
    address(&a.dataset) == address(&b.dataset) && a == b
}

fn pool(axis: &mut Axis, part: Option<&Part>) -> usize {
    match part {
        Some(part) => axis.pool(&part.label, || part.pooled_label()),
        None => axis.pool("", Default::default),
    }
}

/// The cases that share a pooled protocol label.
struct Group<'a> {
    /// The protocol's name, without parameters.
    name: &'a str,
    boards: Vec<Board<'a>>,
    repeats: BTreeSet<u32>,
}

/// A leaderboard in the making.
struct Board<'a> {
    metric: &'a Metric,
    /// Whether no case of today's suite can pass without the metric.
    is_required: bool,
    /// For each family, the build of its first passed row.
    builds: Vec<Option<&'a str>>,
    tally: Tally,
    timing: bool,
    unoptimized: bool,
}

impl<'a> Board<'a> {
    fn new(metric: &'a Metric, is_required: bool) -> Self {
        Self {
            metric,
            is_required,
            builds: Vec::new(),
            tally: Tally::default(),
            timing: false,
            unoptimized: false,
        }
    }

    fn add(&mut self, row: &'a Row, status: Status, again: bool, keep: &dyn Fn(usize) -> bool) {
        let (case, outcome, tally) = (&row.case, &row.outcome, &mut self.tally);
        let family = pool(&mut tally.families, case.challenger.as_deref());
        let dataset = pool(&mut tally.datasets, case.dataset.as_deref());
        let has_metric = |sheet| outcome.metric(sheet, &self.metric.name).is_some();
        let status = match status {
            // It ran before the metric was declared.
            Status::Passed if self.is_required && !outcome.sheets().all(has_metric) => {
                Status::NotRun
            }
            status => status,
        };
        tally.case(family, dataset, status, again);
        if status != Status::Passed {
            return;
        }
        let build = row.run.build.fingerprint.as_str();
        self.builds.resize(self.builds.len().max(family + 1), None);
        let first = *self.builds[family].get_or_insert(build);
        if !std::ptr::eq(first, build) && first != build {
            tally.rebuilt.insert(family);
        }
        for (index, sheet) in outcome.sheets().enumerate() {
            if keep(index)
                && let Some((value, is_timing)) = outcome.metric(sheet, &self.metric.name)
                && let Some(value) = value.as_f64()
            {
                self.timing |= is_timing;
                self.unoptimized |= is_timing && !row.run.build.is_optimized();
                tally.value(family, &sheet.setting_suffix(), dataset, value);
            }
        }
    }
}
