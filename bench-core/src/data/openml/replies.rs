//! What OpenML answers about a suite, a task and a dataset.

use anyhow::{Context, ensure};
use roxmltree::{Document, Node};
use serde_json::Value;

use super::{Problem, Task};
use crate::Result;

/// The tasks of `/json/study/{id}`.
pub(super) fn suite(reply: &str) -> Result<Vec<Task>> {
    let reply: Value = serde_json::from_str(reply)?;
    let ids = match &reply["study"]["tasks"]["task_id"] {
        Value::Array(ids) => &ids[..],
        Value::Null => &[],
        // A list of one collapses to its value.
        id => std::slice::from_ref(id),
    };
    ensure!(!ids.is_empty(), "it lists no tasks");
    ids.iter().map(|id| id.as_str().map_or_else(|| id.to_string().parse(), str::parse)).collect()
}

/// `/xml/task/{id}`.
pub(super) struct TaskReply {
    pub problem: Problem,
    pub dataset: u64,
    pub target: String,
    pub splits_url: String,
    /// Repeats times folds, where the task says.
    pub folds: Option<usize>,
}

impl TaskReply {
    pub fn parse(reply: &str) -> Result<Self> {
        let document = Document::parse(reply)?;
        let root = document.root();
        let problem = match required(root, "task_type")? {
            "Supervised Classification" => Problem::Classification,
            "Supervised Regression" => Problem::Regression,
            other => anyhow::bail!("its type is {other:?}, not classification or regression"),
        };
        let parameter = |name| {
            let node = root.descendants().find(|node| node.attribute("name") == Some(name))?;
            node.text()?.trim().parse::<usize>().ok()
        };
        Ok(Self {
            problem,
            dataset: required(root, "data_set_id")?.parse().context("its data_set_id")?,
            target: required(root, "target_feature")?.into(),
            splits_url: required(root, "data_splits_url")?.into(),
            folds: parameter("number_folds")
                .filter(|&folds| folds > 0)
                .and_then(|folds| folds.checked_mul(parameter("number_repeats")?)),
        })
    }
}

/// `/xml/data/{id}`.
pub(super) struct Description {
    pub name: String,
    pub url: String,
    pub md5: Option<String>,
    /// Row identifiers, and other columns that are no features.
    pub ignored: Vec<String>,
}

impl Description {
    pub fn parse(reply: &str) -> Result<Self> {
        let document = Document::parse(reply)?;
        let root = document.root();
        let ignored = texts(root, "row_id_attribute").chain(texts(root, "ignore_attribute"));
        Ok(Self {
            name: required(root, "name")?.into(),
            url: required(root, "url")?.into(),
            md5: texts(root, "md5_checksum").find(|&md5| md5 != "NotApplicable").map(Into::into),
            ignored: ignored.map(Into::into).collect(),
        })
    }
}

fn texts<'a>(root: Node<'a, '_>, tag: &'a str) -> impl Iterator<Item = &'a str> {
    let nodes = root.descendants().filter(move |node| node.tag_name().name() == tag);
    nodes.filter_map(|node| node.text()).map(str::trim).filter(|text| !text.is_empty())
}

fn required<'a>(root: Node<'a, '_>, tag: &'a str) -> Result<&'a str> {
    texts(root, tag).next().with_context(|| format!("the reply has no {tag}"))
}
