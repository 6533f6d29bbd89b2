//! `compare`: what differs between two tables.

use std::{path::PathBuf, process::ExitCode};

use anyhow::ensure;

use super::{columns::Columns, print, source::Location, tell, write_out};
use crate::{
    Result,
    results::{Comparison, Format, wording::count},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, a suite, a results folder, or a run (its folder, its name, `latest` or `previous`)
    old: PathBuf,
    /// The same, for the table to compare with it
    new: PathBuf,
    /// Exit with 1 on such a difference; a timing counts only if it is named as a metric
    #[arg(long, value_enum)]
    fail_on: Option<Failure>,
    /// List every change in this format
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    columns: Columns,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Failure {
    /// A moved value or status, or a new or vanished row
    Change,
    /// A metric or status that got worse, or a vanished row
    Worse,
}

impl Failure {
    fn is_found_in(self, comparison: &Comparison) -> bool {
        match self {
            Self::Change => !comparison.is_unchanged(),
            Self::Worse => {
                !comparison.vanished.is_empty()
                    || comparison.moved.iter().any(|moved| moved.better == Some(false))
            }
        }
    }
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let schema = args.columns.schema();
    let old = args.location.find(Some(&args.old))?.results(&schema)?;
    let new = args.location.find(Some(&args.new))?.results(&schema)?;
    ensure!(
        args.fail_on != Some(Failure::Worse) || [&old, &new].iter().any(|t| t.has_metrics(&schema)),
        "nothing says which way is worse: name the metrics with --maximize or --minimize"
    );
    if let [Some(was), Some(is)] = [&old, &new].map(|side| side.table_names().pop_first())
        && was != is
    {
        tell("note", &format!("the old rows are of the table {was}, and the new ones of {is}"));
    }
    let (both_old, both_new) = (old.selected_in(&new)?, new.selected_in(&old)?);
    let unselected = [(old.len() - both_old.len(), "new"), (new.len() - both_new.len(), "old")];
    for (rows, side) in unselected.into_iter().filter(|&(rows, _)| rows > 0) {
        let rows = count(rows, "row");
        tell("note", &format!("left out {rows} of cases that were not run for the {side} table"));
    }
    let comparison = both_old.compare(&both_new, &schema)?;
    ensure!(
        args.fail_on.is_none() || comparison.matched > 0 || !comparison.is_unchanged(),
        "no case was run for both tables, so there is nothing to check: run the same cases"
    );
    match args.format {
        None => print(&comparison)?,
        Some(format) => write_out(|out| comparison.changes().write(format, out))?,
    }
    let fails = args.fail_on.is_some_and(|failure| failure.is_found_in(&comparison));
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
