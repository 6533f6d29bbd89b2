//! Datasets whose `timeline` parameter makes their cases the dates of one history.

use std::collections::HashMap;

use crate::{
    model::{CaseId, Part},
    store::RunPlan,
};

/// The dates of one timeline.
#[derive(Default)]
struct Dates {
    in_order: Vec<String>,
    ranks: HashMap<String, usize>,
}

/// The order of the dates, for each dataset label without its date.
#[derive(Default)]
pub(crate) struct Timelines(HashMap<String, Dates>);

/// A case's place on its timeline.
pub(super) struct Date<'a> {
    pub text: &'a str,
    rank: usize,
    dates: &'a Dates,
}

impl Date<'_> {
    pub fn previous(&self) -> Option<&str> {
        Some(&self.dates.in_order[self.rank.checked_sub(1)?])
    }

    /// A date that the suite no longer has is not known to be later.
    pub fn precedes(&self, other: &str) -> bool {
        self.dates.ranks.get(other).is_some_and(|&rank| rank > self.rank)
    }
}

impl Timelines {
    /// Dates that only `--param` gives follow the declared ones.
    pub(super) fn of(plan: &RunPlan) -> Self {
        let grids = plan.declared.iter().chain([&plan.catalog]).flat_map(|catalog| &catalog.0);
        let watching = grids.filter(|grid| !grid.protocol.watched.is_empty());
        let mut timelines = Self::default();
        for (line, date) in
            watching.flat_map(|grid| grid.datasets.iter().flatten()).filter_map(|it| split(it))
        {
            let Dates { in_order, ranks } = timelines.0.entry(line).or_default();
            ranks.entry(date.to_owned()).or_insert_with(|| {
                in_order.push(date.to_owned());
                in_order.len() - 1
            });
        }
        timelines
    }

    pub(super) fn date_of<'a>(&'a self, case: &'a CaseId) -> Option<Date<'a>> {
        let (line, text) = split(case.dataset.as_ref()?)?;
        let dates = self.0.get(&line)?;
        Some(Date { text, rank: *dates.ranks.get(text)?, dates })
    }

    /// For each of the numbered cases, the one among them that comes just before it in its history.
    pub fn predecessors<'a>(
        &self,
        cases: impl Iterator<Item = (usize, &'a CaseId)>,
    ) -> HashMap<usize, usize> {
        let mut dated: Vec<_> = cases
            .filter_map(|(number, case)| {
                let rank = self.date_of(case)?.rank;
                Some((history_name(case), rank, number))
            })
            .collect();
        dated.sort_unstable();
        let pairs = dated.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        pairs.map(|pair| (pair[1].2, pair[0].2)).collect()
    }
}

/// The dataset's label without its date, and the date.
fn split(dataset: &Part) -> Option<(String, &str)> {
    let key = dataset.timeline.as_ref()?;
    let date = dataset.params.iter().find(|param| param.key == *key)?;
    let others = dataset.params.iter().filter(|param| param.key != *key);
    let line = others.fold(dataset.name.to_string(), |label, param| label + &param.suffix);
    Some((line, date.suffix.strip_prefix('-').unwrap_or(&date.suffix)))
}

/// The test name without its date. A single run has the history of the first of several.
pub(super) fn history_name(case: &CaseId) -> String {
    let mut undated = CaseId { repeated: case.repeat > 0, ..case.clone() };
    if let Some((line, _)) = case.dataset.as_deref().and_then(split) {
        undated.dataset = Some(Part::new(line.into(), Vec::new()).into());
    }
    undated.name()
}
