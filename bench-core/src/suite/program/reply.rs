//! What a program's function returned.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, anyhow};
use ndarray::{Array, Dimension};
use serde::Deserialize;

use super::overhead::TRANSFER;
use crate::{Error, Result, Value, data::npy};

/// A result as the program writes it.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Output {
    /// A `.npy` file in the call's folder.
    Array(PathBuf),
    Value(serde_json::Value),
    Fields(BTreeMap<String, Output>),
}

/// What a function returned: an array, a value, or several of them by name.
#[derive(Clone, Debug)]
pub struct Reply {
    /// What errors call it.
    name: String,
    content: Content,
    time: Duration,
}

#[derive(Clone, Debug)]
enum Content {
    Npy(Vec<u8>),
    Value(Value),
    Fields(BTreeMap<String, Reply>),
}

impl Reply {
    pub(super) fn new(
        name: String,
        output: Option<Output>,
        folder: &Path,
        time: Duration,
    ) -> Result<Self> {
        let content = match output {
            None => Content::Value(Value::Missing),
            Some(Output::Value(json)) => Content::Value(Value::from_json(json)),
            Some(Output::Array(file)) => {
                let bytes = TRANSFER.of(|| fs::read(folder.join(&file)));
                Content::Npy(bytes.with_context(|| format!("cannot read {}", file.display()))?)
            }
            Some(Output::Fields(fields)) => {
                let field = |(key, output): (String, Output)| {
                    let reply = Self::new(format!("`{key}` in {name}"), Some(output), folder, time);
                    Ok((key, reply?))
                };
                Content::Fields(fields.into_iter().map(field).collect::<Result<_>>()?)
            }
        };
        Ok(Self { name, content, time })
    }

    /// An array of floats, integers or booleans. A matrix of one row or column serves as a vector.
    pub fn array<D: Dimension>(&self) -> Result<Array<f64, D>> {
        let Content::Npy(bytes) = &self.content else { return Err(self.is_not("an array")) };
        TRANSFER.of(|| npy::parse(bytes)).with_context(|| format!("cannot read {}", self.name))
    }

    /// An integer or a float.
    pub fn number(&self) -> Result<f64> {
        self.value().ok().and_then(|value| value.as_f64()).ok_or_else(|| self.is_not("a number"))
    }

    /// A number, a boolean, text, a list, or [`Value::Missing`] for nothing.
    pub fn value(&self) -> Result<Value> {
        let Content::Value(value) = &self.content else { return Err(self.is_not("a plain value")) };
        Ok(value.clone())
    }

    /// One of several results: from Python, an entry of a `dict`, or `"0"`, `"1"`... of a tuple.
    pub fn get(&self, key: &str) -> Result<&Self> {
        let field =
            if let Content::Fields(fields) = &self.content { fields.get(key) } else { None };
        field.ok_or_else(|| self.is_not(&format!("something with an entry `{key}`")))
    }

    /// How long the function itself ran, without the passing of arguments and results.
    pub fn time(&self) -> Duration {
        self.time
    }

    fn is_not(&self, wanted: &str) -> Error {
        let found = match &self.content {
            Content::Npy(_) => "an array".into(),
            Content::Value(Value::Missing) => "empty".into(),
            Content::Value(Value::List(_) | Value::Map(_)) => "a list or map of values".into(),
            Content::Value(value) => format!("the value `{value}`"),
            Content::Fields(fields) => format!("the entries {:?}", Vec::from_iter(fields.keys())),
        };
        anyhow!("{} is {found}, not {wanted}; change what it returns, or ask for that", self.name)
    }
}
