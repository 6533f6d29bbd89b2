//! Finds the columns that identify a row.

use anyhow::{Context, bail};

use super::{Schema, amlb};
use crate::{
    Result,
    data::resembles,
    model::{Status, Value, columns},
    results::Results,
};

/// The names that a label's column may have, if the schema gives none. The first one wins; of the
/// others, there may be only one.
const CHALLENGER: &[&str] =
    &["challenger", "framework", "algorithm", "method", "model", "detector"];
const DATASET: &[&str] = &["dataset", "task"];
const REPLICATES: [&str; 2] = ["repeat", "fold"];
/// The column that tells rows apart where the labels do not.
pub(in crate::results) const SEED: &str = "seed";

/// The positions of the columns that identify a table's rows.
pub(in crate::results) struct Roles {
    pub protocol: Vec<usize>,
    pub challenger: usize,
    pub dataset: usize,
    /// The columns that number replicates in the same way for every challenger.
    pub replicates: Vec<usize>,
    /// The further columns that the schema averages over.
    pub averaged: Vec<usize>,
    pub status: Option<usize>,
    /// The `case` column of a table that a suite wrote.
    pub case: Option<usize>,
}

pub(in crate::results) fn find(table: &Results, name: &str) -> Option<usize> {
    table.find(name).or_else(|| {
        let mut alike = table.names().enumerate().filter(|(_, known)| resembles(known, name));
        alike.next().filter(|_| alike.next().is_none()).map(|(at, _)| at)
    })
}

pub(super) fn require(table: &Results, name: &str) -> Result<usize> {
    find(table, name).map_or_else(|| table.position(name), Ok)
}

/// Whether a column holds times or rates: as the suite recorded it, or else by its name or the
/// table's own list.
pub(in crate::results) fn is_timing(table: &Results, column: &str) -> bool {
    let recorded =
        table.origin.iter().flat_map(|origin| &origin.snapshot.rows).find_map(|row| {
            row.outcome.sheets().find_map(|sheet| row.outcome.metric(sheet, column))
        });
    let lists_it = |cell: &Value| matches!(cell, Value::List(names) if names.iter().any(|name| name.as_str() == Some(column)));
    let is_listed =
        || table.find(columns::TIMINGS).is_some_and(|at| table.columns[at].iter().any(lists_it));
    recorded
        .map_or_else(|| columns::is_named_as_timing(column) || is_listed(), |(_, timing)| timing)
}

impl Schema {
    pub(super) fn may_be_label(&self, column: &str) -> bool {
        let named = self.challenger.iter().chain(&self.dataset).chain(&self.protocol);
        let usual = CHALLENGER.iter().chain(DATASET).chain(&["protocol", amlb::CONSTRAINT]);
        let mut labels = named.map(String::as_str).chain(usual.copied());
        labels.any(|label| resembles(label, column))
    }

    /// Whether a column is a label or numbers the replicates.
    pub(in crate::results) fn may_identify(&self, column: &str) -> bool {
        let is_replicate = REPLICATES.iter().any(|name| resembles(name, column));
        is_replicate || self.may_be_label(column) || self.names_label(column)
    }

    pub(super) fn numbers_replicates(&self, column: &str) -> bool {
        let names = self.averaged.iter().map(String::as_str).chain(REPLICATES);
        names.chain([SEED]).any(|name| resembles(name, column))
    }

    /// Whether this schema itself makes a column a label, or one of replicates.
    pub(in crate::results) fn names_label(&self, column: &str) -> bool {
        let named = self.challenger.iter().chain(&self.dataset).chain(&self.protocol);
        named.chain(&self.averaged).any(|name| resembles(name, column))
    }
}

fn label_column(table: &Results, named: Option<&str>, usual: &[&str]) -> Result<usize> {
    let others: Vec<_> = usual[1..].iter().filter_map(|name| find(table, name)).collect();
    match (named, &others[..]) {
        (Some(name), _) => require(table, name),
        (None, &[only]) => Ok(find(table, usual[0]).unwrap_or(only)),
        (None, _) => require(table, usual[0]).with_context(|| {
            let role = usual[0];
            format!(
                "cannot tell which column holds the {role}: name it with --{role}-column, or pass \
                 --wide if each challenger has a column of its own"
            )
        }),
    }
}

impl Roles {
    pub fn find(table: &Results, schema: &Schema) -> Result<Self> {
        let dataset = label_column(table, schema.dataset.as_deref(), DATASET)?;
        let challenger = label_column(table, schema.challenger.as_deref(), CHALLENGER)?;
        let mut protocol = Vec::from_iter(find(table, "protocol"));
        protocol.extend(find(table, amlb::CONSTRAINT).filter(|_| amlb::is_amlb(table)));
        for name in &schema.protocol {
            let at = require(table, name)?;
            protocol.extend(Some(at).filter(|at| !protocol.contains(at)));
        }
        protocol.retain(|&at| at != dataset && at != challenger);

        let is_suite = ["protocol", "repeat"].iter().all(|name| find(table, name).is_some());
        let case = find(table, "case").filter(|_| is_suite);
        // In a suite's table, a column named `fold` is something that a case recorded.
        let usual = &REPLICATES[..if case.is_some() { 1 } else { 2 }];
        let mut replicates: Vec<_> = usual.iter().filter_map(|name| find(table, name)).collect();
        replicates.retain(|&at| at != dataset && at != challenger && !protocol.contains(&at));

        let mut averaged = Vec::new();
        for name in schema.averaged.iter().filter(|_| !schema.wide) {
            let roles = ["protocol", "challenger", "dataset"].into_iter();
            let parameters: Vec<_> =
                roles.filter_map(|role| find(table, &format!("{role}.{name}"))).collect();
            averaged.extend(if parameters.is_empty() {
                vec![require(table, name)?]
            } else {
                parameters
            });
        }
        averaged.sort_unstable();
        averaged.dedup();
        averaged.retain(|at| !replicates.contains(at));
        let status = find(table, "status");
        Ok(Self { protocol, challenger, dataset, replicates, averaged, status, case })
    }

    /// The columns that label a row, apart from those that the schema averages over.
    pub fn labels(&self) -> Vec<usize> {
        [&self.protocol[..], &[self.challenger, self.dataset], &self.replicates].concat()
    }

    /// What the `status` column says about a row, if anything.
    pub fn status_of(&self, table: &Results, row: usize) -> Result<Option<Status>> {
        let Some(Value::Text(text)) = self.status.map(|at| &table.columns[at][row]) else {
            return Ok(None);
        };
        let is_any = |words: &[&str]| words.iter().any(|word| resembles(word, text));
        Ok(Some(match Status::ALL.into_iter().find(|status| **text == *status.as_str()) {
            Some(status) => status,
            None if is_any(&["passed", "ok", "success", "done", "completed"]) => Status::Passed,
            None if is_any(&["failed", "error", "crashed", "timeout", "oom"]) => Status::Failed,
            None if is_any(&["skipped"]) => Status::Skipped,
            None => bail!(
                "row {} has the status {text:?}, which could mean that it passed or that it \
                 failed: write `passed` or `failed`, or rename the column",
                row + 1
            ),
        }))
    }
}
