//! What running one case produced.

use std::{fmt, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Input, Param, Value};

/// A time in the unit of the `_ms` columns.
pub(crate) fn millis(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// How a case ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It ran to the end and recorded its declared metrics.
    Passed,
    /// It panicked, returned an error or left out a declared metric.
    Failed,
    /// It chose not to run.
    Skipped,
    /// Its process died.
    Crashed,
    /// It was killed at its time limit.
    Timeout,
    /// It went over its memory limit.
    OutOfMemory,
    /// It was selected, but the run ended first.
    #[default]
    NotRun,
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 7] = [
        Self::Passed,
        Self::Failed,
        Self::Skipped,
        Self::Crashed,
        Self::Timeout,
        Self::OutOfMemory,
        Self::NotRun,
    ];

    /// The spelling in the `status` column.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Crashed => "crashed",
            Self::Timeout => "timeout",
            Self::OutOfMemory => "out_of_memory",
            Self::NotRun => "not_run",
        }
    }

    /// Whether it lets the command succeed: passed or skipped.
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Passed | Self::Skipped)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Where a cell's value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CellKind {
    /// `Bag::record` or `Bag::value`.
    Metric,
    /// The total of a `Bag::step`, named `<step>_ms`.
    Step,
    /// Any other time or rate.
    Timing,
}

/// One recorded value: its column, the value and its kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(Arc<str>, Value, CellKind)", into = "(Arc<str>, Value, CellKind)")]
pub(crate) struct Cell {
    pub name: Arc<str>,
    pub value: Value,
    pub kind: CellKind,
}

impl Cell {
    /// Whether the value comes from a clock, and so varies between runs and builds.
    pub fn is_timing(&self) -> bool {
        self.kind != CellKind::Metric
    }
}

impl From<(Arc<str>, Value, CellKind)> for Cell {
    fn from((name, value, kind): (Arc<str>, Value, CellKind)) -> Self {
        Self { name, value, kind }
    }
}

impl From<Cell> for (Arc<str>, Value, CellKind) {
    fn from(cell: Cell) -> Self {
        (cell.name, cell.value, cell.kind)
    }
}

/// How the report draws a series.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SeriesStyle {
    /// The dataset's own points, the same for every challenger; drawn once, under the lines.
    Points,
    /// One line per challenger.
    Line,
    /// An objective that falls: drawn on log axes, as the gap to the lowest value.
    Convergence,
}

/// Points for a plot. Series with one name and dataset share a figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Series {
    pub name: String,
    pub style: SeriesStyle,
    #[serde(with = "any_floats")]
    pub x: Vec<f64>,
    #[serde(with = "any_floats")]
    pub y: Vec<f64>,
}

/// Stores floats as values do, since JSON has no NaN or infinity.
mod any_floats {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Value;

    pub fn serialize<S: Serializer>(floats: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(floats.iter().map(|&x| Value::Float(x)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        let values = Vec::<Value>::deserialize(deserializer)?;
        Ok(values.iter().map(|value| value.as_f64().unwrap_or(f64::NAN)).collect())
    }
}

/// What a case keeps that has no column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Attachment {
    Series(Series),
    /// A file, by its path below the run's folder, with `/` between the parts.
    File(String),
}

/// What a case recorded under one setting, or under none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sheet {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setting: Vec<Param>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<Cell>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// What the regression gates found wrong with this row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Box<str>>,
}

impl Sheet {
    pub fn cell(&self, name: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| *cell.name == *name)
    }

    /// What the setting adds to the challenger's label, such as `-ef=40`.
    pub fn setting_suffix(&self) -> String {
        Param::suffixes(&self.setting)
    }

    /// ` under the setting ef=40`, for a message; nothing where there is no setting.
    pub fn under_setting(&self) -> String {
        Self::under(&self.setting_suffix())
    }

    /// As [`under_setting`](Self::under_setting), from a stored suffix.
    pub fn under(suffix: &str) -> String {
        suffix.replacen('-', " under the setting ", 1)
    }
}

/// What a case took from the machine, its child processes included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub cpu_ms: f64,
    pub peak_memory_bytes: Option<u64>,
}

/// What running one case produced. The default is a case that has not run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    pub status: Status,
    /// Why it did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Box<str>>,
    /// Wall time of the challenger and the protocol, without loading the dataset. It means nothing
    /// for a case that has not run.
    pub duration_ms: f64,
    /// Absent where the case was too short to measure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Box<Usage>>,
    /// What was recorded outside any setting.
    pub base: Sheet,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<Sheet>,
    /// Whether `base` holds a declared metric that no setting could share, and so is a row beside
    /// the settings' rows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub base_is_row: bool,
    /// The files that the case and its dataset read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Input>,
    /// Whether it has a log.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub logged: bool,
    /// Whether it is left to `synthesis`, because an earlier date of its timeline had not ended.
    /// It stays so until it passes there.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_untested: bool,
    /// Whether a gate has found something that `--accept` cannot clear.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_mending: bool,
}

impl Outcome {
    /// One sheet for each line that the case has in the table. There is always at least one.
    pub fn sheets(&self) -> impl Iterator<Item = &Sheet> {
        let base = (self.settings.is_empty() || self.base_is_row).then_some(&self.base);
        base.into_iter().chain(&self.settings)
    }

    /// As [`sheets`](Self::sheets), to write gate findings.
    pub fn sheets_mut(&mut self) -> impl Iterator<Item = &mut Sheet> {
        let base = (self.settings.is_empty() || self.base_is_row).then_some(&mut self.base);
        base.into_iter().chain(&mut self.settings)
    }

    /// Whether a gate has found something, or has yet to test it.
    pub fn is_flagged(&self) -> bool {
        self.is_untested || self.findings().next().is_some()
    }

    /// What the gates have found, for each sheet that has a finding.
    pub fn findings(&self) -> impl Iterator<Item = &str> {
        self.sheets().filter_map(|sheet| sheet.gate.as_deref())
    }

    /// A cell of one of the [`sheets`](Self::sheets). A setting shares the cells of the base, such
    /// as the time that it took to build an index.
    pub fn cell<'a>(&'a self, sheet: &'a Sheet, name: &str) -> Option<&'a Cell> {
        sheet.cell(name).or_else(|| self.base.cell(name))
    }

    /// The value that a protocol can declare under `name`, and whether it comes from a clock or
    /// the machine: a cell, `duration_ms`, `cpu_ms` or `peak_memory_bytes`.
    pub fn metric(&self, sheet: &Sheet, name: &str) -> Option<(Value, bool)> {
        let measured: Value = match name {
            "duration_ms" => self.duration_ms.into(),
            "cpu_ms" => self.usage.as_ref()?.cpu_ms.into(),
            "peak_memory_bytes" => self.usage.as_ref()?.peak_memory_bytes?.into(),
            _ => return self.cell(sheet, name).map(|cell| (cell.value.clone(), cell.is_timing())),
        };
        Some((measured, true))
    }
}
