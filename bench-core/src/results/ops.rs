//! Choosing, ordering and adding rows and columns.

use std::{cmp::Ordering, sync::Arc};

use anyhow::Context;

use super::{Results, Row, table::Origin};
use crate::{Result, model::Value};

impl Results {
    /// The rows that `keep` accepts.
    pub fn filter(&self, mut keep: impl FnMut(Row) -> bool) -> Self {
        self.take(&self.rows().filter(|&row| keep(row)).map(|row| row.index).collect::<Vec<_>>())
    }

    /// These columns, in this order.
    pub fn select(&self, columns: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let chosen = self.positions(columns)?.into_iter();
        self.with_columns(chosen.map(|at| (&self.names[at], self.columns[at].clone())))
    }

    /// The table with one column under a new name.
    pub fn rename(&self, from: &str, to: &str) -> Result<Self> {
        let mut names: Vec<_> = self.names().collect();
        names[self.position(from)?] = to;
        self.with_columns(names.into_iter().zip(self.columns.iter().cloned()))
    }

    /// The table with a column that is computed from each row. It replaces one of the same name.
    pub fn with_column<V: Into<Value>>(
        &self,
        name: &str,
        mut compute: impl FnMut(Row) -> Result<V>,
    ) -> Result<Self> {
        let values = self.rows().map(|row| compute(row).map(Into::into));
        let values =
            values.collect::<Result<_>>().with_context(|| format!("computing {name:?}"))?;
        let mut table = self.clone();
        match self.find(name) {
            Some(at) => table.columns[at] = values,
            None => {
                table.names.push(name.into());
                table.columns.push(values);
            }
        }
        Ok(table)
    }

    /// The rows in ascending order of these columns, with NaN and missing values last. Equal rows
    /// keep their order.
    pub fn sort_by(&self, columns: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        Ok(self.sorted(&self.positions(columns)?, |order| order))
    }

    /// As [`sort_by`](Self::sort_by), but descending. NaN and missing values still come last.
    pub fn sort_descending_by(&self, columns: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        Ok(self.sorted(&self.positions(columns)?, Ordering::reverse))
    }

    fn sorted(&self, columns: &[usize], direct: fn(Ordering) -> Ordering) -> Self {
        let mut order: Vec<_> = (0..self.len()).collect();
        order.sort_by(|&a, &b| {
            let by_column = columns.iter().map(|&at| {
                let (a, b) = (&self.columns[at][a], &self.columns[at][b]);
                kind(a).cmp(&kind(b)).then_with(|| direct(compare_within_kind(a, b)))
            });
            by_column.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        self.take(&order)
    }

    /// The rows at these indices.
    pub(super) fn take(&self, rows: &[usize]) -> Self {
        fn pick<T: Clone>(items: &[T], rows: &[usize]) -> Arc<[T]> {
            rows.iter().map(|&row| items[row].clone()).collect()
        }
        let origin = self.origin.as_ref().map(|Origin { snapshot, lines }| Origin {
            snapshot: snapshot.clone(),
            lines: pick(lines, rows),
        });
        let columns = self.columns.iter().map(|column| pick(column, rows)).collect();
        Self { names: self.names.clone(), columns, origin }
    }

    pub(super) fn positions(&self, of: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<usize>> {
        of.into_iter().map(|name| self.position(name.as_ref())).collect()
    }

    /// The same rows with other columns.
    fn with_columns<N: AsRef<str>>(
        &self,
        columns: impl Iterator<Item = (N, Arc<[Value]>)>,
    ) -> Result<Self> {
        Ok(Self { origin: self.origin.clone(), ..Self::assemble(columns)? })
    }
}

/// Where each kind of value sorts in a column that mixes them.
fn kind(value: &Value) -> u8 {
    match value {
        Value::Bool(_) => 0,
        Value::Float(x) if x.is_nan() => 4,
        Value::Int(_) | Value::Float(_) => 1,
        Value::Text(_) => 2,
        Value::List(_) | Value::Map(_) => 3,
        Value::Missing => 5,
    }
}

fn compare_within_kind(a: &Value, b: &Value) -> Ordering {
    // The second part orders the integers that round to one float.
    let number = |value: &Value| match *value {
        Value::Int(n) => Some((n as f64, n)),
        Value::Float(x) => Some((x, x as i128)),
        _ => None,
    };
    match (a, b, number(a).zip(number(b))) {
        (_, _, Some((a, b))) => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
        (Value::Text(a), Value::Text(b), _) => a.cmp(b),
        _ => a.to_string().cmp(&b.to_string()),
    }
}
