//! Counts and lists as a sentence has them.

use std::fmt::Display;

/// `1 dataset`, `2,000 datasets`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// `2,000`.
pub(crate) fn thousands(number: usize) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// `a`, `a and b`, `a, b and c`; past four names, `a, b, c and 7 others`.
pub(crate) fn list(names: &[impl Display]) -> String {
    const MOST: usize = 4;
    let mut words: Vec<_> = names.iter().take(MOST).map(ToString::to_string).collect();
    if names.len() > MOST {
        words[MOST - 1] = format!("{} others", names.len() - (MOST - 1));
    }
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => words.concat(),
    }
}
