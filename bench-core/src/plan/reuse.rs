//! `--resume` and `--failed`: leaving out the cases whose stored rows will do.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use super::Case;
use crate::model::{CaseId, Input, Limits, Row, Snapshot, Status, inputs};

const GATED: &str = "a gate has not passed";

fn by_case(stored: &Snapshot) -> HashMap<&CaseId, &Row> {
    stored.rows.iter().map(|row| (&row.case, row)).collect()
}

/// What `version(...)` said, which for another program can change while the build does not.
fn versions(case: &CaseId) -> [Option<&str>; 2] {
    [&case.challenger, &case.dataset].map(|part| part.as_ref()?.version.as_deref())
}

/// Keeps the cases whose newest row did not pass, and those that have none.
pub(crate) fn keep_unpassed(cases: &mut Vec<Case>, stored: &Snapshot) {
    let rows = by_case(stored);
    let passed = |row: &&Row| row.outcome.status == Status::Passed && !row.outcome.is_flagged();
    cases.retain(|case| !rows.get(&case.id).is_some_and(passed));
}

/// Keeps the cases that are not done with this build, these limits and the input files as they are
/// now, and counts them by their reason. The seed needs no check: each has its own table.
/// `passes_gates` is asked, in the order of the cases, about each row that would otherwise do.
pub(crate) fn keep_stale(
    cases: &mut Vec<Case>,
    stored: &Snapshot,
    fingerprint: &str,
    limits: Limits,
    root: &Path,
    mut passes_gates: impl FnMut(&Case, &Row) -> bool,
) -> BTreeMap<String, usize> {
    let rows = by_case(stored);
    let mut digests: HashMap<Arc<str>, Option<String>> = HashMap::new();
    let mut has_changed = |input: &&Input| {
        let now = digests
            .entry(input.path.clone())
            .or_insert_with(|| inputs::digest(&root.join(&*input.path)));
        now.as_deref() != Some(&input.digest)
    };
    let mut reason = |case: &Case| -> Option<String> {
        let Some(row) = rows.get(&case.id).filter(|row| row.outcome.status != Status::NotRun)
        else {
            return Some("not run yet".into());
        };
        if !row.outcome.status.is_ok() {
            Some(format!("the last status was `{}`", row.outcome.status))
        } else if row.outcome.is_flagged() {
            Some(GATED.into())
        } else if row.run.build.fingerprint != fingerprint {
            Some("the build has changed".into())
        } else if versions(&row.case) != versions(&case.id) {
            Some("a version has changed".into())
        } else if row.run.limits != limits {
            Some("the limits have changed".into())
        } else if let Some(input) = row.outcome.inputs.iter().find(&mut has_changed) {
            Some(format!("{} has changed", input.path))
        } else {
            (!passes_gates(case, row)).then(|| GATED.into())
        }
    };
    let mut reasons = BTreeMap::new();
    cases.retain(|case| {
        reason(case).map(|reason| *reasons.entry(reason).or_default() += 1).is_some()
    });
    reasons
}
