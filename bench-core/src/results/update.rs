//! Bringing a committed table up to date.

mod matching;

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::ensure;

use super::{Results, Row, Schema, records::Builder, schema::find, wording::list};
use crate::{
    Result,
    model::{Status, TableName, columns},
};
use matching::{Matching, Unit};

/// A committed table after an update, and what became of the rows.
pub(crate) struct Update {
    pub table: Results,
    /// How many of the offered rows are from an earlier run than the committed ones.
    pub outdated: usize,
    /// The committed rows, by challenger, of settings that their case did not reach this time.
    pub dropped: Vec<String>,
    /// The columns that have lost numbers, which the rerun did not record.
    pub cleared: Vec<String>,
}

impl Results {
    /// This table, with the rows of the cases that `newer` has run in place of its own. All other
    /// rows stay as and where they are, and new cases come last.
    ///
    /// A row that is `not_run`, or from an earlier run, replaces nothing. A table that was cut down
    /// to some columns, so that it has no `run`, keeps just those. Rows of another constraint or
    /// seed, and rows that the labels do not tell apart, are an error.
    pub fn update(&self, newer: &Self) -> Result<Self> {
        let whole = newer.origin.as_ref().map(|it| Self::from_snapshot(it.snapshot.clone()));
        Ok(self.update_from(newer, whole.as_ref().unwrap_or(newer), &Schema::new())?.table)
    }

    /// As [`update`](Self::update), for rows that were chosen from `whole`.
    pub(crate) fn update_from(&self, newer: &Self, whole: &Self, of: &Schema) -> Result<Update> {
        let mut update = self.spelled_as(newer)?.merged_with(newer, whole, of)?;
        update.table.names[..self.names.len()].clone_from_slice(&self.names);
        Ok(update)
    }

    fn merged_with(&self, newer: &Self, whole: &Self, of: &Schema) -> Result<Update> {
        self.check_same_table(newer)?;
        let Matching { units, unit_of } = Matching::of(self, newer, whole, of)?;
        let is_due: Vec<_> = units.iter().map(Unit::is_due).collect();

        let mut table = Builder::default();
        let takes_new_columns = self.find("run").is_some();
        for name in self.names().chain(newer.names().filter(|_| takes_new_columns)) {
            table.column(name);
        }
        // A column that only the committed table has holds remarks, or a metric that is gone.
        let is_own = |name: &str| newer.find(name).is_none() && !columns::is_reserved(name);
        let has_text = |at: usize| self.columns[at].iter().any(|cell| cell.as_str().is_some());
        let own = self.names().enumerate().filter(|(_, name)| is_own(name));
        let own: Vec<_> = own.map(|(at, name)| (name, &self.columns[at], has_text(at))).collect();
        let mut cleared = BTreeSet::new();
        let mut push = |row: Row, replaced: Option<Row>| {
            for &(name, cells, has_text) in &own {
                let Some(old) = replaced else { break };
                if has_text || text(old, "run").is_some_and(|run| text(row, "run") == Some(run)) {
                    table.set(name, cells[old.index].clone());
                } else if !cells[old.index].is_missing() {
                    cleared.insert(name.to_owned());
                }
            }
            let cells =
                row.cells().filter(|(name, _)| takes_new_columns || self.find(name).is_some());
            cells.for_each(|(name, value)| table.set(name, value.clone()));
            table.end_row();
        };
        for (row, unit) in self.rows().zip(unit_of) {
            match unit.filter(|&unit| is_due[unit]).map(|unit| &units[unit]) {
                None => push(row, None),
                Some(unit) if unit.old[0].index == row.index => {
                    unit.successions().for_each(|(new, old)| push(new, old));
                }
                Some(_) => {}
            }
        }
        let added = units.iter().filter(|unit| unit.old.is_empty());
        added.flat_map(|unit| &unit.new).for_each(|&line| push(line, None));

        let (due, idle): (Vec<_>, Vec<_>) = units.iter().partition(|unit| unit.is_due());
        Ok(Update {
            table: table.finish(),
            outdated: idle.iter().filter(|unit| unit.has_run()).map(|unit| unit.new.len()).sum(),
            dropped: due.iter().flat_map(|unit| unit.dropped()).collect(),
            cleared: cleared.into_iter().collect(),
        })
    }

    /// With the names that `other` has for its columns, where only letter case and spaces differ.
    fn spelled_as(&self, other: &Self) -> Result<Self> {
        let spell = |name: &str| {
            let theirs = find(other, name).map(|at| &*other.names[at]);
            theirs.filter(|theirs| self.find(theirs).is_none()).unwrap_or(name).to_owned()
        };
        Self::assemble(self.names().map(spell).zip(self.columns.iter().cloned()))
    }

    /// The suite's tables that the rows are from.
    pub(crate) fn table_names(&self) -> BTreeSet<TableName> {
        let names: BTreeSet<_> = self.rows().map(|row| text(row, columns::TABLE)).collect();
        names.into_iter().map(|name| TableName(name.unwrap_or_default().to_owned())).collect()
    }

    /// The values of a quick constraint must never pass for those of a full run.
    fn check_same_table(&self, newer: &Self) -> Result<()> {
        let (own, offered) = (self.table_names(), newer.table_names());
        ensure!(
            own.is_empty() || offered.is_subset(&own),
            "it holds rows of the table {}, and these are of {}: pick the same with --table, or \
             write another file (a file with no `{}` column is of the main table)",
            list(&Vec::from_iter(own)),
            list(&Vec::from_iter(offered)),
            columns::TABLE
        );
        Ok(())
    }
}

impl<'a> Unit<'a> {
    fn has_run(&self) -> bool {
        self.new[0].status() != Some(Status::NotRun)
    }

    /// Whether the new rows go into the table.
    fn is_due(&self) -> bool {
        let yields = |&old: &Row| {
            let runs = text(old, "run").zip(text(self.new[0], "run"));
            self.has_run()
                && (old.status() == Some(Status::NotRun)
                    || runs.is_none_or(|(old, new)| new >= old))
        };
        self.old.iter().all(yields)
    }

    /// Each new row, with the old one whose remarks it takes over: its setting's, or the case's.
    fn successions(&self) -> impl Iterator<Item = (Row<'a>, Option<Row<'a>>)> {
        let settings: HashMap<_, _> = self.old.iter().map(|&old| (setting(old), old)).collect();
        let lone = (self.old.len() == 1 || self.new.len() == 1).then_some(self.old[0]);
        self.new.iter().map(move |&new| (new, settings.get(&setting(new)).copied().or(lone)))
    }

    fn dropped(&self) -> impl Iterator<Item = String> {
        let reached: HashSet<_> = self.new.iter().copied().map(setting).collect();
        let is_dropped = move |&&old: &&Row<'a>| {
            old.status().is_none_or(|status| status == Status::Passed)
                && !reached.contains(&setting(old))
        };
        let name = |&old: &Row| Some(format!("{} in {}", setting(old)?, text(old, "case")?));
        self.old.iter().filter(is_dropped).filter_map(name)
    }
}

/// What tells the rows of one case apart.
fn setting(row: Row<'_>) -> Option<&str> {
    text(row, "challenger")
}

fn text<'a>(row: Row<'a>, column: &str) -> Option<&'a str> {
    row.table.columns[row.table.find(column)?][row.index].as_str()
}
