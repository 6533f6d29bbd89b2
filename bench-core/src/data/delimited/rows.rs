//! Checks every row against the layout and parses its numbers, on several threads.

use std::ops::Range;

use anyhow::anyhow;

use super::{
    layout::Layout,
    scan::{BadQuote, Scanner, Separator},
};
use crate::{
    Error, Result,
    data::{
        number,
        source::{self, excerpt, line_breaks},
        threads,
    },
};

/// Consecutive rows of a file.
pub(super) struct Rows {
    /// Where each one starts.
    pub starts: Vec<usize>,
    /// Each column's values, if all its cells are missing or numbers with a decimal point.
    /// They stay in one run for each thread, to save a copy.
    pub numbers: Vec<Option<Vec<Vec<f64>>>>,
    /// Where the first blank row that was left out starts.
    pub first_blank: Option<usize>,
    end: usize,
}

/// What is wrong, and where.
enum Fault {
    Quote(BadQuote),
    Width { start: usize },
}

impl From<BadQuote> for Fault {
    fn from(quote: BadQuote) -> Self {
        Self::Quote(quote)
    }
}

impl Rows {
    pub fn read(text: &str, layout: &Layout, keep_blank: bool) -> Result<Self> {
        let pieces = pieces(text, layout.body);
        let scan = |piece: Range<usize>| Self::scan(text, layout, piece, keep_blank);
        let mut rows = Self {
            starts: Vec::new(),
            numbers: vec![Some(Vec::new()); layout.width],
            first_blank: None,
            end: layout.body,
        };
        for (piece, ahead) in pieces.iter().zip(threads::map(pieces.iter().cloned(), scan)) {
            // A piece that began inside a quoted cell is read again, from the end of that row.
            let next = if piece.start == rows.end { ahead } else { scan(rows.end..piece.end) };
            rows.append(next.map_err(|fault| fault.explain(text, layout))?);
        }
        source::check_shape(rows.starts.len(), layout.width)?;
        Ok(rows)
    }

    /// Reads the rows that start within `piece`.
    fn scan(
        text: &str,
        layout: &Layout,
        piece: Range<usize>,
        keep_blank: bool,
    ) -> Result<Self, Fault> {
        let mut scanner = Scanner::new(text, layout.separator, piece.start);
        let (mut starts, mut first_blank) = (Vec::new(), None);
        let mut numbers = vec![Some(Vec::new()); layout.width];
        while scanner.at < piece.end {
            let start = scanner.at;
            if scanner.skip_blank() {
                let cells = || Scanner::new(text, layout.separator, start).record(layout.width);
                if !keep_blank || cells()?.len() < layout.width {
                    first_blank.get_or_insert(start);
                    continue;
                }
                scanner.at = start;
            }
            starts.push(start);
            let mut more = true;
            for column in &mut numbers {
                if !more {
                    return Err(Fault::Width { start });
                }
                match column {
                    Some(values) => match scanner.number() {
                        Some(value) => values.push(value),
                        None => match number::parse(scanner.cell()?.raw) {
                            Some(value) => values.push(value),
                            None => *column = None,
                        },
                    },
                    None => _ = scanner.cell()?,
                }
                more = scanner.advance();
            }
            while more {
                if !scanner.cell()?.raw.is_empty() {
                    return Err(Fault::Width { start });
                }
                more = scanner.advance();
            }
        }
        let numbers = numbers.into_iter().map(|column| Some(vec![column?])).collect();
        Ok(Self { starts, numbers, first_blank, end: scanner.at })
    }

    fn append(&mut self, next: Self) {
        self.starts.extend(next.starts);
        for (column, next) in self.numbers.iter_mut().zip(next.numbers) {
            match (&mut *column, next) {
                (Some(runs), Some(next)) => runs.extend(next),
                _ => *column = None,
            }
        }
        self.first_blank = self.first_blank.or(next.first_blank);
        self.end = next.end;
    }
}

/// Cuts the text from `body` on into one run of whole lines for each thread.
fn pieces(text: &str, body: usize) -> Vec<Range<usize>> {
    let size = text.len() - body;
    let count = threads::count_for(size);
    let mut cuts = vec![body];
    for piece in 1..count {
        let middle = text.floor_char_boundary(body + size / count * piece);
        let mut scanner = Scanner::new(text, Separator::None, middle);
        scanner.skip_line();
        cuts.push(scanner.at);
    }
    cuts.push(text.len());
    cuts.windows(2).map(|cut| cut[0]..cut[1]).collect()
}

impl Fault {
    fn explain(self, text: &str, layout: &Layout) -> Error {
        let line = |at: usize| 1 + line_breaks(&text.as_bytes()[..at]);
        let scanner = |at| Scanner::new(text, layout.separator, at);
        match self {
            Self::Quote(BadQuote(at)) => anyhow!(
                "line {}: the cell {} opens with a quote but does not end with one; close it, and \
                 double each quote inside it",
                line(at),
                excerpt(scanner(at).skip_line()),
            ),
            Self::Width { start } => anyhow!(
                "line {} ({}) has {}, but line {} has {}, with {} as the separator; mend the \
                 row, or set `separator`, `skip_lines` or `skip_footer` on `Table::reader()`",
                line(start),
                excerpt(scanner(start).skip_line()),
                match scanner(start).record(source::MAX_COLUMNS) {
                    Ok(cells) if cells.len() == 1 => "1 cell".into(),
                    Ok(cells) => format!("{} cells", cells.len()),
                    Err(quote) => return Self::Quote(quote).explain(text, layout),
                },
                line(layout.top),
                layout.width,
                match layout.separator {
                    Separator::Byte(byte) => format!("{:?}", char::from(byte)),
                    Separator::Spaces | Separator::None => "spaces".into(),
                },
            ),
        }
    }
}
