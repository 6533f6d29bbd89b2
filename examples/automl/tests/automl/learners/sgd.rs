//! Softmax regression by stochastic gradient descent: an iterative learner that uses its seed.

use bench_core::{
    metrics,
    ndarray::{Array1, Array2, Axis},
    prelude::*,
};
use fastrand::Rng;

use super::{Classifier, class_count, softmax};

const EPOCHS: usize = 20;
const BATCH: usize = 32;

#[challenger(rate = [0.05, 0.5], sources("tests/automl/learners/sgd.rs"))]
fn sgd(rate: f64, seed: Seed) -> impl Classifier {
    let (weights, biases, losses) = Default::default();
    Sgd { rate, rng: Rng::with_seed(seed.get()), weights, biases, losses }
}

struct Sgd {
    rate: f64,
    rng: Rng,
    /// By feature and class.
    weights: Array2<f64>,
    biases: Array1<f64>,
    losses: Vec<f64>,
}

impl Classifier for Sgd {
    fn fit(&mut self, x: &Array2<f64>, y: &[usize]) -> Result<()> {
        self.biases = Array1::zeros(class_count(y));
        self.weights = Array2::zeros((x.ncols(), self.biases.len()));
        let mut rows: Vec<usize> = (0..y.len()).collect();
        for _ in 0..EPOCHS {
            self.rng.shuffle(&mut rows);
            for batch in rows.chunks(BATCH) {
                let x = x.select(Axis(0), batch);
                let mut errors = self.predict(&x)?;
                for (at, &row) in batch.iter().enumerate() {
                    errors[[at, y[row]]] -= 1.0;
                }
                let step = -self.rate / BATCH as f64;
                self.weights.scaled_add(step, &x.t().dot(&errors));
                self.biases.scaled_add(step, &errors.sum_axis(Axis(0)));
            }
            self.losses.push(metrics::multiclass_log_loss(y, self.predict(x)?.rows())?);
        }
        Ok(())
    }

    fn predict(&self, x: &Array2<f64>) -> Result<Array2<f64>> {
        Ok(softmax(x.dot(&self.weights) + &self.biases))
    }

    fn losses(&self) -> Option<&[f64]> {
        Some(&self.losses)
    }
}
