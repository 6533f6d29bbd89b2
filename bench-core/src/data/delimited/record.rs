//! What one of a file's first lines looks like: a comment, a header or a row.

use anyhow::ensure;

use super::scan::Cell;
use crate::{
    Result,
    data::{
        number::{self, Mark},
        source,
    },
};

/// One line, or several if a quoted cell spans them.
pub(super) struct Record<'a> {
    pub start: usize,
    pub end: usize,
    /// Never empty. The whole line, if its quotes are `malformed`.
    pub cells: Vec<Cell<'a>>,
    pub malformed: bool,
}

fn column<'a>(rows: &'a [Record], index: usize) -> impl Iterator<Item = &'a Cell<'a>> {
    rows.iter().filter_map(move |row| row.cells.get(index))
}

fn as_number(cell: &Cell) -> Option<f64> {
    let parse = |mark| number::parse_grouped(cell.raw, mark);
    parse(Mark::Point).or_else(|| parse(Mark::Comma)).filter(|value| value.is_finite())
}

pub(super) fn is_word(cell: &Cell) -> bool {
    number::parse(cell.raw).is_none() && as_number(cell).is_none()
}

impl Record<'_> {
    pub fn is_comment(&self) -> bool {
        !self.cells[0].quoted && self.cells[0].raw.starts_with(['#', '%'])
    }

    /// Whether it starts `# like this`, and not with a name such as `#` or `#id`.
    pub fn opens_with_mark(&self) -> bool {
        self.cells[0].raw.starts_with("# ") && !self.cells[0].raw.starts_with("# of ")
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.raw.is_empty()).count()
    }

    /// The number of cells, without the empty ones at the end.
    pub fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.raw.is_empty()).map_or(1, |last| last + 1)
    }

    /// Whether it has several cells and no gap, but for an unnamed index and trailing separators.
    pub fn is_complete(&self) -> bool {
        let used = &self.cells[1..self.used()];
        !used.is_empty()
            && used.len() * 2 >= self.cells.len() - 1
            && used.iter().all(|cell| !cell.raw.is_empty())
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| as_number(cell).is_some())
    }

    pub fn is_numbers(&self) -> bool {
        self.has_number() && !self.cells.iter().any(is_word)
    }

    pub fn is_words(&self) -> bool {
        self.cells.iter().all(|cell| cell.raw.is_empty() || is_word(cell))
    }

    pub fn names(&self) -> Vec<String> {
        self.cells[..self.used()].iter().map(|cell| cell.text().trim().to_owned()).collect()
    }

    /// The header as `numpy.savetxt` writes it: `# x y`.
    pub fn names_in_comment(&self, width: usize) -> Option<Vec<String>> {
        let mut names = self.names();
        names[0] = names[0].trim_start_matches(['#', '%', ' ']).to_owned();
        names.retain(|name| !name.is_empty());
        (self.is_comment() && names.len() == width).then_some(names)
    }

    pub fn is_header(&self, below: &[Record]) -> Result<bool> {
        let numbers = self.cells.iter().filter_map(as_number).count();
        let heads_numbers = |&(index, cell): &(usize, &Cell)| {
            is_word(cell)
                && column(below, index).any(|cell| as_number(cell).is_some())
                && !column(below, index).any(is_word)
        };
        let names = self.cells.iter().enumerate().filter(heads_numbers).count();
        // As in `tcp,?`, where a number is missing.
        let has_gap = self.cells.iter().enumerate().any(|(index, cell)| {
            let is_marker = !cell.raw.is_empty() && !is_word(cell);
            is_marker && column(below, index).any(|cell| as_number(cell).is_some())
        });
        let has_words = self.cells.iter().any(is_word);
        if numbers == 0 && (names > 0 || !has_gap || !has_words) {
            return Ok(has_words);
        }
        let counts_up = self.counts_up(below);
        if names > numbers || counts_up && self.cells[0].raw.is_empty() && self.cells[1].raw == "0"
        {
            return Ok(true);
        }
        // One word among numbers may just as well be a typing error in the first row.
        ensure!(
            numbers > 0 && names == 0 && !counts_up,
            "its first row ({}) could be column names or data; say which with \
             `Table::reader().header(true)` or `.header(false)`",
            source::listing(&self.names()),
        );
        Ok(false)
    }

    /// Whether its numbers look like names: years, or what pandas calls unnamed columns.
    fn counts_up(&self, below: &[Record]) -> bool {
        let numbered: Vec<(usize, u64)> = (self.cells.iter().enumerate())
            .filter(|(_, cell)| as_number(cell).is_some())
            .map(|(index, cell)| Some((index, cell.raw.parse().ok()?)))
            .collect::<Option<_>>()
            .unwrap_or_default();
        let is_run = numbered.windows(2).all(|pair| pair[1].1.checked_sub(pair[0].1) == Some(1));
        if numbered.is_empty() || below.is_empty() {
            return false;
        }
        let from_zero = numbered[0].1 == 0 && !self.cells.iter().any(is_word);
        let are_years = (1800..2200).contains(&numbered[0].1);
        let is_fraction = |cell: &Cell| cell.raw.is_empty() || cell.raw.contains(['.', ',']);
        let heads_fractions =
            numbered.iter().all(|&(index, _)| column(below, index).all(is_fraction));
        match numbered.len() {
            // Sizes, as in `dataset,10,100,1000`.
            3.. if !is_run => heads_fractions && numbered.is_sorted_by(|a, b| a.1 < b.1),
            _ if !is_run => false,
            1 => from_zero && heads_fractions && self.filled() == 1,
            2 => heads_fractions || are_years,
            _ => heads_fractions || from_zero || are_years,
        }
    }
}
