//! Gives every learner the same clean input, using the training rows alone.

use std::collections::BTreeSet;

use bench_core::{
    Result, ensure,
    ndarray::{Array1, Array2},
};

pub struct Preparation {
    /// Each feature's mean and standard deviation.
    scales: Vec<(f64, f64)>,
    /// The classes that occur, in order. A rare one can be absent from a fold's training rows.
    classes: Vec<usize>,
}

impl Preparation {
    pub fn learn(x: &Array2<f64>, y: &[usize]) -> Self {
        let scales = x.columns().into_iter().map(|feature| {
            let known: Array1<f64> = feature.iter().copied().filter(|x| !x.is_nan()).collect();
            known.mean().map_or((0.0, 0.0), |mean| (mean, known.std(0.0)))
        });
        let classes = BTreeSet::from_iter(y.iter().copied());
        Self { scales: scales.collect(), classes: classes.into_iter().collect() }
    }

    /// Standardises each feature. A missing value, and a feature that did not vary, become 0.
    pub fn features(&self, mut x: Array2<f64>) -> Array2<f64> {
        for (mut feature, &(mean, deviation)) in x.columns_mut().into_iter().zip(&self.scales) {
            let is_known = |x: f64| !x.is_nan() && deviation > 0.0;
            feature.mapv_inplace(|x| if is_known(x) { (x - mean) / deviation } else { 0.0 });
        }
        x.as_standard_layout().into_owned()
    }

    /// Numbers the training rows' classes from 0, without gaps.
    pub fn classes(&self, y: &[usize]) -> Vec<usize> {
        y.iter().map(|class| self.classes.partition_point(|known| known < class)).collect()
    }

    /// Undoes that numbering for a learner's probabilities. An absent class has probability 0.
    pub fn for_all_classes(&self, chances: &Array2<f64>, count: usize) -> Result<Array2<f64>> {
        let (given, learnt) = (chances.ncols(), self.classes.len());
        ensure!(given == learnt, "the learner gave {given} probabilities for {learnt} classes");
        let mut all = Array2::zeros((chances.nrows(), count));
        for (&class, chances) in self.classes.iter().zip(chances.columns()) {
            all.column_mut(class).assign(&chances);
        }
        Ok(all)
    }
}
