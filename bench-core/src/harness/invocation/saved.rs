//! An invocation as it was submitted, which later edits of `bench.toml` do not reach.

use std::{ffi::OsString, fs, io};

use anyhow::Context;
use clap::{Args, Command, FromArgMatches};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{Invocation, Layer, Libtest, PRIVATE_KEYS, Parser, with_settings};
use crate::{Result, plan::Overrides, store::Run};

const SAVED: &str = "invocation.json";
/// Holds the settings that often pass variables, for its owner alone and until the job has ended.
const PRIVATE: &str = ".private.json";
/// These belong to one command, and not to the job.
const FLEETING_KEYS: [&str; 2] = ["detach", "junit"];

#[derive(Serialize, Deserialize)]
struct Saved {
    selection: Vec<String>,
    /// The effective settings, and the explicit ones.
    layers: [Layer; 2],
    declared_overrides: Overrides,
    constraint_rows: Option<usize>,
}

impl Invocation {
    pub fn save(&self, run: &Run) -> Result<()> {
        let mut layers = [self.effective.clone(), self.explicit.clone()];
        let private = layers.each_mut().map(|layer| -> Layer {
            layer.retain(|key, _| !FLEETING_KEYS.contains(&key.as_str()));
            PRIVATE_KEYS.iter().filter_map(|&key| layer.remove_entry(key)).collect()
        });
        let path = run.dir().join(PRIVATE);
        let write = || -> Result<()> {
            let file = NamedTempFile::new_in(run.dir())?;
            serde_json::to_writer(&file, &private)?;
            Ok(file.persist(&path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        let saved = Saved {
            selection: self.libtest.selection_flags(),
            layers,
            declared_overrides: self.declared_overrides.clone(),
            constraint_rows: self.constraint_rows,
        };
        run.write_json(SAVED, &saved)
    }

    /// Of the `further` arguments, only libtest's count.
    pub fn restore(run: &Run, further: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let Saved { selection, mut layers, declared_overrides, constraint_rows } =
            run.json(SAVED)?;
        let path = run.dir().join(PRIVATE);
        let private: [Layer; 2] = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && run.is_closed() => {
                Default::default()
            }
            bytes => (bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)))
                .with_context(|| format!("cannot read {}", path.display()))?,
        };
        layers.iter_mut().zip(private).for_each(|(layer, private)| layer.extend(private));
        let [effective, explicit] = layers;

        let command = with_settings(Command::new("suite").no_binary_name(true));
        let arguments = selection.into_iter().map(OsString::from).chain(further);
        let matches = Libtest::augment_args(command).try_get_matches_from(arguments)?;
        let mut libtest = Libtest::from_arg_matches(&matches)?;
        libtest.anchor_paths()?;
        let settings = Parser::new().parse(&effective)?;
        let flags = explicit.clone();
        Ok(Self {
            libtest,
            settings,
            declared_overrides,
            effective,
            explicit,
            flags,
            constraint_rows,
        })
    }

    /// Deletes what [`save`](Self::save) wrote that must not be passed around with the results.
    pub fn forget_private(run: &Run) {
        fs::remove_file(run.dir().join(PRIVATE)).ok();
    }
}
