//! `merge`: one table and report from the results folders of shards.

use std::{path::PathBuf, process::ExitCode};

use super::print;
use crate::{
    Result, report,
    results::wording::count,
    store::{Shards, Store},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The results folders of the shards, or folders that hold those
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The results folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let store = Store::at(args.out);
    let shards = Shards::find(&args.shards, &store)?;
    let _lock = store.lock()?;
    let merged = store.merge(shards)?;
    let published = report::publish(&merged.table, store.dir(), &[])?;
    print(format!("Merged {}.\n{published}", count(merged.shards, "shard")))?;
    Ok(if merged.is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
