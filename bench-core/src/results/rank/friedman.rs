//! Friedman's test and Nemenyi's critical difference, as Demšar (2006) gives them.

use std::f64::consts::{SQRT_2, TAU};

use statrs::{
    distribution::{ChiSquared, ContinuousCDF, FisherSnedecor},
    function::erf::erfc,
};

use super::{Leaderboard, Standing};

/// The test of whether any challengers' mean ranks differ. It makes no correction for ties.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Friedman {
    /// Friedman's statistic.
    pub chi2: f64,
    /// Its p-value.
    pub p: f64,
    /// Iman and Davenport's statistic, which is infinite if all datasets agree on one order.
    pub f: f64,
    /// Its p-value.
    pub f_p: f64,
}

impl Friedman {
    pub(super) fn test(standings: &[Standing], datasets: usize) -> Option<Self> {
        let (k, n) = (standings.len() as f64, datasets as f64);
        let chi_squared = ChiSquared::new(k - 1.0).ok()?;
        let fisher = FisherSnedecor::new(k - 1.0, (k - 1.0) * (n - 1.0)).ok()?;
        let spread: f64 = standings.iter().map(|s| (s.mean_rank - (k + 1.0) / 2.0).powi(2)).sum();
        let chi2 = 12.0 * n * spread / (k * (k + 1.0));
        let f = (n - 1.0) * chi2 / (n * (k - 1.0) - chi2).max(0.0);
        Some(Self { chi2, p: chi_squared.sf(chi2), f, f_p: fisher.sf(f) })
    }
}

impl Leaderboard {
    /// Nemenyi's critical difference: two mean ranks that are further apart differ at the level
    /// `alpha`. It needs what [`friedman`](Self::friedman) needs.
    pub fn critical_difference(&self, alpha: f64) -> Option<f64> {
        self.friedman?;
        Some(NormalRange::of(self.challengers.len()).exceeded_with(alpha) * self.rank_error())
    }

    /// What a difference of mean ranks is divided by to be compared with a [`NormalRange`].
    pub(super) fn rank_error(&self) -> f64 {
        let (k, n) = (self.challengers.len() as f64, self.ranked.len() as f64);
        (k * (k + 1.0) / (12.0 * n)).sqrt()
    }
}

/// The range of `k` standard normal values: the studentized range at infinite degrees of freedom.
pub(super) struct NormalRange {
    k: i32,
    /// Places of the largest value, each with its weight in the integral and the mass below it.
    grid: Vec<(f64, f64, f64)>,
}

fn normal_cdf(z: f64) -> f64 {
    erfc(-z / SQRT_2) / 2.0
}

impl NormalRange {
    pub fn of(k: usize) -> Self {
        // The integrand is smooth and vanishes at both ends, so the trapezoid rule converges fast.
        const STEP: f64 = 0.125;
        let point = |index: i32| {
            let z = index as f64 * STEP;
            (z, k as f64 * STEP * (-z * z / 2.0).exp() / TAU.sqrt(), normal_cdf(z))
        };
        Self { k: k as i32, grid: (-48..=72).map(point).collect() }
    }

    /// The probability of a range above `width`.
    pub fn survival(&self, width: f64) -> f64 {
        let beyond = |&(z, weight, below): &(f64, f64, f64)| {
            weight * (below.powi(self.k - 1) - (below - normal_cdf(z - width)).powi(self.k - 1))
        };
        self.grid.iter().map(beyond).sum::<f64>().clamp(0.0, 1.0)
    }

    /// The width that the range exceeds with the given probability.
    pub fn exceeded_with(&self, probability: f64) -> f64 {
        let (mut low, mut high) = (0.0, 16.0);
        while high - low > 1e-10 {
            let middle = (low + high) / 2.0;
            *(if self.survival(middle) > probability { &mut low } else { &mut high }) = middle;
        }
        high
    }
}
