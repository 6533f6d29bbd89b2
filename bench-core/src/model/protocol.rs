//! What a protocol declares about its metrics.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// The three kinds of item that make up a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// How a challenger is evaluated on a dataset.
    Protocol,
    /// An algorithm under test.
    Challenger,
    /// What it is tested on.
    Dataset,
}

impl Role {
    /// In the order of a test name.
    pub(crate) const ALL: [Self; 3] = [Self::Protocol, Self::Challenger, Self::Dataset];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Protocol => "protocol",
            Self::Challenger => "challenger",
            Self::Dataset => "dataset",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Which way a metric is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

/// How far a metric may move from its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tolerance {
    /// Any distance: `off`.
    Off,
    /// A bounded distance: `0.005`, `relative(0.02)`, `worse(0.005)`, `worse(relative(0.02))`.
    Within {
        /// The distance, or the share of the baseline's magnitude.
        amount: f64,
        /// Whether `amount` is a share.
        relative: bool,
        /// Whether any move for the better passes.
        only_worse: bool,
    },
}

/// A metric that a protocol names in `minimize(...)` or `maximize(...)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Metric {
    pub name: String,
    pub direction: Direction,
    /// From `ties(...)`: the largest difference that ties. Rounding noise always does.
    pub ties: Option<f64>,
    /// From `tolerance(...)`.
    pub tolerance: Option<Tolerance>,
}

/// The declarations of one protocol, whatever its parameters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Protocol {
    /// Equal to the `name` of its cases' protocol part.
    pub name: Arc<str>,
    /// In the order of declaration. The first one ranks.
    pub metrics: Vec<Metric>,
    /// Pairs of declared metrics to draw as a Pareto front.
    pub tradeoffs: Vec<(String, String)>,
    /// Metrics and series that are tested against their own history.
    pub watched: Vec<String>,
    /// Whether its cases run with no other case beside them.
    pub exclusive: bool,
}
