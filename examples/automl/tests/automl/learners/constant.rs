//! The baseline: every row gets the classes' shares of the training rows.

use bench_core::{ndarray::Array2, prelude::*};

use super::{Classifier, class_count};

#[challenger(tags("baseline"), sources("tests/automl/learners/constant.rs"))]
fn constant() -> impl Classifier {
    Shares(Vec::new())
}

struct Shares(Vec<f64>);

impl Classifier for Shares {
    fn fit(&mut self, _: &Array2<f64>, y: &[usize]) -> Result<()> {
        let share = |class| y.iter().filter(|&&it| it == class).count() as f64 / y.len() as f64;
        self.0 = (0..class_count(y)).map(share).collect();
        Ok(())
    }

    fn predict(&self, x: &Array2<f64>) -> Result<Array2<f64>> {
        Ok(Array2::from_shape_fn((x.nrows(), self.0.len()), |(_, class)| self.0[class]))
    }
}
