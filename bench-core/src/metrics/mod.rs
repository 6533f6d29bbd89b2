//! Scoring functions, equal to scikit-learn's, ties included.
//!
//! Each takes the truth first and the prediction second, as anything that can be iterated: arrays
//! and views of any ndarray version, vectors, slices and iterators. Unequal lengths, no rows, NaN,
//! an infinity and an undefined score are errors.
//!
//! ```
//! use bench_core::{metrics, ndarray::array};
//!
//! assert_eq!(metrics::mae(&array![1.0, 2.0], &[1.5, 2.5])?, 0.5);
//! assert_eq!(metrics::accuracy(["cat", "dog"], ["cat", "cat"])?, 0.5);
//! assert_eq!(metrics::roc_auc([false, true, true], [0.2, 0.2, 0.9])?, 0.75);
//! # Ok::<(), bench_core::Error>(())
//! ```

mod input;
mod labels;
mod probabilities;
mod ranking;
mod regression;

pub use input::Number;
pub use labels::{accuracy, balanced_accuracy, macro_f1};
pub use probabilities::{log_loss, multiclass_log_loss, multiclass_roc_auc};
pub use ranking::{average_precision, roc_auc};
pub use regression::{cv_rmse, mae, r2, rmse};

/// The mean, by Neumaier's summation, whose error does not grow with the number of terms.
fn mean(terms: impl IntoIterator<Item = f64>) -> f64 {
    let (mut sum, mut lost, mut count) = (0.0_f64, 0.0, 0.0);
    for term in terms {
        let next = sum + term;
        lost += if sum.abs() >= term.abs() { sum - next + term } else { term - next + sum };
        sum = next;
        count += 1.0;
    }
    (sum + lost) / count
}
