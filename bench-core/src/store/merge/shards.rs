//! Finding the shards of one plan, and refusing those of any other.

use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use anyhow::{bail, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    model::{Catalog, Input, Positions, Provenance},
    store::{Run, Store, entries},
};

const SHARD: &str = "shard.json";

/// What makes a run a shard.
#[derive(Serialize, Deserialize)]
pub(crate) struct ShardNote {
    pub number: usize,
    pub count: usize,
    /// The [`digest`](Self::digest) of the plan.
    pub plan: String,
    /// The cases of all the shards together.
    pub whole: Positions,
    /// This shard's cases that it did not set out to run, as under `--resume`.
    pub spared: Positions,
}

impl ShardNote {
    pub fn digest(catalog: &Catalog, whole: &Positions) -> Result<String> {
        Ok(blake3::hash(&serde_json::to_vec(&(catalog, whole))?).to_string())
    }

    pub fn write(&self, run: &Run) -> Result<()> {
        run.write_json(SHARD, self)
    }
}

/// A run that may give rows to a merge.
pub(super) struct Source {
    pub run: Run,
    pub provenance: Provenance,
    /// `None` for a run that is no shard of the merged plan.
    pub shard: Option<ShardNote>,
    /// Whether it came after the shard in its folder, as the rerun of a failed case does. Any other
    /// run that is no shard can give only spared cases their rows.
    is_rerun: bool,
}

impl Source {
    fn read(run: Run) -> Result<Self> {
        let shard = run.dir().join(SHARD).exists().then(|| run.json(SHARD)).transpose()?;
        Ok(Self { provenance: run.provenance()?, shard, run, is_rerun: false })
    }

    /// What keeps their rows from standing in one table as one run's.
    fn clash(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (&self.provenance, &other.provenance);
        let facts = |it: &Provenance| {
            let build = &it.build;
            let commit = it.git.as_ref().map_or("none", |git| &git.commit);
            // Without a clean commit, only the binary can show that the code is the same.
            let is_vouched_for =
                [ours, theirs].iter().all(|run| run.git.as_ref().is_some_and(|git| !git.dirty));
            let binary = if is_vouched_for { "" } else { &build.fingerprint };
            [
                ("suites", it.suite.clone()),
                ("tables", it.table.stem("results") + ".csv"),
                ("commits", commit.to_owned()),
                ("binaries, with no clean commit to tie them", format!("{binary:.12}")),
                ("opt-levels", build.opt_level.clone()),
                ("features", format!("{:?}", build.features)),
                ("limits", format!("{:?}", it.limits)),
            ]
        };
        let mut pairs = facts(ours).into_iter().zip(facts(theirs));
        let ((what, a), (_, b)) = pairs.find(|(a, b)| a != b)?;
        Some(format!("different {what} ({a} and {b})"))
    }

    /// For a run that is no shard, and so may have selected any of the cases.
    fn catalog_clash(&self, shard: &Self) -> Option<String> {
        let note = shard.shard.as_ref()?;
        let digest = self.run.plan().and_then(|plan| ShardNote::digest(&plan.catalog, &note.whole));
        let why = "different plans (their cases, versions or --param differ)";
        digest.ok().is_none_or(|digest| digest != note.plan).then(|| why.to_owned())
    }

    /// Whether it may give any case its row.
    pub fn is_current(&self) -> bool {
        self.shard.is_some() || self.is_rerun
    }

    fn plan_clash(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = self.shard.as_ref().zip(other.shard.as_ref())?;
        if ours.count != theirs.count {
            return Some(format!("different plans ({} and {} shards)", ours.count, theirs.count));
        }
        let why = "different plans (their cases, versions, filters or --param differ)";
        (ours.plan != theirs.plan).then(|| why.to_owned())
    }
}

/// The runs that go with the newest shard of each results folder.
pub(crate) struct Shards {
    /// Newest first.
    pub(super) sources: Vec<Source>,
    /// On the later runs that do not go with it.
    pub(super) notes: Vec<String>,
}

impl Shards {
    /// Looks in `dirs`. The folder that is merged into, `out`, may be among them without a shard.
    pub fn find(dirs: &[impl AsRef<Path>], out: &Store) -> Result<Self> {
        let stores = dirs.iter().map(|dir| stores(dir.as_ref())).collect::<Result<Vec<_>>>()?;
        let (mut sources, mut notes) = (Vec::new(), Vec::new());
        for store in stores.iter().flatten() {
            let found = in_store(store, &mut notes)?;
            ensure!(
                !found.is_empty()
                    || store.dir().canonicalize().ok() == out.dir().canonicalize().ok(),
                "{} holds no shard; run the suite there with `--shard I/N`",
                store.dir().display()
            );
            if let Some((first, new)) = newest_shard(&sources).zip(newest_shard(&found))
                && let Some(clash) = first.clash(new).or_else(|| first.plan_clash(new))
            {
                let (first, new) = (first.run.dir().display(), new.run.dir().display());
                bail!("{first} and {new} are shards of {clash}; run all shards alike");
            }
            sources.extend(found);
        }
        sources.sort_by_cached_key(|source| Reverse(source.run.id().to_owned()));
        Ok(Self { sources, notes })
    }
}

pub(super) fn newest_shard(sources: &[Source]) -> Option<&Source> {
    sources.iter().find(|source| source.shard.is_some())
}

/// A results folder, or the results folders in `dir`, as where CI downloads its artifacts.
fn stores(dir: &Path) -> Result<Vec<Store>> {
    if Store::at(dir).exists() {
        return Ok(vec![Store::at(dir)]);
    }
    let inner = entries(dir)?.into_iter().map(|name| Store::at(dir.join(name)));
    let stores: Vec<_> = inner.filter(Store::exists).collect();
    ensure!(
        !stores.is_empty(),
        "{} is no results folder and holds none; give the folders that have `runs` in them",
        dir.display()
    );
    Ok(stores)
}

/// A folder may also hold what it was used for before. Its newest shard says what is wanted.
fn in_store(store: &Store, notes: &mut Vec<String>) -> Result<Vec<Source>> {
    let mut runs = store.runs()?;
    runs.retain(Run::has_begun);
    let Some(newest) = runs.iter().find(|run| run.dir().join(SHARD).exists()) else {
        return Ok(Vec::new());
    };
    let newest = Source::read(newest.clone())?;
    // What cannot be read is old, or leaves its shard to be named as missing.
    let mut sources = Vec::new();
    for mut source in runs.into_iter().filter_map(|run| Source::read(run).ok()) {
        let Provenance { run, table, merged, .. } = &source.provenance;
        source.is_rerun =
            *run > newest.provenance.run && *table == newest.provenance.table && merged.is_empty();
        if source.plan_clash(&newest).is_some() {
            source.shard = None;
        }
        let plan_clash = || source.is_rerun.then(|| source.catalog_clash(&newest)).flatten();
        match source.clash(&newest).or_else(plan_clash) {
            None => sources.push(source),
            Some(clash) if source.is_rerun => notes.push(format!(
                "the later run {} is left out, since it and its shard have {clash}",
                source.run.dir().display()
            )),
            Some(_) => {}
        }
    }
    Ok(sources)
}

/// Adds the files that the rows of `run` read to those of the other shards, which must be the same.
pub(super) fn join_inputs<'a>(
    known: &mut BTreeMap<String, String>,
    inputs: impl Iterator<Item = &'a Input>,
    run: &Run,
) -> Result<()> {
    for input in inputs {
        match known.get(&*input.path) {
            Some(digest) => ensure!(
                **digest == *input.digest,
                "{} read another version of {} than other shards did; run the shards on the same data",
                run.dir().display(),
                input.path
            ),
            None => drop(known.insert(input.path.to_string(), input.digest.to_string())),
        }
    }
    Ok(())
}
