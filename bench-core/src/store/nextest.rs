//! One run that many processes share, as under cargo-nextest.

use std::{
    fs::{self, File},
    path::PathBuf,
};

use anyhow::Context;

use super::{Run, Store, create_dir, open_lock};
use crate::{
    Result,
    model::{CaseId, Outcome, file_stem},
    os::replace_file,
};

/// The `.config/nextest.toml` that holds `synthesis` back until the run has all its rows.
pub(crate) const NEXTEST_CONFIGURATION: &str = include_str!("nextest.toml");

impl Store {
    /// The run that goes by `key`, if a process has started it.
    pub fn shared_run(&self, key: &str) -> Option<Run> {
        let id = fs::read_to_string(self.pointers_dir().join(file_stem(key))).ok()?;
        Some(self.run(&id)).filter(Run::has_begun)
    }

    /// The run that goes by `key`. The first process to ask makes it, and `begin`s it.
    pub fn join_run(&self, key: &str, begin: impl FnOnce(&Run) -> Result<()>) -> Result<Run> {
        if let Some(run) = self.shared_run(key) {
            return Ok(run);
        }
        let _lock = self.lock()?;
        if let Some(run) = self.shared_run(key) {
            return Ok(run);
        }
        let run = self.create_run()?;
        // Every process will meet the same error, and none should leave an empty run behind.
        begin(&run).inspect_err(|_| drop(fs::remove_dir_all(run.dir())))?;
        create_dir(&self.pointers_dir())?;
        replace_file(&self.pointers_dir().join(file_stem(key)), run.id().as_bytes())?;
        Ok(run)
    }

    /// Holds a file for each key, with the id of its run.
    fn pointers_dir(&self) -> PathBuf {
        self.runs_dir().join(".shared")
    }
}

impl Run {
    /// Waits until this process may run `case`, and keeps that right until the result is dropped.
    /// An exclusive turn is shared with no other process.
    pub fn take_turn(&self, case: &CaseId, exclusive: bool) -> Result<impl Sized + use<>> {
        // The case counts as running while it waits, and is `not_run` if it is killed meanwhile.
        let mut waiting = self.journal(0)?;
        waiting.append(case, &Outcome::default());
        waiting.flush()?;
        // Without the queue, shared turns that overlap would keep an exclusive one waiting for ever.
        let _queue = self.hold(".queue", true)?;
        Ok((self.hold(".turn", exclusive)?, waiting))
    }

    fn hold(&self, name: &str, exclusive: bool) -> Result<File> {
        let path = self.dir().join(name);
        let file = open_lock(&path)?;
        let locked = if exclusive { file.lock() } else { file.lock_shared() };
        locked.with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(file)
    }
}
