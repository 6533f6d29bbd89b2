//! Which committed rows stand for the same thing as which newer ones.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, bail, ensure};

use crate::{
    Result,
    model::columns,
    results::{
        Results, Row, Schema,
        schema::{Roles, SEED, find},
    },
};

/// Rows that are replaced together: one on each side, or the settings of a case.
#[derive(Default)]
pub(super) struct Unit<'a> {
    pub old: Vec<Row<'a>>,
    /// Never empty.
    pub new: Vec<Row<'a>>,
}

pub(super) struct Matching<'a> {
    /// In the order of the newer rows.
    pub units: Vec<Unit<'a>>,
    /// For each committed row, the unit that it is in.
    pub unit_of: Vec<Option<usize>>,
}

type Key = Vec<String>;

impl<'a> Matching<'a> {
    /// `new` holds some or all of the rows of `whole`.
    pub fn of(old: &'a Results, new: &'a Results, whole: &Results, of: &Schema) -> Result<Self> {
        let is_suite = ["case", "run"].iter().all(|name| new.find(name).is_some());
        let by_case = is_suite && old.find("case").is_some();
        if !is_suite && old.find("case").is_none() {
            Roles::find(old, of)?;
        }
        let mut labels = label_columns(old, of);
        if is_suite {
            // Any other column of a suite's table, such as `model`, is something that it recorded.
            labels.retain(|name| columns::is_reserved(name));
        }
        ensure!(
            !labels.is_empty(),
            "no `case`, `challenger` or `dataset` column identifies its rows"
        );
        let required = labels.iter().filter(|name| !name.contains('.') && **name != columns::TABLE);
        new.positions(required).context("the newer rows cannot be matched")?;
        let has_twins = |table| HashSet::<Key>::from_iter(keys(table, &labels)).len() < table.len();
        if !by_case && [old, whole].into_iter().any(has_twins) {
            labels.extend(find(old, SEED).map(|at| &*old.names[at]));
        }

        // A case replaces all its old rows, unless only some of its settings were chosen.
        let cases = |table| keys(table, &["case", columns::TABLE]);
        let mut unchosen = HashMap::<Key, isize>::new();
        for (table, step) in [(whole, 1), (new, -1)].into_iter().filter(|_| by_case) {
            cases(table).into_iter().for_each(|case| *unchosen.entry(case).or_default() += step);
        }
        let identify = |table: &'a Results| {
            let keys = cases(table).into_iter().zip(keys(table, &labels));
            let key = |(case, line)| match unchosen.get(&case) {
                Some(0) => (case, true),
                _ => (line, false),
            };
            table.rows().zip(keys.map(key))
        };
        let refuse = |side: &str, key: &Key| {
            let labels: Vec<_> = key.iter().filter(|it| !it.is_empty()).cloned().collect();
            bail!(
                "several {side} rows are {:?}, and no known column tells them apart: keep that \
                 column in the table, and name it with --average or --protocol-column",
                labels.join("::")
            )
        };

        let (mut places, mut units) = (HashMap::new(), Vec::<Unit>::new());
        for (row, key @ (_, is_case)) in identify(new) {
            let place = *places.entry(key.clone()).or_insert(units.len());
            units.resize_with(places.len(), Unit::default);
            if !is_case && !units[place].new.is_empty() {
                return refuse("newer", &key.0);
            }
            units[place].new.push(row);
        }
        let mut unit_of = Vec::with_capacity(old.len());
        for (row, key @ (_, is_case)) in identify(old) {
            let place = places.get(&key).copied();
            if let Some(unit) = place.map(|place| &mut units[place]) {
                if !is_case && !unit.old.is_empty() {
                    return refuse("committed", &key.0);
                }
                unit.old.push(row);
            }
            unit_of.push(place);
        }
        Ok(Self { units, unit_of })
    }
}

fn label_columns<'a>(table: &'a Results, schema: &Schema) -> Vec<&'a str> {
    let is_label = |name: &&str| {
        let role = name.split_once('.').map(|(role, _)| role);
        // A parameter adds nothing to the label that shows it.
        let stands_in = |role: &str| columns::is_reserved(name) && table.find(role).is_none();
        ["case", columns::TABLE].contains(name)
            || role.is_some_and(stands_in)
            || schema.may_identify(name)
    };
    table.names().filter(is_label).collect()
}

/// Each row's cells in these columns, which are empty where the table lacks one.
fn keys(table: &Results, names: &[&str]) -> Vec<Key> {
    let places: Vec<_> = names.iter().map(|name| table.find(name)).collect();
    let key = |row: usize| {
        let label = |at: &Option<usize>| {
            let label = at.map(|at| table.columns[at][row].to_string()).unwrap_or_default();
            // A single run is the same case as the first of several.
            label.strip_suffix("::repeat=0").map(str::to_owned).unwrap_or(label)
        };
        places.iter().map(label).collect()
    };
    (0..table.len()).map(key).collect()
}
