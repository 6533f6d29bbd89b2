//! Tells a case that a run did not select from one that its suite does not have.

use std::collections::HashSet;

use super::{Roles, Schema, cases};
use crate::{Result, results::Results};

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
        let roles = Roles::find(self, &Schema::new()).ok().filter(|roles| roles.case.is_some());
        let lines = roles.and_then(|roles| cases::lines_of(self, &roles).ok());
        let Some((origin, lines)) = other.origin.as_ref().zip(lines) else { return Vec::new() };
        let known = origin.snapshot.catalog.index();
        let unknown = lines.iter().filter(|line| known.find(line.case.key()).is_none());
        let mut names: Vec<_> = unknown.map(|line| line.case.name()).collect();
        names.dedup();
        names
    }
}
