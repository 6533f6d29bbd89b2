//! Evaluate algorithms on datasets under `cargo test`.

pub mod data;
pub mod metrics;
mod model;
mod report;
pub mod results;

pub use anyhow::{Error, Result};
pub use model::{Limits, Seed, Skip, Status, Value, track_input};
pub use {ndarray, tracing};
