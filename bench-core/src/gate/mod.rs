//! Regression gates: accepted values, and values that are watched against their own past.

mod band;
mod baseline;
mod file;
mod history;
pub(crate) mod notebook;
mod plot;
mod ruling;
mod timeline;
mod tolerance;
mod watch;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::builder::{BoolishValueParser, TypedValueParser};

pub(crate) use band::Rule;
pub(crate) use baseline::Accepted;
pub(crate) use history::{Log, Source, Verdict};
pub(crate) use plot::histories;
pub(crate) use timeline::Timelines;
pub(crate) use tolerance::excess;

use crate::{
    Result,
    model::{
        BASELINES_FOLDER, CaseId, Catalog, Outcome, Protocol, Provenance, Row, Snapshot, Status,
        TableName,
    },
    results::wording::count,
    store::{RunPlan, Store},
};
use baseline::{Baseline, Changes};
use ruling::{Finding, Ruling, Trial};
use watch::Watcher;

/// The note of gates that have passed over a timing.
pub(crate) const TIMINGS_LEFT_ALONE: &str = "timings from an unoptimised build are neither gated \
    nor watched nor accepted; `cargo bench` and `cargo test --release` do all three";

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
        let rule = Rule {
            sigmas: (setting("watch-sigmas").and_then(|text| text.parse().ok()))
                .unwrap_or(Rule::default().sigmas),
            is_plain: is_switched_on(run, "watch-plain"),
            window: setting("watch-window").and_then(|text| text.parse().ok()),
        };
        Self::new(root, &run.suite, &run.table, setting("history").map(Path::new), rule)
    }

    /// Whether another table of the suite has a baseline, and this one has none.
    pub fn lacks_own_baseline(&self) -> bool {
        let files = self.baseline.parent().and_then(|folder| folder.read_dir().ok());
        let mut names = files.into_iter().flatten().flatten().map(|file| file.file_name());
        !self.baseline.exists() && names.any(|name| name.to_string_lossy().starts_with("baseline"))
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

/// Whether a stored run had the switch with this key.
pub(crate) fn is_switched_on(run: &Provenance, key: &str) -> bool {
    let parse = |text: &String| {
        BoolishValueParser::new().parse_ref(&clap::Command::default(), None, text.as_ref()).ok()
    };
    run.settings.get(key).and_then(|texts| parse(texts.last()?)) == Some(true)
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
    /// The cases that the user has named in full.
    named: HashSet<String>,
    watcher: Watcher,
    has_passed_over_timings: bool,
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
            named: HashSet::new(),
            has_passed_over_timings: false,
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

    /// Lets the cases with these names be accepted as skipping, which drops their rows. Any other
    /// keeps them: it may skip only on this machine.
    pub fn allow_dropping(&mut self, names: impl IntoIterator<Item = String>) {
        self.named.extend(names);
    }

    /// Whether they have anything to do with the cases of this protocol.
    pub fn concern(&self, protocol: &Protocol) -> bool {
        self.uses_baseline() || !protocol.watched.is_empty()
    }

    fn uses_baseline(&self) -> bool {
        self.changes.is_some() || self.baseline.is_some()
    }

    /// Replaces the outcome's findings. Watched values that pass join their histories at once.
    pub fn judge(
        &mut self,
        case: &CaseId,
        protocol: &Protocol,
        outcome: &mut Outcome,
        run: &Provenance,
    ) {
        let ruling = self.rule(Trial { case, protocol, outcome, run }, true);
        ruling.write_to(outcome);
    }

    /// Judges or accepts a stored row as if it had just run, and returns whether it passes.
    pub fn clear(&mut self, row: &Row, protocol: &Protocol) -> bool {
        let Ruling { findings, is_deferred } = self.rule(Trial::of(row, protocol), true);
        findings.is_empty() && !is_deferred
    }

    /// Whether [`clear`](Self::clear) is sure to pass the row and to write nothing.
    pub fn is_settled(&mut self, row: &Row, protocol: &Protocol) -> bool {
        self.changes.is_none() && protocol.watched.is_empty() && self.clear(row, protocol)
    }

    /// The histories are left alone unless it `watches`.
    fn rule(&mut self, trial: Trial, watches: bool) -> Ruling {
        let mut ruling = Ruling::default();
        if !trial.outcome.status.is_ok() || !self.concern(trial.protocol) {
            return ruling;
        }
        self.has_passed_over_timings = self.has_passed_over_timings || self.passes_over(trial);
        ruling.findings = self.meet_baseline(trial);
        if watches && trial.outcome.status == Status::Passed {
            match self.watcher.check(trial) {
                Ok(Some(more)) => ruling.findings.extend(more),
                Ok(None) => ruling.is_deferred = true,
                Err(error) => ruling.findings.push(Finding::unsound(0, format!("{error:#}"))),
            }
        }
        ruling
    }

    fn meet_baseline(&mut self, trial: Trial) -> Vec<Finding> {
        if !self.ad_hoc.is_empty() && self.ad_hoc.contains(trial.case) {
            return Vec::new();
        }
        if let Some(changes) = &mut self.changes
            && (trial.outcome.status == Status::Passed || self.named.contains(&trial.case.name()))
        {
            changes.take(trial);
            return Vec::new();
        }
        self.baseline.as_ref().map(|baseline| baseline.check(trial)).unwrap_or_default()
    }

    /// Whether it has a timing that an optimised build would have had gated or watched.
    fn passes_over(&self, Trial { protocol, outcome, run, .. }: Trial) -> bool {
        let has_timing = |sheet| {
            let mut gated = tolerance::gated(protocol, outcome, sheet, &run.build);
            (self.uses_baseline() && gated.any(|(_, value)| value.is_none()))
                || protocol.watched.iter().any(|name| watch::is_timing(outcome, sheet, name))
        };
        !run.build.is_optimized() && outcome.sheets().any(has_timing)
    }

    /// Writes what was accepted, and returns what the user should know.
    pub fn close(self) -> Result<Vec<String>> {
        let mut notes = self.watcher.notes();
        notes.extend(self.has_passed_over_timings.then(|| TIMINGS_LEFT_ALONE.to_owned()));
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
                self.rule(Trial::of(row, protocol), false);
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
        let newest = snapshot.runs.first().map(|run| run.run.clone());
        let mut amended: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for &place in places {
            let row = &mut snapshot.rows[place];
            let Some(protocol) = protocol_of(&snapshot.protocols, &row.case) else { continue };
            // An older value that passed is in its history already, which may have moved on since.
            let watches = row.outcome.is_flagged() || Some(&row.run.run) == newest.as_ref();
            let mut ruling = self.rule(Trial::of(row, protocol), watches);
            // Its own test has passed, so `synthesis` must fail for it on every attempt.
            ruling.is_deferred |= row.outcome.is_untested && !ruling.findings.is_empty();
            if ruling.write_to(&mut row.outcome) {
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

fn protocol_of<'a>(protocols: &'a [Arc<Protocol>], case: &CaseId) -> Option<&'a Protocol> {
    protocols.iter().find(|protocol| protocol.name == case.protocol.name).map(|it| &**it)
}
