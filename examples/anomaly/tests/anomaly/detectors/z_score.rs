//! How many standard deviations a point lies from the mean of the latest ones.

use std::collections::VecDeque;

use bench_core::prelude::*;

use super::Detector;

/// Keeps the score finite where a feature has been constant.
const MIN_VARIANCE: f64 = 1e-6;

#[challenger(window = [64, 256], sources("tests/anomaly/detectors/z_score.rs"))]
fn z_score(window: usize) -> impl Detector {
    ZScore { window, features: Vec::new() }
}

struct ZScore {
    window: usize,
    features: Vec<Rolling>,
}

impl Detector for ZScore {
    fn start(&mut self, features: usize) {
        self.features = vec![Rolling::default(); features];
    }

    /// The length of the vector of the features' z-scores.
    fn score(&mut self, point: &[f64]) -> f64 {
        let squares = self.features.iter().zip(point).map(|(feature, &x)| feature.z_squared(x));
        squares.sum::<f64>().sqrt()
    }

    fn learn(&mut self, point: &[f64]) {
        for (feature, &x) in self.features.iter_mut().zip(point) {
            feature.push(x, self.window);
        }
    }
}

#[derive(Clone, Default)]
struct Rolling {
    latest: VecDeque<f64>,
    sum: f64,
    sum_of_squares: f64,
}

impl Rolling {
    fn push(&mut self, x: f64, window: usize) {
        self.latest.push_back(x);
        let leaving = if self.latest.len() > window { self.latest.pop_front() } else { None };
        let leaving = leaving.unwrap_or(0.0);
        self.sum += x - leaving;
        self.sum_of_squares += x * x - leaving * leaving;
    }

    fn z_squared(&self, x: f64) -> f64 {
        let count = self.latest.len().max(1) as f64;
        let mean = self.sum / count;
        let variance = self.sum_of_squares / count - mean * mean;
        (x - mean) * (x - mean) / variance.max(MIN_VARIANCE)
    }
}
