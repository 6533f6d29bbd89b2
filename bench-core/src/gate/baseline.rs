//! The accepted values of one table: a sorted file with a line for each row.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use anyhow::bail;
use serde::{Deserialize, Serialize};

use super::{Finding, Trial, file, tolerance};
use crate::{
    Result,
    model::{CaseId, CaseKey, Catalog, Sheet, Status, Value, escape_controls},
    results::is_same,
};

/// How every line that we write starts.
const LINE_START: &str = r#"{"case":["#;

/// One accepted row.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Accepted {
    case: (String, String, String, u32),
    #[serde(default, skip_serializing_if = "String::is_empty")]
    setting: String,
    values: BTreeMap<String, Value>,
    /// The timings that an unoptimised build has no value for, and so leaves as they are stored.
    #[serde(skip)]
    kept: Vec<String>,
}

impl Accepted {
    /// `None` for a row that only a history can judge: each new date would be a new case.
    fn of(Trial { case, protocol, outcome, run }: Trial, sheet: &Sheet) -> Option<Self> {
        let (mut values, mut kept) = (BTreeMap::new(), Vec::new());
        for (metric, value) in tolerance::gated(protocol, outcome, sheet, &run.build) {
            match value {
                Some(value) => drop(values.insert(metric.name.clone(), value)),
                None => kept.push(metric.name.clone()),
            }
        }
        let is_gated = !(values.is_empty() && kept.is_empty());
        let is_dated = case.dataset.as_ref().is_some_and(|dataset| dataset.timeline.is_some());
        let (protocol_label, challenger, dataset, repeat) = case.key();
        (is_gated || (protocol.watched.is_empty() && !is_dated)).then(|| Self {
            case: (protocol_label.into(), challenger.into(), dataset.into(), repeat),
            setting: sheet.setting_suffix(),
            values,
            kept,
        })
    }

    pub fn key(&self) -> CaseKey<'_> {
        (&self.case.0, &self.case.1, &self.case.2, self.case.3)
    }

    fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.case.cmp(&other.case).then_with(|| self.setting.cmp(&other.setting))
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.setting == other.setting
            && self.values.keys().eq(other.values.keys())
            && self.values.values().zip(other.values.values()).all(|(a, b)| is_same(a, b))
    }

    fn case_name(&self) -> String {
        let (protocol, challenger, dataset, repeat) = self.key();
        let repeat = if repeat == 0 { String::new() } else { format!("repeat={repeat}") };
        let parts = [protocol, challenger, dataset, &repeat].into_iter();
        escape_controls(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::"))
            .into()
    }
}

/// Sorted by case and setting.
#[derive(Default)]
pub(super) struct Baseline(Vec<Accepted>);

impl Baseline {
    /// `None` if there is no such file. Where `only` one case is wanted, as in each of nextest's
    /// processes, the other rows may be left out.
    pub fn read(path: &Path, only: Option<&CaseId>) -> Result<Option<Self>> {
        let Some(text) = file::read(path)? else { return Ok(None) };
        let mut rows: Vec<Accepted> = Vec::new();
        if let Some(case) = only {
            let own = format!(r#"{{"case":{}"#, serde_json::to_string(&case.key())?);
            rows = file::parse(path, &text, |line| {
                line.starts_with(LINE_START) && !line.starts_with(&own)
            })?;
            rows.retain(|row| row.key() == case.key());
        }
        // Someone may have typed the row in another way.
        if rows.is_empty() {
            rows = file::parse(path, &text, |_| false)?;
        }
        let is_sound = |value: &Value| value.as_f64().is_some_and(|number| !number.is_nan());
        if let Some(row) = rows.iter().find(|row| !row.values.values().all(is_sound)) {
            let (file, case) = (path.display(), row.case_name());
            bail!("{file} has a value for {case} that is not a number; mend or remove that line");
        }
        if !rows.is_sorted_by(|a, b| a.order(b).is_lt()) {
            rows.sort_by(Accepted::order);
            rows.dedup_by(|a, b| a.case == b.case && a.agrees_with(b));
            if let Some(twins) = rows.windows(2).find(|pair| pair[0].order(&pair[1]).is_eq()) {
                bail!(
                    "{} has two lines with different values for {}{}; remove the wrong one",
                    path.display(),
                    twins[0].case_name(),
                    Sheet::under(&escape_controls(&twins[0].setting))
                );
            }
        }
        Ok(Some(Self(rows)))
    }

    pub fn rows_of(&self, case: CaseKey) -> &[Accepted] {
        let rest = &self.0[self.0.partition_point(|row| row.key() < case)..];
        &rest[..rest.iter().take_while(|row| row.key() == case).count()]
    }

    /// How a passed or skipped outcome differs from what was accepted.
    pub fn check(&self, trial: Trial) -> Vec<Finding> {
        let Trial { case, protocol, outcome, run } = trial;
        let accepted = self.rows_of(case.key());
        if outcome.status == Status::Skipped {
            let reason = outcome.message.as_deref().unwrap_or_default();
            let text = format!("the case is in the baseline, but now skips: {reason}");
            return Vec::from_iter((!accepted.is_empty()).then(|| Finding::moved(0, text)));
        }
        let (mut findings, mut is_met) = (Vec::new(), vec![false; accepted.len()]);
        for (place, sheet) in outcome.sheets().enumerate() {
            let setting = sheet.setting_suffix();
            let mut find = |text| findings.push(Finding::moved(place, text));
            let Ok(at) = accepted.binary_search_by(|row| row.setting.cmp(&setting)) else {
                if Accepted::of(trial, sheet).is_some() {
                    find(format!(
                        "the case{} is new: it is not in the baseline",
                        sheet.under_setting()
                    ));
                }
                continue;
            };
            is_met[at] = true;
            for (metric, new) in tolerance::gated(protocol, outcome, sheet, &run.build) {
                let Some(new) = new else { continue };
                let problem = match accepted[at].values.get(&metric.name) {
                    Some(old) => tolerance::excess(metric, old, &new),
                    None => Some(format!("is new: it is {new}, and is not in the baseline")),
                };
                if let Some(problem) = problem {
                    find(format!("`{}`{} {problem}", metric.name, sheet.under_setting()));
                }
            }
        }
        for (row, _) in accepted.iter().zip(is_met).filter(|(_, is_met)| !is_met) {
            let which = match &*row.setting {
                "" => " without a setting".to_owned(),
                setting => Sheet::under(&escape_controls(setting)),
            };
            findings.push(Finding::moved(0, format!("the accepted row{which} has vanished")));
        }
        findings
    }

    /// The names of the cases that `suite` does not have.
    pub fn outside(&self, suite: &Catalog) -> Vec<String> {
        let index = suite.index();
        let cases = self.0.chunk_by(|a, b| a.case == b.case).map(|rows| &rows[0]);
        cases.filter(|row| index.find(row.key()).is_none()).map(Accepted::case_name).collect()
    }
}

/// Cases to accept, each with the rows that replace all of its own.
#[derive(Default)]
pub(super) struct Changes(Vec<(CaseId, Vec<Accepted>)>);

impl Changes {
    /// A case that has skipped gets no rows.
    pub fn take(&mut self, trial: Trial) {
        let sheets = trial.outcome.sheets().filter(|_| trial.outcome.status == Status::Passed);
        let mut rows: Vec<_> = sheets.filter_map(|sheet| Accepted::of(trial, sheet)).collect();
        rows.sort_by(Accepted::order);
        self.0.push((trial.case.clone(), rows));
    }

    /// Applies them to the file as it is now, and returns how many cases that changed.
    pub fn write(mut self, path: &Path) -> Result<usize> {
        if !path.exists() && self.0.iter().all(|(_, rows)| rows.is_empty()) {
            return Ok(0);
        }
        let _lock = file::lock_beside(path)?;
        let baseline = Baseline::read(path, None)?.unwrap_or_default();
        self.0.retain_mut(|(case, rows)| {
            let (old, mut same) = (baseline.rows_of(case.key()), 0);
            for row in rows.iter_mut() {
                let twin = old.binary_search_by(|old| old.order(row)).ok().map(|at| &old[at]);
                let stored = twin.iter().flat_map(|twin| &twin.values);
                let timings = stored.filter(|(name, _)| row.kept.contains(name));
                row.values.extend(timings.map(|(name, value)| (name.clone(), value.clone())));
                // Rounding noise must not show in a diff.
                if let Some(twin) = twin.filter(|twin| twin.agrees_with(row)) {
                    (*row, same) = (twin.clone(), same + 1);
                }
            }
            same < old.len().max(rows.len())
        });
        let changed = self.0.len();
        if changed > 0 {
            let replaced: HashSet<_> = self.0.iter().map(|(case, _)| case.key()).collect();
            let mut rows = baseline.0;
            rows.retain(|row| !replaced.contains(&row.key()));
            rows.extend(self.0.into_iter().flat_map(|(_, rows)| rows));
            rows.sort_by(Accepted::order);
            file::write(path, &rows)?;
        }
        Ok(changed)
    }
}

/// Drops the cases with these names, if `suite` does not have them.
pub(super) fn drop_outside(path: &Path, suite: &Catalog, names: &[String]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let _lock = file::lock_beside(path)?;
    let Some(Baseline(mut rows)) = Baseline::read(path, None)? else { return Ok(()) };
    let (index, names) = (suite.index(), names.iter().collect::<HashSet<_>>());
    rows.retain(|row| index.find(row.key()).is_some() || !names.contains(&row.case_name()));
    file::write(path, &rows).map(drop)
}
