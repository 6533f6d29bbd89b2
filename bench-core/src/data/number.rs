//! How numbers and missing values are written in a cell.

/// A decimal mark. The other one of the two may then group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
}

pub(super) fn is_missing(cell: &str) -> bool {
    matches!(
        cell.trim(),
        "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null"
    )
}

/// A number with a decimal point, or NaN for a missing value.
pub(super) fn parse(cell: &str) -> Option<f64> {
    let cell = cell.trim();
    fast_float2::parse(cell).ok().or_else(|| is_missing(cell).then_some(f64::NAN)).or_else(|| {
        let magnitude = cell.strip_prefix('\u{2212}')?; // the typographic minus
        fast_float2::parse(format!("-{magnitude}")).ok()
    })
}

/// As [`parse`], with a decimal comma.
pub(super) fn parse_comma(cell: &str) -> Option<f64> {
    if cell.contains('.') || cell.ends_with(',') { None } else { parse(&cell.replace(',', ".")) }
}

/// As [`parse`], with the given decimal mark and perhaps with thousands in groups.
pub(super) fn parse_grouped(cell: &str, mark: Mark) -> Option<f64> {
    let (decimal, grouping, parse): (_, _, fn(&str) -> _) = match mark {
        Mark::Point => ('.', ',', parse),
        Mark::Comma => (',', '.', parse_comma),
    };
    let grouping = [grouping, '\'', '\u{a0}', '\u{202f}'];
    let cell = cell.trim();
    if !cell.contains(grouping) {
        return parse(cell);
    }
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+', '\u{2212}']).split(grouping);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next()?;
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
        && is_digits(first)
        && is_digits(fraction);
    is_grouped.then(|| parse(&cell.replace(grouping, "")))?
}

/// From 2^53 on, an `f64` no longer holds every whole number.
pub(super) const FIRST_INEXACT: f64 = (1_u64 << 53) as f64;
