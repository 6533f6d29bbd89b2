//! Finds a file's separator, its header and where its rows start.
//!
//! Only the layout comes from the first lines. Every row is then held to it, so a wrong guess ends
//! in an error and never in other numbers.

use std::collections::BTreeMap;

use anyhow::bail;

use super::{
    record::{Record, is_word},
    scan::{Cell, Scanner, Separator},
};
use crate::{
    Result,
    data::{
        TableReader,
        source::{self, MAX_COLUMNS},
    },
};

const SAMPLE_RECORDS: usize = 100;
const SAMPLE_CELLS: usize = 100_000;

/// In order of preference: a file with semicolons often holds commas too.
const SEPARATORS: [u8; 4] = *b"\t;|,";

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
        let in_comment = records[..titles].last().and_then(|it| it.names_in_comment(layout.width));
        if options.header == Some(true) && first.is_numbers() && in_comment.is_some() {
            layout.names = in_comment;
        } else if options.header.map_or_else(|| first.is_header(below), Ok)? {
            let mut names = first.names();
            // R leaves out the name of the column of row names, and quotes the rest.
            let has_row_names = |row: &Record| row.cells[0].quoted && row.used() == names.len() + 1;
            if first.cells[0].quoted && !below.is_empty() && below.iter().all(has_row_names) {
                names.insert(0, String::new());
            }
            layout = Self { width: names.len(), names: Some(names), body: first.end, ..layout };
        } else if options.header.is_none() {
            layout.names = in_comment;
        }
        source::check_shape(1, layout.width)?;
        Ok(layout)
    }
}

/// The first records, as one separator cuts them.
struct Sample<'a> {
    separator: Separator,
    records: Vec<Record<'a>>,
    /// The commonest number of cells, and how many records have another.
    width: usize,
    misfits: usize,
}

impl<'a> Sample<'a> {
    fn take(text: &'a str, separator: Separator, start: usize) -> Self {
        let mut scanner = Scanner::new(text, separator, start);
        let (mut records, mut cells_seen) = (Vec::new(), 0);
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
            cells_seen += record.cells.len();
            records.push(record);
        }
        let all_marked = records.iter().all(Record::is_comment);
        let mut widths = BTreeMap::new();
        for record in records.iter().filter(|record| all_marked || !record.is_comment()) {
            *widths.entry(record.cells.len()).or_insert(0) += 1;
        }
        let (&width, votes) = widths.iter().max_by_key(|(_, votes)| **votes).unwrap_or((&1, &0));
        Self { separator, records, width, misfits: widths.values().sum::<usize>() - votes }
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
        let best = (samples.into_iter())
            .filter(|sample| sample.width > 1 || first_line_is_cut(sample))
            .min_by_key(|sample| (sample.width == 1, sample.misfits));
        let spaces = Self::take(text, Separator::Spaces, start);
        let has_numbers = spaces.width > 1 && spaces.records.iter().any(Record::has_number);
        let is_numbers = |sample: &Self| sample.records.iter().all(Record::is_numbers);
        match best {
            // The commas of `1,5 2,5` are decimal marks.
            Some(best) if has_numbers && is_numbers(&spaces) && !is_numbers(&best) => spaces,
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
        // The header is no lower than the first record that could be a row of the table.
        let could_be_row = |record: &Record| {
            record.is_numbers() || record.cells.len() == self.width && record.is_complete()
        };
        let found = records.iter().position(could_be_row).filter(|_| header != Some(false));
        comments + found.filter(|&at| self.is_titled_header(records, at)).unwrap_or(0)
    }

    /// Whether the record `at` is surely the header, and so those above it are no rows.
    fn is_titled_header(&self, records: &[Record], at: usize) -> bool {
        let (header, has_numbers) = (&records[at], records[at..].iter().any(Record::has_number));
        let is_title = |above: &Record| match above.filled() {
            1 => true,
            _ if above.cells.len() != self.width => has_numbers,
            // A spreadsheet pads a title with separators.
            filled => has_numbers && filled <= (header.filled() / 2).max(2),
        };
        header.is_words() && header.used() > 1 && records[..at].iter().all(is_title)
    }
}
