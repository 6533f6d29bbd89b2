//! Labelled points in the order in which a detector meets them.

use bench_core::{
    bail, ensure,
    ndarray::{Array1, Array2, Axis, s},
    prelude::*,
};
use fastrand::Rng;

const MAX_WARM_UP: usize = 256;

pub struct Stream {
    /// One row for each point.
    points: Array2<f64>,
    anomalous: Vec<bool>,
    /// How many points the source sets aside for training, if it does.
    training: Option<usize>,
}

impl Stream {
    pub fn new(points: Array2<f64>, anomalous: Vec<bool>) -> Result<Self> {
        let (rows, labels) = (points.nrows(), anomalous.len());
        ensure!(!points.is_empty(), "it has no points, or no features");
        ensure!(rows == labels, "it has {rows} points but {labels} labels");
        if let Some(((row, _), value)) = points.indexed_iter().find(|(_, it)| !it.is_finite()) {
            bail!("point {} holds {value}; fill it in or remove it", row + 1);
        }
        Ok(Self { points: points.as_standard_layout().into_owned(), anomalous, training: None })
    }

    /// From labels that are 1 for an anomaly and 0 otherwise.
    pub fn labelled(points: Array2<f64>, labels: Array1<f64>) -> Result<Self> {
        if let Some(row) = labels.iter().position(|&label| label != 0.0 && label != 1.0) {
            bail!("point {} has the label {}; give 0 or 1", row + 1, labels[row]);
        }
        Self::new(points, labels.iter().map(|&label| label == 1.0).collect())
    }

    /// Makes the first `points` the warm-up.
    pub fn trained_on(self, points: usize) -> Self {
        Self { training: Some(points), ..self }
    }

    /// Tables often keep their anomalies together at the end, which no stream would.
    pub fn shuffled(self, seed: Seed) -> Self {
        let mut order: Vec<usize> = (0..self.len()).collect();
        Rng::with_seed(seed.get()).shuffle(&mut order);
        let points = self.points.select(Axis(0), &order).as_standard_layout().into_owned();
        Self { points, anomalous: order.iter().map(|&row| self.anomalous[row]).collect(), ..self }
    }

    /// Joins each point with those before it, `size` in all, so that a detector sees shapes. The
    /// first point stands in for the time before the stream.
    pub fn shingled(self, size: usize) -> Self {
        let features = self.features();
        let lagged = |(row, column): (usize, usize)| {
            self.points[[row.saturating_sub(column / features), column % features]]
        };
        Self { points: Array2::from_shape_fn((self.len(), size * features), lagged), ..self }
    }

    pub fn head(&self, len: usize) -> Self {
        let points = self.points.slice(s![..len, ..]).to_owned();
        Self { points, anomalous: self.anomalous[..len].to_vec(), training: self.training }
    }

    /// Scales each feature to run from 0 to 1. Its range is all that detectors know in advance.
    pub fn scaled(mut self) -> Self {
        for mut feature in self.points.columns_mut() {
            let lowest = feature.fold(f64::INFINITY, |lowest, &x| lowest.min(x));
            let range = feature.fold(f64::MIN_POSITIVE, |range, &x| range.max(x - lowest));
            feature.mapv_inplace(|x| (x - lowest) / range);
        }
        self
    }

    /// How many of the first points are learnt without their scores counting.
    pub fn warm_up(&self) -> usize {
        self.training.unwrap_or(MAX_WARM_UP.min(self.len() / 4)).min(self.len())
    }

    pub fn len(&self) -> usize {
        self.points.nrows()
    }

    pub fn features(&self) -> usize {
        self.points.ncols()
    }

    pub fn points(&self) -> impl Iterator<Item = &[f64]> {
        self.points.as_slice().expect("points lie row by row").chunks(self.features())
    }

    pub fn anomalous(&self) -> &[bool] {
        &self.anomalous
    }
}
