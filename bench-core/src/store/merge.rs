//! Joining the runs of shards into one run.

mod files;
mod shards;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs,
    sync::Arc,
};

use anyhow::Context;

use shards::Source;
pub(crate) use shards::{ShardNote, Shards};

use super::{FreshRun, Run, RunPlan, Store, create_dir, entries, run};
use crate::{
    Result,
    model::{Outcome, Provenance, Row, Snapshot, Status},
    results::wording::count,
};

/// What a merge made.
pub(crate) struct Merged {
    /// The table that the merged run is now the newest of.
    pub table: Snapshot,
    /// How many shards it joined.
    pub shards: usize,
    /// Whether every shard was there, and had run all its cases.
    pub is_complete: bool,
}

/// What a case still needs.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    /// A row from a shard, or else it reads `not_run`.
    Row,
    /// Its shard spared it, so any earlier row of the same code will do, or none.
    EarlierRow,
}

/// The rows of the merged run, as they are gathered.
struct Gathering {
    plan: RunPlan,
    needs: Vec<Need>,
    rows: Vec<(usize, Row)>,
    inputs: BTreeMap<String, String>,
    notes: Vec<String>,
}

impl Store {
    /// Adds one run with the rows and files of the shards. The caller holds the lock.
    ///
    /// Merging the same shards again replaces that run, and so changes nothing.
    pub fn merge(&self, Shards { sources, notes: mut left_out }: Shards) -> Result<Merged> {
        let newest = shards::newest_shard(&sources)
            .context("there is no shard; run the suite with `--shard I/N`")?;
        let shard_runs = || sources.iter().filter(|source| source.shard.is_some());
        self.check_owner(&newest.provenance.suite)?;
        let merged: Vec<_> = shard_runs().map(|source| source.run.id().to_owned()).collect();
        left_out.extend(self.note_on_later_runs(&sources)?);
        let mut provenance =
            Provenance { run: self.id_for(&merged)?, merged, ..newest.provenance.clone() };
        forget_shard(&mut provenance);
        provenance.inputs.clear();
        let mut current = sources.iter().filter(|source| source.is_current());
        if current.any(|it| it.provenance.build.fingerprint != provenance.build.fingerprint) {
            provenance.build.fingerprint.clear();
        }

        // Hidden until it is whole.
        let drafts = tempfile::Builder::new().prefix(".merge-").tempdir_in(self.runs_dir());
        let drafts = drafts.with_context(|| format!("cannot write in {}", self.dir().display()))?;
        let draft = Run::at(drafts.path().join(&provenance.run));
        create_dir(&draft.logs_dir())?;
        let mut gathering = Gathering::new(newest, &sources)?;
        sources.iter().try_for_each(|source| gathering.take(source, &draft))?;
        provenance.inputs = std::mem::take(&mut gathering.inputs);
        let provenance = Arc::new(provenance);
        let unfinished = gathering.write(&draft, &provenance)?;
        let place = self.run(&provenance.run);
        fs::rename(place.dir(), drafts.path().join("replaced")).ok();
        fs::rename(draft.dir(), place.dir())
            .with_context(|| format!("cannot write {}", place.dir().display()))?;

        let Gathering { plan, rows, mut notes, .. } = gathering;
        let fresh = FreshRun { provenance: provenance.clone(), rows };
        let mut table = self.table(&provenance.suite, &provenance.table, &plan, Some(fresh))?;
        let present: BTreeSet<_> =
            sources.iter().filter_map(|it| Some(it.shard.as_ref()?.number)).collect();
        let all = newest.shard.as_ref().map_or(0, |shard| shard.count);
        let gap = gap(&present, all, unfinished);
        let is_complete = gap.is_none();
        notes.splice(..0, gap.into_iter().chain(left_out));
        table.notes.splice(..0, notes);
        Ok(Merged { table, shards: present.len(), is_complete })
    }

    /// A merge has the last word on its cases, also where this folder has newer rows for them.
    fn note_on_later_runs(&self, sources: &[Source]) -> Result<Option<String>> {
        let Some(oldest) = sources.iter().rfind(|it| it.shard.is_some()) else { return Ok(None) };
        let runs = self.runs()?.into_iter().take_while(|run| run.id() > oldest.run.id());
        let taken: HashSet<_> = sources.iter().map(|source| source.run.id()).collect();
        let is_hidden = |run: &Provenance| {
            run.table == oldest.provenance.table
                && run.merged.is_empty()
                && !taken.contains(&*run.run)
        };
        let later = runs.filter_map(|run| run.provenance().ok()).filter(is_hidden).count();
        Ok((later > 0).then(|| {
            format!(
                "some shards are older than {} in {}, whose rows they replace in the table; to undo \
                 that, delete the merged run with `cargo bench-results prune RUN --force`",
                count(later, "run"),
                self.dir().display()
            )
        }))
    }

    /// The newest run's id if that merged the same runs, or else a new one.
    fn id_for(&self, merged: &[String]) -> Result<String> {
        let newest = entries(&self.runs_dir())?.pop();
        let is_same = |id: &String| self.run(id).provenance().is_ok_and(|it| it.merged == merged);
        Ok(newest.clone().filter(is_same).unwrap_or_else(|| run::new_id(newest.as_deref())))
    }
}

/// The merged run stands for the command without `--shard`.
fn forget_shard(provenance: &mut Provenance) {
    provenance.settings.remove("shard");
    let mut is_value = false;
    provenance.command_line.retain(|word| {
        let was_value = std::mem::replace(&mut is_value, word == "--shard");
        !(was_value || is_value || word.starts_with("--shard="))
    });
}

/// Says what the merged run lacks.
fn gap(present: &BTreeSet<usize>, all: usize, unfinished: usize) -> Option<String> {
    const NAMED: usize = 1000;
    let missing = (1..=all).filter(|number| !present.contains(number)).take(NAMED);
    let missing: Vec<_> = missing.map(|number| format!("{number}/{all}")).collect();
    let cases = count(unfinished, "case");
    match missing.len() {
        0 if unfinished == 0 => None,
        0 => Some(format!("shards ended early, and left {cases} `not_run`")),
        1 => Some(format!("the shard {} is missing, which leaves {cases} `not_run`", missing[0])),
        _ => Some(format!(
            "the shards {} are missing, which leaves {cases} `not_run`",
            missing.join(", ")
        )),
    }
}

impl Gathering {
    fn new(newest: &Source, sources: &[Source]) -> Result<Self> {
        let plan = RunPlan { selected: Default::default(), ..newest.run.plan()? };
        let mut needs = vec![Need::Nothing; plan.catalog.len()];
        let whole = newest.shard.iter().map(|shard| (&shard.whole, Need::Row));
        let mut seen = HashSet::new();
        let latest = sources.iter().flat_map(|it| &it.shard).filter(|it| seen.insert(it.number));
        for (positions, need) in whole.chain(latest.map(|it| (&it.spared, Need::EarlierRow))) {
            for position in positions.iter() {
                *needs.get_mut(position).context("a shard.json does not fit its plan")? = need;
            }
        }
        let rows = Vec::with_capacity(needs.iter().filter(|&&need| need != Need::Nothing).count());
        let (inputs, notes) = Default::default();
        Ok(Self { plan, needs, rows, inputs, notes })
    }

    /// Takes the rows that no newer run has given, and copies their files to `draft`.
    fn take(&mut self, source: &Source, draft: &Run) -> Result<()> {
        let is_current = source.is_current();
        if !is_current && !self.needs.contains(&Need::EarlierRow) {
            return Ok(());
        }
        let (provenance, mut notes) = (Arc::new(source.provenance.clone()), Vec::new());
        let (index, first) = (self.plan.catalog.index(), self.rows.len());
        for row in source.run.rows(&provenance, &self.plan, &mut notes)? {
            let Some((position, _)) = index.find(row.case.key()) else { continue };
            let need = &mut self.needs[position];
            let is_needed = *need == Need::EarlierRow || (*need == Need::Row && is_current);
            if is_needed && row.outcome.status != Status::NotRun {
                *need = Need::Nothing;
                self.rows.push((position, row));
            }
        }
        self.notes.extend(notes.into_iter().filter(|_| is_current));
        let taken = &self.rows[first..];
        let inputs = taken.iter().flat_map(|(_, row)| &row.outcome.inputs);
        shards::join_inputs(&mut self.inputs, inputs, &source.run)?;
        files::copy(taken, &source.run, draft)
    }

    /// Makes `draft` a closed run of the rows. Returns how many cases have none.
    fn write(&mut self, draft: &Run, provenance: &Arc<Provenance>) -> Result<usize> {
        const ROWS_PER_WRITE: usize = 4096;
        let mut journal = draft.journal(1)?;
        for rows in self.rows.chunks_mut(ROWS_PER_WRITE) {
            for (_, row) in rows {
                row.run = provenance.clone();
                journal.append(&row.case, &row.outcome);
            }
            journal.flush()?;
        }
        journal.sync()?;
        let finished = self.rows.len();
        let lacking = self.needs.iter().enumerate().filter(|(_, need)| **need == Need::Row);
        self.rows.extend(lacking.filter_map(|(position, _)| {
            let case = self.plan.catalog.case_at(position)?;
            Some((position, Row { case, outcome: Outcome::default(), run: provenance.clone() }))
        }));
        self.rows.sort_unstable_by_key(|(position, _)| *position);
        self.plan.selected = self.rows.iter().map(|(position, _)| *position).collect();
        draft.begin(provenance, &self.plan)?;
        draft.close(&mut Provenance::clone(provenance), std::iter::empty())?;
        Ok(self.rows.len() - finished)
    }
}
