//! Groups of rows, their aggregates, and pivots.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, ensure};

use super::{Results, table::number};
use crate::{Result, model::Value};

/// The rows of a table in groups, which are in order of first appearance.
#[derive(Clone, Debug)]
pub struct Groups<'a> {
    table: &'a Results,
    keys: Vec<usize>,
    members: Vec<Vec<usize>>,
}

/// One number for each group, computed from a column.
///
/// Missing values are left out; NaN is not, and makes the result NaN. A group with no value gives a
/// missing result, and a count of zero. The result's column is named like `auroc_mean`.
#[derive(Clone, Debug)]
pub struct Aggregate {
    column: String,
    name: String,
    statistic: Statistic,
}

#[derive(Clone, Copy, Debug)]
enum Statistic {
    Count,
    Sum,
    Mean,
    StdDev,
    Quantile(f64),
}

impl Aggregate {
    fn new(column: &str, suffix: &str, statistic: Statistic) -> Self {
        Self { column: column.to_owned(), name: format!("{column}_{suffix}"), statistic }
    }

    /// The number of values that are not missing.
    pub fn count(column: &str) -> Self {
        Self::new(column, "count", Statistic::Count)
    }

    /// The sum, which is exact for integers.
    pub fn sum(column: &str) -> Self {
        Self::new(column, "sum", Statistic::Sum)
    }

    /// The arithmetic mean.
    pub fn mean(column: &str) -> Self {
        Self::new(column, "mean", Statistic::Mean)
    }

    /// The sample standard deviation, which needs two values.
    pub fn std_dev(column: &str) -> Self {
        Self::new(column, "sd", Statistic::StdDev)
    }

    /// The median.
    pub fn median(column: &str) -> Self {
        Self::new(column, "median", Statistic::Quantile(0.5))
    }

    /// The least value.
    pub fn min(column: &str) -> Self {
        Self::new(column, "min", Statistic::Quantile(0.0))
    }

    /// The greatest value.
    pub fn max(column: &str) -> Self {
        Self::new(column, "max", Statistic::Quantile(1.0))
    }

    /// The quantile at `share`, from 0 to 1, interpolated linearly as NumPy does by default.
    pub fn quantile(column: &str, share: f64) -> Self {
        Self::new(column, &format!("q{share}"), Statistic::Quantile(share))
    }

    /// Gives the result's column another name.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    fn of(&self, column: &[Value], rows: &[usize]) -> Result<Value> {
        let present = || rows.iter().map(|&row| &column[row]).filter(|value| !value.is_missing());
        if let Statistic::Count = self.statistic {
            return Ok(present().count().into());
        }
        let numbers = rows.iter().map(|&row| number(&column[row], &self.column, row));
        let mut numbers: Vec<_> = numbers.filter_map(Result::transpose).collect::<Result<_>>()?;
        let (n, sum) = (numbers.len() as f64, numbers.iter().sum::<f64>());
        Ok(match self.statistic {
            _ if numbers.is_empty() => Value::Missing,
            Statistic::Count | Statistic::Sum => {
                let exact = present().try_fold(0i128, |sum, value| match value {
                    Value::Int(n) => sum.checked_add(*n),
                    _ => None,
                });
                exact.map_or(sum.into(), Value::Int)
            }
            Statistic::Mean => (sum / n).into(),
            Statistic::StdDev => {
                let squares: f64 = numbers.iter().map(|x| (x - sum / n).powi(2)).sum();
                (n > 1.0).then(|| (squares / (n - 1.0)).sqrt()).into()
            }
            Statistic::Quantile(share) => quantile(&mut numbers, share).into(),
        })
    }
}

pub(super) fn quantile(numbers: &mut [f64], share: f64) -> f64 {
    if numbers.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    numbers.sort_unstable_by(f64::total_cmp);
    let place = share * (numbers.len() - 1) as f64;
    let (below, above) = (numbers[place.floor() as usize], numbers[place.ceil() as usize]);
    if below == above { below } else { below * (1.0 - place.fract()) + above * place.fract() }
}

impl Groups<'_> {
    /// A table with one row for each group: its keys, then the aggregates.
    pub fn aggregate(&self, aggregates: impl IntoIterator<Item = Aggregate>) -> Result<Results> {
        let mut columns = self.key_columns();
        for aggregate in aggregates {
            if let Statistic::Quantile(share) = aggregate.statistic {
                ensure!((0.0..=1.0).contains(&share), "a quantile is from 0 to 1, not {share}");
            }
            let column = self.table.column(&aggregate.column)?;
            let values = self.members.iter().map(|rows| aggregate.of(column, rows));
            columns.push((aggregate.name.as_str().into(), values.collect::<Result<_>>()?));
        }
        Results::assemble(columns)
    }

    /// Each group as a table of its own.
    pub fn tables(&self) -> impl ExactSizeIterator<Item = Results> {
        self.members.iter().map(|rows| self.table.take(rows))
    }

    /// The key columns, with one value for each group.
    pub(super) fn key_columns(&self) -> Vec<(Arc<str>, Arc<[Value]>)> {
        let Results { names, columns, .. } = self.table;
        let values =
            |at: usize| self.members.iter().map(|rows| columns[at][rows[0]].clone()).collect();
        self.keys.iter().map(|&at| (names[at].clone(), values(at))).collect()
    }
}

impl Results {
    /// Groups the rows that agree in these columns.
    pub fn group_by(&self, columns: impl IntoIterator<Item: AsRef<str>>) -> Result<Groups<'_>> {
        let keys = self.positions(columns)?;
        let (mut numbers, mut members) = (HashMap::new(), Vec::<Vec<usize>>::new());
        for row in 0..self.len() {
            let key: Vec<_> = keys.iter().map(|&at| &self.columns[at][row]).collect();
            let group = *numbers.entry(key).or_insert_with(|| {
                members.push(Vec::new());
                members.len() - 1
            });
            members[group].push(row);
        }
        Ok(Groups { table: self, keys, members })
    }

    /// A wide table: one row for each value of `index`, and one column for each value of `columns`,
    /// filled from `values`. Two rows for one cell are an error; aggregate them first.
    pub fn pivot(&self, index: &str, columns: &str, values: &str) -> Result<Self> {
        let (rows, heads) = (self.group_by([index])?, self.group_by([columns])?);
        let (labels, names, values) =
            (self.column(index)?, self.column(columns)?, self.column(values)?);
        let mut place_of = vec![0; self.len()];
        for (place, members) in rows.members.iter().enumerate() {
            members.iter().for_each(|&row| place_of[row] = place);
        }
        let mut wide = rows.key_columns();
        for members in &heads.members {
            let (name, mut cells) = (names[members[0]].to_string(), vec![None; rows.members.len()]);
            for &row in members {
                ensure!(
                    cells[place_of[row]].replace(values[row].clone()).is_none(),
                    "several rows have {index} `{}` and {columns} `{name}`: use `group_by` and \
                     `aggregate` first",
                    labels[row],
                );
            }
            wide.push((name.into(), cells.into_iter().map(Value::from).collect()));
        }
        Self::assemble(wide).context("cannot pivot")
    }

    /// The reverse of [`pivot`](Self::pivot): one row for each cell outside the `index` column,
    /// with its column's name under `columns` and its value under `values`.
    pub fn unpivot(&self, index: &str, columns: &str, values: &str) -> Result<Self> {
        let at = self.position(index)?;
        let cells = |value: &dyn Fn(usize, usize) -> Value| -> Vec<Value> {
            let others = (0..self.names.len()).filter(|&column| column != at);
            let places = (0..self.len()).flat_map(|row| others.clone().map(move |c| (c, row)));
            places.map(|(column, row)| value(column, row)).collect()
        };
        Self::from_columns([
            (index, cells(&|_, row| self.columns[at][row].clone())),
            (columns, cells(&|column, _| self.names[column].clone().into())),
            (values, cells(&|column, row| self.columns[column][row].clone())),
        ])
    }
}
