//! `accept`: make a stored table the baseline, without running anything.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, ensure};

use super::{cargo::Workspace, print, source::Location, tell};
use crate::{
    Result,
    gate::{self, Gates, Setup},
    model::RESULTS_FOLDER,
    model::{History, Provenance, Row, Snapshot, Status, TableName},
    report,
    results::wording::{count, list},
    store::{RunPlan, Store},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Accept only the cases whose names contain one of these texts [default: all]
    filters: Vec<String>,
    /// Match whole names, and drop the rows of a named case that skips
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    location: Location,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (store, table) = args.location.last_table()?;
    let _lock = store.lock()?;
    let mut snapshot = store.stored_table(&table)?;
    let Newest { run, plan, setup } = Newest::of(&store, &table)?;
    let is_named = |name: &str| {
        let matches =
            |filter: &String| if args.exact { name == filter } else { name.contains(filter) };
        args.filters.is_empty() || args.filters.iter().any(matches)
    };
    let named = snapshot.rows.iter().enumerate().filter(|(_, row)| is_named(&row.case.name()));
    let (named, unfit): (Vec<_>, Vec<_>) = named.partition(|(_, row)| row.outcome.status.is_ok());
    let mut vanished = setup.vanished(&plan)?;
    vanished.retain(|name| is_named(name));
    ensure!(
        !(named.is_empty() && vanished.is_empty()),
        "there is nothing to accept: no case {}",
        match args.filters.is_empty() {
            true => "has passed",
            false => "of that name has passed (a suite is named with --suite)",
        }
    );

    let ids: Vec<_> = named.iter().map(|(_, row)| &row.case).collect();
    let mut gates = Gates::open(setup.clone(), &plan, &ids, true)?;
    if args.exact {
        gates.allow_dropping(args.filters.iter().cloned());
    }
    // An older row that passed its gates must not undo what someone has accepted since.
    let is_news = |row: &Row| {
        row.run.run == run.run || row.outcome.is_flagged() || !gates.has_accepted(&row.case)
    };
    // What another build or an earlier file gave may have been mended since.
    let on_old_data = snapshot.outdated_rows();
    let is_due = |&&(at, row): &&(usize, &Row)| {
        let is_current = row.run.build.fingerprint == run.build.fingerprint;
        let is_wanted = is_current || !args.filters.is_empty() || !row.outcome.is_flagged();
        is_wanted && !on_old_data.contains_key(&at)
    };
    let (due, outdated): (Vec<_>, Vec<_>) =
        named.iter().filter(|(_, row)| is_news(row)).partition(is_due);
    let places: Vec<_> = due.iter().map(|&&(at, _)| at).collect();
    let outdated: Vec<_> = outdated.iter().map(|(_, row)| row.case.name()).collect();
    let unfit = unfit.len();
    for note in gates.revise(&store, &mut snapshot, &places)? {
        print(note)?;
    }
    setup.drop_vanished(&plan, &vanished)?;
    if !vanished.is_empty() {
        print(format!("dropped from the baseline, having vanished: {}", list(&vanished)))?;
    }
    if unfit > 0 {
        tell("note", &format!("not accepted: {} that did not pass", count(unfit, "case")));
    }
    if !outdated.is_empty() {
        let (cases, names) = (count(outdated.len(), "case"), list(&outdated));
        tell(
            "note",
            &format!("not accepted: {cases} of an earlier build or data file; rerun {names}"),
        );
    }
    report::publish(&snapshot, store.dir(), &gate::histories(&setup, &plan, &snapshot))?;

    let refused: Vec<_> = places
        .iter()
        .map(|&at| &snapshot.rows[at])
        .filter(|row| row.outcome.is_flagged())
        .collect();
    for row in &refused {
        for finding in row.outcome.findings() {
            tell("still failing", &format!("{}: {finding}", row.case));
        }
    }
    if refused.iter().any(|row| row.outcome.status == Status::Skipped) {
        tell("note", "to drop the rows of a case that skips, name it with --exact");
    }
    Ok(ExitCode::from(u8::from(!(refused.is_empty() && outdated.is_empty()))))
}

/// The histories for the report of a stored table; none where its package is not at hand.
pub(super) fn histories(store: &Store, snapshot: &Snapshot) -> Vec<History> {
    let is_watching = snapshot.protocols.iter().any(|protocol| !protocol.watched.is_empty());
    let newest = is_watching.then(|| Newest::of(store, &snapshot.table).ok()).flatten();
    newest.map(|it| gate::histories(&it.setup, &it.plan, snapshot)).unwrap_or_default()
}

/// The newest run of a table, which says what cases the suite has and where its gates are.
struct Newest {
    run: Provenance,
    plan: RunPlan,
    setup: Setup,
}

impl Newest {
    fn of(store: &Store, table: &TableName) -> Result<Self> {
        let found = store.runs()?.into_iter().find_map(|run| {
            Some((run.provenance().ok().filter(|run| run.table == *table)?, run.plan().ok()?))
        });
        let (run, plan) = found.with_context(|| format!("{} has no run", store.dir().display()))?;
        Ok(Self { setup: Setup::of_run(&package_root(store, &run.package)?, &run), run, plan })
    }
}

fn package_root(store: &Store, package: &str) -> Result<PathBuf> {
    let packages = Workspace::current().map(|workspace| workspace.packages).unwrap_or_default();
    let in_workspace = || Some(packages.iter().find(|it| it.name == package)?.root().to_owned());
    let dir = std::path::absolute(store.dir())?;
    let above = dir.parent().filter(|it| it.ends_with(RESULTS_FOLDER)).and_then(|it| it.parent());
    let above = above.map(PathBuf::from);
    // Results that were moved, or downloaded from CI, still belong to their package.
    let beside_manifest = above.clone().filter(|root| root.join("Cargo.toml").exists());
    let is_another =
        |root: &PathBuf| packages.iter().any(|it| it.root() == root && it.name != package);
    (beside_manifest.filter(|root| !is_another(root)).or_else(in_workspace).or(above))
        .with_context(|| format!("run this in the package `{package}`, whose results these are"))
}
