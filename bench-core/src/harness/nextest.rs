//! Running under cargo-nextest, which starts the suite once for each test.

use std::{collections::HashSet, env, fs, path::PathBuf, str::FromStr, thread, time::Duration};

use toml::{Table, Value};

use super::{libtest::Libtest, session::Session};
use crate::{
    Result,
    model::{Row, Status},
    plan::{Filter, SYNTHESIS},
    store::NEXTEST_CONFIGURATION as CONFIGURATION,
    store::Run,
};

/// How long `synthesis` gives the processes that started with it to show themselves.
const GRACE: Duration = Duration::from_millis(300);

pub(super) struct Nextest {
    /// What all the processes of one run of one suite share.
    pub run_key: String,
    pub attempt: u32,
    /// Differs between the processes that run at one time.
    pub slot: usize,
}

/// How the table falls short of a whole run.
pub(super) struct Gaps {
    /// For the table's readers.
    pub note: String,
    /// Set if rows may yet come, since nothing makes `synthesis` run last.
    pub objection: Option<String>,
}

fn variable<T: FromStr>(name: &str) -> Option<T> {
    env::var(format!("NEXTEST_{name}")).ok()?.parse().ok()
}

impl Nextest {
    pub fn detect(libtest: &Libtest) -> Option<Self> {
        let run: String = variable("RUN_ID")?;
        // A test that runs a suite passes nextest's variables on to it.
        let is_this_test = |name| variable::<String>("TEST_NAME").is_none_or(|test| test == name);
        if !matches!(&libtest.filters[..], [name] if libtest.exact && is_this_test(name.as_str())) {
            return None;
        }
        // The rounds of a stress run have one id, and so do the suites of a workspace.
        let [round, suite] = ["STRESS_CURRENT", "BINARY_ID"]
            .map(|name| variable::<String>(name).unwrap_or_default());
        Some(Self {
            run_key: format!("{run}-{round}-{suite}"),
            attempt: variable("ATTEMPT").unwrap_or(1),
            slot: variable("TEST_GLOBAL_SLOT").unwrap_or(0),
        })
    }

    /// Waits for the cases that are running, and says what the run lacks then.
    pub fn await_cases(&self, session: &Session) -> Result<Option<Gaps>> {
        let runs_last = synthesis_runs_last();
        let run = self.idle_run(session, runs_last);
        let rows = run.as_ref().map(Run::snapshot).transpose()?.unwrap_or_default().rows;
        let note = shortfall(session, &rows, runs_last)?;
        if let Some(run) = run.filter(|_| runs_last || note.is_none()) {
            run.close(&mut run.provenance()?, rows.iter().map(|row| &row.outcome))?;
        }
        Ok(note.map(|note| {
            let advice = format!("To run `{SYNTHESIS}` last, put this in .config/nextest.toml");
            let objection = (!runs_last).then(|| format!("{note}. {advice}:\n\n{CONFIGURATION}"));
            Gaps { note, objection }
        }))
    }

    /// The shared run, at a moment when no process is writing to it.
    fn idle_run(&self, session: &Session, runs_last: bool) -> Option<Run> {
        if !runs_last {
            thread::sleep(GRACE);
        }
        let run = session.store.shared_run(&self.run_key)?;
        while run.is_running() {
            thread::sleep(GRACE);
        }
        Some(run)
    }
}

/// Why `rows` are not the last word on every case, if they are not.
fn shortfall(session: &Session, rows: &[Row], runs_last: bool) -> Result<Option<String>> {
    let finished = rows.iter().filter(|row| row.outcome.status != Status::NotRun);
    let cases: HashSet<_> = finished.clone().map(|row| &row.case).collect();
    let expected = session.plan.select(&Filter::default(), session.settings())?.cases;
    let missing = expected.iter().filter(|case| !cases.contains(&case.id)).count();
    if missing > 0 {
        return Ok(Some(format!(
            "this nextest run is partial: {missing} of {} cases had not run when the table was \
             written, and their rows are from earlier runs or absent",
            expected.len()
        )));
    }
    let may_retry = !runs_last && variable("TOTAL_ATTEMPTS").is_some_and(|total: u32| total > 1);
    let failed = finished.filter(|row| !row.outcome.status.is_ok()).count();
    Ok((may_retry && failed > 0).then(|| {
        format!(
            "this nextest run may be partial: {failed} of {} cases had failed when the table was \
             written, and a retry may have replaced their rows since",
            cases.len()
        )
    }))
}

/// Whether the workspace's configuration holds `synthesis` back until the other tests have ended.
/// If so, a case that has not run by then was filtered out.
fn synthesis_runs_last() -> bool {
    let root: PathBuf = variable("WORKSPACE_ROOT").unwrap_or_default();
    let text = fs::read_to_string(root.join(".config/nextest.toml")).unwrap_or_default();
    holds_synthesis_back(&text, &variable::<String>("PROFILE").unwrap_or_default())
}

fn holds_synthesis_back(configuration: &str, profile: &str) -> bool {
    let configuration: Table = configuration.parse().unwrap_or_default();
    let overrides = |name| configuration.get("profile")?.get(name)?.get("overrides")?.as_array();
    let is_for_synthesis = |it: &&Value| {
        it.get("filter").and_then(Value::as_str).is_some_and(|filter| filter.contains(SYNTHESIS))
    };
    let overrides = [profile, "default"].into_iter().filter_map(overrides).flatten();
    // For each key, the first override that sets it wins.
    let setting = |key| overrides.clone().filter(is_for_synthesis).find_map(|it| it.get(key));
    setting("priority").and_then(Value::as_integer).is_some_and(|priority| priority < 0)
        && setting("threads-required").and_then(Value::as_str) == Some("num-test-threads")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_override_that_applies_holds_synthesis_back() {
        let for_ci = CONFIGURATION.replace("profile.default", "profile.ci");
        assert!(holds_synthesis_back(CONFIGURATION, "default"));
        assert!(holds_synthesis_back(CONFIGURATION, "ci"));
        assert!(holds_synthesis_back(&for_ci, "ci"));
        assert!(!holds_synthesis_back(&for_ci, "default"));
        for (part, other) in [("-100", "100"), ("\"num-test-threads\"", "1"), ("^synthesis", "^x")]
        {
            assert!(!holds_synthesis_back(&CONFIGURATION.replace(part, other), "default"));
        }
    }
}
