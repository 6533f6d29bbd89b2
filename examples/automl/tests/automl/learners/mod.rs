//! The algorithms under test.

mod constant;
mod python;
mod sgd;
mod smartcore;

use bench_core::{Result, ndarray::Array2};

/// Gets standardised features with no missing value, and classes that count from 0 without gaps.
pub trait Classifier {
    fn fit(&mut self, x: &Array2<f64>, y: &[usize]) -> Result<()>;

    /// For each row, the probability of each class.
    fn predict(&self, x: &Array2<f64>) -> Result<Array2<f64>>;

    /// For an iterative learner, its training loss after each epoch.
    fn losses(&self) -> Option<&[f64]> {
        None
    }
}

fn class_count(y: &[usize]) -> usize {
    y.iter().max().map_or(0, |last| last + 1)
}

/// Turns each row of scores into probabilities.
fn softmax(mut scores: Array2<f64>) -> Array2<f64> {
    for mut row in scores.rows_mut() {
        let highest = row.fold(f64::NEG_INFINITY, |highest, &score| highest.max(score));
        row.mapv_inplace(|score| (score - highest).exp());
        row /= row.sum();
    }
    scores
}
