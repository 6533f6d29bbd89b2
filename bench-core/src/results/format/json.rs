//! JSON and JSON Lines: an object for each row, with every column in it.
//!
//! JSON has no number for NaN and the infinities, so they are the strings `"NaN"`, `"Infinity"` and
//! `"-Infinity"`, as in Protocol Buffers' JSON. Text that reads so gets an apostrophe in front.

use std::{borrow::Cow, fmt, io::Write};

use serde::{
    Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use crate::{
    Result,
    model::Value,
    results::{Results, records::Builder},
};

/// What stands before the first row, between two rows, and after the last.
pub(super) type Punctuation = [&'static str; 3];
pub(super) const ARRAY: Punctuation = ["[\n", ",\n", "\n]\n"];
pub(super) const LINES: Punctuation = ["", "\n", "\n"];

const SPECIAL: [(&str, f64); 3] =
    [("NaN", f64::NAN), ("Infinity", f64::INFINITY), ("-Infinity", f64::NEG_INFINITY)];

fn special_number(text: &str) -> Option<f64> {
    let bare = text.trim_start_matches('\'');
    SPECIAL.iter().find(|(spelling, _)| *spelling == bare).map(|&(_, number)| number)
}

fn spell(value: &Value) -> Cow<'_, Value> {
    let spelt = match value {
        Value::Text(text) if special_number(text).is_some() => Some(format!("'{text}").into()),
        _ => SPECIAL.iter().find(|special| *value == Value::Float(special.1)).map(|s| s.0.into()),
    };
    spelt.map_or(Cow::Borrowed(value), Cow::Owned)
}

fn unspell(value: Value) -> Value {
    match value.as_str().and_then(|text| Some((text, special_number(text)?))) {
        Some((text, number)) => text.strip_prefix('\'').map_or(number.into(), Value::from),
        None => value,
    }
}

pub(super) fn write(table: &Results, marks: Punctuation, out: &mut impl Write) -> Result<()> {
    let [open, between, close] = marks.map(str::as_bytes);
    let keys = table.names().map(serde_json::to_vec).collect::<Result<Vec<_>, _>>()?;
    out.write_all(open)?;
    for row in 0..table.len() {
        out.write_all(if row == 0 { b"" } else { between })?;
        for (at, (key, column)) in keys.iter().zip(&table.columns).enumerate() {
            out.write_all(if at == 0 { b"{" } else { b"," })?;
            out.write_all(key)?;
            out.write_all(b":")?;
            serde_json::to_writer(&mut *out, &spell(&column[row]).plain_json())?;
        }
        out.write_all(b"}")?;
    }
    Ok(out.write_all(close)?)
}

/// Reads an array of rows, or one row after another.
pub(super) fn parse(bytes: &[u8]) -> Result<Results> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = quote_bare_specials(&text);
    let (mut reader, mut builder) = (serde_json::Deserializer::from_str(&text), Builder::default());
    // Asking the reader whether it has ended would make it count lines from the start each time.
    for next in serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>() {
        next?;
        Rows(&mut builder).deserialize(&mut reader)?;
    }
    let table = builder.finish();
    anyhow::ensure!(
        table.len() != 1 || !table.columns.iter().all(|cells| is_whole_column(&cells[0])),
        "it holds an object of columns, not a list of rows: in pandas, use `orient=\"records\"`"
    );
    Ok(table)
}

/// Whether this is a column as pandas writes it by default: an object keyed by row number.
fn is_whole_column(value: &Value) -> bool {
    matches!(value, Value::Map(cells) if cells.contains_key("0"))
}

/// Python's `json` module writes the special numbers as bare words, which are not JSON.
fn quote_bare_specials(text: &str) -> Cow<'_, str> {
    let (mut quoted, mut copied) = (String::new(), 0);
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'N' | b'I' | b'-' if !in_string && at >= copied => {
                if let Some((word, _)) = SPECIAL.iter().find(|s| text[at..].starts_with(s.0)) {
                    quoted.extend([&text[copied..at], "{\"float\":\"", word, "\"}"]);
                    copied = at + word.len();
                }
            }
            _ => {}
        }
    }
    if copied == 0 { text.into() } else { (quoted + &text[copied..]).into() }
}

/// Adds a row, or a list of them, to a table.
struct Rows<'a>(&'a mut Builder);

impl<'de> DeserializeSeed<'de> for Rows<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Rows<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object for each row")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(Rows(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut cells: A) -> Result<(), A::Error> {
        while let Some((name, json)) = cells.next_entry::<String, _>()? {
            self.0.set(&name, unspell(Value::from_json(json)));
        }
        self.0.end_row();
        Ok(())
    }
}
