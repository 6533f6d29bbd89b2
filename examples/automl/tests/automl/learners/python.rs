//! scikit-learn, in a Python process that lasts for the case. It is skipped where it is missing.

use bench_core::{
    ndarray::Array2,
    prelude::*,
    program::{Process, Program, package_version},
};

use super::Classifier;

#[challenger(
    model = ["logistic", "forest"],
    version(package_version("scikit-learn")?),
    tags("python"),
    sources("tests/automl/learners/python.rs", "scikit_learn.py")
)]
fn sklearn(model: &'static str, seed: Seed, limits: Limits) -> Result<impl Classifier> {
    Ok(ScikitLearn { model, python: Program::python("scikit_learn.py").start(seed, limits)? })
}

struct ScikitLearn {
    model: &'static str,
    python: Process,
}

impl Classifier for ScikitLearn {
    fn fit(&mut self, x: &Array2<f64>, y: &[usize]) -> Result<()> {
        self.python.call("fit").value("name", self.model).array("x", x).array("y", y).run()?;
        Ok(())
    }

    fn predict(&self, x: &Array2<f64>) -> Result<Array2<f64>> {
        self.python.call("predict").array("x", x).run()?.array()
    }
}
