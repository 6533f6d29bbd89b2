//! The identity of each line of a table, from its labels.

use std::{borrow::Cow, collections::HashMap, sync::Arc};

use anyhow::{Context, bail, ensure};

use super::Roles;
use crate::{
    Result,
    model::{CaseId, Param, Part, Value, columns},
    results::{Results, names::Names, table::Origin},
};

/// One line of a table.
pub(super) struct Line {
    pub index: usize,
    pub case: CaseId,
    pub setting: Vec<Param>,
    /// Sorts cases into the order of a plan.
    pub order: [u32; 4],
}

/// The lines of a table that still knows its suite.
pub(super) fn lines_of_suite(origin: &Origin) -> Vec<Line> {
    let line = |(index, &(at, sheet)): (usize, &(usize, usize))| {
        let row = &origin.snapshot.rows[at];
        let setting = row.outcome.sheets().nth(sheet).map(|sheet| sheet.setting.clone());
        Line {
            index,
            case: row.case.clone(),
            setting: setting.unwrap_or_default(),
            order: [at as u32; 4],
        }
    };
    origin.lines.iter().enumerate().map(line).collect()
}

/// The lines of any table.
pub(super) fn lines_of(table: &Results, roles: &Roles) -> Result<Vec<Line>> {
    // The AutoML Benchmark's files have a job twice if it was tried twice.
    let checks_replicates = roles.averaged.is_empty() && !super::amlb::is_amlb(table);
    let seen = HashMap::with_capacity(if roles.case.is_none() { table.len() } else { 0 });
    let mut reader = Reader { table, roles, checks_replicates, parts: Default::default(), seen };
    let mut lines = Vec::with_capacity(table.len());
    for index in 0..table.len() {
        lines.push(reader.line(index)?);
    }
    Ok(lines)
}

/// The parts of one role, by label.
#[derive(Default)]
struct Parts {
    labels: Names,
    parts: Vec<Arc<Part>>,
}

impl Parts {
    /// The number of the part that is one of the replicates of `pooled`, or else the only one.
    fn id(&mut self, pooled: &str, replicate: &str) -> usize {
        let id = match replicate {
            "" => self.labels.id(pooled),
            _ => self.labels.id(&[pooled, replicate].join("\0")),
        };
        if id == self.parts.len() {
            let params = (!replicate.is_empty()).then(|| unnamed_param(replicate, true));
            self.parts.push(Part::new(pooled.into(), params.into_iter().collect()).into());
        }
        id
    }
}

/// A parameter of which only the suffix, such as `-fold=3`, is known.
fn unnamed_param(suffix: &str, averaged: bool) -> Param {
    let key = if averaged { "replicate" } else { "setting" };
    let value = suffix.trim_start_matches('-').into();
    Param { key: key.into(), value, suffix: suffix.to_owned(), averaged }
}

struct Reader<'a> {
    table: &'a Results,
    roles: &'a Roles,
    parts: [Parts; 3],
    checks_replicates: bool,
    /// For each case, its first line and the number of its lines so far.
    seen: HashMap<[u32; 3], (u32, u32)>,
}

impl Reader<'_> {
    fn line(&mut self, index: usize) -> Result<Line> {
        let Self { table, roles, .. } = *self;
        let label = |at: usize| {
            let value = &table.columns[at][index];
            let mut label = value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed);
            // A suite's labels are exact. Typed ones may differ in spaces that nobody sees.
            if roles.case.is_none() && label.contains(char::is_whitespace) {
                label = label.split_whitespace().collect::<Vec<_>>().join(" ").into();
            }
            let (name, may_lack) =
                (&table.names[at], roles.case.is_some() && !roles.protocol.contains(&at));
            ensure!(may_lack || !label.is_empty(), "row {} has no {name}: fill it in", index + 1);
            Ok(label)
        };
        let protocol = match roles.protocol[..] {
            [only] => label(only)?,
            ref all => {
                all.iter().map(|&at| label(at)).collect::<Result<Vec<_>>>()?.join(" ").into()
            }
        };
        let mut labels = [protocol, label(roles.challenger)?, label(roles.dataset)?];
        let mut replicates: [String; 3] = Default::default();
        let (mut setting, mut repeat, mut repeated) = (String::new(), 0, false);

        if let Some(case) = roles.case.and_then(|at| table.columns[at][index].as_str()) {
            let number = roles.replicates.first().map(|&at| as_written(&table.columns[at][index]));
            repeat = number
                .and_then(|number| number.parse().ok())
                .with_context(|| format!("row {} has no whole number in `repeat`", index + 1))?;
            let unrepeated = case.strip_suffix(&format!("::repeat={repeat}"));
            repeated = unrepeated.is_some();
            if let Some(own) = challenger_in(unrepeated.unwrap_or(case), &labels) {
                setting = labels[1].to_mut().split_off(own.len());
            }
            for &at in &roles.averaged {
                self.pool(at, index, &mut labels, &mut replicates)?;
            }
        } else {
            for &at in &roles.replicates {
                let value = as_written(&table.columns[at][index]);
                replicates[2] += &format!("-{}={value}", table.names[at]);
            }
        }

        let mut ids = [0, 1, 2].map(|role| self.parts[role].id(&labels[role], &replicates[role]));
        if setting.is_empty() && roles.case.is_none() {
            let (first, earlier) =
                self.seen.entry(ids.map(|id| id as u32)).or_insert((index as u32, 0));
            let (first, earlier) = (*first, std::mem::replace(earlier, *earlier + 1));
            if earlier > 0 && self.checks_replicates {
                self.check_replicates(first as usize, index)?;
            }
            if earlier > 0 && (roles.replicates.is_empty() || !roles.averaged.is_empty()) {
                ids[2] =
                    self.parts[2].id(&labels[2], &format!("{}-{}", replicates[2], earlier + 1));
            }
        }
        let [protocol, challenger, dataset] =
            [0, 1, 2].map(|r| self.parts[r].parts[ids[r]].clone());
        let present = |part: Arc<Part>| Some(part).filter(|part| !part.label.is_empty());
        let (challenger, dataset) = (present(challenger), present(dataset));
        Ok(Line {
            index,
            case: CaseId { protocol, challenger, dataset, repeat, repeated },
            setting: Vec::from_iter((!setting.is_empty()).then(|| unnamed_param(&setting, false))),
            order: [ids[0] as u32, ids[1] as u32, ids[2] as u32, repeat],
        })
    }

    /// Moves the suffix of the parameter in column `at` from its label to its replicate.
    fn pool(
        &self,
        at: usize,
        row: usize,
        labels: &mut [Cow<str>],
        replicates: &mut [String],
    ) -> Result<()> {
        let (name, value) = (&*self.table.names[at], &self.table.columns[at][row]);
        let (role, key) = match name.split_once('.') {
            Some(("protocol", key)) => (0, key),
            Some(("challenger", key)) => (1, key),
            Some(("dataset", key)) => (2, key),
            _ => {
                bail!("{name:?} is not a parameter, so a suite's table cannot be averaged over it")
            }
        };
        if !value.is_missing() {
            let (label, suffix) = (&mut labels[role], format!("-{key}={}", as_written(value)));
            let start = format!("{label}-").find(&format!("{suffix}-"));
            let start =
                start.with_context(|| format!("{label:?} does not show {name} as {suffix:?}"))?;
            label.to_mut().replace_range(start..start + suffix.len(), "");
            replicates[role] += &suffix;
        }
        Ok(())
    }

    /// Two rows of one case are replicates, unless a column suggests that they measure different
    /// things, as a table with a `metric` column has it.
    fn check_replicates(&self, first: usize, second: usize) -> Result<()> {
        for (name, values) in self.table.names().zip(&self.table.columns) {
            let (a, b) = (&values[first], &values[second]);
            let is_word = |value: &Value| matches!(value, Value::Text(_) | Value::Bool(_));
            ensure!(
                a == b || !is_word(a) || !is_word(b) || columns::BUILT_IN.contains(&name),
                "rows {} and {} have the same challenger and dataset, but differ in {name:?}: pass \
                 `--average {quoted}` if they are replicates, or `--protocol-column {quoted}` to \
                 rank them apart",
                first + 1,
                second + 1,
                quoted = shlex::try_quote(name).unwrap_or_default(),
            );
        }
        Ok(())
    }
}

/// A value as `Display` writes its Rust type, which has no `.0` on a whole float.
fn as_written(value: &Value) -> String {
    if let Value::Float(x) = value { x.to_string() } else { value.to_string() }
}

/// The challenger in a test name. Whatever the `challenger` column adds to it is a setting.
fn challenger_in<'a>(
    case: &'a str,
    [protocol, challenger, dataset]: &[Cow<str>; 3],
) -> Option<&'a str> {
    let mut middle = case.strip_prefix(&**protocol)?;
    if !dataset.is_empty() {
        middle = middle.strip_suffix(&**dataset)?.strip_suffix("::")?;
    }
    Some(middle.strip_prefix("::").unwrap_or(middle)).filter(|own| challenger.starts_with(own))
}
