//! Finds and loads the table that a command line names.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail, ensure};

use super::{cargo::Workspace, columns::Columns, tell};
use crate::{
    Result,
    model::{Snapshot, TableName},
    results::{Results, Schema, wording::list},
    store::{Run, Store},
};

pub(super) const NO_RESULTS: &str = "there are no stored results here: run the suite with \
                                     `cargo test`, or name a file or a results folder";

/// Where a suite's stored results are.
#[derive(clap::Args)]
#[command(next_help_heading = "Stored results")]
pub(super) struct Location {
    /// The suite, by name or by its results folder, where there are several
    #[arg(long, env = "BENCH_OUT", hide_env_values = true)]
    suite: Option<PathBuf>,
    /// The table: `main`, or that of a constraint or seed, such as `quick` or `seed=1`
    #[arg(long)]
    table: Option<String>,
}

/// The one table that a subcommand works on.
#[derive(clap::Args)]
pub(super) struct Input {
    /// A CSV, JSON or Parquet file, a suite, a results folder, or a run (its folder, its name,
    /// `latest` or `previous`) [default: the current table of the suite here]
    source: Option<PathBuf>,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    columns: Columns,
}

/// Where a table comes from.
pub(super) enum Source {
    Table(Store, TableName),
    Run(Store, Run),
    File(PathBuf),
}

impl Input {
    pub fn find(&self) -> Result<(Source, Schema)> {
        Ok((self.location.find(self.source.as_deref())?, self.columns.schema()))
    }
}

impl Location {
    pub fn find(&self, name: Option<&Path>) -> Result<Source> {
        let Some(name) = name else { return self.table_of(self.store()?) };
        if name.is_dir() {
            let dir = name.canonicalize()?;
            let (store, run) = (Store::at(name), Run::at(&dir));
            if store.exists() {
                return self.table_of(store);
            } else if let Some(suite) = dir.ancestors().nth(2).filter(|_| run.has_begun()) {
                return Ok(Source::Run(Store::at(suite), run));
            }
        } else if name.exists() {
            return Ok(Source::File(name.to_owned()));
        }
        let stores = self.stores()?;
        if let Some(store) = stores.iter().find(|store| store.dir().ends_with(name)) {
            return self.table_of(store.clone());
        }
        let wanted = name.to_string_lossy();
        if let Some(age) = ["latest", "previous"].iter().position(|word| *word == wanted) {
            let (store, table) = self.last_used(stores)?;
            let is_of_table = |run: &Run| run.provenance().is_ok_and(|run| run.table == table);
            let place = store.dir().join(table.stem("results") + ".csv");
            let run = store.runs()?.into_iter().filter(is_of_table).nth(age);
            let run = run.with_context(|| format!("{} has no {wanted} run", place.display()))?;
            tell("note", &format!("{wanted} is the run {} of {}", run.id(), place.display()));
            return Ok(Source::Run(store, run));
        }
        let mut runs = Vec::new();
        for store in stores {
            let alike = store.runs()?.into_iter().filter(|run| run.id().starts_with(&*wanted));
            runs.extend(alike.map(|run| Source::Run(store.clone(), run)));
        }
        ensure!(runs.len() < 2, "{} runs start with `{wanted}`: give more of the name", runs.len());
        runs.pop().with_context(|| format!("`{wanted}` is no file, results folder, suite or run"))
    }

    /// The suite and table of the newest run, or of the newest of the table that is named.
    fn last_used(&self, stores: Vec<Store>) -> Result<(Store, TableName)> {
        let (named, mut newest) = (self.table.as_deref().map(TableName::from_word), Vec::new());
        for store in &stores {
            let mut runs = store.runs()?.into_iter().filter_map(|run| run.provenance().ok());
            let run = runs.find(|run| named.as_ref().is_none_or(|table| run.table == *table));
            newest.extend(run.map(|run| (store, run)));
        }
        if let Some((store, run)) = newest.into_iter().max_by_key(|(_, run)| run.run.clone()) {
            return Ok((store.clone(), run.table));
        }
        let store = stores.into_iter().next().context(NO_RESULTS)?;
        self.table_name(&store).map(|table| (store, table))
    }

    /// The table that the suite's last run wrote to, unless one is named.
    pub fn last_table(&self) -> Result<(Store, TableName)> {
        self.last_used(vec![self.store()?])
    }

    pub fn names_a_table(&self) -> bool {
        self.table.is_some()
    }

    /// The one suite that is meant.
    fn store(&self) -> Result<Store> {
        let mut stores = self.stores()?;
        if stores.len() > 1 {
            let dirs: Vec<_> = stores.iter().map(|store| store.dir().display()).collect();
            bail!("there are results in {}: pick one with --suite", list(&dirs));
        }
        stores.pop().context(NO_RESULTS)
    }

    /// The suites that may be meant: the one named, or those of the package here, or else those of
    /// its workspace.
    pub fn stores(&self) -> Result<Vec<Store>> {
        if let Some(store) = self.suite.as_ref().map(Store::at).filter(Store::exists) {
            return Ok(vec![store]);
        }
        let mut stores = Vec::new();
        for dir in env::current_dir()?.ancestors() {
            stores = Store::discover(dir)?;
            if !stores.is_empty() || dir.join("Cargo.toml").exists() {
                break;
            }
        }
        if stores.is_empty() || self.suite.is_some() {
            for package in Workspace::current().map(|all| all.packages).unwrap_or_default() {
                let found = Store::discover(package.root())?.into_iter();
                let is_new = |found: &Store| stores.iter().all(|known| known.dir() != found.dir());
                stores.extend(found.filter(is_new).collect::<Vec<_>>());
            }
        }
        if let Some(suite) = &self.suite {
            stores.retain(|store| store.dir().ends_with(suite));
            ensure!(!stores.is_empty(), "`{}` is no suite with stored results", suite.display());
        }
        Ok(stores)
    }

    fn table_of(&self, store: Store) -> Result<Source> {
        let table = self.table_name(&store)?;
        Ok(Source::Table(store, table))
    }

    /// The table that is named, or the main one, or else the only one.
    fn table_name(&self, store: &Store) -> Result<TableName> {
        if let Some(name) = &self.table {
            let (table, known) = (TableName::from_word(name), store.tables()?);
            ensure!(
                known.contains(&table),
                "{} has no table `{name}`; it has {}",
                store.dir().display(),
                list(&known)
            );
            return Ok(table);
        }
        let main = TableName::default();
        if store.dir().join(main.stem("results") + ".csv").exists() {
            return Ok(main);
        }
        match &store.tables()?[..] {
            [only] => Ok(only.clone()),
            tables if tables.is_empty() || tables.contains(&main) => Ok(main),
            tables => bail!("there are the tables {}: pick one with --table", list(tables)),
        }
    }
}

impl Source {
    /// The rows as a table.
    pub fn results(&self, schema: &Schema) -> Result<Results> {
        match self {
            Self::File(path) => schema.read(path),
            _ => Ok(Results::from_snapshot(Arc::new(noted(self.stored()?)))),
        }
    }

    /// The rows as cases, under the metrics of `schema` if it has any. Unless `every_column` is
    /// set, they may hold nothing else.
    pub fn snapshot(&self, schema: &Schema, every_column: bool) -> Result<Snapshot> {
        let convert = |table: Results| table.to_snapshot(schema, every_column);
        match self {
            Self::File(path) => match table_stored_as(path).filter(|_| !schema.is_wide()) {
                Some(table) => table.snapshot(schema, every_column),
                None => {
                    let snapshot = convert(schema.read(path)?);
                    let snapshot = snapshot.with_context(|| format!("in {}", path.display()))?;
                    let suite = path.file_stem().unwrap_or_default().to_string_lossy().into();
                    Ok(Snapshot { suite, ..snapshot })
                }
            },
            _ if schema.is_default() => self.stored(),
            _ => {
                let stored = Arc::new(self.stored()?);
                let converted = convert(Results::from_snapshot(stored.clone()))?;
                let Snapshot { suite, table, notes, .. } = Arc::unwrap_or_clone(stored);
                Ok(Snapshot { suite, table, notes, ..converted })
            }
        }
    }

    /// Whether it has runs behind it, which declare its metrics.
    pub fn is_stored(&self) -> bool {
        !matches!(self, Self::File(path) if table_stored_as(path).is_none())
    }

    fn stored(&self) -> Result<Snapshot> {
        match self {
            Self::Table(store, table) => store.stored_table(table),
            Self::Run(_, run) => run.snapshot(),
            Self::File(path) => bail!("{} is a file, with no runs behind it", path.display()),
        }
    }
}

/// The stored table of which `path` is the view. Unlike the file, it knows its metrics.
fn table_stored_as(path: &Path) -> Option<Source> {
    let store = Store::at(path.parent()?);
    let is_viewed = |table: &TableName| path.ends_with(table.stem("results") + ".csv");
    let table = store.tables().ok()?.into_iter().find(is_viewed)?;
    Some(Source::Table(store, table))
}

/// Passes on what a reader must know before trusting the rows.
pub(super) fn noted(snapshot: Snapshot) -> Snapshot {
    snapshot.notes.iter().for_each(|note| tell("note", note));
    snapshot
}
