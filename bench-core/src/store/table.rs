//! Adding runs up to a table: the newest row of every case.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
    path::PathBuf,
    sync::Arc,
};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{NewerFormat, Run, RunPlan, Store};
use crate::{
    Result,
    model::{CaseId, Catalog, CatalogIndex, Provenance, Row, Snapshot, Status, TableName},
    os::replace_file,
    results::wording::{count, list},
};

/// The run that this process has just made, which it need not read back.
pub(crate) struct FreshRun {
    pub provenance: Arc<Provenance>,
    /// Each with its position in the plan's catalog.
    pub rows: Vec<(usize, Row)>,
}

/// Which runs a table need not read, so that its cost does not grow with their number. It is a
/// cache: without it the table is the same.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Shortcuts {
    /// Closed runs that belong to another table, or whose rows all have newer ones.
    spent: BTreeSet<String>,
    /// The runs that hold those newer rows. If one is deleted, the older rows count again.
    relied_on: BTreeSet<String>,
}

impl Store {
    /// The tables that have runs, sorted.
    pub fn tables(&self) -> Result<Vec<TableName>> {
        let tables = self.runs()?.into_iter().filter_map(|run| Some(run.provenance().ok()?.table));
        Ok(tables.collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// A table as its newest run left it, without the suite at hand.
    pub fn stored_table(&self, table: &TableName) -> Result<Snapshot> {
        for run in self.runs()? {
            match run.provenance().and_then(|provenance| Ok((provenance, run.plan()?))) {
                Ok((provenance, plan)) if provenance.table == *table => {
                    return self.table(&provenance.suite, table, &plan, None);
                }
                Err(error) if error.is::<NewerFormat>() => return Err(error),
                _ => {}
            }
        }
        None.with_context(|| {
            let (dir, file) = (self.dir().display(), table.stem("results"));
            format!("{dir} has no run for {file}.csv; run the suite with `cargo test` first")
        })
    }

    /// The newest row of every case in `plan`'s catalogs.
    pub fn table(
        &self,
        suite: &str,
        table: &TableName,
        plan: &RunPlan,
        mut fresh: Option<FreshRun>,
    ) -> Result<Snapshot> {
        let declared = plan.declared.iter().flat_map(|declared| &declared.0);
        let catalog = Catalog(plan.catalog.0.iter().chain(declared).cloned().collect());
        let mut merge = Merge::new(&catalog);
        let mut snapshot =
            Snapshot { suite: suite.into(), table: table.clone(), ..Snapshot::default() };
        let runs = self.runs()?;
        let known = self.shortcuts(table, &runs);
        let mut shortcuts = known.clone();

        for run in &runs {
            if merge.is_complete() {
                break;
            }
            let id = run.id();
            if known.spent.contains(id) {
                continue;
            }
            let contributes = if let Some(fresh) = fresh.take_if(|it| it.provenance.run == id) {
                merge.add_placed(fresh.rows);
                snapshot.runs.push(fresh.provenance);
                true
            } else {
                let (is_closed, notes_before) = (run.is_closed(), snapshot.notes.len());
                let contributes = read_into(&mut merge, run, &mut snapshot)?;
                if !contributes && is_closed && snapshot.notes.len() == notes_before {
                    shortcuts.spent.insert(id.to_owned());
                    shortcuts.relied_on.remove(id);
                }
                contributes
            };
            if contributes {
                shortcuts.relied_on.insert(id.to_owned());
            }
        }
        if shortcuts != known && !shortcuts.spent.is_empty() {
            // A read-only folder can still be shown.
            replace_file(&self.shortcuts_path(table), &serde_json::to_vec(&shortcuts)?).ok();
        }

        snapshot.rows = merge.into_rows(plan.declared.as_ref());
        let mut used = HashSet::new();
        for rows in snapshot.rows.chunk_by(|a, b| Arc::ptr_eq(&a.run, &b.run)) {
            used.insert(rows[0].run.run.as_str());
        }
        snapshot.runs.retain(|run| used.contains(run.run.as_str()));
        snapshot.protocols = plan.catalog.0.iter().map(|grid| grid.protocol.clone()).collect();
        snapshot.catalog = plan.catalog.clone();
        snapshot.notes.extend(note_on_changed_data(&snapshot));
        Ok(snapshot)
    }

    fn shortcuts_path(&self, table: &TableName) -> PathBuf {
        self.runs_dir().join(format!(".{}.json", table.stem("shortcuts")))
    }

    fn shortcuts(&self, table: &TableName, runs: &[Run]) -> Shortcuts {
        let stored = fs::read(self.shortcuts_path(table)).unwrap_or_default();
        let stored: Shortcuts = serde_json::from_slice(&stored).unwrap_or_default();
        let exists = |id: &String| runs.binary_search_by(|run| id.as_str().cmp(run.id())).is_ok();
        if stored.relied_on.iter().all(exists) { stored } else { Shortcuts::default() }
    }
}

fn note_on_changed_data(snapshot: &Snapshot) -> Option<String> {
    let outdated = snapshot.outdated_rows();
    let files = Vec::from_iter(outdated.values().collect::<BTreeSet<_>>());
    (!files.is_empty()).then(|| {
        let (cases, files) = (count(outdated.len(), "case"), list(&files));
        format!(
            "{cases} ran on another version of {files} than their rivals, and the ranks take them as not yet \
             run; --resume brings them up to date"
        )
    })
}

/// Returns whether the run has a row that no newer run replaces.
fn read_into(merge: &mut Merge, run: &Run, snapshot: &mut Snapshot) -> Result<bool> {
    if !run.has_begun() {
        return Ok(false);
    }
    let mut notes = Vec::new();
    let mut read = || -> Result<_> {
        let provenance = Arc::new(run.provenance()?);
        if provenance.table != snapshot.table {
            return Ok(None);
        }
        Ok(Some((run.rows(&provenance, &run.plan()?, &mut notes)?, provenance)))
    };
    match read() {
        Ok(None) => Ok(false),
        Ok(Some((rows, provenance))) => {
            let contributes = merge.add(rows);
            if contributes {
                snapshot.runs.push(provenance);
                snapshot.notes.append(&mut notes);
            }
            Ok(contributes)
        }
        Err(error) if error.is::<NewerFormat>() => Err(error),
        Err(error) => {
            snapshot.notes.push(format!("the run {} is left out: {error:#}", run.id()));
            Ok(false)
        }
    }
}

/// How good a row a case has so far. `not_run` never replaces a finished row, however old.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Standing {
    #[default]
    Absent,
    NotRun,
    Finished,
}

impl Standing {
    /// A merge has the last word on its cases: an older row must not hide a missing shard.
    fn of(row: &Row) -> Self {
        let may_yield = row.outcome.status == Status::NotRun && row.run.merged.is_empty();
        if may_yield { Self::NotRun } else { Self::Finished }
    }

    /// Raises the standing to that of `row`, and returns whether that changed it.
    fn raise(&mut self, row: &Row) -> bool {
        let offered = Self::of(row);
        let rises = offered > *self;
        if rises {
            *self = offered;
        }
        rises
    }
}

/// Takes the rows of runs from the newest to the oldest.
struct Merge<'a> {
    catalog: &'a Catalog,
    index: Option<CatalogIndex<'a>>,
    standings: Vec<Standing>,
    /// The standings of cases that are no longer in the suite. They may come back.
    departed: HashMap<CaseId, Standing>,
    finished: usize,
    rows: Vec<(usize, Row)>,
}

impl<'a> Merge<'a> {
    fn new(catalog: &'a Catalog) -> Self {
        let standings = vec![Standing::Absent; catalog.len()];
        Self {
            catalog,
            index: None,
            standings,
            departed: HashMap::new(),
            finished: 0,
            rows: Vec::new(),
        }
    }

    fn is_complete(&self) -> bool {
        self.finished == self.standings.len()
    }

    fn add_placed(&mut self, mut rows: Vec<(usize, Row)>) {
        rows.retain(|(position, row)| self.admit(*position, row));
        // The larger list stays where it is.
        if rows.len() > self.rows.len() {
            std::mem::swap(&mut rows, &mut self.rows);
        }
        self.rows.append(&mut rows);
    }

    fn admit(&mut self, position: usize, row: &Row) -> bool {
        let rises = self.standings[position].raise(row);
        self.finished += usize::from(rises && self.standings[position] == Standing::Finished);
        rises
    }

    /// Returns whether any row was the best of its case so far.
    fn add(&mut self, rows: Vec<Row>) -> bool {
        let mut contributes = false;
        for mut row in rows {
            match self.index.get_or_insert_with(|| self.catalog.index()).find(row.case.key()) {
                Some((position, today)) if self.admit(position, &row) => {
                    row.case.repeated = today.repeated;
                    self.rows.push((position, row));
                    contributes = true;
                }
                Some(_) => {}
                None => {
                    contributes |= self.departed.entry(row.case.clone()).or_default().raise(&row)
                }
            }
        }
        contributes
    }

    /// In the order of the plan. Values that `--param` added follow the `declared` ones.
    fn into_rows(mut self, declared: Option<&Catalog>) -> Vec<Row> {
        self.rows.retain(|(position, row)| Standing::of(row) == self.standings[*position]);
        if let Some(declared) = declared {
            let mut order: [HashMap<&str, usize>; 3] = Default::default();
            for grid in declared.0.iter().chain(&self.catalog.0) {
                for (order, labels) in order.iter_mut().zip(grid.labels()) {
                    for label in labels {
                        let next = order.len();
                        order.entry(label).or_insert(next);
                    }
                }
            }
            self.rows.sort_by_cached_key(|(_, row)| {
                let (protocol, challenger, dataset, repeat) = row.case.key();
                (order[0][protocol], order[1][challenger], order[2][dataset], repeat)
            });
        } else {
            self.rows.sort_by_cached_key(|(position, _)| *position);
        }
        self.rows.into_iter().map(|(_, row)| row).collect()
    }
}
