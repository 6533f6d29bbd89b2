//! `report`: the page and the figures of a table.

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::Context;

use super::{
    accept::histories,
    print,
    source::{Input, Source},
};
use crate::{Result, report};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write to [default: the suite's results folder, or `NAME-report` for a file]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (source, schema) = args.input.find()?;
    if let (Source::Table(store, table), None, true) = (&source, &args.out, schema.is_default()) {
        let _lock = store.lock()?;
        let snapshot = store.stored_table(table)?;
        print(report::publish(&snapshot, store.dir(), &histories(store, &snapshot))?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let snapshot = source.snapshot(&schema, true)?;
    // In a results folder the links to logs work, but the table's own report must stay.
    let (dir, suffix) = match (args.out, &source) {
        (Some(dir), _) => (dir, String::new()),
        (None, Source::File(_)) => (format!("{}-report", snapshot.suite).into(), String::new()),
        (None, Source::Run(store, run)) => (store.dir().to_owned(), format!("-run={}", run.id())),
        (None, Source::Table(store, _)) => (store.dir().to_owned(), "-view=custom".into()),
    };
    let (page, figures) =
        (dir.join(format!("report{suffix}.html")), dir.join(format!("figures{suffix}")));
    fs::create_dir_all(&dir).with_context(|| format!("cannot make {}", dir.display()))?;
    let histories = match &source {
        Source::Table(store, _) | Source::Run(store, _) => histories(store, &snapshot),
        Source::File(_) => Vec::new(),
    };
    report::write_report(&snapshot, &page, &figures, &histories)?;
    print(format!("{}\n\nreport: {}", report::summary(&snapshot).trim_end(), page.display()))?;
    Ok(ExitCode::SUCCESS)
}
