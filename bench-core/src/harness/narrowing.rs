//! The settings that leave out selected cases because of what happened before.

use std::collections::BTreeMap;

use super::{say, session::Session};
use crate::{
    Result,
    plan::{self, Selection},
    provenance,
};

/// How many reasons are listed. Each changed file is one.
const REASONS_SHOWN: usize = 20;

/// Lists how many cases run for each reason.
pub(super) fn say_reasons(reasons: &BTreeMap<String, usize>) {
    for (reason, count) in reasons.iter().take(REASONS_SHOWN) {
        say(format_args!("{count:>8}: {}", crate::model::escape_controls(reason)));
    }
    if reasons.len() > REASONS_SHOWN {
        say(format_args!(
            "{:>8}: other reasons",
            reasons.values().skip(REASONS_SHOWN).sum::<usize>()
        ));
    }
}

impl Session {
    pub(super) fn narrow(&mut self, selection: &mut Selection) -> Result<()> {
        let (resume, failed) = (self.settings().resume, self.settings().failed);
        if !(resume || failed) || selection.cases.is_empty() {
            return Ok(());
        }
        if failed && !self.invocation.explicit.contains_key("seed") {
            self.adopt_last_seed()?;
        }
        let stored = self.store.table(
            &self.suite.name,
            &self.invocation.table(),
            &self.run_plan()?,
            None,
        )?;
        stored.notes.iter().for_each(|note| say(format_args!("note: {note}")));
        let cases = &mut selection.cases;
        let selected = cases.len();
        if failed {
            plan::keep_unpassed(cases, &stored);
            say(format_args!(
                "--failed: {} of {selected} cases have not passed, with seed {}",
                cases.len(),
                self.invocation.seed()
            ));
        }
        if resume {
            let (before, limits) = (cases.len(), self.settings().limits());
            let mut gates = self.gatekeeper(cases)?;
            let is_listing = self.invocation.libtest.list;
            let reasons = plan::keep_stale(
                cases,
                &stored,
                &provenance::fingerprint()?,
                limits,
                &self.suite.root,
                |case, row| gates.clears(case, row, is_listing),
            );
            say(format_args!(
                "--resume: {} of {before} cases are done; {} will run",
                before - cases.len(),
                cases.len()
            ));
            say_reasons(&reasons);
            if !is_listing && cases.len() < before {
                gates.close()?;
            }
        }
        Ok(())
    }

    /// Takes the seed of the newest run under the same constraint.
    fn adopt_last_seed(&mut self) -> Result<()> {
        let constraint = self.settings().constraint.as_deref().unwrap_or("none");
        let mut runs = self.store.runs()?.into_iter().filter_map(|run| run.provenance().ok());
        let last = runs.find(|run| {
            let its = run
                .settings
                .get("constraint")
                .and_then(|names| names.last())
                .filter(|name| !name.is_empty());
            its.map_or("none", String::as_str) == constraint
        });
        if let Some(last) = last.filter(|last| last.seed != self.invocation.seed()) {
            self.invocation.set_seed(last.seed);
        }
        Ok(())
    }
}
