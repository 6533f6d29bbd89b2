//! Telling the world how each test went, in the formats that libtest has.

mod files;
mod json;
mod progress;
mod trials;

use std::{
    fs::{self, File},
    path::Path,
    time::Duration,
};

use anyhow::Context;

pub(super) use json::Alias;
pub(super) use trials::list;

use super::libtest::{Format, Libtest};
use crate::{Result, os::DivertedOutput};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    Passed,
    /// With what went wrong and what to do next.
    Failed(String),
    /// With the reason, which may be empty.
    Ignored(String),
}

#[derive(Clone, Debug)]
pub(super) struct Verdict {
    pub finding: Finding,
    /// What the test printed, where that is wanted.
    pub output: String,
    pub time: Duration,
}

impl From<Finding> for Verdict {
    fn from(finding: Finding) -> Self {
        Self { finding, output: String::new(), time: Duration::ZERO }
    }
}

impl Verdict {
    /// The output, followed by the failure if there is one.
    fn details(&self) -> String {
        match &self.finding {
            Finding::Failed(why) if self.output.is_empty() => why.clone(),
            Finding::Failed(why) => format!("{}\n\n{why}", self.output.trim_end()),
            _ => self.output.clone(),
        }
    }
}

/// The tests of one command.
pub(super) struct Tests {
    pub suite: String,
    /// In the order in which they will start. A test is known by its place here.
    pub names: Vec<String>,
    pub filtered_out: usize,
    pub aliases: Vec<Alias>,
    /// How many run at once.
    pub parallel: usize,
    /// Whether they print to the terminal as they run.
    pub print_directly: bool,
}

/// One format.
trait Listener {
    fn started(&mut self, _test: usize) {}

    fn finished(&mut self, test: usize, verdict: &Verdict);

    /// Every test before `test` has finished, and that one will print to the terminal itself.
    fn make_way_for(&mut self, _test: usize) {}

    /// `is_complete` says that every test has finished.
    fn end(self: Box<Self>, is_complete: bool) -> Result<()>;
}

pub(super) struct Reporter {
    listeners: Vec<Box<dyn Listener>>,
    /// Whether a listener shows what passing tests print.
    pub wants_all_output: bool,
    unfinished: usize,
    has_failures: bool,
}

impl Reporter {
    /// `diverted` is standard output, if it was set aside for a program to read.
    pub fn start(
        tests: Tests,
        libtest: &Libtest,
        junit: Option<&Path>,
        diverted: Option<&DivertedOutput>,
    ) -> Result<Self> {
        let create = |path: &Path| {
            path.parent().map(fs::create_dir_all);
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let mut listeners: Vec<Box<dyn Listener>> = Vec::new();
        if let Some(path) = junit {
            listeners.push(Box::new(files::Junit::new(&tests, create(path)?)));
        }
        if let Some(path) = &libtest.logfile {
            listeners.push(Box::new(files::Logfile::new(&tests, create(path)?)));
        }
        let unfinished = tests.names.len();
        listeners.push(match (diverted, libtest.format()) {
            (Some(out), Format::Junit) => {
                Box::new(files::Junit::new(&tests, out.original().try_clone()?))
            }
            (Some(out), _) => Box::new(json::Json::start(tests, out.original().try_clone()?)),
            (None, _) => Box::new(trials::Trials::start(tests, libtest)?),
        });
        let wants_all_output =
            libtest.show_output || (diverted.is_some() && libtest.is_uncaptured());
        Ok(Self { listeners, wants_all_output, unfinished, has_failures: false })
    }

    pub fn started(&mut self, test: usize) {
        self.listeners.iter_mut().for_each(|listener| listener.started(test));
    }

    pub fn finished(&mut self, test: usize, verdict: &Verdict) {
        self.unfinished -= 1;
        self.has_failures |= matches!(verdict.finding, Finding::Failed(_));
        self.listeners.iter_mut().for_each(|listener| listener.finished(test, verdict));
    }

    /// Starts a test that comes after all the others, and may print.
    pub fn start_last(&mut self, test: usize) {
        self.listeners.iter_mut().for_each(|listener| listener.make_way_for(test));
        self.started(test);
    }

    pub fn has_failures(&self) -> bool {
        self.has_failures
    }

    pub fn end(self) -> Result<()> {
        self.listeners.into_iter().try_for_each(|listener| listener.end(self.unfinished == 0))
    }
}
