//! Tells a case that a run did not select from one that its suite does not have.

use std::collections::HashSet;

use super::{Roles, Schema, cases};
use crate::{Result, model::CaseId, results::Results};

impl Results {
    /// The rows, apart from those whose case is in the suite behind `other` but has no row there.
    pub(crate) fn selected_in(&self, other: &Self) -> Result<Self> {
        let partial = other.origin.as_ref().map(|origin| &origin.snapshot);
        let partial = partial.filter(|snapshot| snapshot.rows.len() < snapshot.catalog.len());
        let roles = Roles::find(self, &Schema::new()).ok().filter(|roles| roles.case.is_some());
        let Some((snapshot, roles)) = partial.zip(roles) else { return Ok(self.clone()) };

        let (known, lines) = (snapshot.catalog.index(), cases::lines_of(self, &roles)?);
        let selected: HashSet<_> = snapshot.rows.iter().map(|row| &row.case).collect();
        Ok(self.filter(|row| {
            let case = &lines[row.index].case;
            selected.contains(case) || known.find(case.key()).is_none()
        }))
    }

    /// The names of the cases here that the suite behind `other` does not have, where that is known.
    pub(crate) fn cases_unknown_to(&self, other: &Self) -> Vec<String> {
        let Some(origin) = &other.origin else { return Vec::new() };
        let known = origin.snapshot.catalog.index();
        // After a run with `--param`, only their rows tell of the cases that the suite declares.
        let held: HashSet<_> = origin.snapshot.rows.iter().map(|row| &row.case).collect();
        let is_unknown = |case: &CaseId| !held.contains(case) && known.find(case.key()).is_none();
        let unknown = self.cases().into_iter().filter(is_unknown);
        let mut names: Vec<_> = unknown.map(|case| case.name()).collect();
        names.dedup();
        names
    }

    /// The case of each row; none unless this is a suite's table with all its labels.
    pub(in crate::results) fn cases(&self) -> Vec<CaseId> {
        let roles = Roles::find(self, &Schema::new()).ok().filter(|roles| roles.case.is_some());
        let lines = roles.and_then(|roles| cases::lines_of(self, &roles).ok());
        lines.into_iter().flatten().map(|line| line.case).collect()
    }
}
