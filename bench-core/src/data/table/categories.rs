//! Columns as classes.

use std::collections::HashMap;

use super::column::Dictionary;
use crate::data::number;

/// A column as codes into its distinct values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Categories {
    /// The distinct values: as an ARFF file declares them, or else sorted, numbers by size.
    pub names: Vec<String>,
    /// For each row, the position of its value in `names`; `None` if it is missing.
    pub codes: Vec<Option<usize>>,
}

/// [`Categories`] with no value missing: the classes that a classifier predicts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    /// The classes, ordered as [`Categories::names`].
    pub names: Vec<String>,
    /// For each row, the position of its class in `names`.
    pub codes: Vec<usize>,
}

impl Categories {
    pub(super) fn declared(dictionary: &Dictionary) -> Self {
        let codes = dictionary.codes.iter().map(|code| code.map(|code| code as usize));
        Self { names: dictionary.levels.clone(), codes: codes.collect() }
    }

    /// Sorted, so that the codes do not depend on the order of the rows.
    pub(super) fn sorted(Dictionary { levels, codes, .. }: &Dictionary) -> Self {
        let sizes: Option<Vec<_>> = levels.iter().map(|level| number::parse(level)).collect();
        let mut order: Vec<_> = (0..levels.len()).collect();
        order.sort_by_key(|&code| &levels[code]);
        if let Some(sizes) = sizes {
            order.sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
        }
        let mut ranks = vec![0; order.len()];
        for (rank, &code) in order.iter().enumerate() {
            ranks[code] = rank;
        }
        Self {
            names: order.iter().map(|&code| levels[code].clone()).collect(),
            codes: codes.iter().map(|code| code.map(|code| ranks[code as usize])).collect(),
        }
    }
}

/// The first row whose label differs from one above it only in letter case or a final full stop, and
/// that label. Codes as short as `a` and `A`, or `Aa` and `AA`, are taken to differ on purpose.
pub(super) fn respelling<'a>(
    names: &'a [String],
    codes: &[Option<usize>],
) -> Option<(usize, &'a str)> {
    let (mut seen, mut words) = (vec![false; names.len()], HashMap::new());
    codes.iter().enumerate().find_map(|(row, &code)| {
        let name = &*names[code.filter(|&code| !std::mem::replace(&mut seen[code], true))?];
        let word = name.trim_end_matches('.').to_lowercase();
        (word.chars().count() > 2).then(|| Some((row, words.insert(word, name)?)))?
    })
}
