//! What the gates are given for one case, and what they make of it.

use std::mem;

use crate::model::{CaseId, Outcome, Protocol, Provenance, Row};

/// One outcome before the gates.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub case: &'a CaseId,
    pub protocol: &'a Protocol,
    pub outcome: &'a Outcome,
    pub run: &'a Provenance,
}

impl<'a> Trial<'a> {
    pub fn of(row: &'a Row, protocol: &'a Protocol) -> Self {
        Self { case: &row.case, protocol, outcome: &row.outcome, run: &row.run }
    }
}

/// What is wrong with one of an outcome's sheets.
pub(super) struct Finding {
    /// A place in [`Outcome::sheets`].
    sheet: usize,
    text: String,
    needs_mending: bool,
}

impl Finding {
    /// One that accepting the case clears.
    pub fn moved(sheet: usize, text: String) -> Self {
        Self { sheet, text, needs_mending: false }
    }

    /// One that it does not.
    pub fn unsound(sheet: usize, text: String) -> Self {
        Self { sheet, text, needs_mending: true }
    }
}

#[derive(Default)]
pub(super) struct Ruling {
    pub findings: Vec<Finding>,
    /// Whether the case is left to `synthesis`.
    pub is_deferred: bool,
}

impl Ruling {
    /// Replaces the outcome's findings, and returns whether that changed it.
    pub fn write_to(self, outcome: &mut Outcome) -> bool {
        outcome.needs_mending = self.findings.iter().any(|finding| finding.needs_mending);
        let mut is_changed =
            mem::replace(&mut outcome.is_untested, self.is_deferred) != self.is_deferred;
        for (place, sheet) in outcome.sheets_mut().enumerate() {
            let own = self.findings.iter().filter(|finding| finding.sheet == place);
            let text = own.map(|finding| &*finding.text).collect::<Vec<_>>().join("; ");
            let gate = (!text.is_empty()).then(|| text.into());
            is_changed |= sheet.gate != gate;
            sheet.gate = gate;
        }
        is_changed
    }
}
