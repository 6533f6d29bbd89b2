//! Numbers and names as people read them.

use std::borrow::Cow;

use crate::{
    model::{Direction, escape_controls},
    results::{Leaderboard, Score, wording::count},
};

/// A number to four significant digits. Whole numbers stay exact.
pub(super) fn number(x: f64) -> String {
    if !x.is_finite() || (x.fract() == 0.0 && x.abs() < 1e12) { format!("{x}") } else { rounded(x) }
}

fn rounded(x: f64) -> String {
    let size = if x == 0.0 { 1.0 } else { x.abs() };
    if (1e-3..1e7).contains(&size) {
        let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
        format!("{x:.decimals$}")
    } else {
        format!("{x:.3e}")
    }
}

/// How to write numbers that stand side by side: among fractions, a whole one has decimals too.
pub(super) fn numbers(mut all: impl Iterator<Item = f64>) -> fn(f64) -> String {
    if all.any(|x| x.fract().abs() > 0.0) { rounded } else { number }
}

/// Writes a board's score for a challenger and a dataset: its mean, or why it has none.
pub(super) fn scores(board: &Leaderboard) -> impl Fn(usize, usize) -> String {
    let means = |c| (0..board.datasets.len()).filter_map(move |d| board.score(c, d).mean());
    let number = numbers((0..board.challengers.len()).flat_map(means));
    move |challenger, dataset| match board.score(challenger, dataset) {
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

/// A name on one line of at most `limit` characters. A longer one loses the ends of its parameters'
/// keys, and then its middle, since names differ most in their values and at their ends.
pub(super) fn label(name: &str, limit: usize) -> Cow<'_, str> {
    let fits = |name: &str| name.chars().count() <= limit;
    let name = escape_controls(name);
    if fits(&name) {
        return name;
    }
    let mut shortened = String::new();
    for letters in [8, 4, 2, 1] {
        shortened = name.split_inclusive('=').map(|piece| with_short_key(piece, letters)).collect();
        if fits(&shortened) {
            return shortened.into();
        }
    }
    let head = (limit - 1) / 2;
    let tail = shortened.chars().skip(shortened.chars().count() - (limit - 1 - head));
    shortened.chars().take(head).chain(['…']).chain(tail).collect()
}

/// `100-max_depth=` as `100-ma…=`.
fn with_short_key(piece: &str, letters: usize) -> Cow<'_, str> {
    match piece.strip_suffix('=').and_then(|piece| piece.rsplit_once('-')) {
        Some((before, key)) if key.chars().count() > letters + 1 => {
            format!("{before}-{}=", excerpt(key, letters)).into()
        }
        _ => piece.into(),
    }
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
    fn whole_numbers_have_decimals_only_among_fractions() {
        let written = |all: [f64; 3]| all.map(numbers(all.into_iter()));
        assert_eq!(written([1.0, 0.96, 0.0]), ["1.000", "0.9600", "0.000"]);
        assert_eq!(written([1.0, f64::INFINITY, 0.0]), ["1", "inf", "0"]);
    }

    #[test]
    fn long_labels_keep_both_ends() {
        assert_eq!(label("förest-trees=100", 9), "före…=100");
        let name = "forest-n_estimators=100-max_depth=12-min_samples_leaf=2";
        assert_eq!(label(name, 40), "forest-n_es…=100-max_…=12-min_…=2");
        assert_eq!(label("a\nb", 9), "a\\nb");
    }
}
