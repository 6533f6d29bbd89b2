//! `show`: a table in the terminal.

use std::process::ExitCode;

use anyhow::Context;

use super::{
    print,
    source::{Input, Source},
};
use crate::{Result, report, results::Results};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print every row instead of the summary
    #[arg(long)]
    rows: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: Input,
}

/// Some of a table's rows and columns.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// Keep only the rows with this value in this column, such as `status=failed`
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    conditions: Vec<String>,
    /// Keep only these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    select: Vec<String>,
    /// Sort the rows by these columns; one with `-` before it is in descending order
    #[arg(long, value_name = "A,-B", value_delimiter = ',', allow_hyphen_values = true)]
    sort: Vec<String>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.conditions.is_empty() && self.select.is_empty() && self.sort.is_empty()
    }

    pub fn of(&self, table: &Results) -> Result<Results> {
        let rows = self.rows_of(table)?;
        if self.select.is_empty() { Ok(rows) } else { rows.select(&self.select) }
    }

    /// The chosen rows, with every column.
    pub fn rows_of(&self, table: &Results) -> Result<Results> {
        let mut table = table.clone();
        for condition in &self.conditions {
            let (column, wanted) = (condition.split_once('='))
                .with_context(|| format!("--where takes COLUMN=VALUE, not {condition:?}"))?;
            let number = wanted.parse::<f64>().ok();
            table.column(column)?;
            table = table.filter(|row| match &row[column] {
                crate::Value::Float(x) if Some(*x) == number => true,
                value => value.to_string().as_str() == wanted,
            });
        }
        // Each sort keeps the order of equal rows, so the first column goes last.
        for column in self.sort.iter().rev() {
            table = match column.strip_prefix('-') {
                Some(column) => table.sort_descending_by([column])?,
                None => table.sort_by([column])?,
            };
        }
        Ok(table)
    }
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (source, schema) = args.input.find()?;
    let has_no_metric = matches!(source, Source::File(_)) && schema.is_default();
    if args.rows || has_no_metric || !args.selection.is_everything() {
        print(args.selection.of(&source.results(&schema)?)?)?;
    } else {
        print(report::summary(&source.snapshot(&schema, true)?))?;
    }
    Ok(ExitCode::SUCCESS)
}
