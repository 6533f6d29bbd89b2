//! The algorithms under test.

use bench_core::{Error, ndarray::Array1, prelude::*};
use nalgebra::{DMatrix, DVector};

pub trait Regressor {
    fn fit(&mut self, x: &Array1<f64>, y: &Array1<f64>) -> Result<()>;
    fn predict(&self, x: &Array1<f64>) -> Array1<f64>;
}

#[challenger(degree = [1, 2])]
fn polyfit(degree: usize) -> impl Regressor {
    PolyFit::new(degree)
}

/// A least-squares polynomial.
pub struct PolyFit {
    /// From the constant term up.
    pub coefficients: Array1<f64>,
}

impl PolyFit {
    pub fn new(degree: usize) -> Self {
        Self { coefficients: Array1::zeros(degree + 1) }
    }
}

impl Regressor for PolyFit {
    /// Solves by SVD, which also copes with fewer distinct `x` than coefficients. The powers of `x`
    /// are scaled to unit norm first, so that a small singular value means a dependent column and
    /// not just a small one.
    fn fit(&mut self, x: &Array1<f64>, y: &Array1<f64>) -> Result<()> {
        let terms = self.coefficients.len();
        let mut powers = DMatrix::from_fn(x.len(), terms, |row, power| x[row].powi(power as i32));
        let norm = |norm: f64| if norm > 0.0 { norm } else { 1.0 };
        let norms: Array1<f64> = powers.column_iter().map(|column| norm(column.norm())).collect();
        for (mut column, &norm) in powers.column_iter_mut().zip(&norms) {
            column /= norm;
        }

        let svd = powers.svd(true, true);
        let negligible = svd.singular_values.max() * f64::EPSILON * x.len() as f64;
        let targets = DVector::from_iterator(y.len(), y.iter().copied());
        let scaled = svd.solve(&targets, negligible).map_err(Error::msg)?;
        self.coefficients = Array1::from_iter(scaled.iter().copied()) / norms;
        Ok(())
    }

    fn predict(&self, x: &Array1<f64>) -> Array1<f64> {
        x.mapv(|x| self.coefficients.iter().rev().fold(0.0, |sum, term| sum * x + term))
    }
}
