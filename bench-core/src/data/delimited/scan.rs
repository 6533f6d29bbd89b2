//! Cuts delimited text into records and cells.
//!
//! Unlike a strict CSV reader it allows spaces around quotes and runs of spaces as a separator, and
//! it reports a quote that is never closed, which would otherwise swallow the rows below it.

use std::borrow::Cow;

/// What stands between two cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    /// One ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// Nothing: each line is one cell.
    None,
}

/// A cell's text, without its padding and outer quotes.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub raw: &'a str,
    pub quoted: bool,
}

impl<'a> Cell<'a> {
    pub fn text(self) -> Cow<'a, str> {
        if self.quoted && self.raw.contains('"') {
            self.raw.replace("\"\"", "\"").into()
        } else {
            self.raw.into()
        }
    }
}

/// The position of a quote that opens a cell and does not end it.
#[derive(Debug)]
pub(super) struct BadQuote(pub usize);

/// A position in the text.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    separator: Separator,
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, separator: Separator, at: usize) -> Self {
        Self { text, separator, at }
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn separates(&self, byte: u8) -> bool {
        match self.separator {
            Separator::Byte(separator) => byte == separator,
            Separator::Spaces => matches!(byte, b' ' | b'\t'),
            Separator::None => false,
        }
    }

    #[inline]
    fn at_line_end(&self) -> bool {
        matches!(self.peek(), None | Some(b'\n' | b'\r'))
    }

    #[inline]
    fn at_cell_end(&self) -> bool {
        self.peek().is_none_or(|byte| self.separates(byte)) || self.at_line_end()
    }

    #[inline]
    fn skip_padding(&mut self) {
        while let Some(byte @ (b' ' | b'\t')) = self.peek()
            && self.separator != Separator::Byte(byte)
        {
            self.at += 1;
        }
    }

    /// Reads the cell if it is a bare number, in one pass over its bytes.
    #[inline]
    pub fn number(&mut self) -> Option<f64> {
        self.skip_padding();
        let (value, length) = fast_float2::parse_partial(&self.text.as_bytes()[self.at..]).ok()?;
        let after = Self { at: self.at + length, ..*self };
        after.at_cell_end().then(|| {
            self.at = after.at;
            value
        })
    }

    /// Reads the cell, whatever it holds.
    pub fn cell(&mut self) -> Result<Cell<'a>, BadQuote> {
        self.skip_padding();
        let start = self.at;
        if self.peek() != Some(b'"') {
            while !self.at_cell_end() {
                self.at += 1;
            }
            return Ok(Cell { raw: self.text[start..self.at].trim(), quoted: false });
        }
        while self.peek() == Some(b'"') {
            let rest = &self.text.as_bytes()[self.at + 1..];
            self.at += memchr::memchr(b'"', rest).ok_or(BadQuote(start))? + 2;
        }
        let raw = &self.text[start + 1..self.at - 1];
        if !self.at_cell_end() {
            self.skip_padding();
        }
        if self.at_cell_end() { Ok(Cell { raw, quoted: true }) } else { Err(BadQuote(start)) }
    }

    /// Steps from the end of a cell to the next one; `false` if that is in the next record.
    #[inline]
    pub fn advance(&mut self) -> bool {
        if self.separator == Separator::Spaces {
            self.skip_padding();
        }
        if self.at_line_end() {
            self.leave_line();
            return false;
        }
        self.at += usize::from(self.separator != Separator::Spaces);
        true
    }

    #[inline]
    fn leave_line(&mut self) {
        self.at += usize::from(self.peek() == Some(b'\r'));
        self.at += usize::from(self.peek() == Some(b'\n'));
    }

    /// Steps to the next line, regardless of quotes, and gives what was left of this one.
    pub fn skip_line(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        self.at += length;
        self.leave_line();
        &rest[..length]
    }

    /// Steps over the record if none of its cells holds anything. A lone `""` is not blank: it is
    /// how a missing value is written in a table of one column.
    #[inline]
    pub fn skip_blank(&mut self) -> bool {
        if self.peek().is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return false;
        }
        let (mut ahead, mut first) = (*self, true);
        while let Ok(Cell { raw: "", quoted }) = ahead.cell() {
            if !ahead.advance() {
                let blank = !(first && quoted);
                self.at = if blank { ahead.at } else { self.at };
                return blank;
            }
            first = false;
        }
        false
    }

    /// Reads at most `limit` cells of the record, and steps to the next record if that was all.
    pub fn record(&mut self, limit: usize) -> Result<Vec<Cell<'a>>, BadQuote> {
        let mut cells = vec![self.cell()?];
        while self.advance() && cells.len() < limit {
            cells.push(self.cell()?);
        }
        Ok(cells)
    }
}
