//! Bringing a committed table up to date.

mod matching;

use anyhow::ensure;

use super::{Results, Row, Schema, records::Builder, schema::find, wording::list};
use crate::{
    Result,
    model::{Status, Value, columns},
};
use matching::{Matching, Unit};

/// A committed table after an update, and what became of the rows.
pub(crate) struct Update {
    pub table: Results,
    /// How many of the offered rows are from an earlier run than the committed ones.
    pub outdated: usize,
    /// The committed rows, by challenger, of settings that their case did not reach this time.
    pub dropped: Vec<String>,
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
        let (newer, whole) = (&newer.spelled_as(self)?, &whole.spelled_as(self)?);
        self.check_same_table(newer)?;
        let Matching { units, unit_of } = Matching::of(self, newer, whole, of)?;
        let is_due: Vec<_> = units.iter().map(Unit::is_due).collect();

        let mut table = Builder::default();
        let takes_new_columns = self.find("run").is_some();
        for name in self.names().chain(newer.names().filter(|_| takes_new_columns)) {
            table.column(name);
        }
        let mut push = |row: Row, replaced: Option<Row>| {
            // Columns that only the committed table has, such as remarks, keep their cells.
            let remarks = replaced.into_iter().flat_map(Row::cells).filter(|(name, value)| {
                matches!(value, Value::Text(_))
                    && newer.find(name).is_none()
                    && !columns::is_reserved(name)
            });
            let cells =
                row.cells().filter(|(name, _)| takes_new_columns || self.find(name).is_some());
            remarks.chain(cells).for_each(|(name, value)| table.set(name, value.clone()));
            table.end_row();
        };
        for (row, unit) in self.rows().zip(unit_of) {
            match unit.filter(|&unit| is_due[unit]).map(|unit| &units[unit]) {
                None => push(row, None),
                Some(unit) if unit.old[0].index == row.index => {
                    unit.new.iter().for_each(|&line| push(line, unit.predecessor(line)));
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

    /// The values of a quick constraint must never pass for those of a full run.
    fn check_same_table(&self, newer: &Self) -> Result<()> {
        let tables = |of: &Self| {
            let name = |row| format!("`{}`", text(row, columns::TABLE).unwrap_or("main"));
            of.rows().map(name).collect::<std::collections::BTreeSet<_>>()
        };
        let (own, offered) = (tables(self), tables(newer));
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

    /// The old row whose remarks a new one takes over: that of its setting, or else the case's.
    fn predecessor(&self, new: Row) -> Option<Row<'a>> {
        let is_lone = self.old.len() == 1 || self.new.len() == 1;
        let mut old = self.old.iter().copied();
        old.clone().find(|&old| is_same_setting(old, new)).or(old.next().filter(|_| is_lone))
    }

    fn dropped(&self) -> impl Iterator<Item = String> {
        let is_dropped = |old: &&Row| {
            old.status().is_none_or(|status| status == Status::Passed)
                && !self.new.iter().any(|&new| is_same_setting(**old, new))
        };
        let name =
            |&old: &Row| Some(format!("{} in {}", text(old, "challenger")?, text(old, "case")?));
        self.old.iter().filter(is_dropped).filter_map(name)
    }
}

fn is_same_setting(old: Row, new: Row) -> bool {
    text(old, "challenger") == text(new, "challenger")
}

fn text<'a>(row: Row<'a>, column: &str) -> Option<&'a str> {
    row.table.columns[row.table.find(column)?][row.index].as_str()
}
