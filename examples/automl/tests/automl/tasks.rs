//! What the learners are tested on. Nothing uses the network until OpenML tasks are asked for.

use std::{env, path::Path};

use bench_core::{
    Skip,
    data::{Folds, Labels, Split, openml},
    ndarray::Array2,
    prelude::*,
};
use smartcore::dataset::{self, Dataset};

pub const FOLDS: usize = 10;

pub struct Task {
    /// A missing value is NaN.
    pub x: Array2<f64>,
    pub y: Labels,
    fixed_folds: Option<Folds>,
}

impl Task {
    pub fn split(&self, fold: usize, seed: Seed) -> Result<Split> {
        match &self.fixed_folds {
            Some(folds) => folds.get(fold),
            None => Folds::stratified(&self.y.codes, FOLDS, seed)?.get(fold),
        }
    }

    pub fn classes_of(&self, rows: &[usize]) -> Vec<usize> {
        rows.iter().map(|&row| self.y.codes[row]).collect()
    }
}

#[dataset(tags("shipped"))]
fn iris() -> Result<Task> {
    shipped(dataset::iris::load_dataset(), &["setosa", "versicolor", "virginica"])
}

#[dataset(tags("shipped"))]
fn breast_cancer() -> Result<Task> {
    shipped(dataset::breast_cancer::load_dataset(), &["malignant", "benign"])
}

fn shipped(data: Dataset<f32, u32>, classes: &[&str]) -> Result<Task> {
    let x = Array2::from_shape_vec((data.num_samples, data.num_features), data.data)?;
    let y = Labels {
        names: classes.iter().map(|&class| class.to_owned()).collect(),
        codes: data.target.iter().map(|&class| class as usize).collect(),
    };
    Ok(Task { x: x.mapv(f64::from), y, fixed_folds: None })
}

/// The CSV files in the folder that `AUTOML_DATA` names, each with its class in the last column.
#[dataset(file = from_variable("AUTOML_DATA", |it| files(Path::new(&it).join("*.csv"))), tags("real"))]
fn csv(file: DataFile) -> Result<Task> {
    let table = Table::read(&file)?;
    let last = table.names().len().saturating_sub(1);
    Ok(Task { x: table.one_hot(0..last)?, y: table.labels(last)?, fixed_folds: None })
}

/// The tasks of the suite that `AUTOML_SUITE` names, or those of `--param openml.task=59,1`.
#[dataset(name("openml"), task = from_variable("AUTOML_SUITE", openml::suite), tags("real"))]
fn openml_task(task: openml::Task) -> Result<Task> {
    let data = task.load()?;
    if data.problem != openml::Problem::Classification {
        return Err(Skip::new(format!("{} is no classification task", data.name)).into());
    }
    let (x, y) = (data.table.one_hot(&data.features)?, data.table.labels(&data.target)?);
    Ok(Task { x, y, fixed_folds: Some(data.folds) })
}

fn from_variable<T>(name: &str, values: impl FnOnce(String) -> Vec<T>) -> Vec<T> {
    env::var(name).ok().filter(|it| !it.is_empty()).map(values).unwrap_or_default()
}
