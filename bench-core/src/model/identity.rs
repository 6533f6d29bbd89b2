//! What identifies a case, and the names that are derived from that.

use std::{
    borrow::Cow,
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{CaseKey, Value, stable_hash};

/// One parameter of an item, or one setting of a row, with its chosen value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Param {
    pub key: Arc<str>,
    pub value: Value,
    /// What it adds to a name: `-degree=2`, or `-v-shape` for a file.
    pub suffix: String,
    /// Whether it is a replicate, which ranks average over.
    #[serde(default)]
    pub averaged: bool,
}

impl Param {
    /// What several add to a name, one after the other.
    pub fn suffixes(params: &[Self]) -> String {
        params.iter().map(|param| param.suffix.as_str()).collect()
    }

    /// A parameter that is named `-key=text`.
    pub fn new(key: &str, value: Value, text: &str) -> Self {
        let suffix = ["-", &escape_controls(key), "=", &escape_controls(text)].concat();
        Self { key: key.into(), value, suffix, averaged: false }
    }
}

/// A protocol, challenger or dataset with a value for each of its parameters.
///
/// Within one role and protocol, the label is unique: the plan refuses a suite where it is not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    /// The item's name, without parameters.
    pub name: Arc<str>,
    /// The name and each parameter's suffix, as in the test name.
    pub label: Arc<str>,
    pub params: Vec<Param>,
    /// What the item's `version(...)` says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Arc<str>>,
    /// The key of the parameter whose values are successive dates, which one history follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Arc<str>>,
}

impl Part {
    pub fn new(name: Arc<str>, params: Vec<Param>) -> Self {
        let label = join_label(&name, &params).into();
        Self { name, label, params, version: None, timeline: None }
    }

    /// The label without `average(...)` parameters, which all replicates share.
    pub fn pooled_label(&self) -> Cow<'_, str> {
        if self.params.iter().any(|param| param.averaged) {
            join_label(&self.name, self.params.iter().filter(|param| !param.averaged)).into()
        } else {
            Cow::Borrowed(&self.label)
        }
    }
}

fn join_label<'a>(name: &str, params: impl IntoIterator<Item = &'a Param>) -> String {
    params.into_iter().fold(name.to_owned(), |label, param| label + &param.suffix)
}

/// The identity of a case. It displays as the test name.
#[derive(Clone, Debug)]
pub(crate) struct CaseId {
    pub protocol: Arc<Part>,
    pub challenger: Option<Arc<Part>>,
    pub dataset: Option<Arc<Part>>,
    pub repeat: u32,
    /// Whether there are several repeats. This shows in the name but is no part of the identity:
    /// a single run is the same case as `repeat=0`.
    pub repeated: bool,
}

impl CaseId {
    /// The challenger's label; empty if the protocol takes none.
    pub fn challenger_label(&self) -> &str {
        self.challenger.as_ref().map_or("", |part| &part.label)
    }

    /// The dataset's label; empty if the protocol takes none.
    pub fn dataset_label(&self) -> &str {
        self.dataset.as_ref().map_or("", |part| &part.label)
    }

    /// The protocol, the challenger and the dataset.
    pub fn parts(&self) -> [Option<&Part>; 3] {
        [Some(&self.protocol), self.challenger.as_deref(), self.dataset.as_deref()]
    }

    /// The three labels and the repeat, which together tell cases apart.
    pub fn key(&self) -> CaseKey<'_> {
        (&self.protocol.label, self.challenger_label(), self.dataset_label(), self.repeat)
    }

    /// Appends the test name to `name`.
    pub fn push_name(&self, name: &mut String) {
        name.push_str(&self.protocol.label);
        for part in [&self.challenger, &self.dataset].into_iter().flatten() {
            name.push_str("::");
            name.push_str(&part.label);
        }
        if self.repeated {
            name.push_str("::repeat=");
            name.push_str(&self.repeat.to_string());
        }
    }

    /// The test name.
    pub fn name(&self) -> String {
        let (protocol, challenger, dataset, _) = self.key();
        let mut name = String::with_capacity(protocol.len() + challenger.len() + dataset.len() + 4);
        self.push_name(&mut name);
        name
    }

    /// The path of its log below a run's folder.
    pub fn log_path(&self) -> String {
        format!("logs/{}.log", self.file_stem())
    }

    /// The stem of this case's files in a run's folder: `logs/<stem>.log`, `profiles/<stem>.svg`
    /// and `artifacts/<stem>/`.
    pub fn file_stem(&self) -> String {
        file_stem(&self.name())
    }
}

/// A file name for any text: readable, short, safe on every system and in a URL, and made unique,
/// also where letter case is ignored, by a hash of the whole text.
pub(crate) fn file_stem(text: &str) -> String {
    const READABLE_BYTES: usize = 120;
    let readable = text.replace("::", "__").into_bytes().into_iter().take(READABLE_BYTES);
    let mut stem: String = readable
        .map(|byte| match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'=' => byte as char,
            _ => '_',
        })
        .collect();
    stem += &format!("-{:016x}", stable_hash([text.as_bytes()]));
    stem
}

/// Spells control characters as Rust does (`\n`, `\u{1b}`), so that text stays text in a terminal.
pub(crate) fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spell = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spell).collect()
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

impl PartialEq for CaseId {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for CaseId {}

impl Hash for CaseId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
