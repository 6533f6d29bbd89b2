//! Regression gates: accepted values, and values that are watched against their own past.

mod band;
mod baseline;
mod file;
mod history;
pub(crate) mod notebook;
mod plot;
mod timeline;
mod tolerance;
mod watch;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

pub(crate) use band::Rule;
pub(crate) use history::{Log, Source, Verdict};
pub(crate) use plot::histories;
pub(crate) use timeline::Timelines;
pub(crate) use tolerance::excess;

use crate::{
    Result,
    model::{CaseId, Catalog, Outcome, Protocol, Provenance, Row, Snapshot, Status, TableName},
    results::wording::count,
    store::{RunPlan, Store},
};
use baseline::{Baseline, Changes};
use watch::Watcher;

/// The folder, beside a package's manifest, that holds the gates' files for each suite.
pub(crate) const BASELINES_FOLDER: &str = "baselines";

/// Where the gates of one table keep their files, and how they test a watched value.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    /// A file.
    pub baseline: PathBuf,
    /// A folder, with a file for each history.
    pub history: PathBuf,
    pub rule: Rule,
}

impl Setup {
    /// `history` is what `--history` says, and `root` is the package's folder.
    pub fn new(
        root: &Path,
        suite: &str,
        table: &TableName,
        history: Option<&Path>,
        rule: Rule,
    ) -> Self {
        let folder = root.join(BASELINES_FOLDER).join(suite);
        let baseline = folder.join(table.stem("baseline") + ".jsonl");
        let history = history.map_or(folder, |history| root.join(history));
        Self { baseline, history: history.join(table.stem("history")), rule }
    }

    /// The setup that a stored run had.
    pub fn of_run(root: &Path, run: &Provenance) -> Self {
        let setting = |key: &str| run.settings.get(key)?.last().map(String::as_str);
        let is_off = |text: &str| ["n", "no", "f", "false", "off", "0"].contains(&text);
        let rule = Rule {
            sigmas: (setting("watch-sigmas").and_then(|text| text.parse().ok()))
                .unwrap_or(Rule::default().sigmas),
            is_plain: setting("watch-plain").is_some_and(|text| !is_off(&text.to_lowercase())),
            window: setting("watch-window").and_then(|text| text.parse().ok()),
        };
        Self::new(root, &run.suite, &run.table, setting("history").map(Path::new), rule)
    }

    /// The names of the accepted cases that the suite no longer has.
    pub fn vanished(&self, plan: &RunPlan) -> Result<Vec<String>> {
        let baseline = Baseline::read(&self.baseline, None)?;
        Ok(baseline.map(|baseline| baseline.outside(declared(plan))).unwrap_or_default())
    }

    /// Takes the [`vanished`](Self::vanished) cases with these names out of the baseline.
    pub fn drop_vanished(&self, plan: &RunPlan, names: &[String]) -> Result<()> {
        baseline::drop_outside(&self.baseline, declared(plan), names)
    }
}

/// The suite's own cases, whatever `--param` and `--repeats` made of them for one run.
fn declared(plan: &RunPlan) -> &Catalog {
    plan.declared.as_ref().unwrap_or(&plan.catalog)
}

/// Judges the outcomes of some cases, or accepts them.
pub(crate) struct Gates {
    setup: Setup,
    baseline: Option<Baseline>,
    /// `Some` if the outcomes are being accepted.
    changes: Option<Changes>,
    /// The cases that only `--param` or `--repeats` has made.
    ad_hoc: HashSet<CaseId>,
    watcher: Watcher,
}

impl Gates {
    /// Fails if the baseline cannot be read.
    pub fn open(setup: Setup, plan: &RunPlan, cases: &[&CaseId], accepts: bool) -> Result<Self> {
        let only = if let [only] = cases { Some(*only) } else { None };
        let baseline = Baseline::read(&setup.baseline, only)?;
        let declared = plan.declared.as_ref().filter(|_| accepts || baseline.is_some());
        let ad_hoc = declared.map(|declared| {
            let index = declared.index();
            cases.iter().copied().filter(|case| index.find(case.key()).is_none()).cloned().collect()
        });
        Ok(Self {
            watcher: Watcher::new(&setup, Timelines::of(plan), accepts),
            changes: accepts.then(Changes::default),
            ad_hoc: ad_hoc.unwrap_or_default(),
            baseline,
            setup,
        })
    }

    pub fn timelines(&self) -> &Timelines {
        &self.watcher.timelines
    }

    /// Says that other processes run the other cases, so that an earlier date may be yet to come.
    pub fn expect_other_processes(&mut self) {
        self.watcher.may_defer = true;
    }

    /// Replaces the outcome's findings. Watched values that pass join their histories at once.
    pub fn judge(
        &mut self,
        case: &CaseId,
        protocol: &Protocol,
        outcome: &mut Outcome,
        run: &Provenance,
    ) {
        self.judge_with(case, protocol, outcome, Some(run));
    }

    /// Without the `run`, the histories are left alone.
    fn judge_with(
        &mut self,
        case: &CaseId,
        protocol: &Protocol,
        outcome: &mut Outcome,
        run: Option<&Provenance>,
    ) {
        if !outcome.status.is_ok() {
            return;
        }
        let is_ad_hoc = !self.ad_hoc.is_empty() && self.ad_hoc.contains(case);
        let mut findings = Vec::new();
        match (&mut self.changes, &self.baseline) {
            (Some(_), _) if is_ad_hoc => {}
            (Some(changes), _) => changes.take(case, protocol, outcome),
            (None, Some(baseline)) => findings = baseline.check(case, protocol, outcome, is_ad_hoc),
            (None, None) => {}
        }
        outcome.is_untested = false;
        if let Some(run) = run
            && outcome.status == Status::Passed
            && !protocol.watched.is_empty()
        {
            match self.watcher.check(case, protocol, outcome, run) {
                Ok(Some(more)) => findings.extend(more),
                Ok(None) => outcome.is_untested = true,
                Err(error) => findings.push(Finding { sheet: 0, text: format!("{error:#}") }),
            }
        }
        for (place, sheet) in outcome.sheets_mut().enumerate() {
            let own = findings.iter().filter(|finding| finding.sheet == place);
            let text = own.map(|finding| &*finding.text).collect::<Vec<_>>().join("; ");
            sheet.gate = (!text.is_empty()).then(|| text.into());
        }
    }

    /// Writes what was accepted, and returns what the user should know.
    pub fn close(self) -> Result<Vec<String>> {
        let mut notes = self.watcher.notes();
        let Some(changes) = self.changes else { return Ok(notes) };
        let changed = changes.write(&self.setup.baseline)?;
        if self.setup.baseline.exists() {
            let file = self.setup.baseline.display();
            notes.push(format!("accepted: {} changed in {file}", count(changed, "case")));
        }
        if !self.ad_hoc.is_empty() {
            notes.push(format!(
                "not accepted: {} that only --param or --repeats made; to gate such cases, declare \
                 them in the code or in bench.toml",
                count(self.ad_hoc.len(), "case")
            ));
        }
        Ok(notes)
    }

    /// Under `--accept`, makes sure that the baseline has these rows, and leaves the histories alone.
    pub fn accept_again<'a>(
        mut self,
        rows: impl Iterator<Item = (&'a Protocol, &'a Row)>,
    ) -> Result<()> {
        if self.changes.is_some() {
            for (protocol, row) in rows {
                self.judge_with(&row.case, protocol, &mut row.outcome.clone(), None);
            }
        }
        self.close().map(drop)
    }

    /// Judges the table's rows at `places` again, journals the findings that have changed, and closes.
    pub fn revise(
        mut self,
        store: &Store,
        snapshot: &mut Snapshot,
        places: &[usize],
    ) -> Result<Vec<String>> {
        let verdict = |row: &Row| {
            (row.outcome.is_untested, row.outcome.sheets().map(|it| it.gate.clone()).collect())
        };
        let mut amended: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for &place in places {
            let row = &mut snapshot.rows[place];
            let Some(protocol) = protocol_of(&snapshot.protocols, &row.case) else { continue };
            let before: (bool, Vec<_>) = verdict(row);
            // A value that passed is in its history already, which may have moved on since.
            let run = row.outcome.is_flagged().then_some(&*row.run);
            self.judge_with(&row.case, protocol, &mut row.outcome, run);
            if verdict(row) != before {
                amended.entry(row.run.run.clone()).or_default().push(place);
            }
        }
        let notes = self.close()?;
        for (run, places) in amended {
            store.run(&run).amend(places.iter().map(|&place| &snapshot.rows[place]))?;
        }
        Ok(notes)
    }

    /// Whether the baseline has a row of this case.
    pub fn has_accepted(&self, case: &CaseId) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| !baseline.rows_of(case.key()).is_empty())
    }
}

/// What is wrong with one of an outcome's sheets.
struct Finding {
    /// A place in [`Outcome::sheets`].
    sheet: usize,
    text: String,
}

fn protocol_of<'a>(protocols: &'a [Arc<Protocol>], case: &CaseId) -> Option<&'a Protocol> {
    protocols.iter().find(|protocol| protocol.name == case.protocol.name).map(|it| &**it)
}

/// ` under the setting ef=40`, from a setting's suffix; nothing where there is no setting.
fn under(setting: &str) -> String {
    setting.replacen('-', " under the setting ", 1)
}
