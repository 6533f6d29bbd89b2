//! Seeds that depend on a case's identity and on nothing else.

use super::{CaseId, Part, Role};

/// The seed of the running item. Take it as an argument of a protocol, challenger or dataset.
///
/// No filter, order, thread count or shard changes it. Every challenger gets the same seed on the
/// same dataset and repeat, so comparisons are paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seed {
    value: u64,
    split: u64,
}

impl Seed {
    /// A seed of your choice, for calling an annotated function by hand.
    pub fn new(value: u64) -> Self {
        Self { value, split: value }
    }

    /// The number to give to a random number generator.
    pub fn get(self) -> u64 {
        self.value
    }

    /// The number that splitters use. It covers only the base seed, the dataset (without its
    /// `average(...)` parameters) and the repeat, so the folds of one repeat partition the rows.
    pub(crate) fn for_splits(self) -> u64 {
        self.split
    }

    /// The seed that the item in `role` gets in `case`.
    pub(crate) fn derive(base: u64, role: Role, case: &CaseId) -> Self {
        // One dataset serves every repeat, so it cannot depend on that.
        let repeat = if role == Role::Dataset { 0 } else { case.repeat };
        let (base, repeat) = (base.to_le_bytes(), repeat.to_le_bytes());
        let dataset = case.dataset_label().as_bytes();
        let value = if role == Role::Dataset {
            stable_hash([&base, dataset])
        } else {
            let params = &case.protocol.label.as_bytes()[case.protocol.name.len()..];
            stable_hash([&base, dataset, role.as_str().as_bytes(), params, &repeat])
        };
        let pooled = case.dataset.as_deref().map(Part::pooled_label).unwrap_or_default();
        Self { value, split: stable_hash([&base, pooled.as_bytes(), b"split", &repeat]) }
    }
}

/// 64-bit FNV-1a over the fields, each followed by the byte 0xff, then SplitMix64's finaliser.
///
/// Seeds and file names rest on it, so it must never change.
pub(crate) fn stable_hash<const N: usize>(fields: [&[u8]; N]) -> u64 {
    const PRIME: u64 = 0x0000_0100_0000_01b3;
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for field in fields {
        for &byte in field {
            hash = (hash ^ byte as u64).wrapping_mul(PRIME);
        }
        hash = (hash ^ 0xff).wrapping_mul(PRIME);
    }
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ (hash >> 31)
}
