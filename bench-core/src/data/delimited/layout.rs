//! Finds a file's separator, its header and where its rows start.
//!
//! Only the layout comes from the first lines. Every row is then held to it, so a wrong guess ends
//! in an error and never in other numbers.

use std::collections::BTreeMap;

use anyhow::bail;

use super::scan::{Cell, Scanner, Separator};
use crate::{
    Result,
    data::{
        TableReader,
        number::{self, Mark},
        source::{self, MAX_COLUMNS},
    },
};

const SAMPLE_RECORDS: usize = 100;
const SAMPLE_CELLS: usize = 100_000;

/// In order of preference: a file with semicolons often holds commas too.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];

pub(super) struct Layout {
    pub separator: Separator,
    /// `None` without a header.
    pub names: Option<Vec<String>>,
    pub width: usize,
    /// Where the header, or else the first row, starts.
    pub top: usize,
    /// Where the rows start.
    pub body: usize,
}

impl Layout {
    pub fn find(text: &str, options: &TableReader) -> Result<Self> {
        let mut lines = Scanner::new(text, Separator::None, 0);
        for _ in 0..options.skip_lines.unwrap_or(0).min(text.len()) {
            lines.skip_line();
        }
        let start = lines.at;
        let sample = match super::separator(options)? {
            Some(separator) => Sample::take(text, separator, start),
            None => Sample::best(text, start),
        };
        let Sample { separator, records, .. } = &sample;
        let titles = if options.skip_lines.is_some() { 0 } else { sample.titles(options.header) };
        let Some((first, below)) = records[titles..].split_first() else {
            bail!("it holds no table");
        };
        let mut layout = Self {
            separator: *separator,
            names: None,
            width: first.cells.len(),
            top: first.start,
            body: first.start,
        };
        if first.malformed {
            return Ok(layout);
        }
        if options.header.map_or_else(|| first.is_header(below), Ok)? {
            let mut names = first.names();
            // R leaves out the name of the column of row names, and quotes the rest.
            let has_row_names = |row: &Record| row.cells[0].quoted && row.used() == names.len() + 1;
            if first.cells[0].quoted && !below.is_empty() && below.iter().all(has_row_names) {
                names.insert(0, String::new());
            }
            layout = Self { width: names.len(), names: Some(names), body: first.end, ..layout };
        } else if options.header.is_none() && titles > 0 {
            layout.names = records[titles - 1].names_in_comment(layout.width);
        }
        source::check_shape(1, layout.width)?;
        Ok(layout)
    }
}

/// The first records, as one separator cuts them.
struct Sample<'a> {
    separator: Separator,
    records: Vec<Record<'a>>,
    /// The commonest number of cells, and how many records have it.
    width: usize,
    votes: usize,
}

impl<'a> Sample<'a> {
    fn take(text: &'a str, separator: Separator, start: usize) -> Self {
        let mut scanner = Scanner::new(text, separator, start);
        let (mut records, mut cells_seen, mut widths) = (Vec::new(), 0, BTreeMap::new());
        while scanner.at < text.len()
            && records.len() < SAMPLE_RECORDS
            && (cells_seen < SAMPLE_CELLS || records.len() < 3)
        {
            if scanner.skip_blank() {
                continue;
            }
            let (start, mut line) = (scanner.at, scanner);
            let cells = scanner.record(MAX_COLUMNS + 1);
            let malformed = cells.is_err();
            let cells = cells.unwrap_or_else(|_| {
                let raw = line.skip_line();
                scanner = line;
                vec![Cell { raw, quoted: false }]
            });
            let record = Record { start, end: scanner.at, cells, malformed };
            if !record.is_comment() {
                cells_seen += record.cells.len();
                *widths.entry(record.cells.len()).or_insert(0) += 1;
            }
            records.push(record);
        }
        let (width, votes) = widths.into_iter().max_by_key(|&(_, votes)| votes).unwrap_or((1, 0));
        Self { separator, records, width, votes }
    }

    fn best(text: &'a str, start: usize) -> Self {
        let lines = Self::take(text, Separator::None, start);
        if lines.is_one_column_of_numbers() {
            return lines;
        }
        let samples = SEPARATORS.map(|byte| Self::take(text, Separator::Byte(byte), start));
        let first_line_is_cut = |sample: &Self| {
            sample.records.iter().find(|r| !r.is_comment()).is_some_and(|r| r.cells.len() > 1)
        };
        let fit = |sample: &Self| if sample.width > 1 { sample.votes } else { 0 };
        let best = (samples.into_iter().rev())
            .filter(|sample| sample.width > 1 || first_line_is_cut(sample))
            .max_by_key(fit);
        let spaces = Self::take(text, Separator::Spaces, start);
        let has_numbers = spaces.width > 1 && spaces.records.iter().any(Record::has_number);
        match best {
            Some(best) if best.width > 1 || !has_numbers => best,
            _ if has_numbers => spaces,
            _ => lines,
        }
    }

    /// Whether these are a name above numbers, whose commas are therefore decimal marks.
    fn is_one_column_of_numbers(&self) -> bool {
        let Some((name, rows)) = self.records.split_first() else { return false };
        name.is_words()
            && !name.is_comment()
            && !name.cells[0].raw.bytes().any(|byte| SEPARATORS.contains(&byte))
            && rows.iter().any(Record::has_number)
            && rows.iter().all(|row| !is_word(&row.cells[0]))
    }

    /// How many records stand above the table.
    fn titles(&self, header: Option<bool>) -> usize {
        let is_remark = |record: &&Record| {
            record.is_comment() && (record.cells.len() != self.width || record.opens_with_mark())
        };
        let comments = self.records.iter().take_while(is_remark).count();
        let records = &self.records[comments..];
        let mut fullest_above = 0;
        for (index, record) in records.iter().enumerate() {
            let fits = record.cells.len() == self.width;
            if fits && record.is_words() && header != Some(false) {
                // Spreadsheets pad a title with separators, so it shows by being mostly empty.
                let is_padded_title = |above: &Record| {
                    above.cells.len() != self.width
                        || above.filled() <= (record.filled() / 2).max(2)
                };
                let named = record.filled() + usize::from(record.cells[0].raw.is_empty());
                let is_complete = named == record.used() && named > 1;
                if is_complete
                    && record.filled() > fullest_above
                    && records[..index].iter().all(is_padded_title)
                {
                    return comments + index;
                }
            }
            let is_unnamed_index = record.cells[0].raw.is_empty() && self.width == 2;
            if fits && (record.filled() == self.width || is_unnamed_index || record.is_numbers()) {
                break;
            }
            if fits || record.filled() + 1 == self.width && record.filled() > 2 {
                fullest_above = fullest_above.max(record.filled());
            }
            if !fits && record.is_numbers() {
                break;
            }
        }
        comments
    }
}

struct Record<'a> {
    start: usize,
    end: usize,
    /// Never empty. The whole line, if its quotes are `malformed`.
    cells: Vec<Cell<'a>>,
    malformed: bool,
}

fn as_number(cell: &Cell) -> Option<f64> {
    let parse = |mark| number::parse_grouped(cell.raw, mark);
    parse(Mark::Point).or_else(|| parse(Mark::Comma)).filter(|value| value.is_finite())
}

fn is_word(cell: &Cell) -> bool {
    number::parse(cell.raw).is_none() && as_number(cell).is_none()
}

impl Record<'_> {
    fn is_comment(&self) -> bool {
        !self.cells[0].quoted && self.cells[0].raw.starts_with(['#', '%'])
    }

    /// Whether it starts `# like this`, and not with a name such as `#` or `#id`.
    fn opens_with_mark(&self) -> bool {
        self.cells[0].raw.starts_with("# ") && !self.cells[0].raw.starts_with("# of ")
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.raw.is_empty()).count()
    }

    /// The number of cells, without the empty ones at the end.
    fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.raw.is_empty()).map_or(1, |last| last + 1)
    }

    fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| as_number(cell).is_some())
    }

    fn is_numbers(&self) -> bool {
        self.has_number() && !self.cells.iter().any(is_word)
    }

    fn is_words(&self) -> bool {
        self.cells.iter().all(|cell| cell.raw.is_empty() || is_word(cell))
    }

    fn names(&self) -> Vec<String> {
        self.cells[..self.used()].iter().map(|cell| cell.text().trim().to_owned()).collect()
    }

    /// The header as `numpy.savetxt` writes it: `# x y`.
    fn names_in_comment(&self, width: usize) -> Option<Vec<String>> {
        let mut names = self.names();
        names[0] = names[0].trim_start_matches(['#', '%', ' ']).to_owned();
        names.retain(|name| !name.is_empty());
        (self.is_comment() && names.len() == width).then_some(names)
    }

    fn is_header(&self, below: &[Record]) -> Result<bool> {
        let column = |index: usize| below.iter().filter_map(move |row| row.cells.get(index));
        let heads_numbers = |(index, cell): (usize, &Cell)| {
            is_word(cell)
                && column(index).any(|cell| as_number(cell).is_some())
                && !column(index).any(is_word)
        };
        if !self.has_number() {
            return Ok(self.cells.iter().any(is_word));
        }
        if self.cells.iter().enumerate().any(heads_numbers) {
            return Ok(true);
        }
        // Names that count upwards: years, or what pandas calls unnamed columns.
        let numbered: Vec<(usize, u64)> = (self.cells.iter().enumerate())
            .filter(|(_, cell)| as_number(cell).is_some())
            .map(|(index, cell)| Some((index, cell.raw.parse().ok()?)))
            .collect::<Option<_>>()
            .unwrap_or_default();
        let counts_up = numbered.windows(2).all(|pair| pair[1].1.checked_sub(pair[0].1) == Some(1));
        if numbered.is_empty() || below.is_empty() || !counts_up {
            return Ok(false);
        }
        let from_zero = numbered[0].1 == 0 && !self.cells.iter().any(is_word);
        let is_fraction = |cell: &Cell| cell.raw.is_empty() || cell.raw.contains(['.', ',']);
        let heads_fractions = numbered.iter().all(|&(index, _)| column(index).all(is_fraction));
        let could_be_names = match numbered.len() {
            1 => from_zero && heads_fractions && self.cells.len() == 1,
            2 => heads_fractions,
            _ => heads_fractions || from_zero,
        };
        if from_zero && self.cells[0].raw.is_empty() {
            return Ok(true);
        }
        if could_be_names {
            bail!(
                "its first row ({}) could be numbered column names or data; say which with \
                 `Table::reader().header(true)` or `.header(false)`",
                source::listing(&self.names()),
            );
        }
        Ok(false)
    }
}
