//! [`Results`]: a table of values.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use ndarray::Array1;
use serde::de::DeserializeOwned;

use super::{
    Leaderboard,
    layout::{Field, Layout},
    names::Names,
    rank::leaderboards_of_lines,
};
use crate::{
    Result,
    model::{Snapshot, Status, Value, escape_controls},
};

/// A table of results: named columns of [`Value`]s.
///
/// A `#[synthesis]` function gets its suite's table, with the columns of `results.csv`. Every
/// operation gives a new table and leaves this one as it is.
#[derive(Clone, Default)]
pub struct Results {
    pub(super) names: Vec<Arc<str>>,
    pub(super) columns: Vec<Arc<[Value]>>,
    pub(super) origin: Option<Origin>,
}

/// The suite that a table's rows still stand for, which knows how they are to be ranked.
#[derive(Clone)]
pub(super) struct Origin {
    pub snapshot: Arc<Snapshot>,
    /// For each row of the table, the numbers of its row and sheet in the snapshot.
    pub lines: Arc<[(usize, usize)]>,
}

impl Results {
    pub(crate) fn from_snapshot(snapshot: Arc<Snapshot>) -> Self {
        let sheets = snapshot.rows.iter().map(|row| row.outcome.sheets().count()).enumerate();
        let lines: Arc<[_]> =
            sheets.flat_map(|(row, sheets)| (0..sheets).map(move |sheet| (row, sheet))).collect();
        let layout = Layout::of(&snapshot);
        let names = layout.names().to_vec();
        let mut columns: Vec<Vec<Value>> =
            names.iter().map(|_| Vec::with_capacity(lines.len())).collect();
        let copied = layout.for_each_line(|_, _, fields| {
            for (column, field) in columns.iter_mut().zip(fields) {
                column.push(match (*field, column.last()) {
                    (Field::Text(text), Some(last)) if last.as_str() == Some(text) => last.clone(),
                    (Field::Text(text), _) => text.into(),
                    (Field::Value(value), _) => value.clone(),
                });
            }
            Ok(())
        });
        copied.expect("copying cells cannot fail");
        let columns = columns.into_iter().map(Into::into).collect();
        Self { names, columns, origin: Some(Origin { snapshot, lines }) }
    }

    /// A table of these columns, which must have distinct names and one length.
    pub fn from_columns<N: AsRef<str>>(
        columns: impl IntoIterator<Item = (N, Vec<Value>)>,
    ) -> Result<Self> {
        Self::assemble(columns.into_iter().map(|(name, values)| (name, values.into())))
    }

    pub(super) fn assemble<N: AsRef<str>>(
        columns: impl IntoIterator<Item = (N, Arc<[Value]>)>,
    ) -> Result<Self> {
        let (mut names, mut table) = (Names::default(), Self::default());
        for (name, values) in columns {
            let (name, rows) = (name.as_ref(), table.len());
            ensure!(names.id(name) == table.columns.len(), "two columns are named {name:?}");
            ensure!(
                table.columns.is_empty() || values.len() == rows,
                "column {name:?} has {} values, but those before it have {rows}",
                values.len()
            );
            table.columns.push(values);
        }
        table.names = names.list().to_vec();
        Ok(table)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        (0..self.len()).map(|index| Row { table: self, index })
    }

    /// The values of a column.
    pub fn column(&self, name: &str) -> Result<&[Value]> {
        Ok(&self.columns[self.position(name)?])
    }

    /// A column as an array, with NaN for a missing value. Anything but numbers is an error.
    pub fn numbers(&self, name: &str) -> Result<Array1<f64>> {
        let values = self.column(name)?.iter().enumerate();
        values.map(|(row, value)| Ok(number(value, name, row)?.unwrap_or(f64::NAN))).collect()
    }

    /// The leaderboards that the suite's protocols declare, over the rows that this table has kept.
    ///
    /// A table that was read from a file, aggregated or transformed has no declarations.
    pub fn leaderboards(&self) -> Result<Vec<Leaderboard>> {
        let Origin { snapshot, lines } = self.origin.as_ref().context(
            "these rows are not a suite's own, so they declare no metrics: use `Results::rank`",
        )?;
        let mut kept = lines.to_vec();
        kept.sort_unstable();
        Ok(leaderboards_of_lines(snapshot, &|row, sheet| kept.binary_search(&(row, sheet)).is_ok()))
    }

    /// The one leaderboard for a declared metric. If several protocols declare it,
    /// [`filter`](Self::filter) the rows first.
    pub fn leaderboard(&self, metric: &str) -> Result<Leaderboard> {
        let (mut boards, others): (Vec<_>, Vec<_>) =
            self.leaderboards()?.into_iter().partition(|board| board.metric == metric);
        match boards.len() {
            1 => Ok(boards.remove(0)),
            0 => {
                let known = quoted(others.iter().map(|board| &*board.metric));
                bail!("no protocol of these rows declares {metric:?}; they declare: {known}")
            }
            _ => {
                let protocols = quoted(boards.iter().map(|board| &*board.protocol));
                bail!("{metric:?} has a leaderboard for each of {protocols}: filter the rows first")
            }
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.names().position(|known| known == name)
    }

    pub(super) fn position(&self, name: &str) -> Result<usize> {
        let known = || quoted(self.names());
        self.find(name).with_context(|| format!("no column {name:?}; the columns are: {}", known()))
    }
}

/// Tables are equal if their names and values are, in the same order.
impl PartialEq for Results {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names && self.columns == other.columns
    }
}

impl std::fmt::Debug for Results {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.names.iter().zip(&self.columns)).finish()
    }
}

fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{}`", escape_controls(name))).collect::<Vec<_>>().join(", ")
}

/// A cell as a number, or `None` if it is missing.
pub(super) fn number(value: &Value, column: &str, row: usize) -> Result<Option<f64>> {
    match value.as_f64() {
        None if !value.is_missing() => {
            bail!(
                "column {column:?} holds {:?} in row {}: not a number",
                value.to_string(),
                row + 1
            )
        }
        number => Ok(number),
    }
}

/// One row of a [`Results`] table. `row["name"]` is its value in a column, and panics if the table
/// has no such column.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) table: &'a Results,
    pub(super) index: usize,
}

impl<'a> Row<'a> {
    /// The value in a column, as any type that it deserializes to. Ask for an `Option` where it may
    /// be missing.
    pub fn get<T: DeserializeOwned>(self, column: &str) -> Result<T> {
        let value = &self.table.column(column)?[self.index];
        let wanted = std::any::type_name::<T>();
        value.deserialize_into().with_context(|| {
            let found = if value.is_missing() { "nothing".into() } else { format!("`{value}`") };
            format!("column {column:?} holds {found} in row {}: not a {wanted}", self.index + 1)
        })
    }

    /// The whole row as a struct, whose fields name the columns that it wants.
    pub fn deserialize<T: DeserializeOwned>(self) -> Result<T> {
        let fields = self.cells().map(|(name, value)| (name.to_owned(), value.clone()));
        let row = Value::Map(fields.collect());
        row.deserialize_into().with_context(|| format!("in row {}", self.index + 1))
    }

    /// Each column's name and value.
    pub fn cells(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.table.names().zip(self.table.columns.iter().map(move |column| &column[self.index]))
    }

    /// How the case ran, if the table has a `status` column that says so.
    pub fn status(self) -> Option<Status> {
        let text = self.table.columns[self.table.find("status")?][self.index].as_str()?;
        Status::ALL.into_iter().find(|status| status.as_str() == text)
    }
}

impl std::ops::Index<&str> for Row<'_> {
    type Output = Value;

    #[track_caller]
    fn index(&self, column: &str) -> &Value {
        match self.table.column(column) {
            Ok(values) => &values[self.index],
            Err(error) => panic!("{error}"),
        }
    }
}

impl std::fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.cells()).finish()
    }
}
