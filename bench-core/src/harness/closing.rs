//! The end of a run: the table, the report, and the tests that come after the cases.

use std::{sync::Arc, time::Instant};

use anyhow::Context;

use super::{
    reporter::{Finding, Verdict},
    session::Session,
};
use crate::{
    Result, gate,
    model::Snapshot,
    plan::{self, Filter, Ignored, SYNTHESIS, catch_panic},
    report,
    results::Results,
    store::{FreshRun, RunPlan},
    suite::{Origin, Synthesis},
};

/// A test that runs after the cases: one of the user's, or `synthesis` itself.
pub(super) struct Closer {
    pub name: String,
    function: Option<&'static Synthesis>,
}

impl Closer {
    pub fn select(filter: &Filter) -> Result<Vec<Self>> {
        let own =
            plan::syntheses()?.into_iter().map(|(name, it)| Self { name, function: Some(it) });
        let all = own.chain([Self { name: SYNTHESIS.to_owned(), function: None }]);
        let is_selected = |closer: &Self| {
            let is_asked_for = closer.origin().is_some_and(|origin| filter.asks_for(origin));
            filter.ignored != Ignored::Only && filter.admits(&closer.name, is_asked_for)
        };
        Ok(all.filter(is_selected).collect())
    }

    pub fn origin(&self) -> Option<&'static Origin> {
        self.function.map(|function| &function.origin)
    }
}

struct Refreshed {
    snapshot: Arc<Snapshot>,
    summary: String,
    /// What makes `synthesis` fail although the table was written.
    objections: Vec<String>,
    /// What the gates found that belongs to no test but `synthesis` itself.
    findings: Vec<String>,
}

pub(super) struct Closing<'a> {
    session: &'a Session,
    /// The run that this process has made.
    pub fresh: Option<(RunPlan, FreshRun)>,
    /// How many of its cases did not get to run.
    pub unfinished: usize,
    /// What fails the command, apart from its tests.
    pub problems: Vec<String>,
    /// What to print before the summary.
    pub preface: String,
    refreshed: Option<Result<Refreshed, String>>,
}

impl<'a> Closing<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self {
            session,
            fresh: None,
            unfinished: 0,
            problems: Vec::new(),
            preface: String::new(),
            refreshed: None,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.unfinished == 0
    }

    /// Writes the table and the report, unless a test has done so. A failure is one of the problems.
    pub fn refresh(&mut self) {
        if self.refreshed.is_none() {
            let problems = match self.refreshed() {
                Ok(refreshed) => refreshed.objections.clone(),
                Err(error) => vec![error.clone()],
            };
            self.problems.extend(problems);
        }
    }

    fn refreshed(&mut self) -> &Result<Refreshed, String> {
        let (is_complete, session, fresh) = (self.is_complete(), self.session, &mut self.fresh);
        self.refreshed.get_or_insert_with(|| {
            session.publish(fresh.take(), is_complete).map_err(|error| format!("{error:#}"))
        })
    }

    /// The table is written before any of the user's code runs, which may never return.
    pub fn run(&mut self, closer: &Closer) -> Verdict {
        let (since, is_shard) = (Instant::now(), self.session.settings().shard.is_some());
        let finding = match (self.refreshed(), closer.function) {
            (Err(error), _) => Finding::Failed(error.clone()),
            (Ok(Refreshed { objections, .. }), _) if !objections.is_empty() => {
                Finding::Failed(objections.join("\n"))
            }
            (Ok(Refreshed { findings, .. }), None) if !findings.is_empty() => {
                Finding::Failed(findings.join("\n"))
            }
            (Ok(_), None) => Finding::Passed,
            (Ok(_), Some(_)) if is_shard => {
                Finding::Ignored("a shard has only a part of the table; run it after merge".into())
            }
            (Ok(Refreshed { snapshot, .. }), Some(function)) => {
                let results = Results::from_snapshot(snapshot.clone());
                match catch_panic(|| (function.run)(&results)) {
                    Ok(()) => Finding::Passed,
                    Err(error) if error.is::<crate::Skip>() => Finding::Ignored(error.to_string()),
                    Err(error) => Finding::Failed(format!("{}: {error:#}", function.origin)),
                }
            }
        };
        Verdict { time: since.elapsed(), ..finding.into() }
    }

    pub fn summary(&self) -> String {
        let table =
            self.refreshed.iter().flatten().map(|it| format!("{}\n", it.summary.trim_end()));
        self.preface.clone() + &table.collect::<String>()
    }
}

impl Session {
    fn publish(&self, fresh: Option<(RunPlan, FreshRun)>, is_complete: bool) -> Result<Refreshed> {
        let (plan, fresh) = fresh.unzip();
        let plan = plan.map_or_else(|| self.run_plan(), Ok)?;
        let gaps =
            self.nextest.as_ref().map(|nextest| nextest.await_cases(self)).transpose()?.flatten();
        if fresh.is_none() {
            self.store.check_owner(&self.suite.name)?;
        }
        let _lock = self.store.lock()?;
        let mut snapshot =
            self.store.table(&self.suite.name, &self.invocation.table(), &plan, fresh)?;
        snapshot.notes.extend(gaps.iter().map(|gaps| gaps.note.clone()));
        let findings = if is_complete { self.review(&plan, &mut snapshot) } else { Vec::new() };
        let histories = gate::histories(&self.gate_setup(), &plan, &snapshot);
        let published = report::publish(&snapshot, self.store.dir(), &histories);
        let summary = published.context("the rows are in the journals, and the `synthesis` test rebuilds the table from them")?.to_string();
        let objections = gaps.and_then(|gaps| gaps.objection).into_iter().collect();
        Ok(Refreshed { snapshot: Arc::new(snapshot), summary, objections, findings })
    }
}
