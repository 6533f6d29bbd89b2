//! The columns of a suite's table, and the cells of each of its lines.

use std::sync::Arc;

use super::names::Names;
use crate::{
    Result,
    model::{
        CellKind, Param, Part, Provenance, Role, Row, Sheet, Snapshot, Status, Value, columns,
    },
};

/// One cell, borrowed from the snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Field<'a> {
    Text(&'a str),
    Value(&'a Value),
}

const MISSING: Field = Field::Value(&Value::Missing);

/// The built-in columns, in the order of the table and of [`Layout::for_each_line`]'s array.
const BUILT_IN: [&str; 19] = columns::BUILT_IN;
/// How many of them come before the parameters, and how many before the recorded values.
const BEFORE_PARAMETERS: usize = 6;
const BEFORE_RECORDED: usize = 13;

/// Whether a column holds text, whatever that text looks like.
pub(super) fn is_text_column(name: &str) -> bool {
    BUILT_IN[..BEFORE_PARAMETERS].contains(&name)
        || matches!(name, "status" | "gate" | "message" | "run" | "commit" | columns::TABLE)
}

/// The columns that the rows of a snapshot need.
pub(crate) struct Layout<'a> {
    rows: &'a [Row],
    table: &'a str,
    names: Vec<Arc<str>>,
    /// For each built-in column that is present, its place in `BUILT_IN` and in the table.
    built_in: Vec<(usize, usize)>,
    parameters: [Columns; 3],
    recorded: Columns,
    /// What the column [`columns::TIMINGS`] holds in every line.
    timings: Value,
}

/// Columns that rows name themselves, with the place of each in the table.
#[derive(Default)]
struct Columns {
    keys: Names,
    places: Vec<usize>,
}

impl Columns {
    fn place(&mut self, key: &str) -> usize {
        self.places[self.keys.id(key)]
    }

    fn fill<'a>(&mut self, params: &'a [Param], fields: &mut [Field<'a>]) {
        for param in params {
            fields[self.place(&param.key)] = Field::Value(&param.value);
        }
    }
}

impl<'a> Layout<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut parameters: [Columns; 3] = Default::default();
        let (mut recorded, mut is_step) = (Columns::default(), Vec::new());
        let (mut versioned, mut has_cpu, mut has_memory) = ([false; 3], false, false);
        let mut timings = Vec::new();
        for row in &snapshot.rows {
            for (role, part) in row.case.parts().iter().enumerate() {
                let Some(part) = part else { continue };
                versioned[role] |= part.version.is_some();
                for param in &part.params {
                    parameters[role].keys.id(&param.key);
                }
            }
            if let Some(usage) = &row.outcome.usage {
                has_cpu = true;
                has_memory |= usage.peak_memory_bytes.is_some();
            }
            let mut discover = |sheet: &Sheet| {
                for param in &sheet.setting {
                    parameters[Role::Challenger as usize].keys.id(&param.key);
                }
                for cell in &sheet.cells {
                    if recorded.keys.id(&cell.name) == is_step.len() {
                        is_step.push(cell.kind == CellKind::Step);
                        if cell.is_timing() && !columns::is_named_as_timing(&cell.name) {
                            timings.push(Value::from(&*cell.name));
                        }
                    }
                }
            };
            discover(&row.outcome.base);
            row.outcome.settings.iter().for_each(discover);
        }
        // A declared metric has its column even where every case failed.
        for metric in snapshot.protocols.iter().flat_map(|protocol| &protocol.metrics) {
            if !BUILT_IN.contains(&&*metric.name) && recorded.keys.id(&metric.name) == is_step.len()
            {
                is_step.push(false);
            }
        }

        let (mut names, mut built_in) = (Vec::<Arc<str>>::new(), Vec::new());
        for (index, name) in BUILT_IN.into_iter().enumerate() {
            if index == BEFORE_PARAMETERS {
                for (role, columns) in Role::ALL.iter().zip(&mut parameters) {
                    for key in columns.keys.list() {
                        columns.places.push(names.len());
                        names.push(format!("{role}.{key}").into());
                    }
                }
            } else if index == BEFORE_RECORDED {
                let mut order: Vec<_> = (0..is_step.len()).collect();
                order.sort_by_key(|&id| !is_step[id]);
                recorded.places = vec![0; order.len()];
                for id in order {
                    recorded.places[id] = names.len();
                    names.push(recorded.keys.list()[id].clone());
                }
            }
            let present = match name {
                "challenger_version" => versioned[Role::Challenger as usize],
                "dataset_version" => versioned[Role::Dataset as usize],
                "cpu_ms" => has_cpu,
                "peak_memory_bytes" => has_memory,
                columns::TABLE => !snapshot.table.0.is_empty(),
                columns::TIMINGS => !timings.is_empty(),
                _ => true,
            };
            if present {
                built_in.push((index, names.len()));
                names.push(name.into());
            }
        }
        let timings = Value::List(timings);
        let (rows, table) = (&snapshot.rows, &snapshot.table.0);
        Self { rows, table, names, built_in, parameters, recorded, timings }
    }

    pub fn names(&self) -> &[Arc<str>] {
        &self.names
    }

    /// Calls `visit` with each line's row, sheet and cells, which are in the order of the names.
    pub fn for_each_line(
        mut self,
        mut visit: impl FnMut(&'a Row, &'a Sheet, &[Field]) -> Result<()>,
    ) -> Result<()> {
        fn text(text: Option<&str>) -> Field<'_> {
            match text {
                None | Some("") => MISSING,
                Some(text) => Field::Text(text),
            }
        }
        fn version(part: Option<&Part>) -> Field<'_> {
            text(part.and_then(|part| part.version.as_deref()))
        }
        let (mut name, mut challenger) = (String::new(), String::new());
        let (mut run, mut commit): (*const Provenance, _) = (std::ptr::null(), None);
        for row in self.rows {
            let (case, outcome, parts) = (&row.case, &row.outcome, row.case.parts());
            name.clear();
            case.push_name(&mut name);
            if run != Arc::as_ptr(&row.run) {
                (run, commit) = (Arc::as_ptr(&row.run), row.run.commit());
            }
            let (repeat, seed) = (case.repeat.into(), row.run.seed.into());
            let duration = (outcome.status != Status::NotRun).then_some(outcome.duration_ms).into();
            let (cpu, memory) = match &outcome.usage {
                Some(usage) => (usage.cpu_ms.into(), usage.peak_memory_bytes.into()),
                None => (Value::Missing, Value::Missing),
            };
            let optimized = Value::Bool(row.run.build.is_optimized());
            for sheet in outcome.sheets() {
                challenger.clear();
                challenger.push_str(case.challenger_label());
                for param in &sheet.setting {
                    challenger.push_str(&param.suffix);
                }
                let built_in: [Field; BUILT_IN.len()] = [
                    Field::Text(&name),
                    Field::Text(&case.protocol.label),
                    text(Some(&challenger)),
                    text(Some(case.dataset_label())),
                    version(parts[Role::Challenger as usize]),
                    version(parts[Role::Dataset as usize]),
                    Field::Value(&repeat),
                    Field::Value(&seed),
                    Field::Text(outcome.status.as_str()),
                    text(sheet.gate.as_deref()),
                    Field::Value(&duration),
                    Field::Value(&cpu),
                    Field::Value(&memory),
                    text(outcome.message.as_deref()),
                    text(Some(&row.run.run)),
                    text(commit.as_deref()),
                    Field::Value(&optimized),
                    text(Some(self.table)),
                    Field::Value(&self.timings),
                ];
                let fields = &mut vec![MISSING; self.names.len()][..];
                for &(index, place) in &self.built_in {
                    fields[place] = built_in[index];
                }
                for (columns, part) in self.parameters.iter_mut().zip(&parts) {
                    if let Some(part) = part {
                        columns.fill(&part.params, fields);
                    }
                }
                self.parameters[Role::Challenger as usize].fill(&sheet.setting, fields);
                let own = if std::ptr::eq(sheet, &outcome.base) { &[] } else { &sheet.cells[..] };
                for cell in outcome.base.cells.iter().chain(own) {
                    fields[self.recorded.place(&cell.name)] = Field::Value(&cell.value);
                }
                visit(row, sheet, fields)?;
            }
        }
        Ok(())
    }
}
