//! One call of a program's function.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use ndarray::{AsArray, Dimension};
use serde::Serialize;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::{Process, Reply, overhead::TRANSFER};
use crate::{Result, Value, data::npy};

/// A call that is being put together. Its arguments are passed by name.
#[derive(Debug)]
#[must_use = "nothing is called until `run`"]
pub struct Call<'a> {
    process: &'a Process,
    function: String,
    /// The first error waits here for `run`.
    arguments: Result<Arguments>,
}

#[derive(Debug)]
struct Arguments {
    /// For the arrays that go in and come out.
    folder: TempDir,
    arrays: BTreeMap<String, PathBuf>,
    values: BTreeMap<String, Json>,
}

impl<'a> Call<'a> {
    pub(super) fn new(process: &'a Process, function: &str) -> Self {
        let (arrays, values) = Default::default();
        let folder = TempDir::with_prefix_in("call-", process.scratch()).map_err(Into::into);
        let arguments = folder.map(|folder| Arguments { folder, arrays, values });
        Self { process, function: function.to_owned(), arguments }
    }

    /// Passes an array, a view, a vector or a slice, with its shape and element type.
    pub fn array<'x, T: npy::Element + 'x, D: Dimension>(
        self,
        name: &str,
        array: impl AsArray<'x, T, D>,
    ) -> Self {
        self.with(name, |Arguments { folder, arrays, .. }| {
            let path = folder.path().join(format!("argument-{}.npy", arrays.len()));
            TRANSFER.of(|| npy::write(&path, array))?;
            arrays.insert(name.to_owned(), path);
            Ok(())
        })
    }

    /// Passes a number, text or any other serializable value.
    pub fn value(self, name: &str, value: impl Serialize) -> Self {
        self.with(name, |Arguments { values, .. }| {
            let json = serde_json::to_value(Value::from_serialize(&value)?.plain_json())?;
            values.insert(name.to_owned(), json);
            Ok(())
        })
    }

    fn with(self, name: &str, add: impl FnOnce(&mut Arguments) -> Result<()>) -> Self {
        let arguments = self.arguments.and_then(|mut arguments| {
            if arguments.arrays.contains_key(name) || arguments.values.contains_key(name) {
                bail!("`{name}` is passed twice; remove one");
            }
            add(&mut arguments).with_context(|| format!("cannot pass `{name}`"))?;
            Ok(arguments)
        });
        Self { arguments, ..self }
    }

    /// Calls the function and waits for it. After an error that the function raised, the process
    /// takes further calls.
    pub fn run(self) -> Result<Reply> {
        let Self { process, function, arguments } = self;
        let place = format!("`{function}` of {}", process.name);
        let run = || -> Result<Reply> {
            let Arguments { folder, arrays, values } = arguments?;
            let path = serde_json::to_value(folder.path())?;
            let request =
                json!({ "call": function, "arrays": arrays, "values": values, "folder": path });
            let started = Instant::now();
            let answer = process.exchange(Some(&request.to_string()))?;
            let elapsed = started.elapsed();
            let time = answer.seconds.map_or(Ok(elapsed), Duration::try_from_secs_f64)?;
            TRANSFER.add(elapsed.saturating_sub(time));
            Reply::new(format!("the result of {place}"), answer.result, folder.path(), time)
        };
        run().with_context(|| format!("in {place}"))
    }
}
