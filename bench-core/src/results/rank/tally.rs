//! From single cases to one score for each challenger on each dataset.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use super::Score;
use crate::{
    model::{Part, Status},
    results::names::Names,
};

/// The most scores that one leaderboard holds. Only a table in which few challengers share a
/// dataset comes near it.
const MAX_SCORES: usize = 20_000_000;

/// Labels, and the pooled labels that they are replicates of.
#[derive(Default)]
pub(super) struct Axis {
    labels: Names,
    pool_of: Vec<usize>,
    pub pools: Names,
    /// How many labels each pool has.
    pub sizes: Vec<usize>,
}

impl Axis {
    /// The number of the label's pool. `pooled` is asked only about a new label.
    pub fn pool<'a>(&mut self, label: &str, pooled: impl FnOnce() -> Cow<'a, str>) -> usize {
        let id = self.labels.id(label);
        if id == self.pool_of.len() {
            let pool = self.pools.id(&pooled());
            self.sizes.resize(self.pools.len(), 0);
            self.sizes[pool] += 1;
            self.pool_of.push(pool);
        }
        self.pool_of[id]
    }

    /// Adds a part's label to its pool, if there is one already, and returns that.
    pub fn join(&mut self, part: &Part) -> Option<usize> {
        let pooled = part.pooled_label();
        self.pools.contains(&pooled).then(|| self.pool(&part.label, || pooled))
    }
}

/// The cases of one leaderboard.
///
/// A case belongs to a *family*, the challenger as the suite declares it. What is ranked are the
/// family's *entrants*: one for each of its settings.
#[derive(Default)]
pub(super) struct Tally {
    pub families: Axis,
    pub datasets: Axis,
    /// The families whose rows are from several builds, which may have had other settings.
    pub rebuilt: BTreeSet<usize>,
    entrants: Names,
    family_of: Vec<usize>,
    label: String,
    cases: Vec<(u32, u32, Status, bool)>,
    values: Vec<(u32, u32, f64)>,
}

/// How the cases of one family ran on one dataset.
#[derive(Clone, Copy, Default)]
struct Progress {
    finished: u32,
    passed: u32,
    skipped: bool,
    failed: bool,
}

/// Welford's running variance, beside a plain sum that keeps an infinite mean infinite.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: u32,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        if self.count > 0 {
            let n = self.count as f64;
            let gap = value - self.sum / n;
            self.squares += gap * gap * n / (n + 1.0);
        }
        self.count += 1;
        self.sum += value;
    }

    fn score(self) -> Score {
        let (count, mean) = (self.count, self.sum / self.count as f64);
        if mean.is_nan() {
            return Score::Failed;
        }
        let has_spread = count > 1 && mean.is_finite();
        let deviation = has_spread.then(|| (self.squares / (count - 1) as f64).sqrt());
        Score::Value { mean, deviation, count }
    }
}

/// What a tally comes to.
#[derive(Default)]
pub(super) struct Matrix {
    pub challengers: Vec<Arc<str>>,
    pub datasets: Vec<Arc<str>>,
    pub absent: Vec<Arc<str>>,
    /// One run of datasets for each challenger. Empty if there would be too many.
    pub scores: Vec<Score>,
    /// The datasets on which every challenger's cases have all run.
    pub complete: Vec<usize>,
    pub oversized: bool,
}

impl Matrix {
    /// Puts the datasets in the order of `plan`, if that has them all. They come in the order of
    /// the rows, which differs where the first challenger has run on only some.
    pub fn follow<'a>(&mut self, plan: impl Iterator<Item = Cow<'a, str>> + Clone) {
        let mut rest = plan.clone();
        if self.datasets.iter().all(|name| rest.any(|planned| *planned == **name)) {
            return;
        }
        let mut places: HashMap<&str, _> =
            self.datasets.iter().map(|name| &**name).zip(0..).collect();
        let order: Vec<usize> = plan.filter_map(|planned| places.remove(&*planned)).collect();
        if !places.is_empty() {
            return;
        }
        let is_complete = |&place: &usize| self.complete.binary_search(&order[place]).is_ok();
        self.complete = (0..order.len()).filter(is_complete).collect();
        self.datasets = order.iter().map(|&dataset| self.datasets[dataset].clone()).collect();
        let runs = self.scores.chunks(order.len());
        self.scores = runs.flat_map(|run| order.iter().map(|&dataset| run[dataset])).collect();
    }
}

impl Tally {
    /// Counts a case. Call it once for each, however many settings it has. Another tool's table
    /// may hold a case `again`, which does not make up for one that it lacks.
    pub fn case(&mut self, family: usize, dataset: usize, status: Status, again: bool) {
        self.cases.push((family as u32, dataset as u32, status, again));
    }

    /// Adds what a passed case scored under a setting, whose suffix is empty if there is none.
    pub fn value(&mut self, family: usize, setting: &str, dataset: usize, value: f64) {
        self.label.clear();
        self.label.push_str(&self.families.pools.list()[family]);
        self.label.push_str(setting);
        let entrant = self.entrants.id(&self.label);
        if entrant == self.family_of.len() {
            self.family_of.push(family);
        }
        self.values.push((entrant as u32, dataset as u32, value));
    }

    /// `replicates` is the number of cases that one challenger label has on one dataset label.
    pub fn finish(self, replicates: usize) -> Matrix {
        let (families, width) = (self.families.pools.list(), self.datasets.pools.len());
        if self.entrants.len().max(families.len()) * width > MAX_SCORES {
            return Matrix { oversized: true, ..Matrix::default() };
        }
        let progress = &mut vec![Progress::default(); families.len() * width][..];
        for &(family, dataset, status, again) in &self.cases {
            let progress = &mut progress[family as usize * width + dataset as usize];
            match status {
                Status::Passed => progress.passed += 1,
                Status::Skipped => progress.skipped = true,
                Status::NotRun => continue,
                _ => progress.failed = true,
            }
            progress.finished += !again as u32;
        }
        let moments = &mut vec![Moments::default(); self.entrants.len() * width][..];
        for &(entrant, dataset, value) in &self.values {
            moments[entrant as usize * width + dataset as usize].add(value);
        }

        let mut order: Vec<_> = (0..self.entrants.len()).collect();
        order.sort_by_key(|&entrant| self.family_of[entrant]);
        let mut scores = Vec::with_capacity(moments.len());
        let (mut complete, mut present) = (vec![true; width], vec![false; families.len()]);
        for &entrant in &order {
            let family = self.family_of[entrant];
            present[family] = true;
            for (dataset, size) in self.datasets.sizes.iter().enumerate() {
                let Progress { finished, passed, skipped, failed } =
                    progress[family * width + dataset];
                let moments = moments[entrant * width + dataset];
                let expected = replicates * size * self.families.sizes[family];
                let lacks_setting = moments.count < passed;
                let is_outdated = lacks_setting && self.rebuilt.contains(&family);
                let finished = finished as usize >= expected && !is_outdated;
                complete[dataset] &= finished;
                scores.push(if failed {
                    Score::Failed
                } else if skipped || (lacks_setting && !is_outdated) {
                    // A case that passed without opening this setting has skipped it.
                    Score::Skipped
                } else if finished {
                    moments.score()
                } else {
                    Score::NotRun
                });
            }
        }
        let absent = families.iter().zip(present).filter(|(_, present)| !present);
        Matrix {
            challengers: order.iter().map(|&id| self.entrants.list()[id].clone()).collect(),
            datasets: self.datasets.pools.list().to_vec(),
            absent: absent.map(|(name, _)| name.clone()).collect(),
            scores,
            complete: (0..width).filter(|&dataset| complete[dataset]).collect(),
            oversized: false,
        }
    }
}
