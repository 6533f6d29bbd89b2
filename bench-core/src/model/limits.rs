//! A case's budget.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The budget of the running case. Take it as an argument of a protocol, challenger or dataset.
///
/// The harness enforces time, memory and cores. It knows nothing of rows: a dataset or protocol
/// applies that cap itself, for instance with [`cap_rows`](Self::cap_rows).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// Wall time, from `--timeout` or an item's `timeout(...)`.
    pub time: Option<Duration>,
    /// CPUs, from `--cores`.
    pub cores: Option<usize>,
    /// Bytes of memory in use, from `--memory`.
    pub memory: Option<u64>,
    /// Rows of data to use, from `--rows`.
    pub rows: Option<usize>,
}

impl Limits {
    /// How many of `available` rows the case should use.
    pub fn cap_rows(&self, available: usize) -> usize {
        self.rows.map_or(available, |rows| rows.min(available))
    }
}
