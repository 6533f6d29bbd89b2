//! Running a recorded run's cases again.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, ensure};

use super::{
    announce, cargo,
    side::{Side, build_differences, difference},
};
use crate::{
    Result,
    model::{Provenance, RESULTS_FOLDER, Snapshot, inputs},
    os,
    plan::{self, Topic},
    provenance::{self, git},
    results::{Comparison, Results, Schema, wording::list},
    store::{self, Store},
};

/// How much of a run is repeated.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fidelity {
    /// Its cases, with today's code.
    Loose,
    /// Also its commit and lock file.
    Balanced,
    /// Also its limits and opt-level. Any other difference is refused.
    Strict,
}

/// Some rows of one run.
pub(crate) struct Recorded {
    /// Its `inputs` are those of these rows, where that is known.
    pub run: Provenance,
    pub rows: Results,
    /// Whether they were read from CSV, where a list is text and `"1"` is a number.
    pub is_csv: bool,
}

pub(crate) struct Replay {
    pub fidelity: Fidelity,
    /// The revision to build in place of the recorded commit.
    pub at: Option<String>,
    /// Further flags for the suite.
    pub flags: Vec<String>,
    /// The results folder that the rows are from.
    pub store: Option<Store>,
}

pub(crate) struct Replayed {
    pub comparison: Comparison,
    pub notes: Vec<String>,
    /// The results folder of the replay.
    pub folder: PathBuf,
}

impl Replay {
    /// Replays in the repository around the current folder.
    pub fn run(&self, recorded: &Recorded) -> Result<Replayed> {
        os::catch_interruptions();
        let (run, is_strict) = (&recorded.run, self.fidelity == Fidelity::Strict);
        let mut doubts = Doubts { is_strict, noted: BTreeSet::new() };
        let home = home_of(run)?;
        let mut side = self.side(run, &home, &mut doubts)?;
        doubts.raise(self.foreseen_differences(run, &side.root)?)?;
        side.build(is_strict.then_some(&run.build))?;

        let names = recorded.rows.column("case")?.iter().map(ToString::to_string);
        let names = Vec::from_iter(names.collect::<BTreeSet<_>>());
        let mut flags = plan::flags(&run.settings, |key| match Topic::of(key) {
            Some(Topic::Resources) => is_strict,
            topic => topic == Some(Topic::Meaning),
        });
        flags.extend_from_slice(&self.flags);
        let out = self.new_folder(run, &home)?;
        let again = side.run(&names, &flags, &out)?.map(|run| run.snapshot()).transpose()?;
        let mut again = again.unwrap_or_else(Snapshot::default);
        doubts.raise(again.runs.iter().flat_map(|again| differences(run, again)).collect())?;

        let mut notes = Vec::from_iter(doubts.noted);
        notes.extend(side.notes.drain(..).chain(again.notes.drain(..)));
        if run.settings.contains_key("wrap")
            && !self.flags.iter().any(|it| it.starts_with("--wrap"))
        {
            notes.push("the run had --wrap, which is not recorded; give it after `--`".to_owned());
        }
        let file = out.dir().join(again.table.stem("results") + ".csv");
        let again = match recorded.is_csv && !again.rows.is_empty() {
            true => Schema::new().read(file)?,
            false => Results::from_snapshot(Arc::new(again)),
        };
        let comparison = match is_strict {
            true => recorded.rows.compare_by(&again, &Schema::new(), PartialEq::eq)?,
            false => recorded.rows.compare(&again, &Schema::new())?,
        };
        Ok(Replayed { comparison, notes, folder: out.dir().to_owned() })
    }

    fn side(&self, run: &Provenance, home: &Path, doubts: &mut Doubts) -> Result<Side> {
        if self.fidelity == Fidelity::Loose {
            announce(format_args!("Replaying {} with today's code", run.run));
            return Side::today(home, run);
        }
        let revision = self.at.as_ref().or(run.git.as_ref().map(|git| &git.commit)).context(
            "the run was made outside git, so it has no commit; name one with --at, or use --loose",
        )?;
        if run.git.as_ref().is_some_and(|git| git.dirty) {
            let dirty = "the run was made from a dirty tree, so it cannot be replayed exactly";
            doubts.raise(vec![dirty.to_owned()])?;
        }
        let commit = git::commit(&git::top(home)?, revision)?;
        announce(format_args!("Replaying {} at {commit:.12}", run.run));
        let side = Side::at(&commit, home, run).with_context(|| format!("at {commit:.12}"))?;
        // Data that git did not keep then may have been committed since.
        for (path, digest) in &run.inputs {
            if digest != "absent" && !side.root.join(path).exists() {
                side.adopt(&home.join(path))?;
            }
        }
        Ok(side)
    }

    /// What can be seen to differ before anything is built.
    fn foreseen_differences(&self, run: &Provenance, root: &Path) -> Result<Vec<String>> {
        let rustc = cargo::rustc_version(root)?;
        let mut found = Vec::from_iter(difference("the toolchain", &run.build.rustc, &rustc));
        if self.fidelity != Fidelity::Loose && self.at.is_none() {
            let locked = provenance::locked_packages(root).unwrap_or_default();
            let only = |these: &[String], not: &[String]| {
                list(&these.iter().filter(|it| !not.contains(it)).collect::<Vec<_>>())
            };
            let recorded = &run.build.dependencies;
            let (was, is) = (only(recorded, &locked), only(&locked, recorded));
            found.extend(difference("what differs in Cargo.lock", &was, &is));
        }
        for (path, recorded) in &run.inputs {
            match inputs::digest(&root.join(path)).as_deref() {
                Some(digest) if digest == recorded => {}
                // It may be a download, which the run will fetch.
                Some("absent") if Path::new(path).is_absolute() => {}
                Some("absent") => found.push(format!("the input {path} is missing")),
                _ => found.push(other_content(path)),
            }
        }
        Ok(found)
    }

    fn new_folder(&self, run: &Provenance, home: &Path) -> Result<Store> {
        let usual = || {
            let suite = Path::new(&run.suite).file_name().unwrap_or_default();
            Store::at(home.join(RESULTS_FOLDER).join(suite))
        };
        let store = self.store.clone().unwrap_or_else(usual);
        store.create()?;
        let folder = store.dir().join("replays").join(store::new_run_id(None));
        Ok(Store::at(std::path::absolute(folder)?))
    }
}

/// The package's folder in the checkout around the current one; or that folder, if it has moved.
fn home_of(run: &Provenance) -> Result<PathBuf> {
    let here = env::current_dir()?;
    let recorded = git::top(&here).ok().zip(run.git.as_ref()).and_then(|(top, git)| {
        Some(super::normalized(&top.join(&git.package_dir))).filter(|dir| dir.starts_with(top))
    });
    Ok(recorded.filter(|dir| dir.join("Cargo.toml").exists()).unwrap_or(here))
}

fn other_content(path: &str) -> String {
    format!("the input {path} has other content than in the run")
}

/// What has turned out to differ between a run and its replay.
fn differences(run: &Provenance, again: &Provenance) -> Vec<String> {
    let mut found = build_differences(&run.build, &again.build);
    found.extend(difference("the seed", &run.seed.to_string(), &again.seed.to_string()));
    if run.limits != again.limits {
        let limits = |run: &Provenance| {
            plan::flags(&run.settings, |key| matches!(key, "timeout" | "memory" | "cores" | "rows"))
                .join(" ")
        };
        found.extend(difference("the budget", &limits(run), &limits(again)));
    }
    found.extend(unknown_inputs(&run.inputs, &again.inputs).map(other_content));
    found
}

/// A file outside the package, such as a download, has another path on another machine.
fn unknown_inputs<'a>(
    recorded: &'a BTreeMap<String, String>,
    read: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = &'a str> {
    let digests: HashSet<_> = recorded.values().collect();
    let is_known = move |path, digest| {
        recorded.get(path).map_or_else(|| digests.contains(digest), |known| known == digest)
    };
    read.iter().filter(move |&(path, digest)| !is_known(path, digest)).map(|(path, _)| &**path)
}

/// The reasons why rows may differ. A strict replay stops at them, and any other notes them.
struct Doubts {
    is_strict: bool,
    noted: BTreeSet<String>,
}

impl Doubts {
    fn raise(&mut self, mut doubts: Vec<String>) -> Result<()> {
        const MOST: usize = 20;
        if doubts.len() > MOST {
            doubts[MOST - 1] = format!("{} more inputs differ", doubts.len() - (MOST - 1));
            doubts.truncate(MOST);
        }
        ensure!(
            doubts.is_empty() || !self.is_strict,
            "a strict replay is refused:\n  {}\nRestore what differs, or replay without --strict",
            doubts.join("\n  ")
        );
        self.noted.extend(doubts);
        Ok(())
    }
}
