//! Evaluate algorithms on datasets under `cargo test`.

#[doc(hidden)]
pub mod cli;
pub mod data;
pub mod metrics;
mod model;
mod report;
pub mod results;

pub use anyhow::{Error, Result};
pub use model::{Direction, Limits, Seed, Skip, Status, Value, track_input};
pub use results::Results;
pub use {ndarray, tracing};
