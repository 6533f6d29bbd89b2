//! Which streaming detector finds anomalies best, and how fast?

mod datasets;
mod detectors;
mod gaussian;
mod stream;

use bench_core::{metrics, prelude::*};

use crate::{detectors::Detector, stream::Stream};

bench_core::main!();

/// Test, then train: a detector scores each point before it learns it.
///
/// Platforms round `ln` and `cos` differently, which can reorder nearly equal scores. The
/// tolerances leave room for that.
#[protocol(
    maximize(auroc, average_precision),
    minimize(per_point_ms),
    tradeoff(auroc, per_point_ms),
    tolerance(auroc = 0.005, average_precision = 0.01, per_point_ms = off)
)]
fn prequential(
    detector: &mut dyn Detector,
    stream: &Stream,
    limits: Limits,
    bag: &Bag,
) -> Result<()> {
    let stream = stream.head(limits.cap_rows(stream.len())).scaled();
    let warm_up = stream.warm_up();
    let truth = &stream.anomalous()[warm_up..];
    if !(truth.contains(&true) && truth.contains(&false)) {
        return bag.skip("the points after the warm-up are all normal, or all anomalous");
    }

    let scores: Vec<f64> = bag.step("detect", || {
        detector.start(stream.features());
        let test_then_train = |point| {
            let score = detector.score(point);
            detector.learn(point);
            score
        };
        stream.points().map(test_then_train).collect()
    });

    bag.record("auroc", metrics::roc_auc(truth, &scores[warm_up..])?);
    bag.record("average_precision", metrics::average_precision(truth, &scores[warm_up..])?);
    bag.record("per_point_ms", bag.step_total("detect").div_f64(stream.len() as f64));
    bag.record("points", stream.len());
    Ok(())
}
