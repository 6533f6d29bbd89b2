//! Fixed folds from a file.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, ensure};

use super::{Fold, Folds, Split, Train};
use crate::{
    Result,
    data::{ColumnKey, Table},
};

impl Folds {
    /// The folds that a [`Table`] fixes for a dataset of `rows` rows. It has one of two forms.
    ///
    /// - A column `fold` gives the fold that tests each row, or -1 for a row that only trains. The
    ///   rows are in the dataset's order, or a column `rowid` numbers them from 0.
    /// - As OpenML writes it, `type` (`TRAIN` or `TEST`), `rowid` and `fold` list both sides.
    ///
    /// Either may have a column `repeat`. The folds are numbered from 0, by repeat and then by fold.
    pub fn read(path: impl AsRef<Path>, rows: usize) -> Result<Self> {
        let path = path.as_ref();
        Self::from_table(&Table::read(path)?, rows)
            .with_context(|| format!("cannot take folds from {}", path.display()))
    }

    /// As [`read`](Self::read), from a table that is loaded already, such as the dataset's own.
    pub fn from_table(table: &Table, rows: usize) -> Result<Self> {
        let folds = if table.has("type") && table.has("rowid") {
            listed(table, entries(table, rows)?, rows)?
        } else {
            assigned(table, entries(table, rows)?, rows)?
        };
        ensure!(!folds.is_empty(), "it gives no folds");
        Ok(Self { rows, folds })
    }
}

/// One line of the file.
struct Entry {
    repeat: i64,
    fold: i64,
    row: usize,
}

fn entries(table: &Table, rows: usize) -> Result<Vec<Entry>> {
    let optional = |name| table.has(name).then(|| table.integers(name)).transpose();
    let (repeats, ids) = (optional("repeat")?, optional("rowid")?);
    let folds = if table.names().len() == 1 { table.integers(0) } else { table.integers("fold") }?;
    let mut seen = BTreeMap::new();
    let entry = |(line, fold)| {
        let repeat = repeats.as_ref().map_or(0, |repeats| repeats[line]);
        let row = if let Some(ids) = &ids {
            let Some(row) = usize::try_from(ids[line]).ok().filter(|&row| row < rows) else {
                let problem = format!("is not among the dataset's {rows} rows, which count from 0");
                return Err(table.cell_error(line, "rowid".position(table)?, &problem));
            };
            row
        } else {
            *seen.entry(repeat).and_modify(|row| *row += 1).or_insert(0)
        };
        Ok(Entry { repeat, fold, row })
    };
    folds.into_iter().enumerate().map(entry).collect()
}

fn assigned(table: &Table, mut entries: Vec<Entry>, rows: usize) -> Result<Vec<Fold>> {
    entries.sort_by_key(|entry| (entry.repeat, entry.row));
    for repeat in entries.chunk_by(|a, b| a.repeat == b.repeat) {
        ensure!(
            repeat.iter().map(|entry| entry.row).eq(0..rows),
            "it must give each of the dataset's {rows} rows one fold in each repeat, but its {} rows \
             do not",
            table.len(),
        );
    }
    entries.retain(|entry| entry.fold != -1);
    entries.sort_by_key(|entry| (entry.repeat, entry.fold));
    let fold = |entries: &[Entry]| {
        ensure!(entries.len() < rows, "fold {} leaves no row to train on", entries[0].fold);
        Ok(Fold::against_the_rest(entries.iter().map(|entry| entry.row).collect()))
    };
    entries.chunk_by(|a, b| (a.repeat, a.fold) == (b.repeat, b.fold)).map(fold).collect()
}

fn listed(table: &Table, entries: Vec<Entry>, rows: usize) -> Result<Vec<Fold>> {
    let side = "type".position(table)?;
    let mut splits = BTreeMap::new();
    for (line, Entry { repeat, fold, row }) in entries.into_iter().enumerate() {
        let split = splits.entry((repeat, fold)).or_insert(Split { train: vec![], test: vec![] });
        match table.cell(line, side) {
            word if word.eq_ignore_ascii_case("train") => split.train.push(row),
            word if word.eq_ignore_ascii_case("test") => split.test.push(row),
            _ => return Err(table.cell_error(line, side, "is neither TRAIN nor TEST")),
        }
    }
    let mut tested_by = vec![None; rows];
    let fold = |(key @ (repeat, fold), Split { train, test })| {
        let name = format!("fold {fold} of repeat {repeat}");
        ensure!(!train.is_empty() && !test.is_empty(), "{name} needs both TRAIN and TEST rows");
        for &row in &test {
            ensure!(tested_by[row].replace(key) != Some(key), "{name} tests row {row} twice");
        }
        for &row in &train {
            ensure!(tested_by[row] != Some(key), "{name} both trains and tests on row {row}");
        }
        Ok(Fold { test, train: Train::Listed(train) })
    };
    splits.into_iter().map(fold).collect()
}
