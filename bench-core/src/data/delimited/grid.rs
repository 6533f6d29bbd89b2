//! The cells of a delimited file, as text and as numbers.

use std::{borrow::Cow, sync::OnceLock};

use super::{
    rows::Rows,
    scan::{Scanner, Separator},
};
use crate::data::{
    number::{self, Mark},
    source::line_breaks,
    table::BadCell,
};

/// A delimited file whose rows have been checked. It keeps the text, because only the caller knows
/// whether `01` is a number or a label.
#[derive(Clone)]
pub(in crate::data) struct Grid {
    text: String,
    separator: Separator,
    mark: Option<Mark>,
    starts: Vec<usize>,
    numbers: Vec<Option<Vec<Vec<f64>>>>,
    /// Built when they are first needed: where each cell starts, row by row, and each row's line.
    offsets: OnceLock<Vec<usize>>,
    lines: OnceLock<Vec<usize>>,
    shows_decimal_comma: OnceLock<bool>,
}

impl Grid {
    pub(super) fn new(text: String, separator: Separator, mark: Option<Mark>, rows: Rows) -> Self {
        Self {
            text,
            separator,
            mark,
            starts: rows.starts,
            numbers: rows.numbers,
            offsets: OnceLock::new(),
            lines: OnceLock::new(),
            shows_decimal_comma: OnceLock::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn line(&self, row: usize) -> usize {
        let lines = self.lines.get_or_init(|| {
            let (mut line, mut counted) = (1, 0);
            let line_at = |&start: &usize| {
                line += line_breaks(&self.text.as_bytes()[counted..start]);
                counted = start;
                line
            };
            self.starts.iter().map(line_at).collect()
        });
        lines[row]
    }

    pub fn cell(&self, row: usize, column: usize) -> Cow<'_, str> {
        let width = self.numbers.len();
        let start =
            if column == 0 { self.starts[row] } else { self.offsets()[row * width + column] };
        let cell = Scanner::new(&self.text, self.separator, start).cell();
        cell.expect("every cell was scanned when the file was read").text()
    }

    fn offsets(&self) -> &[usize] {
        self.offsets.get_or_init(|| {
            let mut offsets = Vec::with_capacity(self.len() * self.numbers.len());
            for &start in &self.starts {
                let mut scanner = Scanner::new(&self.text, self.separator, start);
                for _ in &self.numbers {
                    offsets.push(scanner.at);
                    _ = scanner.cell();
                    scanner.advance();
                }
            }
            offsets
        })
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.len()).map(move |row| self.cell(row, column))
    }

    /// The column's values, with NaN for a missing one.
    pub fn numbers(&self, column: usize) -> Result<Vec<f64>, BadCell> {
        let parse_all = |parse: &dyn Fn(&str) -> Option<f64>| {
            let parsed = self.cells(column).enumerate().map(|(row, cell)| parse(&cell).ok_or(row));
            parsed.collect::<Result<Vec<f64>, usize>>()
        };
        match (&self.numbers[column], self.mark) {
            (Some(runs), Some(Mark::Point)) => Ok(runs.concat()),
            (_, Some(mark)) => {
                parse_all(&|cell| number::parse_grouped(cell, mark)).map_err(BadCell::NotANumber)
            }
            (Some(runs), None) => {
                let suspect = self.shows_decimal_comma();
                match suspect.then(|| self.could_be_thousands(column, '.', Mark::Comma)) {
                    Some(Some(row)) => Err(BadCell::Ambiguous(row)),
                    _ => Ok(runs.concat()),
                }
            }
            (None, None) => {
                let values = parse_all(&number::parse_comma).map_err(|with_comma| {
                    // Blame the first cell that does not follow the cells above it.
                    let row = with_comma.max(parse_all(&number::parse).err().unwrap_or(0));
                    let fits =
                        |mark| number::parse_grouped(&self.cell(row, column), mark).is_some();
                    if fits(Mark::Point) || fits(Mark::Comma) {
                        BadCell::Ambiguous(row)
                    } else {
                        BadCell::NotANumber(row)
                    }
                })?;
                match self.could_be_thousands(column, ',', Mark::Point) {
                    Some(row) if !self.shows_decimal_comma() && !self.implies_decimal_comma() => {
                        Err(BadCell::Ambiguous(row))
                    }
                    _ => Ok(values),
                }
            }
        }
    }

    /// The first row that holds `sign`, if all such cells look like `1,234`.
    fn could_be_thousands(&self, column: usize, sign: char, decimal: Mark) -> Option<usize> {
        let first = self.cells(column).position(|cell| cell.contains(sign))?;
        let is_grouped = |cell: Cow<str>| number::parse_grouped(&cell, decimal).is_some();
        self.cells(column).all(is_grouped).then_some(first)
    }

    /// Whether some column can be read only with a decimal comma.
    fn shows_decimal_comma(&self) -> bool {
        *self.shows_decimal_comma.get_or_init(|| {
            let is_possible = self.separator != Separator::Byte(b',') || self.text.contains('"');
            let shows = |column: usize| {
                let reads_with = |mark| {
                    self.cells(column).all(|cell| number::parse_grouped(&cell, mark).is_some())
                };
                self.numbers[column].is_none()
                    && reads_with(Mark::Comma)
                    && !reads_with(Mark::Point)
            };
            is_possible && (0..self.numbers.len()).any(shows)
        })
    }

    /// Spreadsheets separate with semicolons where the comma is the decimal mark.
    fn implies_decimal_comma(&self) -> bool {
        let mut values = self.numbers.iter().flatten().flatten().flatten();
        self.separator == Separator::Byte(b';') && !values.any(|x| x.fract().abs() > 0.0)
    }
}
