//! The leaderboards of a suite's rows.

use std::collections::BTreeSet;

use super::{
    Leaderboard,
    tally::{Axis, Tally},
};
use crate::model::{Metric, Part, Row, Snapshot, Status};

/// One leaderboard for each declared metric of each protocol, and for each value of the protocol's
/// parameters that are not averaged.
pub(crate) fn leaderboards(snapshot: &Snapshot) -> Vec<Leaderboard> {
    leaderboards_of_lines(snapshot, &|_, _| true)
}

/// As [`leaderboards`], for the lines that `keep` accepts by the numbers of their row and sheet.
pub(in crate::results) fn leaderboards_of_lines(
    snapshot: &Snapshot,
    keep: &dyn Fn(usize, usize) -> bool,
) -> Vec<Leaderboard> {
    let (mut protocols, mut groups) = (Axis::default(), Vec::<Group>::new());
    for (index, row) in snapshot.rows.iter().enumerate() {
        if !(0..=row.outcome.settings.len()).any(|sheet| keep(index, sheet)) {
            continue;
        }
        let group = pool(&mut protocols, Some(&row.case.protocol));
        if group == groups.len() {
            let declared = snapshot.protocols.iter().find(|p| p.name == row.case.protocol.name);
            let metrics = declared.iter().flat_map(|protocol| &protocol.metrics);
            let boards = metrics.map(|metric| (metric, Tally::default(), false)).collect();
            groups.push(Group { boards, repeats: BTreeSet::new() });
        }
        groups[group].add(row, &|sheet| keep(index, sheet));
    }

    let mut leaderboards = Vec::new();
    for (id, group) in groups.into_iter().enumerate() {
        let (label, replicates) =
            (&protocols.pools.list()[id], protocols.sizes[id] * group.repeats.len());
        for (index, (metric, tally, unoptimized)) in group.boards.into_iter().enumerate() {
            let matrix = tally.finish(replicates);
            leaderboards.push(Leaderboard::new(label, metric, index == 0, unoptimized, matrix));
        }
    }
    leaderboards
}

fn pool(axis: &mut Axis, part: Option<&Part>) -> usize {
    match part {
        Some(part) => axis.pool(&part.label, || part.pooled_label()),
        None => axis.pool("", Default::default),
    }
}

/// The cases that share a pooled protocol label.
struct Group<'a> {
    /// Each metric, its tally, and whether that holds a timing from an unoptimised build.
    boards: Vec<(&'a Metric, Tally, bool)>,
    repeats: BTreeSet<u32>,
}

impl Group<'_> {
    fn add(&mut self, row: &Row, keep: &dyn Fn(usize) -> bool) {
        let (case, outcome) = (&row.case, &row.outcome);
        self.repeats.insert(case.repeat);
        for (metric, tally, unoptimized) in &mut self.boards {
            let family = pool(&mut tally.families, case.challenger.as_deref());
            let dataset = pool(&mut tally.datasets, case.dataset.as_deref());
            tally.case(family, dataset, outcome.status);
            if outcome.status != Status::Passed {
                continue;
            }
            for (index, sheet) in outcome.sheets().enumerate() {
                if keep(index)
                    && let Some((value, is_timing)) = outcome.metric(sheet, &metric.name)
                    && let Some(value) = value.as_f64()
                {
                    *unoptimized |= is_timing && !row.run.build.is_optimized();
                    tally.value(family, &sheet.setting_suffix(), dataset, value);
                }
            }
        }
    }
}
