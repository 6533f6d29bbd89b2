//! The error that skips a case.

use std::fmt;

/// An error that skips the case instead of failing it. A protocol, challenger or dataset can
/// return it, also wrapped in context.
///
/// ```
/// use bench_core::{Result, Skip};
///
/// fn licensed_solver() -> Result<String> {
///     Ok(std::env::var("SOLVER_LICENCE").map_err(|_| Skip::new("no solver licence"))?)
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip(String);

impl Skip {
    /// A skip whose row will give `reason`.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Skip {}
