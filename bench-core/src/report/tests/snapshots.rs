//! Made-up snapshots.

use std::sync::Arc;

use crate::model::{
    Attachment, Build, CaseId, Cell, CellKind, Direction, Metric, Outcome, Part, Protocol,
    Provenance, Row, Series, SeriesStyle, Sheet, Snapshot, Status, Value,
};

pub fn run(name: &str, opt_level: &str) -> Arc<Provenance> {
    let build = Build { fingerprint: name.into(), opt_level: opt_level.into(), ..Build::default() };
    Arc::new(Provenance { run: name.into(), build, ..Provenance::default() })
}

pub fn metric(name: &str, direction: Direction) -> Metric {
    Metric { name: name.into(), direction, ties: None, tolerance: None }
}

pub fn cell(name: &str, value: impl Into<Value>, kind: CellKind) -> Cell {
    Cell { name: name.into(), value: value.into(), kind }
}

pub fn series(
    name: &str,
    style: SeriesStyle,
    points: impl Iterator<Item = (f64, f64)>,
) -> Attachment {
    let (x, y) = points.unzip();
    Attachment::Series(Series { name: name.into(), style, x, y })
}

pub fn passed(loss: impl Into<Value>) -> Outcome {
    let base = Sheet { cells: vec![cell("loss", loss, CellKind::Metric)], ..Sheet::default() };
    Outcome { status: Status::Passed, duration_ms: 1.0, base, ..Outcome::default() }
}

pub fn failed(message: &str) -> Outcome {
    Outcome { status: Status::Failed, message: Some(message.into()), ..Outcome::default() }
}

pub fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

/// A protocol that minimizes `loss`. With no names for a role, it does not take that role.
pub fn grid(
    challengers: &[impl AsRef<str>],
    datasets: &[impl AsRef<str>],
    repeats: u32,
    mut outcome: impl FnMut(usize, usize) -> Outcome,
) -> Snapshot {
    fn parts(names: &[impl AsRef<str>]) -> Vec<Option<Arc<Part>>> {
        let part = |name: &str| Some(Arc::new(Part::new(name.into(), Vec::new())));
        if names.is_empty() { vec![None] } else { names.iter().map(|n| part(n.as_ref())).collect() }
    }
    let (run, protocol) = (run("first", "3"), Arc::new(Part::new("fit".into(), Vec::new())));
    let (mut rows, datasets) = (Vec::new(), parts(datasets));
    for (c, challenger) in parts(challengers).iter().enumerate() {
        for (d, dataset) in datasets.iter().enumerate() {
            for repeat in 0..repeats {
                let (protocol, challenger, dataset) =
                    (protocol.clone(), challenger.clone(), dataset.clone());
                let case = CaseId { protocol, challenger, dataset, repeat, repeated: repeats > 1 };
                rows.push(Row { case, outcome: outcome(c, d), run: run.clone() });
            }
        }
    }
    let metrics = vec![metric("loss", Direction::Minimize)];
    let protocols = vec![Arc::new(Protocol { name: "fit".into(), metrics, ..Protocol::default() })];
    Snapshot { suite: "demo".into(), protocols, rows, runs: vec![run], ..Snapshot::default() }
}

pub fn declare(snapshot: &mut Snapshot) -> &mut Protocol {
    Arc::make_mut(&mut snapshot.protocols[0])
}
