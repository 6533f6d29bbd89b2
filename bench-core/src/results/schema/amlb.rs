//! The results files of the AutoML Benchmark.

use super::roles::find;
use crate::{Result, model::Value, results::Results};

pub(super) const RESULT: &str = "result";
/// The budget. Frameworks are comparable only under the same one.
pub(super) const CONSTRAINT: &str = "constraint";

pub(in crate::results) fn is_amlb(table: &Results) -> bool {
    ["task", "framework", "fold", RESULT].iter().all(|name| find(table, name).is_some())
}

/// The table with a `result` of which more is always better, if that changes anything.
///
/// Newer files negate their losses. In older ones `result` repeats the task's own metric, which for
/// some tasks is a loss.
pub(in crate::results) fn with_losses_negated(table: &Results) -> Result<Option<Results>> {
    let Some(result) = find(table, RESULT).filter(|_| is_amlb(table)) else { return Ok(None) };
    let columns =
        |names: &[&str]| -> Vec<_> { names.iter().filter_map(|n| find(table, n)).collect() };
    let (losses, gains) = (columns(&["logloss", "rmse", "mse", "mae"]), columns(&["auc", "acc"]));
    let value = |at: usize, row: usize| table.columns[at][row].as_f64();
    let loss = |row| {
        let result = value(result, row).filter(|&result| result > 0.0)?;
        let repeats = |columns: &[usize]| columns.iter().any(|&at| value(at, row) == Some(result));
        (repeats(&losses) && !repeats(&gains)).then_some(result)
    };
    if (0..table.len()).all(|row| loss(row).is_none()) {
        return Ok(None);
    }
    let negated = table.with_column(&table.names[result], |row| {
        let own = || table.columns[result][row.index].clone();
        Ok(loss(row.index).map_or_else(own, |loss| Value::Float(-loss)))
    });
    negated.map(Some)
}
