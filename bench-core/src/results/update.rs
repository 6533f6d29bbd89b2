//! Bringing a committed table up to date.

use std::collections::HashMap;

use anyhow::{Context, ensure};

use super::{Results, Row, records::Builder};
use crate::{
    Result,
    model::{Status, Value},
};

impl Results {
    /// This table, with the rows of the cases that `newer` has run in place of its own. All other
    /// rows stay as and where they are, and new cases come last.
    ///
    /// A row that is `not_run`, or from an earlier run, replaces nothing. A table that was cut down
    /// to some columns, so that it has no `run`, keeps just those.
    pub fn update(&self, newer: &Self) -> Result<Self> {
        let identity = self.identity_columns()?;
        newer.positions(&identity).context("the newer rows cannot be matched")?;
        let key = |row: Row| -> Vec<String> {
            let label = |name: &&str| {
                let label = row[name].to_string();
                // A single run is the same case as the first of several.
                label.strip_suffix("::repeat=0").map(str::to_owned).unwrap_or(label)
            };
            identity.iter().map(label).collect()
        };
        let (mut cases, mut lines) = (HashMap::new(), Vec::<Vec<Row>>::new());
        for row in newer.rows() {
            let case = *cases.entry(key(row)).or_insert(lines.len());
            lines.resize_with(cases.len(), Vec::new);
            ensure!(
                lines[case].is_empty() || identity == ["case"],
                "several newer rows are {:?}, and the table lacks the columns that tell them apart",
                key(row).join("::"),
            );
            lines[case].push(row);
        }

        let mut table = Builder::default();
        let (run, newer_run) = (self.find("run"), newer.find("run"));
        for name in self.names().chain(newer.names().filter(|_| run.is_some())) {
            table.column(name);
        }
        let mut push = |row: Row, replaced: Option<Row>| {
            // Columns that only the committed table has, such as remarks, keep their cells.
            let remarks = replaced.into_iter().flat_map(Row::cells).filter(|(name, value)| {
                matches!(value, Value::Text(_)) && newer.find(name).is_none()
            });
            let cells = row.cells().filter(|(name, _)| run.is_some() || self.find(name).is_some());
            remarks.chain(cells).for_each(|(name, value)| table.set(name, value.clone()));
            table.end_row();
        };
        let supersedes = |new: Row, old: Row| {
            let runs = run.zip(newer_run).map(|(own, other)| {
                (self.columns[own][old.index].as_str(), newer.columns[other][new.index].as_str())
            });
            new.status() != Some(Status::NotRun)
                && (old.status() == Some(Status::NotRun)
                    || runs.is_none_or(|(old, new)| new >= old))
        };
        let (mut placed, mut present) = (vec![false; lines.len()], vec![false; lines.len()]);
        for row in self.rows() {
            let case = cases.get(&key(row)).copied();
            case.inspect(|&case| present[case] = true);
            match case.filter(|&case| supersedes(lines[case][0], row)) {
                None => push(row, None),
                Some(case) if std::mem::replace(&mut placed[case], true) => {}
                Some(case) => lines[case].iter().for_each(|&line| push(line, Some(row))),
            }
        }
        let added = lines.iter().zip(present).filter(|(_, present)| !present);
        added.flat_map(|(lines, _)| lines).for_each(|&line| push(line, None));
        Ok(table.finish())
    }

    fn identity_columns(&self) -> Result<Vec<&str>> {
        if self.find("case").is_some() {
            return Ok(vec!["case"]);
        }
        let is_label = |name: &&str| {
            let role = name.split_once('.').map_or(*name, |(role, _)| role);
            matches!(role, "protocol" | "challenger" | "dataset" | "repeat" | "fold")
        };
        let labels: Vec<_> = self.names().filter(is_label).collect();
        ensure!(
            !labels.is_empty(),
            "no `case`, `challenger` or `dataset` column identifies its rows"
        );
        Ok(labels)
    }
}
