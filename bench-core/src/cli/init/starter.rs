//! Which average best finds the centre of data with outliers?
//!
//! Put your own types, challengers and datasets in the place of these.

use bench_core::prelude::*;

bench_core::main!();

/// What every challenger can do.
trait Estimator {
    fn centre(&self, sorted: &[f64]) -> f64;
}

/// What every dataset holds.
struct Sample {
    sorted: Vec<f64>,
    centre: f64,
}

struct TrimmedMean {
    percent: usize,
}

impl Estimator for TrimmedMean {
    fn centre(&self, sorted: &[f64]) -> f64 {
        let cut = sorted.len() * self.percent / 100;
        let kept = &sorted[cut..sorted.len() - cut];
        kept.iter().sum::<f64>() / kept.len() as f64
    }
}

#[challenger(percent = [0, 10, 25])]
fn trimmed_mean(percent: usize) -> impl Estimator {
    TrimmedMean { percent }
}

#[dataset(outliers = [2, 5, 10, 15, 20, 30])]
fn contaminated(outliers: usize) -> Sample {
    let value = |i: usize| (i as f64).sin() + if i < outliers { 50.0 } else { 0.0 };
    let mut sorted: Vec<f64> = (0..100).map(value).collect();
    sorted.sort_by(f64::total_cmp);
    Sample { sorted, centre: 0.0 }
}

#[protocol(minimize(error))]
fn locate(estimator: &mut dyn Estimator, sample: &Sample, bag: &Bag) -> Result<()> {
    let estimate = bag.step("estimate", || estimator.centre(&sample.sorted));
    bag.record("error", (estimate - sample.centre).abs());
    Ok(())
}
