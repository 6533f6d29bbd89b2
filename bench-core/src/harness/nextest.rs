//! Running under cargo-nextest, which starts the suite once for each test.

use std::{collections::HashSet, env, fs, path::PathBuf, thread, time::Duration};

use super::{libtest::Libtest, session::Session};
use crate::{
    Result,
    model::Status,
    plan::{Filter, SYNTHESIS},
};

/// How long `synthesis` gives the processes that started with it to show themselves.
const GRACE: Duration = Duration::from_millis(300);

pub(super) struct Nextest {
    /// What all the processes of one run share.
    pub run_key: String,
    pub attempt: u32,
    /// Differs between the processes that run at one time.
    pub slot: usize,
}

/// The cases that `synthesis` did not get from this run.
pub(super) struct Gaps {
    /// For the table's readers.
    pub note: String,
    /// Set if they may yet come, since nothing makes `synthesis` run last.
    pub objection: Option<String>,
}

impl Nextest {
    pub fn detect(libtest: &Libtest) -> Option<Self> {
        let run_key = env::var("NEXTEST_RUN_ID").ok()?;
        // A test that runs a suite passes nextest's variables on to it.
        let is_this_test =
            |name: &String| env::var("NEXTEST_TEST_NAME").ok().is_none_or(|test| test == *name);
        matches!(&libtest.filters[..], [name] if libtest.exact && is_this_test(name)).then(|| {
            Self {
                run_key,
                attempt: env::var("NEXTEST_ATTEMPT").ok().and_then(|n| n.parse().ok()).unwrap_or(1),
                slot: env::var("NEXTEST_TEST_GLOBAL_SLOT")
                    .ok()
                    .and_then(|n| n.parse().ok())
                    .unwrap_or(0),
            }
        })
    }

    /// Waits for the cases that are running, and says what the run lacks then.
    pub fn await_cases(&self, session: &Session) -> Result<Option<Gaps>> {
        let runs_last = synthesis_is_configured();
        let run = loop {
            if !runs_last {
                thread::sleep(GRACE);
            }
            match session.store.shared_run(&self.run_key) {
                Some(run) if run.is_running() => thread::sleep(GRACE),
                run => break run,
            }
        };
        let rows = run.as_ref().map(|run| run.snapshot()).transpose()?.unwrap_or_default().rows;
        let finished = rows.iter().filter(|row| row.outcome.status != Status::NotRun);
        let finished: HashSet<_> = finished.map(|row| &row.case).collect();
        let expected = session.plan.select(&Filter::default(), session.settings())?.cases;
        let missing = expected.iter().filter(|case| !finished.contains(&case.id)).count();
        if let Some(run) = run.as_ref().filter(|_| runs_last || missing == 0) {
            run.close(&mut run.provenance()?, rows.iter().map(|row| &row.outcome))?;
        }
        let note = format!(
            "this nextest run is partial: {missing} of {} cases had not run when the table was written, \
             and their rows are from earlier runs or absent",
            expected.len()
        );
        let objection = (!runs_last).then(|| format!("{note}. To run `{SYNTHESIS}` last, put this in .config/nextest.toml:\n\n{CONFIGURATION}"));
        Ok((missing > 0).then_some(Gaps { note, objection }))
    }
}

const CONFIGURATION: &str = "\
[[profile.default.overrides]]
filter = 'test(/^synthesis/)'
priority = -100
threads-required = \"num-test-threads\"";

/// Whether the workspace's configuration has an override for `synthesis`. If so, a case that has
/// not run by then was filtered out.
fn synthesis_is_configured() -> bool {
    let root = env::var_os("NEXTEST_WORKSPACE_ROOT").map(PathBuf::from).unwrap_or_default();
    let text = fs::read_to_string(root.join(".config/nextest.toml")).unwrap_or_default();
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.any(|line| line.contains(SYNTHESIS))
}
