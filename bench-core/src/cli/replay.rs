//! `replay`: run recorded cases again, and say which rows differ.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, ensure};

use super::{
    print,
    source::{Location, Source, noted},
    tell,
};
use crate::{
    Result,
    model::{Provenance, Snapshot, Status},
    results::{Format, Results, Row, Schema},
    revision::{Fidelity, Recorded, Replay},
    store::{Run, Store},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run (its folder, its name, `latest` or `previous`), a suite, a results folder or a results
    /// file [default: the current table of the suite here]
    source: Option<PathBuf>,
    /// Replay only the cases whose names contain one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Match whole names, not parts of them
    #[arg(long)]
    exact: bool,
    /// Run the same cases with today's code
    #[arg(long, group = "fidelity")]
    loose: bool,
    /// Build the recorded commit with its lock file [default]
    #[arg(long, group = "fidelity")]
    balanced: bool,
    /// Also keep the limits and opt-level, refuse another toolchain or other data, and compare
    /// every bit
    #[arg(long, group = "fidelity")]
    strict: bool,
    /// Build this revision, such as a later patch release, in place of the recorded commit
    #[arg(long, value_name = "REF", conflicts_with_all = ["loose", "strict"])]
    at: Option<String>,
    /// The provenance.json of a results file's run; repeat it if the rows are from several
    #[arg(long, value_name = "FILE")]
    provenance: Vec<PathBuf>,
    /// Further flags for the suite, such as --wrap or --seed
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
    #[command(flatten)]
    location: Location,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (store, recorded) = match args.location.find(args.source.as_deref())? {
        Source::File(path) => (None, args.of_file(&path)?),
        Source::Table(store, table) => (Some(store.clone()), args.of(store.stored_table(&table)?)),
        Source::Run(store, run) => (Some(store).filter(Store::exists), args.of(run.snapshot()?)),
    };
    ensure!(!recorded.is_empty(), "no case that has run matches, so there is nothing to replay");
    let fidelity = match (args.loose, args.strict) {
        (true, _) => Fidelity::Loose,
        (_, true) => Fidelity::Strict,
        _ => Fidelity::Balanced,
    };
    let replay = Replay { fidelity, at: args.at, flags: args.flags, store };
    let (runs, mut differing) = (recorded.len(), 0);
    for recorded in recorded {
        let run = &recorded.run.run;
        let replayed = replay.run(&recorded).with_context(|| format!("cannot replay {run}"))?;
        replayed.notes.iter().for_each(|note| tell("note", note));
        let folder = replayed.folder.display();
        print(format_args!("{}The replay of {run} is in {folder}", replayed.comparison))?;
        differing += usize::from(!replayed.comparison.is_unchanged());
    }
    if runs > 1 {
        print(format_args!("Rows differ in {differing} of the {runs} replayed runs."))?;
    }
    Ok(if differing == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    fn admits(&self, name: &str) -> bool {
        let matches =
            |filter: &String| if self.exact { name == filter } else { name.contains(filter) };
        self.filters.is_empty() || self.filters.iter().any(matches)
    }

    /// The chosen rows of a stored table, run by run.
    fn of(&self, snapshot: Snapshot) -> Vec<Recorded> {
        let mut snapshot = noted(snapshot);
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        for row in std::mem::take(&mut snapshot.rows) {
            if row.outcome.status != Status::NotRun && self.admits(&row.case.name()) {
                by_run.entry(row.run.run.clone()).or_default().push(row);
            }
        }
        let recorded = |rows: Vec<crate::model::Row>| {
            let inputs = rows.iter().flat_map(|row| &row.outcome.inputs);
            let inputs = inputs.map(|it| (it.path.to_string(), it.digest.to_string())).collect();
            let run = Provenance { inputs, ..Provenance::clone(&rows[0].run) };
            let rows = Results::from_snapshot(Arc::new(Snapshot { rows, ..snapshot.clone() }));
            Recorded { run, rows, is_csv: false }
        };
        by_run.into_values().map(recorded).collect()
    }

    /// The chosen rows of a results file, run by run.
    fn of_file(&self, path: &Path) -> Result<Vec<Recorded>> {
        let table = Schema::new().read(path)?;
        let no_suites = || format!("{} is not a suite's table", path.display());
        table.column("case").and(table.column("run")).with_context(no_suites)?;
        let is_chosen = |row: Row| {
            row.status() != Some(Status::NotRun) && self.admits(&row["case"].to_string())
        };
        let table = table.filter(is_chosen);
        let (known, is_csv) = (self.provenances(path)?, Format::of(path)? == Format::Csv);
        let mut seen = HashSet::new();
        let ids = table.column("run")?.iter().filter(|&id| seen.insert(id));
        let recorded = |id: &crate::Value| {
            let run = known.iter().find(|run| *id == run.run.as_str()).with_context(|| {
                format!("name the provenance.json of the run `{id}` with --provenance")
            })?;
            Ok(Recorded { run: run.clone(), rows: table.filter(|row| row["run"] == *id), is_csv })
        };
        ids.map(recorded).collect()
    }

    /// Those that are named, the one beside `file`, and those of the stored runs there and here.
    fn provenances(&self, file: &Path) -> Result<Vec<Provenance>> {
        let beside = Some(file.with_file_name("provenance.json")).filter(|path| path.exists());
        let named = self.provenance.iter().chain(&beside).map(|path| Run::provenance_in(path));
        let mut known = named.collect::<Result<Vec<_>>>()?;
        for store in file
            .parent()
            .map(Store::at)
            .into_iter()
            .chain(self.location.stores().unwrap_or_default())
        {
            known.extend(store.runs()?.iter().filter_map(|run| run.provenance().ok()));
        }
        Ok(known)
    }
}
