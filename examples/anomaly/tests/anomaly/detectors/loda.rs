//! T. Pevný, "Loda: Lightweight on-line detector of anomalies", Machine Learning 102, 2016.
//!
//! Histograms of sparse random projections each estimate a density. This is the variant with two
//! alternating windows: one scores while the next fills.

use bench_core::prelude::*;
use fastrand::Rng;

use super::Detector;
use crate::gaussian::gaussian;

const PROJECTIONS: usize = 100;
const WINDOW: usize = 256;
const BIN_COUNTS: [usize; 6] = [2, 4, 8, 12, 20, 32];

#[challenger(sources("tests/anomaly/detectors/loda.rs"))]
fn loda(seed: Seed) -> impl Detector {
    Loda { rng: Rng::with_seed(seed.get()), projections: Vec::new(), seen: 0 }
}

struct Loda {
    rng: Rng,
    projections: Vec<Projection>,
    seen: usize,
}

impl Detector for Loda {
    fn start(&mut self, features: usize) {
        self.projections =
            (0..PROJECTIONS).map(|_| Projection::new(features, &mut self.rng)).collect();
    }

    fn score(&mut self, point: &[f64]) -> f64 {
        let surprises = self.projections.iter().map(|it| it.histogram.surprise(it.project(point)));
        surprises.sum::<f64>() / PROJECTIONS as f64
    }

    fn learn(&mut self, point: &[f64]) {
        self.seen += 1;
        let is_full = self.seen.is_multiple_of(WINDOW);
        // So that a short stream gets scores too, the first window is used each time it doubles.
        let has_doubled = self.seen < WINDOW && self.seen.is_power_of_two();
        for projection in &mut self.projections {
            projection.window.push(projection.project(point));
            if is_full || has_doubled {
                projection.histogram = Histogram::best(&projection.window);
            }
            if is_full {
                projection.window.clear();
            }
        }
    }
}

struct Projection {
    /// By feature: √d of the d have one.
    weights: Vec<(usize, f64)>,
    window: Vec<f64>,
    histogram: Histogram,
}

impl Projection {
    fn new(features: usize, rng: &mut Rng) -> Self {
        let mut chosen: Vec<usize> = (0..features).collect();
        rng.shuffle(&mut chosen);
        chosen.truncate((features as f64).sqrt().ceil() as usize);
        let weights = chosen.into_iter().map(|feature| (feature, gaussian(rng))).collect();
        Self { weights, window: Vec::new(), histogram: Histogram::new(&[0.0], 1) }
    }

    fn project(&self, point: &[f64]) -> f64 {
        self.weights.iter().map(|&(feature, weight)| point[feature] * weight).sum()
    }
}

struct Histogram {
    lowest: f64,
    range: f64,
    counts: Vec<f64>,
    total: f64,
}

impl Histogram {
    /// Chooses the number of bins by Birgé and Rozenholc's penalised likelihood.
    fn best(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let candidates = BIN_COUNTS.map(|bins| Self::new(&sorted, bins)).map(|it| (it.merit(), it));
        candidates.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are candidates").1
    }

    fn new(sorted: &[f64], bins: usize) -> Self {
        let lowest = sorted[0];
        let range = (sorted[sorted.len() - 1] - lowest).max(1e-9);
        let mut histogram =
            Self { lowest, range, counts: vec![0.0; bins], total: sorted.len() as f64 };
        let mut rest = sorted;
        for bin in 0..bins {
            let count = rest.partition_point(|&x| histogram.bin(x) == Some(bin));
            (histogram.counts[bin], rest) = (count as f64, &rest[count..]);
        }
        histogram
    }

    fn bin(&self, x: f64) -> Option<usize> {
        let (share, bins) = ((x - self.lowest) / self.range, self.counts.len());
        (0.0..=1.0).contains(&share).then(|| ((share * bins as f64) as usize).min(bins - 1))
    }

    fn merit(&self) -> f64 {
        let bins = self.counts.len() as f64;
        let filled = self.counts.iter().filter(|&&count| count > 0.0);
        let likelihood: f64 = filled.map(|count| count * (bins * count / self.total).ln()).sum();
        likelihood - (bins - 1.0 + bins.ln().powf(2.5))
    }

    /// The negative logarithm of the density. Every bin gets half a point more, so none is empty.
    fn surprise(&self, x: f64) -> f64 {
        let count = self.bin(x).map_or(0.0, |bin| self.counts[bin]);
        let width = self.range / self.counts.len() as f64;
        -((count + 0.5) / (self.total * width)).ln()
    }
}
