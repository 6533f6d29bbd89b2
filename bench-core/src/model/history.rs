//! A watched value's past, as the gates hand it to the report.

/// One watched value over time.
#[derive(Clone, Debug)]
pub(crate) struct History {
    /// What is watched, and in which case. It also names the figure's file.
    pub title: String,
    /// Oldest first.
    pub points: Vec<HistoryPoint>,
}

/// One observation in a [`History`].
#[derive(Clone, Debug)]
pub(crate) struct HistoryPoint {
    /// Its name on the time axis: a date, a commit or an index.
    pub label: String,
    pub value: f64,
    /// The lowest and highest value that would have passed, once there is enough history to say.
    pub expected: Option<(f64, f64)>,
    /// Whether it failed its gate.
    pub tripped: bool,
    /// Whether the history starts afresh here, as after an accepted change.
    pub is_break: bool,
}
