//! Evaluate algorithms on datasets under `cargo test`.
//!
//! Annotate plain functions with [`#[challenger]`](challenger), [`#[dataset]`](dataset) and
//! [`#[protocol]`](protocol). Every combination becomes a test of its own, and the run ends with a
//! results table, a ranking and a report.
//!
//! ```toml
//! [[test]]
//! name = "smoothing"
//! harness = false
//! bench = true
//! ```
//!
//! ```no_run
//! use bench_core::{metrics, prelude::*};
//!
//! bench_core::main!();
//!
//! trait Forecaster {
//!     fn next(&mut self, past: &[f64]) -> f64;
//! }
//!
//! struct MovingAverage(usize);
//!
//! impl Forecaster for MovingAverage {
//!     fn next(&mut self, past: &[f64]) -> f64 {
//!         past.iter().rev().take(self.0).sum::<f64>() / self.0 as f64
//!     }
//! }
//!
//! #[challenger(window = [1, 4])]
//! fn moving_average(window: usize) -> impl Forecaster {
//!     MovingAverage(window)
//! }
//!
//! #[dataset(period = [3.0, 50.0])]
//! fn wave(period: f64) -> Vec<f64> {
//!     (0..100).map(|t| (t as f64 / period).sin()).collect()
//! }
//!
//! #[protocol(minimize(rmse))]
//! fn forecast(model: &mut dyn Forecaster, series: &[f64], bag: &Bag) -> Result<()> {
//!     let predicted: Vec<f64> = (4..series.len()).map(|t| model.next(&series[..t])).collect();
//!     bag.record("rmse", metrics::rmse(&series[4..], &predicted)?);
//!     Ok(())
//! }
//! ```
//!
//! In an attribute, `name = values` is a parameter and `name(...)` is an option. The manual, in the
//! repository's `docs` folder, has the whole reference.

#[doc(hidden)]
pub mod cli;
mod cluster;
pub mod data;
mod exec;
mod gate;
mod harness;
pub mod metrics;
mod model;
mod os;
mod plan;
mod provenance;
mod report;
pub mod results;
mod revision;
mod store;
mod suite;

pub use ::anyhow::{self, Error, Result, anyhow, bail, ensure};
/// It is built afresh for each case, and matches the protocols that take `&mut T`, where `T` is
/// what it returns. Its options are `name`, `tags`, `ignore`, `timeout`, `only`, `average`,
/// `version` and `sources`.
///
pub use bench_macros::challenger;
/// It is built at most once per worker, and matches the protocols that take `&T`, where `T` is
/// what it returns. It has the options of a challenger, and `timeline`.
///
pub use bench_macros::dataset;
/// It takes the challenger as `&mut T`, the dataset as `&T` and the bag as `&Bag`, and may do
/// without any of them. Its options are `name`, `tags`, `ignore`, `timeout`, `only`, `average`,
/// `minimize`, `maximize`, `challengers`, `datasets`, `repeats`, `exclusive`, `tradeoff`, `ties`,
/// `tolerance` and `watch`.
///
pub use bench_macros::protocol;
pub use bench_macros::{context, main, synthesis};
pub use data::Table;
pub use model::{Direction, Limits, Seed, Skip, Status, Value, track_input};
pub use results::Results;
pub use suite::program;
pub use suite::{Bag, DataFile, Floats, Measurement, Rate, Recordable, files, try_files};
pub use {ndarray, tracing};

/// What nearly every suite needs.
pub mod prelude {
    pub use crate::{
        Bag, DataFile, Limits, Result, Results, Seed, Table, challenger, context, dataset, files,
        protocol, synthesis,
    };
}

/// What the attributes' generated code uses. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use anyhow::Ok;
    pub use inventory;

    pub use crate::{
        harness::main,
        model::{Direction, Tolerance, Value},
        provenance::Target,
        suite::{
            Context, Evaluation, Item, Kind, Maker, Origin, Parameter, Probe, Synthesis, TypeKey,
            View, finished, hold, probes, succeeded, values,
        },
    };
}
