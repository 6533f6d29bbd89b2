//! Ranks across datasets, and the tests that say whether they differ.

mod bootstrap;
mod friedman;
mod json;
mod suite;
mod tally;
mod verdict;
mod wilcoxon;

use std::sync::{Arc, OnceLock};

pub use friedman::Friedman;
pub(super) use suite::leaderboards_of_lines;
pub(crate) use suite::{leaderboards, scoreboard};
pub use wilcoxon::Pair;
pub(crate) use wilcoxon::holm;

use crate::model::{Direction, Metric, within_noise};
use tally::Matrix;

/// How one challenger did on one dataset, over all replicates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Score {
    /// Every replicate passed.
    Value {
        /// The mean of the replicates. It may be infinite, and is never NaN.
        mean: f64,
        /// Their sample standard deviation, if there are several and all are finite.
        deviation: Option<f64>,
        /// How many there are.
        count: u32,
    },
    /// A replicate failed, crashed or went over a limit. It ranks last.
    Failed,
    /// A replicate was skipped. It ranks last.
    Skipped,
    /// A replicate has not run yet, which keeps the dataset out of the ranks.
    NotRun,
}

impl Score {
    /// The mean, if every replicate passed.
    pub fn mean(self) -> Option<f64> {
        match self {
            Self::Value { mean, .. } => Some(mean),
            _ => None,
        }
    }
}

/// One challenger's place on a [`Leaderboard`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Its index in [`Leaderboard::challengers`].
    pub challenger: usize,
    /// Its label.
    pub name: Arc<str>,
    /// The mean of its ranks over the datasets. The best possible is 1.
    pub mean_rank: f64,
    /// How often it beat a rival, over all rivals and datasets.
    pub wins: usize,
    /// How often it tied with one.
    pub ties: usize,
    /// How often it lost to one.
    pub losses: usize,
    /// On how many of the ranked datasets it failed or skipped.
    pub failures: usize,
}

/// The challengers of one protocol, compared by one metric across datasets.
#[derive(Clone, Debug)]
pub struct Leaderboard {
    /// The protocol's label, without averaged parameters. Empty for a table that has no protocols.
    pub protocol: String,
    /// The metric's name.
    pub metric: String,
    /// Which way the metric is better.
    pub direction: Direction,
    /// Whether this is the first metric that the protocol declares.
    pub primary: bool,
    /// The challengers that have a value somewhere, each setting apart, in the table's order.
    pub challengers: Vec<Arc<str>>,
    /// All datasets, in the order of the suite, or else of the table.
    pub datasets: Vec<Arc<str>>,
    /// The challengers that are left out because they have no value anywhere.
    pub absent: Vec<Arc<str>>,
    /// The indices of the datasets that the ranks cover: those with no case still to run, and
    /// that not every challenger skipped.
    pub ranked: Vec<usize>,
    /// Whether the metric comes from a clock or the machine.
    pub timing: bool,
    /// Whether the metric is a timing from an unoptimised build. If so, nothing is ranked.
    pub unoptimized: bool,
    /// The challengers by mean rank, best first. Empty if nothing is ranked.
    pub standings: Vec<Standing>,
    /// The test of whether any challengers differ. It needs two of them and two datasets.
    pub friedman: Option<Friedman>,
    scores: Vec<Score>,
    /// Twice each rank, which is a whole number: one run of ranked datasets for each challenger.
    doubled_ranks: Vec<u32>,
    ties: f64,
    oversized: bool,
    /// How many datasets are left out because they say nothing about any challenger.
    skipped_by_all: usize,
    resamples: OnceLock<Vec<u8>>,
    critical_difference: OnceLock<Option<f64>>,
}

impl Leaderboard {
    /// A board with scores and no ranks.
    fn new(protocol: &str, metric: &Metric, of: Matrix) -> Self {
        Self {
            protocol: protocol.to_owned(),
            metric: metric.name.clone(),
            direction: metric.direction,
            primary: false,
            ranked: Vec::new(),
            timing: false,
            challengers: of.challengers,
            datasets: of.datasets,
            absent: of.absent,
            unoptimized: false,
            standings: Vec::new(),
            friedman: None,
            scores: of.scores,
            doubled_ranks: Vec::new(),
            ties: metric.ties.unwrap_or(0.0),
            oversized: of.oversized,
            skipped_by_all: 0,
            resamples: OnceLock::new(),
            critical_difference: OnceLock::new(),
        }
    }

    fn rank_on(&mut self, mut datasets: Vec<usize>) {
        let complete = datasets.len();
        let is_skipped =
            |dataset| (0..self.challengers.len()).all(|c| self.score(c, dataset) == Score::Skipped);
        datasets.retain(|&dataset| !is_skipped(dataset));
        self.skipped_by_all = complete - datasets.len();
        if !(self.unoptimized || self.challengers.is_empty() || datasets.is_empty()) {
            self.ranked = datasets;
            self.assign_ranks();
            self.friedman = Friedman::test(&self.standings, self.ranked.len());
        }
    }

    /// The score at these indices of [`challengers`](Self::challengers) and
    /// [`datasets`](Self::datasets).
    ///
    /// # Panics
    /// If an index is out of range.
    pub fn score(&self, challenger: usize, dataset: usize) -> Score {
        assert!(dataset < self.datasets.len(), "there is no dataset {dataset}");
        self.scores[challenger * self.datasets.len() + dataset]
    }

    /// The rank of a challenger on a dataset, if that dataset is ranked.
    pub fn rank(&self, challenger: usize, dataset: usize) -> Option<f64> {
        let position = self.ranked.binary_search(&dataset).ok()?;
        Some(self.doubled_ranks_of(challenger)[position] as f64 / 2.0)
    }

    /// Whether a challenger has a value on a ranked dataset, and no rival beats it there.
    pub fn is_best(&self, challenger: usize, dataset: usize) -> bool {
        self.best_on(dataset).contains(&challenger)
    }

    /// The challengers that are [best](Self::is_best) on a dataset.
    pub fn best_on(&self, dataset: usize) -> Vec<usize> {
        let challengers = 0..self.challengers.len();
        let least = challengers.clone().map(|c| self.loss(c, dataset)).fold(f64::NAN, f64::min);
        let is_contested = !least.is_nan() && self.ranked.binary_search(&dataset).is_ok();
        challengers
            .filter(|&c| is_contested && self.lead(least, self.loss(c, dataset)) == 0.0)
            .collect()
    }

    /// The standing of the challenger with this label.
    pub fn standing(&self, name: &str) -> Option<&Standing> {
        self.standings.iter().find(|standing| *standing.name == *name)
    }

    fn doubled_ranks_of(&self, challenger: usize) -> &[u32] {
        &self.doubled_ranks[challenger * self.ranked.len()..][..self.ranked.len()]
    }

    /// The score turned so that lower is better, or NaN where there is none.
    fn loss(&self, challenger: usize, dataset: usize) -> f64 {
        match (self.score(challenger, dataset), self.direction) {
            (Score::Value { mean, .. }, Direction::Minimize) => mean,
            (Score::Value { mean, .. }, Direction::Maximize) => -mean,
            _ => f64::NAN,
        }
    }

    /// By how much the loss `a` beats `b`: zero for a tie, and infinite against a failure.
    fn lead(&self, a: f64, b: f64) -> f64 {
        let lead = b - a;
        match (a.is_nan(), b.is_nan()) {
            (true, true) => 0.0,
            (true, false) => f64::NEG_INFINITY,
            (false, true) => f64::INFINITY,
            _ if within_noise(a, b) || lead.abs() <= self.ties => 0.0,
            _ if self.ties > 0.0 && within_noise(lead.abs(), self.ties) => 0.0,
            _ => lead,
        }
    }

    /// A rank is one, plus the rivals that are better, plus half of those that tie. That is the
    /// usual mid-rank, and stays fair where a tolerance makes A tie with B and B with C, but not A
    /// with C.
    fn assign_ranks(&mut self) {
        let (k, n) = (self.challengers.len(), self.ranked.len());
        let blank = |(challenger, name): (usize, &Arc<str>)| Standing {
            challenger,
            name: name.clone(),
            mean_rank: 0.0,
            wins: 0,
            ties: 0,
            losses: 0,
            failures: 0,
        };
        let mut standings: Vec<_> = self.challengers.iter().enumerate().map(blank).collect();
        let mut doubled_ranks = vec![0; k * n];
        // The order is kept from one dataset to the next, where it is often nearly right.
        let order = &mut (0..k).map(|challenger| (0.0, challenger)).collect::<Vec<_>>()[..];
        for (position, &dataset) in self.ranked.iter().enumerate() {
            for (loss, challenger) in order.iter_mut() {
                *loss = self.loss(*challenger, dataset);
            }
            order.sort_by(|(a, _), (b, _)| {
                a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
            });
            let (mut better, mut not_worse) = (0, 0);
            for &(loss, challenger) in order.iter() {
                while self.lead(order[better].0, loss) > 0.0 {
                    better += 1;
                }
                while not_worse < k && self.lead(loss, order[not_worse].0) <= 0.0 {
                    not_worse += 1;
                }
                let standing = &mut standings[challenger];
                standing.losses += better;
                standing.ties += not_worse - better - 1;
                standing.wins += k - not_worse;
                standing.failures += loss.is_nan() as usize;
                doubled_ranks[challenger * n + position] = (better + not_worse + 1) as u32;
            }
        }
        for standing in &mut standings {
            let doubled_sum = 2 * (n + standing.losses) + standing.ties;
            standing.mean_rank = doubled_sum as f64 / (2 * n) as f64;
        }
        standings.sort_by(|a, b| a.mean_rank.total_cmp(&b.mean_rank));
        (self.standings, self.doubled_ranks) = (standings, doubled_ranks);
    }
}
