//! Numbers and names as people read them.

use std::borrow::Cow;

use crate::{
    model::{Direction, escape_controls},
    results::{Score, wording::count},
};

/// A number to four significant digits. Whole numbers stay exact.
pub(super) fn number(x: f64) -> String {
    let size = x.abs();
    if !x.is_finite() || (x.fract() == 0.0 && size < 1e12) {
        format!("{x}")
    } else if (1e-3..1e7).contains(&size) {
        let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
        format!("{x:.decimals$}")
    } else {
        format!("{x:.3e}")
    }
}

/// A score's mean, or why it has none.
pub(super) fn score(score: Score) -> String {
    match score {
        Score::Value { mean, .. } => number(mean),
        Score::Failed => "failed".to_owned(),
        Score::Skipped => "skipped".to_owned(),
        Score::NotRun => "not run".to_owned(),
    }
}

pub(super) fn better(direction: Direction) -> &'static str {
    match direction {
        Direction::Minimize => "lower is better",
        Direction::Maximize => "higher is better",
    }
}

/// Says what a bounded view shows, if it cannot show everything.
pub(super) fn first_of(shown: usize, total: usize, noun: &str) -> Option<String> {
    (shown < total).then(|| format!("Shows the first {shown} of {}.", count(total, noun)))
}

/// A name on one line of at most `limit` characters. A longer one loses its middle, since names
/// differ most at their ends.
pub(super) fn label(name: &str, limit: usize) -> Cow<'_, str> {
    let name = escape_controls(name);
    let length = name.chars().count();
    if length <= limit {
        return name;
    }
    let head = (limit - 1) / 2;
    let tail = name.chars().skip(length - (limit - 1 - head));
    name.chars().take(head).chain(['…']).chain(tail).collect()
}

/// The first `limit` characters of a message or value.
pub(super) fn excerpt(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits_and_their_kind() {
        let values = [0.149_12, -1234.56, 123_456_789.0, 2.5e-7, -0.0, f64::NAN, f64::NEG_INFINITY];
        let expected = ["0.1491", "-1235", "123456789", "2.500e-7", "-0", "NaN", "-inf"];
        assert_eq!(values.map(number), expected);
    }

    #[test]
    fn long_labels_keep_both_ends() {
        assert_eq!(label("förest-trees=100", 9), "före…=100");
        assert_eq!(label("a\nb", 9), "a\\nb");
    }
}
