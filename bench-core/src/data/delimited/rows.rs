//! Checks every row against the layout and parses its numbers, on several threads.

use std::{num::NonZero, ops::Range, panic::resume_unwind, thread};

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
    },
};

const MIN_BYTES_PER_THREAD: usize = 1 << 20;
/// Few, because other cases are being timed meanwhile.
const MAX_THREADS: usize = 4;

/// Consecutive rows of a file.
pub(super) struct Rows {
    /// Where each one starts.
    pub starts: Vec<usize>,
    /// Each column's values, if all its cells are missing or numbers with a decimal point.
    pub numbers: Vec<Option<Vec<f64>>>,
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
        let rows = thread::scope(|scope| {
            let ahead: Vec<_> = (pieces[1..].iter())
                .map(|piece| thread::Builder::new().spawn_scoped(scope, || scan(piece.clone())))
                .collect();
            let mut rows = scan(pieces[0].clone())?;
            for (piece, thread) in pieces[1..].iter().zip(ahead) {
                rows.append(match thread {
                    Ok(thread) if rows.end == piece.start => {
                        thread.join().unwrap_or_else(|panic| resume_unwind(panic))?
                    }
                    // The piece began inside a quoted cell, or no thread was to be had.
                    _ => scan(rows.end..piece.end)?,
                });
            }
            Ok(rows)
        });
        let rows = rows.map_err(|fault: Fault| fault.explain(text, layout))?;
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
        Ok(Self { starts, numbers, first_blank, end: scanner.at })
    }

    fn append(&mut self, next: Self) {
        self.starts.extend(next.starts);
        for (column, next) in self.numbers.iter_mut().zip(next.numbers) {
            match (&mut *column, next) {
                (Some(values), Some(next)) => values.extend(next),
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
    let count = match size / MIN_BYTES_PER_THREAD {
        0 | 1 => 1,
        most => thread::available_parallelism().map_or(1, NonZero::get).min(most).min(MAX_THREADS),
    };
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
                "line {} ({}) has {} cells, but line {} has {}, with {} as the separator; mend the \
                 row, or set `separator`, `skip_lines` or `skip_footer` on `Table::reader()`",
                line(start),
                excerpt(scanner(start).skip_line()),
                match scanner(start).record(source::MAX_COLUMNS) {
                    Ok(cells) => cells.len(),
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
