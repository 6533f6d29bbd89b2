//! Scores of how well a detector or classifier orders two classes.

use anyhow::ensure;

use super::{
    input::{BinaryLabels, Number, finite, for_each_pair},
    mean,
};
use crate::Result;

/// The area under the ROC curve: the chance that a positive outscores a negative, with a tie
/// counting one half. Higher is better.
///
/// The truth is `false` and `true`, 0 and 1, or -1 and 1, and both classes must occur.
pub fn roc_auc(
    truth: impl IntoIterator<Item: Number>,
    scores: impl IntoIterator<Item: Number>,
) -> Result<f64> {
    let Sorted { positives, negatives } = Sorted::new("ROC AUC", truth, scores)?;
    ensure!(
        !positives.is_empty() && !negatives.is_empty(),
        "ROC AUC is undefined: the truth holds {} positives and {} negatives, and both must occur",
        positives.len(),
        negatives.len(),
    );
    let (mut below, mut not_above, mut half_wins) = (0, 0, 0_u128);
    for &score in &positives {
        below += negatives[below..].iter().take_while(|&&other| other < score).count();
        not_above += negatives[not_above..].iter().take_while(|&&other| other <= score).count();
        half_wins += (below + not_above) as u128;
    }
    Ok(half_wins as f64 / (2.0 * positives.len() as f64 * negatives.len() as f64))
}

/// The area under the precision-recall curve, summed in steps without interpolation. Higher is
/// better.
///
/// The truth is as for [`roc_auc`]. As in scikit-learn, a truth without positives gives 0, and logs
/// a warning.
pub fn average_precision(
    truth: impl IntoIterator<Item: Number>,
    scores: impl IntoIterator<Item: Number>,
) -> Result<f64> {
    let Sorted { positives, negatives } = Sorted::new("average precision", truth, scores)?;
    if positives.is_empty() {
        tracing::warn!("average precision is 0 by convention: the truth holds no positives");
        return Ok(0.0);
    }
    let (mut hits, mut alarms) = (&positives[..], &negatives[..]);
    Ok(mean(positives.iter().map(|&threshold| {
        for flagged in [&mut hits, &mut alarms] {
            *flagged = &flagged[flagged.iter().take_while(|&&score| score < threshold).count()..];
        }
        hits.len() as f64 / (hits.len() + alarms.len()) as f64
    })))
}

/// Each class's scores in ascending order, as integers, which sort faster than floats.
struct Sorted {
    positives: Vec<i64>,
    negatives: Vec<i64>,
}

impl Sorted {
    fn new(
        metric: &str,
        truth: impl IntoIterator<Item: Number>,
        scores: impl IntoIterator<Item: Number>,
    ) -> Result<Self> {
        let mut classes = [Vec::new(), Vec::new()];
        let mut labels = BinaryLabels::default();
        for_each_pair(metric, truth, scores, |index, label, score| {
            let positive = labels.is_positive(metric, index, label.to_f64())?;
            classes[usize::from(positive)].push(sort_key(finite(metric, "score", index, score)?));
            Ok(())
        })?;
        classes.iter_mut().for_each(|class| class.sort_unstable());
        let [negatives, positives] = classes;
        Ok(Self { positives, negatives })
    }
}

/// An integer that orders as `score` does, and is the same for both zeros.
#[inline]
fn sort_key(score: f64) -> i64 {
    let magnitude = score.abs().to_bits().cast_signed();
    if score < 0.0 { -magnitude } else { magnitude }
}
