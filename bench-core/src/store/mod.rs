//! A suite's results folder: its runs, their journals, and the tables that they add up to.

mod journal;
mod merge;
mod nextest;
mod run;
mod table;
mod tail;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};

pub(crate) use journal::Journal;
pub(crate) use merge::{ShardNote, Shards};
pub(crate) use nextest::NEXTEST_CONFIGURATION;
pub(crate) use run::{Run, RunPlan, new_id as new_run_id, random};
pub(crate) use table::FreshRun;

use crate::{Result, model::RESULTS_FOLDER, os::replace_file};

/// The version of everything in a run's folder. A change that an older release would misread
/// raises it, and comes with a way to read the older runs.
const FORMAT: u32 = 1;

/// The results folder of one suite.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    dir: PathBuf,
}

impl Store {
    /// Nothing is made until something is written.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// The suites of the package at `root` that have results, by name.
    pub fn discover(root: &Path) -> Result<Vec<Self>> {
        let folder = root.join(RESULTS_FOLDER);
        let stores = entries(&folder)?.into_iter().map(|name| Self::at(folder.join(name)));
        Ok(stores.filter(Self::exists).collect())
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn exists(&self) -> bool {
        self.runs_dir().is_dir()
    }

    fn runs_dir(&self) -> PathBuf {
        self.dir.join("runs")
    }

    /// Every run, newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let ids = entries(&self.runs_dir())?.into_iter().rev();
        Ok(ids.map(|id| self.run(&id)).collect())
    }

    pub fn run(&self, id: &str) -> Run {
        Run::at(self.runs_dir().join(id))
    }

    /// Makes the folder of a new run, whose id sorts after every other even if the clock went back.
    pub fn create_run(&self) -> Result<Run> {
        self.create()?;
        let run = self.run(&run::new_id(entries(&self.runs_dir())?.last().map(String::as_str)));
        create_dir(&run.dir().join(run::LOGS))?;
        Ok(run)
    }

    /// Refuses a folder that holds the runs of another suite, whose table it would replace.
    pub fn check_owner(&self, suite: &str) -> Result<()> {
        let newest = self.runs()?.into_iter().find_map(|run| run.provenance().ok());
        let owner = newest.as_ref().map_or(suite, |newest| &newest.suite);
        ensure!(
            owner == suite,
            "{} holds the results of the suite `{owner}`; give `{suite}` its own folder with --out",
            self.dir.display()
        );
        Ok(())
    }

    /// Makes the folder. It ignores itself in git, unless it already held something of the user's.
    pub fn create(&self) -> Result<()> {
        if self.exists() {
            return Ok(());
        }
        create_dir(&self.dir)?;
        if fs::read_dir(&self.dir)?.next().is_none() {
            replace_file(&self.dir.join(".gitignore"), b"*\n")?;
        }
        create_dir(&self.runs_dir())
    }

    /// Keeps other processes from refreshing the tables until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        self.create()?;
        let file = open_lock(&self.runs_dir().join(".lock"))?;
        // Some network file systems have no locks. The journals are safe without one.
        file.lock().ok();
        Ok(file)
    }
}

fn open_lock(path: &Path) -> Result<File> {
    let file = File::options().read(true).append(true).create(true).open(path);
    file.with_context(|| format!("cannot write {}", path.display()))
}

/// The sorted names in a folder, without hidden ones; none if it does not exist.
fn entries(dir: &Path) -> Result<Vec<String>> {
    let listing = match fs::read_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.and_then(Iterator::collect::<io::Result<Vec<_>>>),
    };
    let listing = listing.with_context(|| format!("cannot list {}", dir.display()))?;
    let names = listing.into_iter().filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort_unstable();
    Ok(names)
}

pub(crate) fn create_dir(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))
}

/// A file from a later release, which this one must not take for a damaged one.
#[derive(Debug)]
struct NewerFormat(PathBuf, u32);

impl NewerFormat {
    fn check(path: &Path, format: u32) -> Result<(), Self> {
        if format > FORMAT { Err(Self(path.to_owned(), format)) } else { Ok(()) }
    }
}

impl std::fmt::Display for NewerFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (path, format) = (self.0.display(), self.1);
        write!(
            f,
            "{path} has format {format}, and this release reads up to {FORMAT}; update bench-core"
        )
    }
}

impl std::error::Error for NewerFormat {}
