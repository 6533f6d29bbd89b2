//! What changed between two tables.

mod show;

use std::collections::HashMap;

use anyhow::Context;

use super::{
    Results, Schema,
    schema::{Roles, SEED, find, is_timing, with_losses_negated},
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
            for name in table.names().filter(|name| schema.names_metric(name)) {
                table.numbers(name).with_context(|| format!("in the {side} table"))?;
            }
        }

        let [old_keys, new_keys] = keys_of_both(tables, &roles);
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
    columns.iter_mut().for_each(|column| column.timing &= !schema.names_metric(column.name));
    columns
}

/// A row's labels, and how many rows before it have the same.
#[derive(PartialEq, Eq, Hash)]
struct Key(Vec<String>, usize);

impl Key {
    fn name(&self) -> String {
        let name = self.0.join("::");
        if self.1 == 0 { name } else { format!("{name} ({})", self.1 + 1) }
    }
}

/// Replicates that no label tells apart are paired by their seeds, or else by their order.
fn keys_of_both(tables: [&Results; 2], roles: &[Roles; 2]) -> [Vec<Key>; 2] {
    let plain = [0, 1].map(|side| keys(tables[side], &roles[side], None));
    let seeds = tables.map(|table| find(table, SEED));
    if plain.iter().flatten().all(|key| key.1 == 0) || seeds.contains(&None) {
        return plain;
    }
    [0, 1].map(|side| keys(tables[side], &roles[side], seeds[side]))
}

fn keys(table: &Results, roles: &Roles, seed: Option<usize>) -> Vec<Key> {
    let mut averaged = if roles.case.is_some() { Vec::new() } else { roles.averaged.clone() };
    averaged.extend(seed.filter(|seed| !averaged.contains(seed)));
    let (places, mut seen) = ([roles.labels(), averaged.clone()].concat(), HashMap::new());
    let key = |row: usize| {
        let label = |&at: &usize| match (&table.columns[at][row], &*table.names[at]) {
            // A single run is the same case as the first of several.
            (Value::Missing, _) | (Value::Int(0), "repeat") => None,
            (value, name) if roles.replicates.contains(&at) || averaged.contains(&at) => {
                Some(format!("{}={value}", name.to_lowercase()))
            }
            (value, _) => Some(value.to_string()),
        };
        let labels: Vec<_> = places.iter().filter_map(label).collect();
        let earlier = *seen.entry(labels.clone()).and_modify(|earlier| *earlier += 1).or_insert(0);
        Key(labels, earlier)
    };
    (0..table.len()).map(key).collect()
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
