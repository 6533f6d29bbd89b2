//! Streams that are drawn from the seed.

use bench_core::{bail, ndarray::Array2, prelude::*};
use fastrand::Rng;

use crate::{gaussian::gaussian, stream::Stream};

const ANOMALY_RATE: f64 = 0.05;

/// Three clusters. The anomalies lie anywhere, also between them.
#[dataset(features = [2, 16], tags("tables"))]
fn clusters(features: usize, seed: Seed) -> Result<Stream> {
    let mut rng = Rng::with_seed(seed.get());
    let centres = Array2::from_shape_simple_fn((3, features), || 12.0 * rng.f64());
    draw(1000, features, rng, |rng, time, feature, is_anomalous| match is_anomalous {
        true => 12.0 * rng.f64(),
        false => centres[[time % 3, feature]] + gaussian(rng),
    })
}

/// One cluster that moves, so that what was normal becomes anomalous. The anomalies scatter around
/// it three times as widely.
#[dataset(change = ["abrupt", "gradual"], tags("drift"))]
fn drifting(change: &str, seed: Seed) -> Result<Stream> {
    let distance: fn(usize) -> f64 = match change {
        "abrupt" => |time| 4.0 * (time / 900) as f64,
        "gradual" => |time| time as f64 / 200.0,
        _ => bail!("`{change}` is no kind of change; give `abrupt` or `gradual`"),
    };
    draw(2500, 4, Rng::with_seed(seed.get()), |rng, time, feature, is_anomalous| {
        let centre = if feature % 2 == 0 { distance(time) } else { -distance(time) };
        centre + gaussian(rng) * if is_anomalous { 3.0 } else { 1.0 }
    })
}

/// Picks the anomalies, and then asks for each value by time, feature and label.
fn draw(
    len: usize,
    features: usize,
    mut rng: Rng,
    value: impl Fn(&mut Rng, usize, usize, bool) -> f64,
) -> Result<Stream> {
    let anomalous: Vec<bool> = (0..len).map(|_| rng.f64() < ANOMALY_RATE).collect();
    let value = |(time, feature)| value(&mut rng, time, feature, anomalous[time]);
    Stream::new(Array2::from_shape_fn((len, features), value), anomalous)
}
