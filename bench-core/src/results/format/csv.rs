//! CSV in and out.

use std::{fmt::Write as _, io::Write, path::Path, sync::Arc};

use anyhow::Context;

use super::{IsLabel, cell};
use crate::{
    Result,
    data::{Kind, Table},
    model::{Snapshot, Value},
    results::{
        Results,
        layout::{Field, Layout, is_text_column},
    },
};

/// Writes a suite's `results.csv`, straight from its rows. `out` needs no buffer.
pub(crate) fn write_csv(snapshot: &Snapshot, out: impl Write) -> Result<()> {
    let layout = Layout::of(snapshot);
    let mut writer = Writer::new(layout.names(), &|_| false, out);
    layout.for_each_line(|_, _, fields| writer.line(fields))?;
    writer.finish()
}

pub(super) fn write(table: &Results, is_label: IsLabel, out: impl Write) -> Result<()> {
    let (mut writer, mut fields) = (Writer::new(&table.names, is_label, out), Vec::new());
    for row in table.rows() {
        fields.clear();
        fields.extend(row.cells().map(|(_, value)| Field::Value(value)));
        // A line with nothing on it would be no row at all.
        if row.cells().all(|(_, value)| value.is_missing()) {
            let at = writer.is_text.iter().position(|is_text| !is_text);
            writer.buffer += &match at.filter(|_| fields.len() > 1) {
                Some(at) => format!("{}NA{}\n", ",".repeat(at), ",".repeat(fields.len() - at - 1)),
                None => format!("\"\"{}\n", ",".repeat(fields.len() - 1)),
            };
            continue;
        }
        writer.line(&fields)?;
    }
    writer.finish()
}

/// Reads a file as it was saved. The columns that `is_label` accepts are text.
pub(super) fn read(path: &Path, is_label: IsLabel) -> Result<Results> {
    let file = Table::reader().header(true).read(path)?;
    let mut columns = Vec::new();
    // An unnamed first column holds mere row numbers if it is numeric and another has the labels.
    let is_numeric = |at| file.kind_at(at) == Kind::Numeric;
    let has_labels =
        |(at, name): (usize, &String)| is_text_column(name) || is_label(name) || !is_numeric(at);
    if let Some(at) = file.index()
        && !(is_numeric(at) && file.names().iter().enumerate().any(has_labels))
    {
        let labels = (0..file.len()).map(|row| cell::parse(&file.cell(row, at), true));
        columns.push((String::new(), labels.collect()));
    }
    for (at, name) in file.names().iter().enumerate() {
        let name = cell::parse(name, true).to_string();
        let is_text = is_text_column(&name) || is_label(&name);
        // Only the whole file shows what a comma or a point in a number means.
        let is_numeric = !is_text && file.kind(at)? == Kind::Numeric;
        let numbers = if is_numeric { file.numbers_vec(at)? } else { Vec::new() };
        let mut values: Vec<Value> = Vec::with_capacity(file.len());
        for row in 0..file.len() {
            let text = file.cell(row, at);
            let number = numbers.get(row).copied().filter(|number| !number.is_nan());
            values.push(match (cell::parse(&text, is_text), number) {
                (Value::Float(_), Some(number)) => number.into(),
                (Value::Text(_), Some(number)) if cell::may_be_number_with_comma(&text) => {
                    number.into()
                }
                (value, _) => {
                    values.last().filter(|last| **last == value).cloned().unwrap_or(value)
                }
            });
        }
        columns.push((name, values));
    }
    Results::from_columns(columns).with_context(|| format!("cannot read {}", path.display()))
}

/// Formats each cell in place in one buffer. Every run ends with this, mostly in unoptimised
/// builds, where a general CSV writer takes several times as long.
struct Writer<W> {
    out: W,
    buffer: String,
    is_text: Vec<bool>,
}

impl<W: Write> Writer<W> {
    const FLUSH_AT: usize = 1 << 16;

    fn new(names: &[Arc<str>], is_label: IsLabel, out: W) -> Self {
        let mut buffer = String::new();
        for name in names {
            // Readers trim the header.
            if !name.is_empty() || names.len() == 1 {
                push_text(&mut buffer, name.trim(), true);
            }
            buffer.push(',');
        }
        if buffer.pop().is_some() {
            buffer.push('\n');
        }
        let is_text = names.iter().map(|name| is_text_column(name) || is_label(name)).collect();
        Self { out, buffer, is_text }
    }

    fn line(&mut self, fields: &[Field]) -> Result<()> {
        let (buffer, is_text) = (&mut self.buffer, &self.is_text[..]);
        let mut column = 0;
        while column < fields.len() {
            match fields[column] {
                Field::Text(text) => push_text(buffer, text, is_text[column]),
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

    fn finish(mut self) -> Result<()> {
        self.out.write_all(self.buffer.as_bytes())?;
        Ok(self.out.flush()?)
    }
}

fn push_text(buffer: &mut String, text: &str, in_text_column: bool) {
    let mark = if cell::needs_apostrophe(text, in_text_column) { "'" } else { "" };
    let mut rest = text.as_bytes();
    // Readers take these for a comment or for padding.
    if matches!(rest, [b'#' | b'%' | b' ' | 0x80.., ..] | [.., b' ' | 0x80..]) {
        return push_quoted(buffer, mark, text);
    }
    while let [byte, others @ ..] = rest {
        // Spreadsheets in many countries split at semicolons or tabs too.
        if matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t' | b'|') {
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
