//! The metrics.

use bench_core::{Result, metrics::*, ndarray::array};
use serde_json::{Value, from_value};

use crate::support::{assert_close, assert_fails, reference};

#[test]
fn arrays_views_vectors_and_slices_all_serve() {
    let (truth, predicted) = (array![1.0, 3.0], vec![2.0_f32, 2.0]);
    let matrix = array![[2.0, 0.0], [2.0, 0.0]];
    assert_eq!(cv_rmse(&truth, &predicted).unwrap(), 0.5);
    assert_eq!(cv_rmse(truth.view(), &predicted[..]).unwrap(), 0.5);
    assert_eq!(cv_rmse(&truth.view(), matrix.column(0)).unwrap(), 0.5);
    assert_eq!(cv_rmse([-1, -3], [-2, -2]).unwrap(), 0.5);
    assert_eq!(accuracy(&array![1, 2], &vec![1, 1]).unwrap(), 0.5);
    assert_close(multiclass_log_loss([0, 1], (matrix * 0.0 + 0.5).rows()).unwrap(), 2_f64.ln());
}

#[test]
fn undefined_scores_are_errors() {
    assert_fails(rmse([1, 2, 3], [1]), &["3 true values and 1 predictions"]);
    assert_fails(macro_f1([1], [1, 2]), &["1 true values and 2 predictions"]);
    assert_fails(mae([0; 0], [0; 0]), &["no rows"]);
    assert_fails(r2([1.0, 2.0], [1.0, f64::NAN]), &["prediction at index 1 is NaN"]);
    assert_fails(rmse([1e200], [-1e200]), &["overflows"]);
    assert_fails(cv_rmse([-1, 1], [0, 0]), &["mean of zero"]);
    assert_fails(cv_rmse([0.1, 0.2, -0.3], [0, 0, 0]), &["mean of zero"]);
    assert_fails(accuracy([f64::NAN], [1.0]), &["NaN"]);
    assert_fails(roc_auc([1, 1], [0.1, 0.2]), &["0 negatives"]);
    assert_fails(roc_auc([0.1, 0.2], [0, 1]), &["pass the truth first"]);
    assert_fails(roc_auc([-1, 0, 1], [1, 2, 3]), &["two classes"]);
    assert_fails(log_loss([1], [1.5]), &["from 0 to 1"]);
    assert_fails(multiclass_log_loss([0], [[0.5, 0.2]]), &["sum to 0.7"]);
    assert_fails(multiclass_log_loss([2], [[0.5, 0.5]]), &["from 0 to 1"]);
}

#[test]
fn ranking_scores_match_their_definitions_under_ties() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let mut truth = vec![true, false];
        truth.extend((0..rng.usize(..30)).map(|_| rng.bool()));
        let levels = [-2.5, -1e-300, -0.0, 0.0, 0.5, 1e300];
        let scores: Vec<f64> = truth.iter().map(|_| rng.choice(levels).unwrap()).collect();
        let of =
            |class| scores.iter().zip(&truth).filter(move |pair| *pair.1 == class).map(|p| p.0);
        let (positives, negatives) = (of(true).count() as f64, of(false).count() as f64);
        let at_least = |class, bar| of(class).filter(|&score| score >= bar).count() as f64;
        let win = |a: &f64, b: &f64| f64::from(a > b) + f64::from(a == b) / 2.0;
        let wins: f64 = of(true).flat_map(|a| of(false).map(move |b| win(a, b))).sum();
        let precision = |bar| at_least(true, bar) / (at_least(true, bar) + at_least(false, bar));
        assert_close(roc_auc(&truth, &scores).unwrap(), wins / positives / negatives);
        let expected = of(true).map(precision).sum::<f64>() / positives;
        assert_close(average_precision(&truth, &scores).unwrap(), expected);
    }
}

fn score(metric: &str, case: &Value) -> Result<f64> {
    let list = |key: &str| from_value::<Vec<f64>>(case[key].clone()).unwrap();
    let rows = || from_value::<Vec<Vec<f64>>>(case["proba"].clone()).unwrap();
    let truth = list("y_true");
    match metric {
        "rmse" => rmse(truth, list("y_pred")),
        "mae" => mae(truth, list("y_pred")),
        "r2" => r2(truth, list("y_pred")),
        "accuracy" => accuracy(truth, list("y_pred")),
        "balanced_accuracy" => balanced_accuracy(truth, list("y_pred")),
        "macro_f1" => macro_f1(truth, list("y_pred")),
        "roc_auc" => roc_auc(truth, list("score")),
        "average_precision" => average_precision(truth, list("score")),
        "log_loss" if case["proba"].is_null() => log_loss(truth, list("score")),
        "log_loss" => multiclass_log_loss(truth, rows()),
        "roc_auc_ovr_macro" => multiclass_roc_auc(truth, rows()),
        other => panic!("no metric is called {other}"),
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_reference_case_matches_scikit_learn() {
    let reference = reference("metrics");
    for group in ["regression", "labels", "binary_scores", "multiclass_probabilities"] {
        for case in reference[group].as_array().unwrap() {
            for (metric, expected) in case["expected"].as_object().unwrap() {
                let (found, name) = (score(metric, case), &case["name"]);
                let matches = match (&found, expected.as_f64()) {
                    (Ok(found), Some(expected)) => (found - expected).abs() <= 1e-12,
                    (found, expected) => found.is_err() && expected.is_none(),
                };
                assert!(matches, "{metric} of {name}: {found:?}, not {expected}");
            }
        }
    }
}
