//! The one shuffle behind every split. Published results rest on it, so it must never change.

use crate::model::{Seed, stable_hash};

/// The numbers below `rows`, ordered by the hash of the seed and each number.
pub(super) fn shuffled(rows: usize, seed: Seed) -> Vec<usize> {
    let seed = seed.for_splits().to_le_bytes();
    let key = |row: usize| (stable_hash([&seed, &(row as u64).to_le_bytes()]), row);
    let mut keyed: Vec<_> = (0..rows).map(key).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, row)| row).collect()
}
