//! How far a mean rank could move on another sample of datasets.

use super::Leaderboard;
use crate::model::stable_hash;

const RESAMPLES: usize = 1000;
/// The resamples beyond each end of a 95% interval.
const TAIL: usize = RESAMPLES / 40;
/// The normal quantile that leaves the same tail.
const Z: f64 = 1.959_963_984_540_054;
/// Up to this many datasets are resampled. With more, the expansion is closer to the true
/// bootstrap distribution than [`RESAMPLES`] draws are, and costs one pass.
const MAX_RESAMPLED: usize = 50;

impl Leaderboard {
    /// The 95% percentile bootstrap interval of a challenger's mean rank, over datasets. It needs
    /// two ranked datasets. The same table always gives the same interval.
    pub fn interval(&self, challenger: usize) -> Option<(f64, f64)> {
        let n = self.ranked.len();
        if n < 2 {
            return None;
        }
        let ranks = self.doubled_ranks_of(challenger);
        let (low, high) = if n <= MAX_RESAMPLED {
            resampled(ranks, self.resamples.get_or_init(|| draw(n)))
        } else {
            expanded(ranks)
        };
        Some((low / 2.0, high / 2.0))
    }
}

/// The datasets of each resample in turn, from the hash behind seeds, which never changes.
fn draw(datasets: usize) -> Vec<u8> {
    let pick = |draw: u32| (stable_hash([&draw.to_le_bytes()]) % datasets as u64) as u8;
    (0..(RESAMPLES * datasets) as u32).map(pick).collect()
}

fn resampled(values: &[u32], mut draws: &[u8]) -> (f64, f64) {
    let mut sums = [0; RESAMPLES];
    for sum in &mut sums {
        let mut resample;
        (resample, draws) = draws.split_at(values.len());
        // A slice pattern, because it is several times as quick as an iterator when unoptimised.
        while let [dataset, rest @ ..] = resample {
            *sum += values[*dataset as usize];
            resample = rest;
        }
    }
    let mut mean_at = |index| *sums.select_nth_unstable(index).1 as f64 / values.len() as f64;
    (mean_at(TAIL), mean_at(RESAMPLES - 1 - TAIL))
}

/// The quantiles of the resampled mean, from the Cornish-Fisher expansion of its distribution.
fn expanded(values: &[u32]) -> (f64, f64) {
    let n = values.len() as f64;
    let mean = values.iter().map(|&value| value as f64).sum::<f64>() / n;
    let (mut second, mut third, mut least, mut most) = (0.0, 0.0, mean, mean);
    for &value in values {
        let gap = value as f64 - mean;
        second += gap * gap / n;
        third += gap * gap * gap / n;
        (least, most) = (least.min(value as f64), most.max(value as f64));
    }
    if second == 0.0 {
        return (mean, mean);
    }
    let centre = mean + (Z * Z - 1.0) * third / (6.0 * n * second);
    let reach = Z * (second / n).sqrt();
    ((centre - reach).clamp(least, mean), (centre + reach).clamp(mean, most))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expansion_agrees_with_resampling() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let skewed = |_| 2 + rng.u32(..19).min(rng.u32(..19));
            let ranks: Vec<_> = (0..=MAX_RESAMPLED).map(skewed).collect();
            let (drawn, derived) = (resampled(&ranks, &draw(ranks.len())), expanded(&ranks));
            let slack = 0.08 * (drawn.1 - drawn.0);
            assert!((drawn.0 - derived.0).abs() < slack, "{drawn:?} {derived:?}");
            assert!((drawn.1 - derived.1).abs() < slack, "{drawn:?} {derived:?}");
        }
    }
}
