//! One run that many processes share, as under cargo-nextest.

use std::fs::{self, File};

use anyhow::Context;

use super::{Run, Store, open_lock, replace_file};
use crate::{Result, model::file_stem};

impl Store {
    /// The run that goes by `key`, if a process has started it.
    pub fn shared_run(&self, key: &str) -> Option<Run> {
        let id = fs::read_to_string(self.shared_pointer(key)).ok()?;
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
        begin(&run)?;
        let pointer = self.shared_pointer(key);
        super::create_dir(pointer.parent().unwrap_or(&pointer))?;
        replace_file(&pointer, run.id().as_bytes())?;
        Ok(run)
    }

    fn shared_pointer(&self, key: &str) -> std::path::PathBuf {
        self.runs_dir().join(".shared").join(file_stem(key))
    }
}

impl Run {
    /// Waits until this process may run a case, and keeps that right until the file is dropped.
    /// An exclusive turn is shared with no other process.
    pub fn take_turn(&self, exclusive: bool) -> Result<File> {
        let file = open_lock(&self.dir().join(".turn"))?;
        let locked = if exclusive { file.lock() } else { file.lock_shared() };
        locked.with_context(|| format!("cannot lock a file in {}", self.dir().display()))?;
        Ok(file)
    }
}
