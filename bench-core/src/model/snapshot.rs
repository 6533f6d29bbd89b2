//! The rows of one results table, with all that is needed to present them.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{CaseId, Catalog, Outcome, Protocol, Provenance};

/// One case's result. It has a line in the table for each of its outcome's sheets.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub case: CaseId,
    pub outcome: Outcome,
    pub run: Arc<Provenance>,
}

impl Row {
    /// The path of its log below the suite's results folder, if it has one.
    pub fn log_path(&self) -> Option<String> {
        let (run, case) = (&self.run.run, &self.case);
        self.outcome.logged.then(|| format!("runs/{run}/{}", case.log_path()))
    }
}

/// Which of a suite's tables a run writes to: empty for the main one, else `quick`, `seed=1` or
/// `quick-seed=1`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TableName(pub String);

impl TableName {
    /// What users call the table that has no name.
    pub const MAIN: &str = "main";

    /// The table that a user calls by this word.
    pub fn from_word(word: &str) -> Self {
        Self(if word == Self::MAIN { "" } else { word }.to_owned())
    }

    /// The stem of one of the table's files: `results` or `results-quick`.
    pub fn stem(&self, kind: &str) -> String {
        if self.0.is_empty() { kind.to_owned() } else { format!("{kind}-{}", self.0) }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", if self.0.is_empty() { Self::MAIN } else { &self.0 })
    }
}

/// The newest row of each case of one table, or the rows of one run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snapshot {
    pub suite: String,
    pub table: TableName,
    pub protocols: Vec<Arc<Protocol>>,
    /// The cases that the suite has, with or without a row. Empty for another tool's table.
    pub catalog: Catalog,
    /// In the order of the plan: by protocol, challenger, dataset and repeat.
    pub rows: Vec<Row>,
    /// The runs that the rows come from, newest first.
    pub runs: Vec<Arc<Provenance>>,
    /// What a reader must know before trusting the table: a damaged journal, a partial run.
    pub notes: Vec<String>,
}

impl Snapshot {
    /// The rows whose dataset read another version of a file than it did for a rival, each with
    /// that file. The later run's rows stand; if the file changed within that run, none does.
    pub fn outdated_rows(&self) -> BTreeMap<usize, &str> {
        let readings = self.rows.iter().enumerate().flat_map(|(index, row)| {
            let inputs = row.outcome.inputs.iter().filter(|it| it.of_dataset && it.is_known());
            inputs.map(move |input| {
                let (protocol, _, dataset, repeat) = row.case.key();
                (index, (protocol, dataset, repeat, &*input.path), &*row.run.run, &*input.digest)
            })
        });
        let mut newest = HashMap::new();
        for (_, key, run, digest) in readings.clone() {
            let known = newest.entry(key).or_insert((run, Some(digest)));
            if run > known.0 {
                *known = (run, Some(digest));
            } else if run == known.0 && known.1 != Some(digest) {
                known.1 = None;
            }
        }
        let outdated = readings.filter(|(_, key, _, digest)| newest[key].1 != Some(digest));
        outdated.map(|(index, (.., path), ..)| (index, path)).collect()
    }
}
