//! What pairs a row of one table with a row of another.

use std::collections::{HashMap, HashSet};

use crate::{
    model::Value,
    results::{
        Results,
        schema::{Roles, SEED, find},
    },
};

/// A row's labels, and how many rows before it have the same.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key(Vec<String>, usize);

impl Key {
    pub fn name(&self) -> String {
        let name = self.0.join("::");
        if self.1 == 0 { name } else { format!("{name} ({})", self.1 + 1) }
    }
}

/// Replicates that no label tells apart are paired by their seeds, and the rest by their order.
pub(super) fn keys_of_both(tables: [&Results; 2], roles: &[Roles; 2]) -> [Vec<Key>; 2] {
    let plain = [0, 1].map(|side| numbered(labels(tables[side], &roles[side])));
    let twins: HashSet<_> = plain.iter().flatten().filter(|it| it.1 > 0).map(|it| &it.0).collect();
    let ([Some(old), Some(new)], false) = (tables.map(|it| find(it, SEED)), twins.is_empty())
    else {
        return plain;
    };
    let seeded = |side: usize| {
        let seeds = tables[side].columns[[old, new][side]].iter();
        plain[side].iter().map(|key| &key.0).zip(seeds)
    };
    let known = [0, 1].map(|side| seeded(side).collect::<HashSet<_>>());
    [0, 1].map(|side| {
        numbered(seeded(side).map(|(labels, seed)| {
            let pairs = twins.contains(labels) && known[1 - side].contains(&(labels, seed));
            labels.iter().cloned().chain(pairs.then(|| format!("{SEED}={seed}"))).collect()
        }))
    })
}

fn numbered(rows: impl Iterator<Item = Vec<String>>) -> Vec<Key> {
    let mut seen = HashMap::new();
    let key = |labels: Vec<String>| {
        let earlier = *seen.entry(labels.clone()).and_modify(|earlier| *earlier += 1).or_insert(0);
        Key(labels, earlier)
    };
    rows.map(key).collect()
}

fn labels(table: &Results, roles: &Roles) -> impl Iterator<Item = Vec<String>> {
    let averaged = if roles.case.is_some() { &[][..] } else { &roles.averaged };
    let places = [&roles.labels(), averaged].concat();
    (0..table.len()).map(move |row| {
        let label = |&at: &usize| match (&table.columns[at][row], &*table.names[at]) {
            // A single run is the same case as the first of several.
            (Value::Missing, _) | (Value::Int(0), "repeat") => None,
            (value, name) if roles.replicates.contains(&at) || averaged.contains(&at) => {
                Some(format!("{}={value}", name.to_lowercase()))
            }
            (value, _) => Some(value.to_string()),
        };
        places.iter().filter_map(label).collect()
    })
}
