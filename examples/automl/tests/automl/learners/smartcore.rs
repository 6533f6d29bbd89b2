//! Classifiers from the smartcore crate.

use bench_core::{
    anyhow,
    ndarray::{Array2, Axis, concatenate},
    prelude::*,
};
use smartcore::{
    linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters},
    neighbors::knn_classifier::{KNNClassifier, KNNClassifierParameters},
};

use super::{Classifier, class_count, softmax};

/// With the penalty that scikit-learn has by default, so the two should agree.
#[challenger(sources("tests/automl/learners/smartcore.rs"))]
fn smartcore_logistic() -> impl Classifier {
    Adapter::new(|x, y| {
        let penalised = LogisticRegressionParameters::default().with_alpha(1.0);
        let model = LogisticRegression::fit(x, &y.to_vec(), penalised)?;
        Ok(Box::new(move |x| {
            let mut scores = x.dot(&model.coefficients().t()) + model.intercept().t();
            // Of two classes, only the second has a score.
            if scores.ncols() == 1 {
                scores = concatenate![Axis(1), Array2::zeros(scores.dim()), scores];
            }
            Ok(softmax(scores))
        }))
    })
}

#[challenger(k = [15], sources("tests/automl/learners/smartcore.rs"))]
fn smartcore_knn(k: usize) -> impl Classifier {
    Adapter::new(move |x, y| {
        let parameters = KNNClassifierParameters::default().with_k(k);
        let (model, classes) = (KNNClassifier::fit(x, &y.to_vec(), parameters)?, class_count(y));
        Ok(Box::new(move |x| {
            Ok(Array2::from_shape_vec((x.nrows(), classes), model.predict_proba(x)?.concat())?)
        }))
    })
}

type Predict = Box<dyn Fn(&Array2<f64>) -> Result<Array2<f64>>>;

/// For a library in which fitting makes the model.
struct Adapter<Fit> {
    fit: Fit,
    fitted: Option<Predict>,
}

impl<Fit: Fn(&Array2<f64>, &[usize]) -> Result<Predict>> Adapter<Fit> {
    fn new(fit: Fit) -> Self {
        Self { fit, fitted: None }
    }
}

impl<Fit: Fn(&Array2<f64>, &[usize]) -> Result<Predict>> Classifier for Adapter<Fit> {
    fn fit(&mut self, x: &Array2<f64>, y: &[usize]) -> Result<()> {
        self.fitted = Some((self.fit)(x, y)?);
        Ok(())
    }

    fn predict(&self, x: &Array2<f64>) -> Result<Array2<f64>> {
        self.fitted.as_ref().ok_or_else(|| anyhow!("it has not been fitted"))?(x)
    }
}
