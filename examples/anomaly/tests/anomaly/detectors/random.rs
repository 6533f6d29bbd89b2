//! The baseline: its AUROC is 0.5, and its average precision the share of anomalies.

use bench_core::prelude::*;
use fastrand::Rng;

use super::Detector;

#[challenger(tags("baseline"), sources("tests/anomaly/detectors/random.rs"))]
fn random(seed: Seed) -> impl Detector {
    Random(Rng::with_seed(seed.get()))
}

struct Random(Rng);

impl Detector for Random {
    fn start(&mut self, _: usize) {}

    fn score(&mut self, _: &[f64]) -> f64 {
        self.0.f64()
    }

    fn learn(&mut self, _: &[f64]) {}
}
