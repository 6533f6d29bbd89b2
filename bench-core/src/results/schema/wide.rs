//! Tables with a row for each dataset and a column for each challenger.

use anyhow::{Context, bail, ensure};

use super::{Schema, roles};
use crate::{Result, data::resembles, model::Value, results::Results};

/// What people call a row or a column that sums up the others.
const SUMMARIES: [&str; 16] = [
    "mean",
    "average",
    "avg",
    "median",
    "total",
    "overall",
    "geomean",
    "geometric mean",
    "std",
    "stdev",
    "std dev",
    "rank",
    "mean rank",
    "average rank",
    "avg rank",
    "wins",
];

/// The table with one row for each value.
pub(super) fn lengthen(wide: &Results, schema: &Schema) -> Result<Results> {
    let dataset = schema.dataset.as_deref().unwrap_or("dataset");
    let at = match &schema.dataset {
        Some(name) => roles::require(wide, name)?,
        None => roles::find(wide, dataset).unwrap_or(0),
    };
    let (index, labels) = wide.names.iter().zip(&wide.columns).nth(at).context("it is empty")?;
    ensure!(
        !labels.iter().any(|label| matches!(label, Value::Float(_))),
        "column {index:?} holds scores, not datasets: name their column with --dataset-column"
    );
    let is_summary = |label: &str| {
        let label = label.split('±').next().unwrap_or(label).replace(['*', '.'], "");
        SUMMARIES.iter().any(|word| resembles(word, &label))
    };
    if let Some(label) = labels.iter().filter_map(Value::as_str).find(|it| is_summary(it)) {
        bail!(
            "the row {label:?} would be ranked as a dataset: delete it, or rename it if it is one"
        );
    }
    // Rows with the same dataset are replicates, whatever numbers them.
    let is_kept = |name: &&str| *name == &**index || !schema.numbers_replicates(name);
    let wide = wide.select(wide.names().filter(is_kept))?;
    let mut table = wide.clone();
    for name in wide.names().filter(|name| *name != &**index) {
        ensure!(
            !is_summary(name),
            "the column {name:?} would be ranked as a challenger: delete it, or rename it if it is one"
        );
        table = super::with_numbers_read(&table, name)?;
        table.numbers(name).context("with --wide, every column but the datasets' holds scores")?;
    }
    let metric = schema.metrics.first().map_or("value", |(name, _)| name);
    let challenger = schema.challenger.as_deref().unwrap_or("challenger");
    table.unpivot(index, challenger, metric)?.rename(index, dataset)
}
