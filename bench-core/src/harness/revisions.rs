//! The settings that involve another commit: `--since` and `--against`, and being that other commit.

use std::{
    collections::HashSet,
    env,
    fs::File,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use anyhow::{Context, ensure};

use super::{
    FAILURE,
    config::Config,
    invocation::Invocation,
    narrowing::say_reasons,
    say,
    session::{INTERRUPTED, Session},
};
use crate::{
    Result,
    model::{CaseId, Snapshot, Status},
    os,
    plan::{Filter, Ignored, Overrides, Plan, Selection},
    provenance,
    results::{Markup, wording::count},
    revision::{Against, Since, errand},
};

/// The cases that a replay or `--against` asks for, if this process is its other side.
pub(super) fn errand_filter(invocation: &mut Invocation) -> Result<Option<Filter>> {
    if !invocation.libtest.errand {
        return Ok(None);
    }
    let patterns = errand::receive()?;
    // A `--param` may be for an item that this commit does not have.
    invocation.settings.param.retain(|param| {
        Plan::build(&Overrides { params: vec![param.clone()], repeats: None }, false).is_ok()
    });
    Ok(Some(Filter { patterns, exact: true, ignored: Ignored::Include, ..Filter::default() }))
}

/// What `--against` is to compare, once today's side has run.
pub(super) struct Pending {
    against: Against,
    cases: HashSet<CaseId>,
}

/// An empty value switches off what `bench.toml` or a variable has set.
fn given(revision: &Option<String>) -> Option<&str> {
    revision.as_deref().filter(|revision| !revision.is_empty())
}

impl Session {
    fn newest_rows(&self) -> Result<Snapshot> {
        self.store.table(&self.suite.name, &self.invocation.table(), &self.run_plan()?, None)
    }

    /// Applies `--since`. Under nextest, the listing has done so.
    pub(super) fn keep_affected(&self, selection: &mut Selection) -> Result<()> {
        let Some(revision) = given(&self.settings().since).filter(|_| self.nextest.is_none())
        else {
            return Ok(());
        };
        let outputs = self.outputs();
        let since = Since {
            suite: &self.suite,
            plan: &self.plan,
            stored: &self.newest_rows()?,
            outputs: &outputs.iter().map(AsRef::as_ref).collect::<Vec<&Path>>(),
            settings: &Config::paths(&self.suite.root),
            baselines: &self.suite.baselines(),
        };
        let selected = count(selection.cases.len(), "case");
        let reasons = since.keep_affected(revision, &mut selection.cases).context("--since")?;
        let kept = selection.cases.len();
        say(format_args!("--since {revision}: the changes can affect {kept} of {selected}"));
        say_reasons(&reasons);
        Ok(())
    }

    /// Checks `--against` before any case runs.
    pub(super) fn plan_comparison(&self, selection: &Selection) -> Result<Option<Pending>> {
        let settings = self.settings();
        let Some(revision) = given(&settings.against) else {
            let is_asked =
                settings.fail_on_move && self.invocation.explicit.contains_key("fail-on-move");
            ensure!(!is_asked, "--fail-on-move needs a commit to compare with; add --against REF");
            return Ok(None);
        };
        ensure!(
            self.nextest.is_none(),
            "--against compares whole runs, and nextest runs each case alone; use `cargo test`"
        );
        ensure!(
            !(settings.slurm || settings.attach || settings.cancel),
            "--against runs both sides on this machine; leave out Slurm"
        );
        let against = Against::find(revision, &self.suite.root);
        let cases = selection.cases.iter().map(|case| case.id.clone()).collect();
        Ok(Some(Pending { against: against.context("--against")?, cases }))
    }

    /// Runs the other side of `--against`. `code` is what today's side has earned.
    pub(super) fn compare(&self, pending: Option<Pending>, code: ExitCode) -> Result<ExitCode> {
        let Some(Pending { against, cases }) = pending else { return Ok(code) };
        let interrupted = || {
            say("--against was interrupted, so nothing is compared");
            Ok(ExitCode::from(INTERRUPTED))
        };
        if os::interruption().is_some() {
            return interrupted();
        }
        os::catch_interruptions();
        let (mut today, build) = (self.newest_rows()?, provenance::fingerprint()?);
        today.rows.retain(|row| {
            let is_current =
                row.outcome.status != Status::NotRun && row.run.build.fingerprint == build;
            is_current && cases.contains(&row.case)
        });
        if today.rows.is_empty() {
            let message = "--against: no case has run, so there is nothing to compare";
            say(message);
            append_to_step_summary(&format!("\n{message}\n"))?;
            return Ok(code);
        }
        let left_out = cases.len() - today.rows.len();
        let mut known = self.plan.catalog.clone();
        if self.settings().overrides() != Overrides::default() {
            known.0.extend(Plan::build(&Overrides::default(), false)?.catalog.0);
        }
        let flags = Against::flags(&self.invocation.effective, self.invocation.libtest.threads());
        let (known, is_whole) = (known.index(), !self.selects_a_part());
        let has_vanished = |case: &CaseId| {
            is_whole && known.find(case.key()).is_none() && self.filter.admits(&case.name(), false)
        };
        let compared = against.compare(today, &flags, &self.plan, &has_vanished, &self.store);
        let mut findings = match compared {
            Err(_) if os::interruption().is_some() => return interrupted(),
            findings => findings?,
        };
        if left_out > 0 {
            findings.notes.push(format!("left out, as not run: {}", count(left_out, "case")));
        }

        let folder = findings.folder.display();
        let text = format!("{}\nBoth tables are in {folder}", findings.render(Markup::Terminal));
        match self.invocation.libtest.is_for_machines() {
            true => say(text),
            false => drop(writeln!(io::stdout(), "{text}")),
        }
        append_to_step_summary(&findings.render(Markup::Markdown))?;
        if self.settings().fail_on_move && findings.has_moved {
            say("error: --fail-on-move: the results have moved");
            return Ok(ExitCode::from(FAILURE));
        }
        Ok(code)
    }
}

fn append_to_step_summary(markdown: &str) -> Result<()> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let summary = File::options().append(true).create(true).open(&path);
    (summary.and_then(|mut summary| summary.write_all(markdown.as_bytes())))
        .with_context(|| format!("cannot write GITHUB_STEP_SUMMARY, {}", path.display()))
}
