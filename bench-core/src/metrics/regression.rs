//! Scores of predicted numbers.

use anyhow::ensure;

use super::{
    input::{Number, finite, for_each_pair},
    mean,
};
use crate::Result;

/// The root of the mean squared error. Lower is better.
pub fn rmse(
    truth: impl IntoIterator<Item: Number>,
    predicted: impl IntoIterator<Item: Number>,
) -> Result<f64> {
    let fit = Fit::new("RMSE", truth, predicted)?;
    fit.score(fit.mean_squared_error().sqrt())
}

/// [`rmse`] over the magnitude of the truth's mean, which must not be zero. Lower is better.
pub fn cv_rmse(
    truth: impl IntoIterator<Item: Number>,
    predicted: impl IntoIterator<Item: Number>,
) -> Result<f64> {
    let fit = Fit::new("CV-RMSE", truth, predicted)?;
    let scale = mean(fit.truth.iter().copied()).abs();
    // Centred values have a mean that is only rounding noise.
    let noise = 1e-12 * mean(fit.truth.iter().map(|value| value.abs()));
    ensure!(scale > noise, "CV-RMSE is undefined: the true values have a mean of zero; use RMSE");
    fit.score(fit.mean_squared_error().sqrt() / scale)
}

/// The mean absolute error. Lower is better.
pub fn mae(
    truth: impl IntoIterator<Item: Number>,
    predicted: impl IntoIterator<Item: Number>,
) -> Result<f64> {
    let fit = Fit::new("MAE", truth, predicted)?;
    fit.score(mean(fit.errors.iter().map(|error| error.abs())))
}

/// The coefficient of determination, of two rows or more. Higher is better.
///
/// As in scikit-learn, a constant truth gives 1 for a perfect prediction. For any other it gives 0
/// and logs a warning.
pub fn r2(
    truth: impl IntoIterator<Item: Number>,
    predicted: impl IntoIterator<Item: Number>,
) -> Result<f64> {
    let fit = Fit::new("R²", truth, predicted)?;
    ensure!(fit.truth.len() > 1, "R² is undefined for a single row");
    let unexplained = fit.mean_squared_error();
    if unexplained == 0.0 {
        return Ok(1.0);
    }
    if fit.truth.iter().all(|&value| value == fit.truth[0]) {
        tracing::warn!("R² is 0 by convention: the true values are all equal");
        return Ok(0.0);
    }
    let centre = mean(fit.truth.iter().copied());
    fit.score(1.0 - unexplained / mean(fit.truth.iter().map(|value| (value - centre).powi(2))))
}

struct Fit {
    metric: &'static str,
    truth: Vec<f64>,
    errors: Vec<f64>,
}

impl Fit {
    fn new(
        metric: &'static str,
        truth: impl IntoIterator<Item: Number>,
        predicted: impl IntoIterator<Item: Number>,
    ) -> Result<Self> {
        let truth = truth.into_iter();
        let column = || Vec::with_capacity(truth.size_hint().0);
        let mut fit = Self { metric, truth: column(), errors: column() };
        for_each_pair(metric, truth, predicted, |index, truth, predicted| {
            let truth = finite(metric, "true value", index, truth)?;
            fit.errors.push(finite(metric, "prediction", index, predicted)? - truth);
            fit.truth.push(truth);
            Ok(())
        })?;
        Ok(fit)
    }

    fn mean_squared_error(&self) -> f64 {
        mean(self.errors.iter().map(|error| error * error))
    }

    fn score(&self, value: f64) -> Result<f64> {
        ensure!(value.is_finite(), "{} overflows: the errors are too large for f64", self.metric);
        Ok(value)
    }
}
