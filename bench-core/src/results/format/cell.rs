//! How a value is spelt in a CSV cell.
//!
//! Text that a spreadsheet would run as a formula, or that would be read back as another kind of
//! value, gets an apostrophe in front, as it would if typed into a spreadsheet.

use crate::model::Value;

/// Whether a spreadsheet would take `text` for a formula once any apostrophes are gone from it.
fn is_formula(text: &str) -> bool {
    match text.as_bytes() {
        [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..] => true,
        [b' ' | b'\n', ..] => text.trim_start().starts_with(['=', '+', '-', '@']),
        _ => false,
    }
}

/// Whether `text` needs an apostrophe. In a text column nothing is read as another kind.
pub(super) fn needs_apostrophe(text: &str, in_text_column: bool) -> bool {
    let text = if let [b'\'', ..] = text.as_bytes() { text.trim_start_matches('\'') } else { text };
    let is_typed = || parse_typed(text).is_some() || may_be_number_with_comma(text);
    text.is_empty() || is_formula(text) || (!in_text_column && is_typed())
}

/// Whether a file's other cells could show this to be a number, such as `0,5` or `1,234.5`.
pub(in crate::results) fn may_be_number_with_comma(text: &str) -> bool {
    text.contains(',') && !text.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'))
}

/// A value as [`parse`] reads it outside a text column.
#[cfg(feature = "parquet")]
pub(super) fn spell(value: &Value) -> String {
    match value {
        Value::Text(text) if needs_apostrophe(text, false) => format!("'{text}"),
        _ => value.to_string(),
    }
}

/// The value of a cell.
pub(in crate::results) fn parse(cell: &str, in_text_column: bool) -> Value {
    match cell.strip_prefix('\'') {
        Some(text) if needs_apostrophe(text, in_text_column) => text.into(),
        _ if cell.is_empty() => Value::Missing,
        _ if in_text_column => cell.into(),
        _ => parse_typed(cell).unwrap_or_else(|| cell.into()),
    }
}

/// The value of a cell that is not text.
fn parse_typed(cell: &str) -> Option<Value> {
    match cell.as_bytes() {
        b"true" | b"True" | b"TRUE" => Some(true.into()),
        b"false" | b"False" | b"FALSE" => Some(false.into()),
        b"NA" | b"N/A" | b"n/a" | b"#N/A" | b"<NA>" | b"?" | b"null" | b"NULL" => {
            Some(Value::Missing)
        }
        [b'[' | b'{', ..] => Value::from_plain_json(cell).ok(),
        // `01` is a label, and not the same one as `1`.
        [b'0', b'0'..=b'9', ..] => None,
        _ => cell.parse().map(Value::Int).or_else(|_| cell.parse().map(Value::Float)).ok(),
    }
}
