//! Which committed rows stand for the same thing as which newer ones.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, bail, ensure};

use crate::{
    Result,
    data::resembles,
    model::{Status, columns},
    results::{
        Results, Row, Schema,
        schema::{Roles, SEED, is_amlb},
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
        let is_label = |name: &&str| match (is_suite, name.split_once('.')) {
            // A parameter adds nothing to the label that shows it.
            (true, Some((role, _))) if columns::is_reserved(name) => old.find(role).is_none(),
            _ if ["case", columns::TABLE].contains(name) => true,
            (false, Some(_)) if columns::is_reserved(name) => true,
            // The AutoML Benchmark draws a new seed for each try of a job.
            (false, _) if resembles(name, SEED) => new.find(name).is_some() && !is_amlb(old),
            (false, _) => of.may_identify(name),
            // Any other column of a suite's table, such as `model`, is something that it recorded.
            (true, _) => {
                let is_foreign = !by_case && new.find(name).is_none();
                of.may_identify(name) && (columns::is_reserved(name) || is_foreign)
                    || of.names_label(name)
            }
        };
        let labels: Vec<_> = old.names().filter(is_label).collect();
        ensure!(
            !labels.is_empty(),
            "no `case`, `challenger` or `dataset` column identifies its rows"
        );
        let required = labels.iter().filter(|name| !name.contains('.') && **name != columns::TABLE);
        new.positions(required).context("the newer rows cannot be matched")?;

        // A case replaces all its old rows, unless only some of its settings were chosen.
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
        let kept = old.filter(|row| unit_of[row.index].is_none());
        if by_case {
            check_statuses(&kept, new)?;
        } else if is_suite {
            check_settings(&kept, new, whole, &labels)?;
        }
        Ok(Self { units, unit_of })
    }
}

/// The rows of a case share its status, so those that are `kept` must have that of the `new` ones.
fn check_statuses(kept: &Results, new: &Results) -> Result<()> {
    let statuses: HashMap<_, _> = cases(new).into_iter().zip(new.rows().map(Row::status)).collect();
    for (case, row) in cases(kept).iter().zip(kept.rows()) {
        let both = row.status().zip(statuses.get(case).copied().flatten());
        ensure!(
            both.is_none_or(|(was, is)| was == is),
            "the status of {} has changed, so choose all its settings",
            case[0]
        );
    }
    Ok(())
}

/// Without a `case` column, a setting that a rerun no longer has looks like another challenger. Its
/// row would stay, and hide a failure.
fn check_settings(kept: &Results, new: &Results, whole: &Results, labels: &[&str]) -> Result<()> {
    let Some(at) = labels.iter().position(|&name| name == "challenger") else { return Ok(()) };
    let with_challenger = |key: &Key, challenger: &str| {
        let mut key = key.clone();
        key[at] = challenger.to_owned();
        key
    };
    let has_run = new.filter(|row| row.status() != Some(Status::NotRun));
    let reruns = keys(&has_run, labels).into_iter().zip(has_run.cases());
    let reruns: HashMap<_, _> =
        reruns.map(|(key, case)| (with_challenger(&key, case.challenger_label()), case)).collect();
    let current: HashSet<_> = keys(whole, labels).into_iter().collect();
    for key in keys(kept, labels).iter().filter(|key| !current.contains(*key)) {
        let label = &key[at];
        let is_setting =
            |end: &usize| label[end + 1..].split('-').next().is_some_and(|it| it.contains('='));
        let ends = label.match_indices('-').map(|(end, _)| end).filter(is_setting);
        let mut families = ends.chain([label.len()]).map(|end| with_challenger(key, &label[..end]));
        if let Some(case) = families.find_map(|family| reruns.get(&family)) {
            bail!(
                "the rerun of {case} has no row for {label}, and only a file with the `case` \
                 column can follow such a change: export it anew with that column"
            );
        }
    }
    Ok(())
}

fn cases(table: &Results) -> Vec<Key> {
    keys(table, &["case", columns::TABLE])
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
