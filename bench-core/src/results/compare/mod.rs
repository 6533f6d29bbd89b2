//! What changed between two tables.

mod keys;
mod show;

use std::collections::HashMap;

use anyhow::Context;

use super::{
    Results, Schema,
    schema::{Roles, find, is_timing, with_losses_negated},
};
use crate::{
    Result,
    data::resembles,
    model::{Direction, Metric, Status, Value, columns, within_noise},
};

/// The differences between two tables, whose rows are matched by identity.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// How many rows are in both tables.
    pub matched: usize,
    /// The statuses and values that differ by more than rounding noise.
    pub moved: Vec<Move>,
    /// The times, rates and memory figures that differ, as nearly all do between any two runs.
    pub timings: Vec<Move>,
    /// The rows that only the new table has.
    pub new: Vec<String>,
    /// The rows that only the old table has.
    pub vanished: Vec<String>,
}

/// A cell that differs between two tables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Move {
    /// The row's labels, joined as in a test name.
    pub row: String,
    /// The column's name.
    pub column: String,
    /// The old value.
    pub old: Value,
    /// The new value.
    pub new: Value,
    /// Whether the new value is better, where the column's direction is known.
    pub better: Option<bool>,
    /// The row's number in the new table.
    pub(crate) index: usize,
}

/// A column that is compared, with its place in the old and the new table.
struct Column<'a> {
    name: &'a str,
    places: [Option<usize>; 2],
    timing: bool,
}

impl Results {
    /// How `new` differs from this table. The directions of the metrics are those that `schema`
    /// gives, or else those that the suite declares.
    ///
    /// Of a suite's table, the status and all that the cases recorded are compared. Of another
    /// tool's, only the metrics are, if any are named. A timing that `schema` names as a metric
    /// counts as any other value does.
    pub fn compare(&self, new: &Self, schema: &Schema) -> Result<Comparison> {
        self.compare_by(new, schema, is_same)
    }

    /// As [`compare`](Self::compare), with another idea of which values are the same.
    pub(crate) fn compare_by(
        &self,
        new: &Self,
        schema: &Schema,
        is_same: fn(&Value, &Value) -> bool,
    ) -> Result<Comparison> {
        let negated = [with_losses_negated(self)?, with_losses_negated(new)?];
        let tables = [negated[0].as_ref().unwrap_or(self), negated[1].as_ref().unwrap_or(new)];
        let roles = [
            Roles::find(tables[0], schema).context("in the old table")?,
            Roles::find(tables[1], schema).context("in the new table")?,
        ];
        let metrics = schema.metrics_of(new).or_else(|_| schema.metrics_of(self))?;
        let columns = compared_columns(tables, &roles, &metrics, schema);
        for (table, side) in tables.into_iter().zip(["old", "new"]) {
            let named = metrics.iter().filter(|metric| schema.names_metric(&metric.name));
            for at in named.filter_map(|metric| find(table, &metric.name)) {
                table.numbers(&table.names[at]).with_context(|| format!("in the {side} table"))?;
            }
        }

        let [old_keys, new_keys] = keys::keys_of_both(tables, &roles);
        let mut unmatched: HashMap<_, _> = old_keys.into_iter().zip(0..).collect();
        let mut comparison = Comparison::default();
        for (row, key) in new_keys.into_iter().enumerate() {
            let Some(old_row) = unmatched.remove(&key) else {
                comparison.new.push(key.name());
                continue;
            };
            comparison.matched += 1;
            let mut name = None;
            let mut moved = |column: &str, old, new, better| {
                let name = name.get_or_insert_with(|| key.name()).clone();
                Move { row: name, column: column.to_owned(), old, new, better, index: row }
            };
            let statuses = roles[0].status_of(self, old_row)?.zip(roles[1].status_of(new, row)?);
            if let Some((was, is)) = statuses.filter(|(was, is)| was != is) {
                let better = match (was, is) {
                    (_, Status::Passed) => Some(true),
                    (Status::Passed, _) => Some(false),
                    _ => (!has_failed(was) && has_failed(is)).then_some(false),
                };
                comparison.moved.push(moved(
                    "status",
                    was.as_str().into(),
                    is.as_str().into(),
                    better,
                ));
                continue;
            }
            for Column { name, places, timing } in &columns {
                let [was, is] = [(0, old_row), (1, row)].map(|(side, row)| {
                    places[side].map_or(&Value::Missing, |at| &tables[side].columns[at][row])
                });
                let numbers = || was.as_f64().zip(is.as_f64());
                if !is_same(was, is) && !numbers().is_some_and(|(a, b)| schema.lets_tie(name, a, b))
                {
                    let named = metrics.iter().find(|metric| resembles(&metric.name, name));
                    let metric = named.or_else(|| new.declared(row, name));
                    let metric = metric.or_else(|| self.declared(old_row, name));
                    let better = metric.and_then(|metric| is_better(was, is, metric.direction));
                    let moves =
                        if *timing { &mut comparison.timings } else { &mut comparison.moved };
                    moves.push(moved(name, was.clone(), is.clone(), better));
                }
            }
        }
        let mut vanished: Vec<_> = unmatched.into_iter().map(|(key, row)| (row, key)).collect();
        vanished.sort_unstable_by_key(|&(row, _)| row);
        comparison.vanished = vanished.iter().map(|(_, key)| key.name()).collect();
        Ok(comparison)
    }

    fn declares(&self, column: &str) -> bool {
        let protocols = self.origin.iter().flat_map(|origin| &origin.snapshot.protocols);
        protocols.flat_map(|protocol| &protocol.metrics).any(|metric| metric.name == column)
    }

    /// What the protocol of a row declares about a column.
    pub(crate) fn declared(&self, row: usize, column: &str) -> Option<&Metric> {
        let origin = self.origin.as_ref()?;
        let name = &origin.snapshot.rows[origin.lines[row].0].case.protocol.name;
        let protocol = origin.snapshot.protocols.iter().find(|protocol| protocol.name == *name)?;
        protocol.metrics.iter().find(|metric| metric.name == column)
    }
}

fn has_failed(status: Status) -> bool {
    !status.is_ok() && status != Status::NotRun
}

fn compared_columns<'a>(
    tables: [&'a Results; 2],
    roles: &[Roles; 2],
    metrics: &[Metric],
    schema: &Schema,
) -> Vec<Column<'a>> {
    let mut columns: Vec<Column> = Vec::new();
    for (side, (table, roles)) in tables.into_iter().zip(roles).enumerate() {
        let labels =
            [roles.labels(), roles.averaged.clone(), Vec::from_iter(roles.status)].concat();
        for (at, name) in table.names().enumerate().filter(|(at, _)| !labels.contains(at)) {
            let is_named = metrics.iter().any(|metric| resembles(&metric.name, name));
            let is_wanted = is_named || metrics.is_empty() || roles.case.is_some();
            let timing = is_wanted && is_timing(table, name);
            if !is_wanted || (columns::is_reserved(name) && !timing && !is_named) {
                continue;
            }
            // A suite's columns are matched exactly: it may record both `f1` and `F1`.
            let is_alike =
                |known: &str| known == name || roles.case.is_none() && resembles(known, name);
            let known = columns.iter().position(|c| c.places[side].is_none() && is_alike(c.name));
            let index = known.unwrap_or_else(|| {
                columns.push(Column { name, places: [None; 2], timing });
                columns.len() - 1
            });
            columns[index].places[side] = Some(at);
            // A suite knows what it recorded, where a file has only the column's name to go by.
            if table.origin.is_some() || tables[1 - side].origin.is_none() && timing {
                columns[index].timing = timing;
            }
        }
    }
    // Beside a suite's own rows, a file may have been cut down, or given remarks.
    columns.retain(|&Column { name, places, .. }| {
        let (side, at) = match places {
            [Some(at), None] => (0, at),
            [None, Some(at)] => (1, at),
            _ => return true,
        };
        let is_suite = [side, 1 - side].map(|side| tables[side].origin.is_some());
        let has_text = || tables[side].columns[at].iter().any(|cell| cell.as_str().is_some());
        match is_suite {
            [true, false] => side == 0 && tables[0].declares(name) || schema.names_metric(name),
            [false, true] => !has_text(),
            _ => true,
        }
    });
    columns.iter_mut().for_each(|column| column.timing &= !schema.names_metric(column.name));
    columns
}

/// Whether two values differ by no more than rounding noise, which integers do not have.
pub(crate) fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(_), Value::Int(_)) => a == b,
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_same(a, b))
        }
        _ => a == b || a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| within_noise(a, b)),
    }
}

/// Any number is better than none.
pub(crate) fn is_better(old: &Value, new: &Value, direction: Direction) -> Option<bool> {
    if let (Value::Int(old), Value::Int(new)) = (old, new) {
        return Some((new > old) == (direction == Direction::Maximize));
    }
    match [old, new].map(|value| value.as_f64().filter(|number| !number.is_nan())) {
        [Some(old), Some(new)] => Some((new > old) == (direction == Direction::Maximize)),
        [None, None] => None,
        [_, new] => Some(new.is_some()),
    }
}
