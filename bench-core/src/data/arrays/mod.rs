//! Numeric arrays from NumPy and MATLAB.

mod element;
#[cfg(feature = "mat")]
mod mat;
pub mod npy;
#[cfg(feature = "npz")]
mod npz;

use std::path::Path;

use anyhow::{Context, anyhow, bail};
use ndarray::{Array, Array1, Array2, ArrayD, Dimension};

use super::source::{self, ZIP_MAGIC, excerpt, listing};
use crate::Result;

pub(super) const MAT_MAGIC: &[u8] = b"MATLAB ";

/// The named arrays of a NumPy `.npz` file (feature `npz`) or a MATLAB `.mat` file (feature `mat`).
/// A `.npy` file counts as one array called `arr_0`.
///
/// ```no_run
/// # use bench_core::data::Arrays;
/// let odds = Arrays::read("cardio.mat")?;
/// let (points, labels) = (odds.matrix("X")?, odds.vector("y")?);
/// # Ok::<(), bench_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Arrays {
    name: String,
    variables: Vec<Variable>,
}

/// One that is not numeric is an error only for those who ask for it.
#[derive(Clone, Debug)]
struct Variable {
    name: String,
    array: Result<ArrayD<f64>, String>,
}

impl Variable {
    fn new(name: String, array: Result<ArrayD<f64>>) -> Self {
        Self { name, array: array.map_err(|error| format!("{error:#}")) }
    }
}

impl Arrays {
    /// Reads a file, and records it as an input of the running case.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        source::load(path, |bytes| Self::parse(&path.display().to_string(), &bytes))
    }

    /// Reads a file's content from memory. Errors call it `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let variables = if bytes.starts_with(npy::MAGIC) {
            vec![Variable::new("arr_0".into(), Ok(npy::parse(bytes)?))]
        } else if bytes.starts_with(ZIP_MAGIC) {
            with_feature!("npz", npz::parse(bytes))?
        } else if bytes.starts_with(MAT_MAGIC) {
            with_feature!("mat", mat::parse(bytes))?
        } else {
            bail!("it is no .npy, .npz or MATLAB 5 file; read text and Parquet with `Table::read`");
        };
        Ok(Self { name: name.to_owned(), variables })
    }

    /// The arrays' names, in the file's order.
    pub fn names(&self) -> Vec<&str> {
        self.variables.iter().map(|variable| &*variable.name).collect()
    }

    /// An array of one dimension, or a matrix of one row or one column.
    pub fn vector(&self, name: &str) -> Result<Array1<f64>> {
        self.array(name)
    }

    /// An array of two dimensions, laid out row by row.
    pub fn matrix(&self, name: &str) -> Result<Array2<f64>> {
        self.array(name)
    }

    /// An array of any number of dimensions.
    pub fn array<D: Dimension>(&self, name: &str) -> Result<Array<f64, D>> {
        let (file, wanted) = (&self.name, excerpt(name));
        let variable = self.variables.iter().find(|variable| variable.name == name);
        let variable = variable.with_context(|| {
            format!("{file} has no array {wanted}; its arrays are {}", listing(&self.names()))
        })?;
        (variable.array.clone().map_err(|why| anyhow!(why)).and_then(with_dimension))
            .with_context(|| format!("cannot read the array {wanted} of {file}"))
    }
}

fn with_dimension<D: Dimension>(mut array: ArrayD<f64>) -> Result<Array<f64, D>> {
    let (shape, length) = (array.shape().to_vec(), array.len());
    if D::NDIM == Some(1) && shape.iter().filter(|&&length| length != 1).count() <= 1 {
        array = array.into_shape_with_order(vec![length])?;
    }
    let wanted = D::NDIM.unwrap_or(shape.len());
    array
        .into_dimensionality()
        .map_err(|_| anyhow!("it has the shape {shape:?}, not {wanted} axes"))
}
