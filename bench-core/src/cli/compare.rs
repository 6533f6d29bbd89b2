//! `compare`: what differs between two tables.

use std::{path::PathBuf, process::ExitCode};

use anyhow::ensure;

use super::{columns::Columns, print, source::Location, write_out};
use crate::{
    Result,
    results::{Comparison, Format},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, a suite, a results folder, or a run (its folder, its name, `latest` or `previous`)
    old: PathBuf,
    /// The same, for the table to compare with it
    new: PathBuf,
    /// Exit with 1 on such a difference; timings never count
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
    let comparison = old.compare(&new, &schema)?;
    match args.format {
        None => print(&comparison)?,
        Some(format) => write_out(|out| comparison.changes().write(format, out))?,
    }
    let fails = args.fail_on.is_some_and(|failure| failure.is_found_in(&comparison));
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
