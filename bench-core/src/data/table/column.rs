//! How a table holds its columns.

use std::{borrow::Cow, collections::HashMap};

use crate::data::delimited::Grid;

/// What a format's parser makes of a file.
#[derive(Clone)]
pub(in crate::data) struct Contents {
    pub names: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: usize,
    pub storage: Storage,
}

/// What is kept of the file itself.
#[derive(Clone)]
pub(in crate::data) enum Storage {
    /// Delimited text.
    Grid(Box<Grid>),
    /// The line of each row; empty for a binary format.
    Lines(Vec<usize>),
}

#[derive(Clone)]
pub(in crate::data) enum Column {
    /// The column at this position in the [`Grid`].
    Written(usize),
    /// NaN is a missing value.
    Numbers(Vec<f64>),
    /// Categories in the order that the file declares them.
    Nominal(Dictionary),
    /// Free text.
    Text(Dictionary),
}

/// A row whose cell gives no number.
pub(in crate::data) enum BadCell {
    NotANumber(usize),
    /// Its point or comma could mark decimals or thousands.
    Ambiguous(usize),
}

/// A column of text that holds each distinct value once.
#[derive(Clone, Default)]
pub(in crate::data) struct Dictionary {
    pub levels: Vec<String>,
    /// For each row, the position of its value in `levels`.
    pub codes: Vec<Option<u32>>,
    positions: HashMap<String, u32>,
}

impl Dictionary {
    pub fn find(&self, level: &str) -> Option<u32> {
        self.positions.get(level).copied()
    }

    /// The code of `level`, which is added if it is new.
    pub fn declare(&mut self, level: &str) -> u32 {
        self.find(level).unwrap_or_else(|| {
            let code = self.levels.len() as u32;
            self.levels.push(level.to_owned());
            self.positions.insert(level.to_owned(), code);
            code
        })
    }

    pub fn push(&mut self, cell: Option<&str>) {
        let code = cell.map(|level| self.declare(level));
        self.codes.push(code);
    }

    pub fn cell(&self, row: usize) -> Cow<'_, str> {
        self.codes[row].map_or("", |code| &self.levels[code as usize]).into()
    }
}
