//! Which classifier gives the best probabilities, over ten folds of each task?

mod learners;
mod preparation;
mod tasks;

use std::iter;

use bench_core::{
    Value, metrics,
    ndarray::{Array2, ArrayView1, Axis},
    prelude::*,
};

use crate::{learners::Classifier, preparation::Preparation, tasks::Task};

bench_core::main!();

/// Each fold is a case, with a seed of its own that all learners share.
#[protocol(
    fold = 0..tasks::FOLDS,
    average(fold),
    minimize(log_loss),
    maximize(accuracy, balanced_accuracy),
    ties(log_loss = 1e-3),
    tolerance(log_loss = 0.01, accuracy = 0.02, balanced_accuracy = 0.03)
)]
fn cross_validation(
    fold: usize,
    learner: &mut dyn Classifier,
    task: &Task,
    seed: Seed,
    bag: &Bag,
) -> Result<()> {
    let split = task.split(fold, seed)?;
    let [x_train, x_test] = [&split.train, &split.test].map(|rows| task.x.select(Axis(0), rows));
    let [y_train, truth] = [&split.train, &split.test].map(|rows| task.classes_of(rows));

    let preparation = Preparation::learn(&x_train, &y_train);
    let [x_train, x_test] = [x_train, x_test].map(|x| preparation.features(x));
    let y_train = preparation.classes(&y_train);

    bag.step("fit", || learner.fit(&x_train, &y_train))?;
    let chances = bag.step("predict", || learner.predict(&x_test))?;
    let chances = preparation.for_all_classes(&chances, task.y.names.len())?;
    let predicted: Vec<usize> = chances.rows().into_iter().map(likeliest).collect();

    bag.record("log_loss", metrics::multiclass_log_loss(&truth, chances.rows())?);
    bag.record("accuracy", metrics::accuracy(&truth, &predicted)?);
    bag.record("balanced_accuracy", metrics::balanced_accuracy(&truth, &predicted)?);
    if let Some(losses) = learner.losses() {
        bag.convergence("training loss", (1..=losses.len()).map(|epoch| epoch as f64), losses);
    }
    predictions(task, &split.test, &predicted, &chances)?.save(bag.file("predictions.csv")?)
}

/// Of equally likely classes, the first.
fn likeliest(chances: ArrayView1<f64>) -> usize {
    (0..chances.len()).fold(0, |best, at| if chances[at] > chances[best] { at } else { best })
}

fn predictions(
    task: &Task,
    rows: &[usize],
    predicted: &[usize],
    chances: &Array2<f64>,
) -> Result<Results> {
    let name = |&class: &usize| Value::from(task.y.names[class].as_str());
    let labels = [
        ("row".to_owned(), rows.iter().map(|&row| row.into()).collect()),
        ("truth".to_owned(), task.classes_of(rows).iter().map(name).collect()),
        ("predicted".to_owned(), predicted.iter().map(name).collect()),
    ];
    let chances = iter::zip(&task.y.names, chances.columns()).map(|(class, chances)| {
        (format!("p({class})"), chances.iter().map(|&chance| chance.into()).collect())
    });
    Results::from_columns(labels.into_iter().chain(chances))
}
