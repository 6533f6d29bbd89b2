//! Any table as a snapshot, so that it is ranked and reported as a suite's rows are.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::ensure;

use super::{
    Roles, Schema, amlb,
    cases::{self, Line},
    is_timing,
    roles::find,
};
use crate::{
    Result,
    model::{
        Build, Cell, CellKind, Direction, Metric, Outcome, Protocol, Provenance, Role, Row, Sheet,
        Snapshot, Status, Usage, Value, columns,
    },
    results::{Results, table::number, wording::count},
};

impl Results {
    /// The cases that the rows stand for. Unless `every_column` is set, they hold only the metrics.
    pub(crate) fn to_snapshot(&self, schema: &Schema, every_column: bool) -> Result<Snapshot> {
        let metrics = schema.metrics_of(self)?;
        ensure!(!metrics.is_empty(), "name a metric with --maximize COLUMN or --minimize COLUMN");
        ensure!(schema.ties.is_none_or(|ties| ties >= 0.0), "--ties cannot be negative");
        let mut notes = Vec::new();
        let result = find(self, amlb::RESULT).filter(|_| amlb::is_amlb(self));
        let ranked_result = metrics.iter().find(|metric| self.find(&metric.name) == result);
        let negated = amlb::with_losses_negated(self)?;
        if let Some(metric) = ranked_result.filter(|_| negated.is_some()) {
            let mixed = "`result` is a score on some tasks and a loss on others";
            ensure!(metric.direction == Direction::Maximize, "{mixed}: leave out --minimize");
            notes.push(format!("{mixed}; the losses are negated, so that more is better."));
        }
        let table = negated.as_ref().unwrap_or(self);

        let (mut lines, roles) = match &table.origin {
            Some(origin) if schema.keeps_labels() => (cases::lines_of_suite(origin), None),
            _ => {
                let roles = Roles::find(table, &schema.with_averages_of(table))?;
                (cases::lines_of(table, &roles)?, Some(roles))
            }
        };
        lines.sort_by_cached_key(|line| line.order);
        let importer = Importer::new(table, roles.as_ref(), &metrics, every_column);
        let (mut rows, mut again) = (Vec::with_capacity(lines.len()), 0);
        for case in lines.chunk_by(|a, b| a.order == b.order) {
            if case.iter().any(|line| !line.setting.is_empty()) {
                rows.push(importer.row(case)?);
                continue;
            }
            again += case.len() - 1;
            for line in case.chunks(1) {
                rows.push(importer.row(line)?);
            }
        }
        if again > 0 {
            let rows = count(again, "row");
            notes.push(format!("Cases that appear again ({rows}) count as further replicates."));
        }

        if table.origin.is_none() && rows.iter().any(|row| !row.run.build.is_optimized()) {
            notes.push(
                "Some rows are from an unoptimised build, so trust no time or rate in them.".into(),
            );
        }

        let by_protocol = rows.chunk_by(|a, b| Arc::ptr_eq(&a.case.protocol, &b.case.protocol));
        let names: BTreeSet<_> =
            by_protocol.map(|rows| rows[0].case.protocol.name.clone()).collect();
        let suite = table.origin.as_ref().map(|origin| &origin.snapshot);
        let protocol = |name: Arc<str>| {
            // Under other labels, a protocol's name is followed by its parameters.
            let is_own = |it: &&Arc<Protocol>| {
                name.strip_prefix(&*it.name)
                    .is_some_and(|it| it.is_empty() || it.starts_with(['-', ' ']))
            };
            let declared = suite.iter().flat_map(|suite| &suite.protocols).filter(is_own);
            let declared = declared.flat_map(|protocol| &protocol.metrics);
            let metrics = metrics.iter().map(|metric| {
                let own = declared.clone().find(|it| it.name == metric.name);
                Metric { ties: metric.ties.or(own.and_then(|it| it.ties)), ..metric.clone() }
            });
            Protocol { metrics: metrics.collect(), name, ..Protocol::default() }
        };
        let protocols = names.into_iter().map(protocol).map(Arc::new).collect();
        let whole = suite.filter(|suite| roles.is_none() && suite.rows.len() == rows.len());
        let catalog = whole.map(|suite| suite.catalog.clone()).unwrap_or_default();
        let runs = suite.map(|suite| suite.runs.clone()).unwrap_or_default();
        Ok(Snapshot { protocols, catalog, rows, runs, notes, ..Snapshot::default() })
    }
}

impl Schema {
    /// Also averages over what the suite behind `table` does, unless that is to be a label.
    fn with_averages_of(&self, table: &Results) -> Self {
        let rows = table.origin.iter().flat_map(|origin| &origin.snapshot.rows);
        let parts = rows.flat_map(|row| Role::ALL.into_iter().zip(row.case.parts()));
        let params = parts.filter_map(|(role, part)| Some((role, &part?.params)));
        let averaged: BTreeSet<_> = params
            .flat_map(|(role, params)| params.iter().map(move |param| (role as usize, param)))
            .filter(|(_, param)| param.averaged)
            .map(|(role, param)| (role, &*param.key))
            .collect();
        let names = averaged.into_iter().map(|(role, key)| format!("{}.{key}", Role::ALL[role]));
        names
            .filter(|name| !self.may_be_label(name))
            .fold(self.clone(), |it, name| it.average(&name))
    }
}

/// Turns the lines of a case into its row.
struct Importer<'a> {
    table: &'a Results,
    /// Absent for a table that still knows its suite.
    roles: Option<&'a Roles>,
    metrics: Vec<usize>,
    cells: Vec<(usize, CellKind)>,
    message: Option<usize>,
    optimized: Option<usize>,
    measures: [Option<usize>; 3],
    /// For rows from an unoptimised build, and for all others.
    runs: [Arc<Provenance>; 2],
}

impl<'a> Importer<'a> {
    fn new(
        table: &'a Results,
        roles: Option<&'a Roles>,
        of: &[Metric],
        every_column: bool,
    ) -> Self {
        let metrics: Vec<_> = of.iter().filter_map(|metric| table.find(&metric.name)).collect();
        let labels = roles.map(Roles::labels).unwrap_or_default();
        let message = find(table, "message").or_else(|| find(table, "info"));
        let is_other = |at| !labels.contains(&at) && Some(at) != message;
        let is_cell = |&(at, name): &(usize, &str)| {
            !columns::is_reserved(name) && (metrics.contains(&at) || every_column && is_other(at))
        };
        let kind = |name| if is_timing(table, name) { CellKind::Timing } else { CellKind::Metric };
        let cells = table.names().enumerate().filter(is_cell).map(|(at, name)| (at, kind(name)));
        let run = |opt_level: &str| {
            let build = Build { opt_level: opt_level.to_owned(), ..Build::default() };
            Arc::new(Provenance { build, ..Provenance::default() })
        };
        Self {
            table,
            roles,
            cells: cells.collect(),
            metrics,
            message,
            optimized: find(table, "optimized"),
            measures: ["duration_ms", "cpu_ms", "peak_memory_bytes"].map(|name| table.find(name)),
            runs: [run("0"), run("")],
        }
    }

    fn row(&self, lines: &[Line]) -> Result<Row> {
        let Self { table, .. } = *self;
        let index = lines[0].index;
        let value = |at: Option<usize>| at.map_or(&Value::Missing, |at| &table.columns[at][index]);
        let [duration, cpu, memory] = self.measures.map(|at| value(at).as_f64());
        let usage = (cpu.is_some() || memory.is_some()).then(|| Usage {
            cpu_ms: cpu.unwrap_or(f64::NAN),
            peak_memory_bytes: memory.map(|bytes| bytes as u64),
        });
        let mut outcome = Outcome {
            message: value(self.message).as_str().map(Into::into),
            duration_ms: duration.unwrap_or(f64::NAN),
            usage: usage.map(Box::new),
            ..Outcome::default()
        };
        let mut has_value = false;
        for line in lines {
            for &at in &self.metrics {
                let metric = number(&table.columns[at][line.index], &table.names[at], line.index)?;
                has_value |= metric.is_some_and(|metric| !metric.is_nan());
            }
            let cell = |&(at, kind): &(usize, CellKind)| {
                let value = Some(&table.columns[at][line.index]).filter(|v| !v.is_missing())?;
                Some(Cell { name: table.names[at].clone(), value: value.clone(), kind })
            };
            // Collecting would make room for at least four cells in each row.
            let mut cells = Vec::with_capacity(self.cells.len());
            cells.extend(self.cells.iter().filter_map(cell));
            let sheet = Sheet { setting: line.setting.clone(), cells, ..Sheet::default() };
            // A setting would share the base's cells, so a line beside settings is one of them.
            match lines {
                [only] if only.setting.is_empty() => outcome.base = sheet,
                _ => outcome.settings.push(sheet),
            }
        }

        let (status, run) = match &table.origin {
            Some(origin) => {
                let row = &origin.snapshot.rows[origin.lines[index].0];
                outcome.inputs = row.outcome.inputs.clone();
                (Some(row.outcome.status), &row.run)
            }
            None => (
                self.roles.map_or(Ok(None), |roles| roles.status_of(table, index))?,
                &self.runs[usize::from(*value(self.optimized) != Value::Bool(false))],
            ),
        };
        outcome.status = status.unwrap_or(if has_value { Status::Passed } else { Status::Failed });
        Ok(Row { case: lines[0].case.clone(), outcome, run: run.clone() })
    }
}
