//! `prune`: delete the runs that no table needs.

use std::{
    collections::HashSet,
    fs,
    process::ExitCode,
    time::{Duration, SystemTime},
};

use anyhow::{Context, ensure};

use super::{
    accept::histories,
    print,
    source::{Location, NO_RESULTS},
};
use crate::{
    Result, report,
    results::wording::{count, list},
    store::{Run, Store},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Consider only these runs [default: all]
    runs: Vec<String>,
    /// Keep the newest N runs of each suite
    #[arg(long, value_name = "N", default_value_t = 0)]
    keep: usize,
    /// Keep the runs that are younger than this, such as `30d`
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
    /// Also delete runs that never ended; make sure that none is still going on another machine
    #[arg(long)]
    unfinished: bool,
    /// Delete the named runs even if they hold rows of a table or are still running
    #[arg(long, requires = "runs")]
    force: bool,
    /// Say what would be deleted, and delete nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    location: Location,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    ensure!(
        !args.location.names_a_table(),
        "prune looks after all of a suite's tables: leave out --table"
    );
    let stores = args.location.stores()?;
    ensure!(!stores.is_empty(), NO_RESULTS);
    let runs = stores.iter().map(Store::runs).collect::<Result<Vec<_>>>()?;
    for name in &args.runs {
        let dirs: Vec<_> = stores.iter().map(|store| store.dir().display()).collect();
        let is_known = runs.iter().flatten().any(|run| run.id() == name);
        ensure!(
            is_known,
            "there is no run `{name}` in {}; a suite is named with --suite",
            list(&dirs)
        );
    }
    stores.iter().try_for_each(|store| prune(store, &args))?;
    Ok(ExitCode::SUCCESS)
}

fn prune(store: &Store, args: &Args) -> Result<()> {
    let _lock = store.lock()?;
    let runs = store.runs()?;
    let needed = needed_runs(store, &runs)?;
    let is_candidate =
        |run: &&Run| args.runs.is_empty() || args.runs.iter().any(|id| id == run.id());
    let (mut deleted, mut changes_a_table) = (0, false);
    for run in runs.iter().skip(args.keep).filter(is_candidate).filter(|run| is_old(run, args)) {
        match reason_to_keep(run, &needed, args).filter(|_| !args.force) {
            Some(reason) => print(format!("keeping {}: {reason}", run.id()))?,
            None if args.dry_run => {
                print(format!("would delete {}", run.id()))?;
                deleted += 1;
            }
            None => {
                let dir = run.dir();
                fs::remove_dir_all(dir)
                    .with_context(|| format!("cannot delete {}", dir.display()))?;
                changes_a_table |= needed.contains(run.id());
                deleted += 1;
            }
        }
    }
    if changes_a_table {
        for table in store.tables()? {
            let snapshot = store.stored_table(&table)?;
            report::publish(&snapshot, store.dir(), &histories(store, &snapshot))?;
        }
    }
    let verb = if args.dry_run { "Would delete" } else { "Deleted" };
    print(format!("{verb} {deleted} of {} in {}.", count(runs.len(), "run"), store.dir().display()))
}

/// The runs that hold a row of a table, and each table's newest, which says what cases it has.
fn needed_runs(store: &Store, runs: &[Run]) -> Result<HashSet<String>> {
    let (mut tables, mut needed) = (HashSet::new(), HashSet::new());
    for newest in runs.iter().filter_map(|run| run.provenance().ok()) {
        if tables.insert(newest.table.clone()) {
            needed
                .extend(store.stored_table(&newest.table)?.runs.iter().map(|run| run.run.clone()));
            needed.insert(newest.run);
        }
    }
    Ok(needed)
}

fn is_old(run: &Run, args: &Args) -> bool {
    let age = || {
        let started = humantime::parse_rfc3339(&run.provenance().ok()?.started).ok()?;
        SystemTime::now().duration_since(started).ok()
    };
    args.older_than.is_none_or(|least| age().is_some_and(|age| age >= least))
}

fn reason_to_keep(run: &Run, needed: &HashSet<String>, args: &Args) -> Option<&'static str> {
    if run.is_running() {
        Some("it is still running")
    } else if needed.contains(run.id()) {
        Some("a current table needs it")
    } else if run.snapshot().is_err() {
        Some("it cannot be read, so it may hold rows; name it with --force to delete it")
    } else if !run.is_closed() && !args.unfinished {
        Some("it never ended, and may be going on elsewhere; --unfinished deletes it")
    } else {
        None
    }
}
