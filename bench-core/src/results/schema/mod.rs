//! What the columns of a table mean, whichever tool wrote it.

mod amlb;
mod cases;
mod import;
mod roles;
mod selection;
mod wide;

use std::path::Path;

use anyhow::Context;

pub(super) use amlb::{is_amlb, with_losses_negated};
pub(super) use roles::{Roles, SEED, find, is_timing};

use super::{
    Leaderboard, Results,
    format::{may_be_number_with_comma, parse_cell},
    leaderboards,
    table::number,
};
use crate::{
    Result,
    data::resembles,
    model::{Direction, Metric},
};

/// Says which columns of a table name the challenger and the dataset, and which are metrics.
///
/// By default the labels are in `challenger` and `dataset`, a `protocol` column separates
/// leaderboards, `repeat` and `fold` number the replicates, and `status` says how a case ran.
/// Letter case and spaces in a name do not matter. The AutoML Benchmark's files need nothing.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    challenger: Option<String>,
    dataset: Option<String>,
    protocol: Vec<String>,
    averaged: Vec<String>,
    metrics: Vec<(String, Direction)>,
    ties: Option<f64>,
    wide: bool,
}

impl Schema {
    /// The usual columns, and no metric yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a metric of which more is better.
    pub fn maximize(mut self, column: &str) -> Self {
        self.metrics.push((column.to_owned(), Direction::Maximize));
        self
    }

    /// Adds a metric of which less is better.
    pub fn minimize(mut self, column: &str) -> Self {
        self.metrics.push((column.to_owned(), Direction::Minimize));
        self
    }

    /// Lets values tie that differ by no more than this.
    pub fn ties(self, difference: f64) -> Self {
        Self { ties: Some(difference), ..self }
    }

    /// Names the column that holds the challenger.
    pub fn challenger(self, column: &str) -> Self {
        Self { challenger: Some(column.to_owned()), ..self }
    }

    /// Names the column that holds the dataset.
    pub fn dataset(self, column: &str) -> Self {
        Self { dataset: Some(column.to_owned()), ..self }
    }

    /// Adds a column whose values each get leaderboards of their own.
    pub fn protocol(mut self, column: &str) -> Self {
        self.protocol.push(column.to_owned());
        self
    }

    /// Adds a column that tells replicates apart, or a parameter that a suite averages over.
    pub fn average(mut self, column: &str) -> Self {
        self.averaged.push(column.to_owned());
        self
    }

    /// Says that the file has a row for each dataset and a column for each challenger. The
    /// datasets are in the [`dataset`](Self::dataset) column, or else in the first.
    pub fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    /// Reads a file as [`Results::read`] does, but keeps labels such as `1.10` as they are written,
    /// and gives a wide table one row for each value.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Results> {
        let path = path.as_ref();
        let mut table = self.read_labels(path)?;
        if self.wide {
            return wide::lengthen(&table, self).with_context(|| format!("in {}", path.display()));
        }
        for (metric, _) in &self.metrics {
            if let Some(at) = roles::find(&table, metric) {
                table = with_numbers_read(&table, &table.names[at])?;
            }
        }
        Ok(table)
    }

    /// Reads a file with its labels as they are written, and changes nothing else.
    pub(crate) fn read_labels(&self, path: &Path) -> Result<Results> {
        Results::read_with_labels(path, &|name| self.may_be_label(name))
    }

    /// Saves what [`read_labels`](Self::read_labels) has read.
    pub(crate) fn save_labels(&self, table: &Results, path: &Path) -> Result<()> {
        table.save_with_labels(path, &|name| self.may_be_label(name))
    }

    pub(crate) fn is_wide(&self) -> bool {
        self.wide
    }

    /// Whether anything is said beyond the defaults.
    pub(crate) fn is_default(&self) -> bool {
        self.keeps_labels() && self.metrics.is_empty() && self.ties.is_none()
    }

    /// Whether two numbers of a column tie.
    pub(super) fn lets_tie(&self, column: &str, a: f64, b: f64) -> bool {
        self.ties.is_some_and(|ties| (a - b).abs() <= ties)
            && (self.metrics.is_empty() || self.names_metric(column))
    }

    pub(super) fn names_metric(&self, column: &str) -> bool {
        self.metrics.iter().any(|(name, _)| resembles(name, column))
    }

    /// Whether it leaves the rows as they are labelled, and at most names metrics.
    fn keeps_labels(&self) -> bool {
        (self.challenger.is_none() && self.dataset.is_none() && !self.wide)
            && (self.protocol.is_empty() && self.averaged.is_empty())
    }

    /// The metrics that this schema names, or else those that the table is known to have.
    pub(super) fn metrics_of(&self, table: &Results) -> Result<Vec<Metric>> {
        let metric = |(name, direction): &(String, Direction)| {
            let name = table.names[roles::require(table, name)?].to_string();
            Ok(Metric { name, direction: *direction, ties: self.ties, tolerance: None })
        };
        if self.metrics.is_empty() && amlb::is_amlb(table) {
            return Ok(vec![metric(&(amlb::RESULT.to_owned(), Direction::Maximize))?]);
        }
        self.metrics.iter().map(metric).collect()
    }
}

/// The table with the text in a column of scores read as in CSV. JSON often has its numbers in
/// quotes, and a table cut from a page has its best ones in bold.
fn with_numbers_read(table: &Results, column: &str) -> Result<Results> {
    let values = table.column(column)?;
    let read = table.with_column(column, |row| {
        let value = &values[row.index];
        Ok(value
            .as_str()
            .map_or_else(|| value.clone(), |text| parse_cell(text.trim_matches(['*', ' ']), false)))
    })?;
    // One stray word keeps all the decimal commas in its column from being read. It is the cause.
    let cells = read.column(column)?.iter().enumerate();
    let mut texts = cells.filter_map(|(row, cell)| Some((row, cell, cell.as_str()?)));
    if texts.clone().any(|(.., text)| may_be_number_with_comma(text))
        && let Some((row, cell, _)) = texts.find(|(.., text)| !may_be_number_with_comma(text))
    {
        number(cell, column, row)?;
    }
    Ok(read)
}

impl Results {
    /// Whether `schema`, or the table itself, says which way any column is better.
    pub(crate) fn has_metrics(&self, schema: &Schema) -> bool {
        let mut protocols = self.origin.iter().flat_map(|origin| &origin.snapshot.protocols);
        !schema.metrics.is_empty()
            || amlb::is_amlb(self)
            || protocols.any(|p| !p.metrics.is_empty())
    }

    /// Ranks any table, by the metrics that `schema` names, as it holds them now.
    ///
    /// A row with no value counts as a failure. A row that is absent counts as not yet run.
    pub fn rank(&self, schema: &Schema) -> Result<Vec<Leaderboard>> {
        Ok(leaderboards(&self.to_snapshot(schema, false)?))
    }
}
