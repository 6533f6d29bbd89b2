//! OpenML's suites and tasks: datasets with a target and fixed folds.
//!
//! Every reply is kept in the [`Cache`], so what has been fetched once needs no network again. The
//! client is tested against recorded replies, not against the live service.
//!
//! ```no_run
//! use bench_core::data::openml::Task;
//!
//! let iris = Task::new(59).load()?;
//! let (x, y) = (iris.table.one_hot(&iris.features)?, iris.table.labels(&iris.target)?);
//! let split = iris.folds.get(0)?;
//! # Ok::<(), bench_core::Error>(())
//! ```

mod replies;

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, ensure};

use super::{
    Cache, Folds, Table,
    download::{self, Checksum},
    source,
};
use crate::{
    Error, Result,
    model::{stable_hash, track_input},
};
use replies::{Description, TaskReply};

const PUBLIC_SERVER: &str = "https://www.openml.org";

/// The tasks of the suite with this id or alias, for `#[dataset(task = openml::suite(99))]`.
///
/// # Panics
///
/// If the suite is neither cached nor to be had. [`Client::suite`] returns the error instead.
#[track_caller]
pub fn suite(id: impl fmt::Display) -> Vec<Task> {
    match Client::from_env().and_then(|client| client.suite(id)) {
        Ok(tasks) => tasks,
        Err(error) => panic!("{error:#}"),
    }
}

/// The tasks with these ids, for `#[dataset(task = openml::tasks([59, 1]))]`.
pub fn tasks(ids: impl IntoIterator<Item = u64>) -> Vec<Task> {
    ids.into_iter().map(Task::new).collect()
}

/// A task, known by its id alone until it is loaded, so listing it needs no network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Task(u64);

impl Task {
    /// The task that OpenML shows at `/t/{id}`.
    pub fn new(id: u64) -> Self {
        Self(id)
    }

    /// Its id.
    pub fn id(self) -> u64 {
        self.0
    }

    /// Its data and folds, by [`Client::from_env`].
    pub fn load(self) -> Result<TaskData> {
        Client::from_env()?.load(self)
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        id.parse().map(Self).with_context(|| format!("{id:?} is not the number of an OpenML task"))
    }
}

/// What a task asks to predict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// A class: use [`Table::labels`].
    Classification,
    /// A number: use [`Table::numbers`].
    Regression,
}

/// A loaded [`Task`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskData {
    /// The dataset's name.
    pub name: String,
    /// What kind of target it has.
    pub problem: Problem,
    /// All of the dataset's columns.
    pub table: Table,
    /// The column to predict.
    pub target: String,
    /// The columns to predict it from: all but the target, row identifiers and ignored ones.
    pub features: Vec<String>,
    /// OpenML's folds, numbered through all repeats.
    pub folds: Folds,
}

/// An OpenML server and the cache for its replies.
#[derive(Clone, Debug)]
pub struct Client {
    server: String,
    cache: Cache,
}

impl Client {
    /// The server that `BENCH_OPENML_URL` names, or else the public one, with [`Cache::from_env`].
    pub fn from_env() -> Result<Self> {
        let server = download::variable("BENCH_OPENML_URL").unwrap_or(PUBLIC_SERVER.into());
        Ok(Self::new(&server.to_string_lossy(), Cache::from_env()?))
    }

    /// A client of `server`, an address such as `https://test.openml.org`.
    pub fn new(server: &str, cache: Cache) -> Self {
        let server = server.split("/api/v1").next().unwrap_or(server).trim_end_matches('/');
        Self { server: server.to_owned(), cache }
    }

    /// The tasks of the suite with this id or alias.
    pub fn suite(&self, id: impl fmt::Display) -> Result<Vec<Task>> {
        let id = id.to_string();
        ensure!(download::file_name(&id) == id, "{id:?} is no id or alias of an OpenML suite");
        self.ask(&format!("json/study/{id}"), replies::suite)
            .with_context(|| format!("cannot list OpenML suite {id}"))
    }

    /// A task's data and folds. The files are recorded as inputs of the running case.
    pub fn load(&self, task: Task) -> Result<TaskData> {
        self.assemble(task).with_context(|| format!("cannot load OpenML task {task}"))
    }

    fn assemble(&self, id: Task) -> Result<TaskData> {
        let task = self.ask(&format!("xml/task/{id}"), TaskReply::parse)?;
        let dataset = self.ask(&format!("xml/data/{}", task.dataset), Description::parse)?;

        let check = |path: &Path| match &dataset.md5 {
            Some(md5) => Checksum::Md5(md5).verify(path),
            None => untracked(path)?.text(&task.target).map(drop),
        };
        let entry = format!("data-{}.arff", task.dataset);
        let table = Table::read(self.fetch(&dataset.url, &entry, check)?)?;

        let check = |path: &Path| {
            let found = Folds::from_table(&untracked(path)?, table.len())?.count();
            let declared = task.folds.unwrap_or(found);
            ensure!(found == declared, "it has {found} folds, but the task declares {declared}");
            Ok(())
        };
        let splits = self.fetch(&task.splits_url, &format!("splits-{id}.arff"), check)?;

        // Some descriptions list several names in one element, with commas or quotes.
        let parts = dataset.ignored.iter().flat_map(|names| names.split(','));
        let mut unwanted: Vec<_> = parts.map(|name| name.trim_matches([' ', '"', '\''])).collect();
        unwanted.extend(dataset.ignored.iter().map(String::as_str));
        unwanted.retain(|name| table.names().iter().any(|own| own == name));
        unwanted.push(&task.target);
        let features = table.except(unwanted)?.into_iter().map(|at| table.names()[at].clone());
        Ok(TaskData {
            name: dataset.name,
            problem: task.problem,
            features: features.collect(),
            folds: Folds::read(splits, table.len())?,
            target: task.target,
            table,
        })
    }

    fn ask<T>(&self, call: &str, parse: fn(&str) -> Result<T>) -> Result<T> {
        let read = |path: &Path| parse(&fs::read_to_string(path)?);
        let url = format!("{}/api/v1/{call}", self.server);
        let path = self.fetch(&url, &call.replace('/', "-"), |path| read(path).map(drop))?;
        track_input(&path);
        read(&path)
    }

    fn fetch(&self, url: &str, name: &str, check: impl Fn(&Path) -> Result<()>) -> Result<PathBuf> {
        // Older replies still give plain HTTP addresses.
        let url = match url.strip_prefix("http://") {
            Some(rest) if self.server.starts_with("https://") => format!("https://{rest}"),
            _ => url.to_owned(),
        };
        // Each server numbers its tasks in its own way.
        let server = stable_hash([self.server.as_bytes()]);
        self.cache.fetch(&url, Path::new(&format!("openml/{server:016x}/{name}")), check)
    }
}

/// A table from a file that is about to be renamed, and so is no input of the case.
fn untracked(path: &Path) -> Result<Table> {
    Table::reader().parse("the reply", source::read(path)?)
}
