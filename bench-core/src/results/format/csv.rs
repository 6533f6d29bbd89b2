//! CSV out.

use std::{fmt::Write as _, io::Write, sync::Arc};

use super::cell;
use crate::{
    Result,
    model::{Snapshot, Value},
    results::layout::{Field, Layout, is_text_column},
};

/// Writes a suite's `results.csv`, straight from its rows. `out` needs no buffer.
pub(crate) fn write_csv(snapshot: &Snapshot, out: impl Write) -> Result<()> {
    let layout = Layout::of(snapshot);
    let mut writer = Writer::new(layout.names(), out);
    layout.for_each_line(|_, _, fields| writer.line(fields))?;
    writer.finish()
}

/// Formats each cell in place in one buffer. Every run ends with this, mostly in unoptimised
/// builds, where a general CSV writer takes several times as long.
pub(super) struct Writer<W> {
    out: W,
    buffer: String,
    is_text: Vec<bool>,
}

impl<W: Write> Writer<W> {
    const FLUSH_AT: usize = 1 << 16;

    pub fn new(names: &[Arc<str>], out: W) -> Self {
        let mut buffer = String::new();
        for name in names {
            push_text(&mut buffer, name, true);
            buffer.push(',');
        }
        if buffer.pop().is_some() {
            buffer.push('\n');
        }
        Self { out, buffer, is_text: names.iter().map(|name| is_text_column(name)).collect() }
    }

    pub fn line(&mut self, fields: &[Field]) -> Result<()> {
        let (buffer, is_text) = (&mut self.buffer, &self.is_text[..]);
        let mut column = 0;
        while column < fields.len() {
            match fields[column] {
                Field::Text(text) => push_text(buffer, text, is_text[column]),
                // An empty line would be no row at all.
                Field::Value(Value::Missing) if fields.len() == 1 => buffer.push_str("\"\""),
                Field::Value(Value::Missing) => {}
                Field::Value(Value::Text(text)) => push_text(buffer, text, is_text[column]),
                Field::Value(nested @ (Value::List(_) | Value::Map(_))) => {
                    push_quoted(buffer, "", &nested.to_string());
                }
                Field::Value(scalar) => write!(buffer, "{scalar}")?,
            }
            column += 1;
            buffer.push_str(if column < fields.len() { "," } else { "\n" });
        }
        if buffer.len() >= Self::FLUSH_AT {
            self.out.write_all(buffer.as_bytes())?;
            buffer.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.write_all(self.buffer.as_bytes())?;
        Ok(self.out.flush()?)
    }
}

fn push_text(buffer: &mut String, text: &str, in_text_column: bool) {
    let mark = if cell::needs_apostrophe(text, in_text_column) { "'" } else { "" };
    let mut rest = text.as_bytes();
    while let [byte, others @ ..] = rest {
        // Spreadsheets in many countries split at semicolons or tabs too.
        if matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t') {
            return push_quoted(buffer, mark, text);
        }
        rest = others;
    }
    if !mark.is_empty() {
        buffer.push_str(mark);
    }
    buffer.push_str(text);
}

fn push_quoted(buffer: &mut String, mark: &str, text: &str) {
    buffer.extend(["\"", mark, &text.replace('"', "\"\""), "\""]);
}
