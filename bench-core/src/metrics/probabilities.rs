//! Scores of predicted probabilities.

use anyhow::{Context, ensure};

use super::{
    input::{BinaryLabels, Number, for_each_pair},
    mean, roc_auc,
};
use crate::Result;

/// How far from 1 a row may sum: enough for `f32` and for probabilities that were printed.
const SUM_TOLERANCE: f64 = 1e-3;

/// The cross-entropy of two classes in nats, given the probability of the positive one. Lower is
/// better.
///
/// The truth is as for [`roc_auc`]. Probabilities are kept `f64::EPSILON` away from 0 and 1.
pub fn log_loss(
    truth: impl IntoIterator<Item: Number>,
    probabilities: impl IntoIterator<Item: Number>,
) -> Result<f64> {
    const METRIC: &str = "log loss";
    let (mut labels, mut losses) = (BinaryLabels::default(), Vec::new());
    for_each_pair(METRIC, truth, probabilities, |index, label, chance| {
        let positive = labels.is_positive(METRIC, index, label.to_f64())?;
        let chance = probability(METRIC, index, chance)?;
        losses.push(surprise(if positive { chance } else { 1.0 - chance }));
        Ok(())
    })?;
    Ok(mean(losses))
}

/// [`log_loss`] for any number of classes.
///
/// The truth holds class numbers from 0. Each row holds one probability per class and sums to 1:
/// pass `matrix.rows()` or a `&Vec<Vec<f64>>`.
pub fn multiclass_log_loss(
    truth: impl IntoIterator<Item: Number>,
    rows: impl IntoIterator<Item: IntoIterator<Item: Number>>,
) -> Result<f64> {
    let Forecast { truth, classes } = Forecast::new("log loss", truth, rows)?;
    Ok(mean(truth.iter().enumerate().map(|(row, &class)| surprise(classes[class][row]))))
}

/// The mean [`roc_auc`] of each class against the rest. Every class must occur.
///
/// The arguments are as for [`multiclass_log_loss`].
pub fn multiclass_roc_auc(
    truth: impl IntoIterator<Item: Number>,
    rows: impl IntoIterator<Item: IntoIterator<Item: Number>>,
) -> Result<f64> {
    let Forecast { truth, classes } = Forecast::new("ROC AUC", truth, rows)?;
    let areas = classes.iter().enumerate().map(|(class, chances)| {
        roc_auc(truth.iter().map(|&label| label == class), chances)
            .with_context(|| format!("cannot score class {class} against the rest"))
    });
    Ok(mean(areas.collect::<Result<Vec<_>>>()?))
}

fn surprise(chance: f64) -> f64 {
    -chance.clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln()
}

fn probability(metric: &str, index: usize, value: impl Number) -> Result<f64> {
    let value = value.to_f64();
    ensure!(
        (0.0..=1.0).contains(&value),
        "{metric} needs probabilities from 0 to 1, but the prediction at index {index} holds {value}"
    );
    Ok(value)
}

struct Forecast {
    truth: Vec<usize>,
    /// For each class, its probability in each row.
    classes: Vec<Vec<f64>>,
}

impl Forecast {
    fn new(
        metric: &str,
        labels: impl IntoIterator<Item: Number>,
        rows: impl IntoIterator<Item: IntoIterator<Item: Number>>,
    ) -> Result<Self> {
        let (mut truth, mut classes, mut chances) = (Vec::new(), Vec::new(), Vec::new());
        for_each_pair(metric, labels, rows, |index, label, row| {
            for chance in row {
                chances.push(probability(metric, index, chance)?);
            }
            if index == 0 {
                classes.resize(chances.len(), Vec::new());
            }
            let (label, count, sum) = (label.to_f64(), classes.len(), chances.iter().sum::<f64>());
            ensure!(
                chances.len() == count && (sum - 1.0).abs() <= SUM_TOLERANCE,
                "{metric} needs rows of {count} probabilities that sum to 1, but the row at index \
                 {index} has {} that sum to {sum}",
                chances.len(),
            );
            ensure!(
                label.fract() == 0.0 && (0.0..count as f64).contains(&label),
                "{metric} needs class numbers from 0 to {}, but the true label at index {index} is \
                 {label}",
                count - 1,
            );
            truth.push(label as usize);
            classes.iter_mut().zip(chances.drain(..)).for_each(|(class, p)| class.push(p));
            Ok(())
        })?;
        Ok(Self { truth, classes })
    }
}
