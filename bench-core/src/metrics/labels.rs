//! Scores of predicted classes. A label is anything that can be ordered: a number, a string, an enum.

use std::cmp::Ordering;

use anyhow::ensure;

use super::{input::for_each_pair, mean};
use crate::Result;

/// The share of labels that were predicted exactly. Higher is better.
pub fn accuracy<T: PartialOrd>(
    truth: impl IntoIterator<Item = T>,
    predicted: impl IntoIterator<Item = T>,
) -> Result<f64> {
    let pairs = pairs("accuracy", truth, predicted)?;
    Ok(pairs.iter().filter(|(a, b)| a == b).count() as f64 / pairs.len() as f64)
}

/// The mean recall of the classes that occur in the truth. Higher is better.
pub fn balanced_accuracy<T: PartialOrd>(
    truth: impl IntoIterator<Item = T>,
    predicted: impl IntoIterator<Item = T>,
) -> Result<f64> {
    let classes = tally(&pairs("balanced accuracy", truth, predicted)?);
    let present = classes.iter().filter(|class| class.found + class.missed > 0.0);
    Ok(mean(present.map(|class| class.found / (class.found + class.missed))))
}

/// The mean F1 score of the classes that are true or predicted. Higher is better.
pub fn macro_f1<T: PartialOrd>(
    truth: impl IntoIterator<Item = T>,
    predicted: impl IntoIterator<Item = T>,
) -> Result<f64> {
    let classes = tally(&pairs("macro F1", truth, predicted)?);
    let f1 = |class: &Class| class.found / (class.found + (class.missed + class.imagined) / 2.0);
    Ok(mean(classes.iter().map(f1)))
}

fn pairs<T: PartialOrd>(
    metric: &str,
    truth: impl IntoIterator<Item = T>,
    predicted: impl IntoIterator<Item = T>,
) -> Result<Vec<(T, T)>> {
    let mut pairs = Vec::new();
    for_each_pair(metric, truth, predicted, |index, truth, predicted| {
        let comparable = truth.partial_cmp(&predicted).is_some();
        ensure!(comparable, "{metric} is undefined: a label at index {index} is NaN");
        pairs.push((truth, predicted));
        Ok(())
    })?;
    Ok(pairs)
}

/// True positives, false negatives and false positives.
struct Class {
    found: f64,
    missed: f64,
    imagined: f64,
}

fn tally<T: PartialOrd>(pairs: &[(T, T)]) -> Vec<Class> {
    #[derive(PartialEq)]
    enum Event {
        Found,
        Missed,
        Imagined,
    }
    let mut events = Vec::with_capacity(pairs.len());
    for (truth, predicted) in pairs {
        if truth == predicted {
            events.push((truth, Event::Found));
        } else {
            events.extend([(truth, Event::Missed), (predicted, Event::Imagined)]);
        }
    }
    events.sort_unstable_by(|a, b| a.0.partial_cmp(b.0).unwrap_or(Ordering::Equal));
    let class = |events: &[(&T, Event)]| {
        let count = |kind| events.iter().filter(|(_, event)| *event == kind).count() as f64;
        Class {
            found: count(Event::Found),
            missed: count(Event::Missed),
            imagined: count(Event::Imagined),
        }
    };
    events.chunk_by(|a, b| a.0 == b.0).map(class).collect()
}
