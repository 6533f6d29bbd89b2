//! A file's rows and columns in memory.

mod categories;
mod column;
mod key;
mod reader;

use std::{borrow::Cow, collections::HashMap, fmt, path::Path};

use anyhow::{Context, anyhow};
use ndarray::{Array1, Array2};

pub use categories::{Categories, Labels};
pub(super) use column::{BadCell, Column, Contents, Dictionary, Storage};
pub use key::ColumnKey;
pub(crate) use key::resembles;
pub use reader::TableReader;

use super::{
    delimited::Grid,
    number,
    source::{self, excerpt},
};
use crate::{Error, Result};

/// Named columns from a CSV, TSV, space-separated, ARFF or Parquet file, gzipped or not.
///
/// The types of a text file's columns are not guessed: you ask for a column as numbers, text or
/// classes, and get either all of it or an error that names the file, line and column.
///
/// ```
/// use bench_core::data::Table;
///
/// let table = Table::reader().parse("example", "Size;Class\n1,5;01\nNA;1\n")?;
/// assert_eq!(table.numbers("size")?[0], 1.5);
/// assert!(table.numbers("size")?[1].is_nan());
/// assert_eq!(table.labels("class")?.names, ["01", "1"]);
/// # Ok::<(), bench_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Table {
    name: String,
    /// Index columns come last here, beyond `width`.
    contents: Contents,
    width: usize,
    positions: HashMap<String, Vec<usize>>,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Nothing but numbers and missing values.
    Numeric,
    /// Values from a set that the file declares.
    Categorical,
    /// Anything else.
    Text,
}

impl Table {
    /// Reads a file, and records it as an input of the running case.
    ///
    /// The format, separator, decimal mark and header are found from the content. Where that is
    /// ambiguous, the error names the option of [`Table::reader`] that settles it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::reader().read(path)
    }

    /// A reader whose options you can set.
    pub fn reader() -> TableReader {
        TableReader::default()
    }

    fn new(name: &str, mut contents: Contents) -> Self {
        // Each time that pandas reads and saves a file, it gains another index.
        let is_index = |&(at, name): &(usize, &String)| {
            let rest = name.strip_prefix("Unnamed: 0");
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                || (at == 0 && name.is_empty())
        };
        let all = contents.names.len();
        let leading = contents.names.iter().enumerate().take(all.saturating_sub(1));
        let indices = leading.take_while(is_index).count();
        if indices > 0 {
            contents.names[0].clear();
            contents.names.rotate_left(indices);
            contents.columns.rotate_left(indices);
        }
        let width = all - indices;
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        for (position, name) in contents.names.iter().enumerate() {
            positions.entry(name.clone()).or_default().push(position);
        }
        Self { name: name.to_owned(), contents, width, positions }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.contents.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The columns' names.
    ///
    /// An unnamed first column, the index that pandas and R write, is not among them and has no
    /// position. Ask for it by the name `""`.
    pub fn names(&self) -> &[String] {
        &self.contents.names[..self.width]
    }

    /// The positions of all columns but these, for [`matrix`](Self::matrix) and its relatives.
    pub fn except(&self, columns: impl IntoIterator<Item: ColumnKey>) -> Result<Vec<usize>> {
        let unwanted = self.find_all(columns)?;
        Ok((0..self.width).filter(|position| !unwanted.contains(position)).collect())
    }

    /// Whether exactly one column answers to this name or position.
    pub fn has(&self, column: impl ColumnKey) -> bool {
        column.position(self).is_ok()
    }

    /// What the column holds, judged by all its rows.
    pub fn kind(&self, column: impl ColumnKey) -> Result<Kind> {
        Ok(self.kind_at(column.position(self)?))
    }

    /// The column as numbers. A missing value (an empty cell, `NA`, `?`, `NaN`) is NaN.
    pub fn numbers(&self, column: impl ColumnKey) -> Result<Array1<f64>> {
        self.numbers_vec(column).map(Array1::from)
    }

    /// [`numbers`](Self::numbers) as a plain vector.
    pub fn numbers_vec(&self, column: impl ColumnKey) -> Result<Vec<f64>> {
        self.numbers_at(column.position(self)?).map(Cow::into_owned)
    }

    /// The column as exact whole numbers, none of them missing.
    pub fn integers(&self, column: impl ColumnKey) -> Result<Vec<i64>> {
        let at = column.position(self)?;
        let exact = |(row, &value): (usize, &f64)| {
            let integer = if value.abs() < number::FIRST_INEXACT {
                (value.fract() == 0.0).then_some(value as i64)
            } else if let Column::Numbers(_) = self.contents.columns[at] {
                let problem = "is too large to be exact in a numeric column; store it as text";
                return Err(self.cell_error(row, at, problem));
            } else {
                self.cell(row, at).trim().parse().ok()
            };
            integer.ok_or_else(|| self.cell_error(row, at, "is not a whole number"))
        };
        self.numbers_at(at)?.iter().enumerate().map(exact).collect()
    }

    /// The column's cells as they are written, `NA` included, without quotes or padding.
    pub fn text(&self, column: impl ColumnKey) -> Result<Vec<String>> {
        let at = column.position(self)?;
        Ok((0..self.len()).map(|row| self.cell(row, at).into_owned()).collect())
    }

    /// The column as categories, compared as text: `1` and `01` differ.
    pub fn categories(&self, column: impl ColumnKey) -> Result<Categories> {
        Ok(self.categories_at(column.position(self)?))
    }

    /// The column as [`categories`](Self::categories), none of them missing.
    ///
    /// Two spellings of one word, such as `Setosa` and `setosa`, are an error, unless the file
    /// declares both.
    pub fn labels(&self, column: impl ColumnKey) -> Result<Labels> {
        let at = column.position(self)?;
        let Categories { names, codes } = self.categories_at(at);
        if let Column::Written(_) = self.contents.columns[at]
            && let Some((row, other)) = categories::respelling(&names, &codes)
        {
            let problem = format!(
                "is another spelling of {}; mend it, or ask for `categories` to keep both",
                excerpt(other)
            );
            return Err(self.cell_error(row, at, &problem));
        }
        let present = |(row, code): (usize, Option<usize>)| {
            let problem = "is a missing label; `categories` allows those";
            code.ok_or_else(|| self.cell_error(row, at, problem))
        };
        Ok(Labels {
            names,
            codes: codes.into_iter().enumerate().map(present).collect::<Result<_>>()?,
        })
    }

    /// These columns as [`numbers`](Self::numbers), with one row for each of the table's.
    pub fn matrix(&self, columns: impl IntoIterator<Item: ColumnKey>) -> Result<Array2<f64>> {
        let columns = self.find_all(columns)?.into_iter().map(|at| self.numbers_at(at));
        Ok(self.stack(&columns.collect::<Result<Vec<_>>>()?))
    }

    /// [`matrix`](Self::matrix) as a plain vector of rows.
    pub fn matrix_vec(&self, columns: impl IntoIterator<Item: ColumnKey>) -> Result<Vec<Vec<f64>>> {
        Ok(self.matrix(columns)?.outer_iter().map(|row| row.to_vec()).collect())
    }

    /// A [`matrix`](Self::matrix) in which a column that is not numeric becomes one column of 0 and
    /// 1 for each of its [`categories`](Self::categories). A missing category is all zeros.
    ///
    /// A text column in which most cells are numbers is an error, as it is for `matrix`.
    pub fn one_hot(&self, columns: impl IntoIterator<Item: ColumnKey>) -> Result<Array2<f64>> {
        let mut encoded = Vec::new();
        for at in self.find_all(columns)? {
            if self.kind_at(at) == Kind::Numeric || self.is_mostly_numbers(at) {
                encoded.push(self.numbers_at(at)?);
                continue;
            }
            let Categories { names, codes } = self.categories_at(at);
            source::check_shape(self.len(), encoded.len() + names.len()).with_context(|| {
                let column = excerpt(&self.contents.names[at]);
                format!("{}: column {column} has too many categories; leave it out", self.name)
            })?;
            let indicator = |code| codes.iter().map(move |&own| f64::from(own == Some(code)));
            encoded.extend((0..names.len()).map(|code| indicator(code).collect()));
        }
        Ok(self.stack(&encoded))
    }

    /// The position of the unnamed first column, if there is one.
    pub(crate) fn index(&self) -> Option<usize> {
        Some(self.width).filter(|&at| at < self.contents.names.len())
    }

    /// The text of the cell in `row` of the column at position `at`.
    pub(crate) fn cell(&self, row: usize, at: usize) -> Cow<'_, str> {
        match &self.contents.columns[at] {
            Column::Written(column) => self.grid().cell(row, *column),
            Column::Numbers(values) if values[row].is_nan() => "".into(),
            Column::Numbers(values) => values[row].to_string().into(),
            Column::Nominal(dictionary) | Column::Text(dictionary) => dictionary.cell(row),
        }
    }

    /// The line on which `row` starts, from 1; `None` in a binary format.
    pub(crate) fn line(&self, row: usize) -> Option<usize> {
        match &self.contents.storage {
            Storage::Grid(grid) => Some(grid.line(row)),
            Storage::Lines(lines) => lines.get(row).copied(),
        }
    }

    /// An error that names the file, line, column and text of a cell, followed by `problem`.
    pub(crate) fn cell_error(&self, row: usize, at: usize, problem: &str) -> Error {
        let place = self.line(row).map_or(format!("row {}", row + 1), |at| format!("line {at}"));
        let (column, cell) = (excerpt(&self.contents.names[at]), excerpt(&self.cell(row, at)));
        anyhow!("{}, {place}, column {column}: {cell} {problem}", self.name)
    }

    fn grid(&self) -> &Grid {
        match &self.contents.storage {
            Storage::Grid(grid) => grid,
            Storage::Lines(_) => unreachable!("only a grid has written columns"),
        }
    }

    fn find_all(&self, columns: impl IntoIterator<Item: ColumnKey>) -> Result<Vec<usize>> {
        columns.into_iter().map(|column| column.position(self)).collect()
    }

    pub(crate) fn kind_at(&self, at: usize) -> Kind {
        match &self.contents.columns[at] {
            Column::Written(column) => match self.grid().numbers(*column) {
                Ok(_) | Err(BadCell::Ambiguous(_)) => Kind::Numeric,
                Err(BadCell::NotANumber(_)) => Kind::Text,
            },
            Column::Numbers(_) => Kind::Numeric,
            Column::Nominal(_) => Kind::Categorical,
            Column::Text(_) => Kind::Text,
        }
    }

    /// Whether this is a column of numbers with a typing error, in a file that declares no types.
    fn is_mostly_numbers(&self, at: usize) -> bool {
        let vote = |row| match number::parse(&self.cell(row, at).replace(',', ".")) {
            Some(value) => isize::from(!value.is_nan()),
            None => -1,
        };
        matches!(self.contents.columns[at], Column::Written(_))
            && (0..self.len()).map(vote).sum::<isize>() > 0
    }

    fn numbers_at(&self, at: usize) -> Result<Cow<'_, [f64]>> {
        let numbers = match &self.contents.columns[at] {
            Column::Written(column) => self.grid().numbers(*column).map(Cow::from),
            Column::Numbers(values) => Ok(values.into()),
            Column::Nominal(dictionary) | Column::Text(dictionary) => (0..self.len())
                .map(|row| number::parse(&dictionary.cell(row)).ok_or(BadCell::NotANumber(row)))
                .collect(),
        };
        numbers.map_err(|bad| match bad {
            BadCell::NotANumber(row) => {
                self.cell_error(row, at, "is not a number; mend it, or ask for `text` or `labels`")
            }
            BadCell::Ambiguous(row) => self.cell_error(
                row,
                at,
                "leaves open which sign marks decimals and which groups thousands; say so with \
                 `Table::reader().decimal_mark('.')` or `.decimal_mark(',')`",
            ),
        })
    }

    fn categories_at(&self, at: usize) -> Categories {
        match &self.contents.columns[at] {
            Column::Nominal(dictionary) => Categories::declared(dictionary),
            Column::Text(dictionary) => Categories::sorted(dictionary),
            Column::Written(_) | Column::Numbers(_) => {
                let mut dictionary = Dictionary::default();
                for cell in (0..self.len()).map(|row| self.cell(row, at)) {
                    dictionary.push(Some(cell.trim()).filter(|cell| !number::is_missing(cell)));
                }
                Categories::sorted(&dictionary)
            }
        }
    }

    fn stack(&self, columns: &[Cow<[f64]>]) -> Array2<f64> {
        Array2::from_shape_fn((self.len(), columns.len()), |(row, column)| columns[column][row])
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, .. } = self;
        write!(f, "Table({name:?}, {} rows of {})", self.len(), source::listing(self.names()))
    }
}
