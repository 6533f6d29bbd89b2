//! One invocation of a suite, from its plan to its exit code.

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;

use super::{
    FAILURE,
    closing::{Closer, Closing},
    cluster::{self, Post},
    invocation::Invocation,
    nextest::Nextest,
    reporter::{self, Alias, Finding, Reporter, Tests},
    revisions,
    running::Started,
    say,
};
use crate::{
    Result, exec,
    model::{CaseId, RESULTS_FOLDER, Role},
    os::{self, DivertedOutput},
    plan::{Filter, Plan, Selection, Settings},
    provenance::{Suite, Target},
    store::{RunPlan, Store},
    suite,
};

/// What a shell reports for a command that Ctrl-C ended.
pub(super) const INTERRUPTED: u8 = 130;

pub(super) struct Session {
    pub suite: Suite,
    pub invocation: Invocation,
    pub nextest: Option<Nextest>,
    pub filter: Filter,
    pub plan: Plan,
    pub store: Store,
    /// Its part in a Slurm job.
    pub post: Option<Post>,
}

pub(super) fn store_of(suite: &Suite, settings: &Settings) -> Store {
    let default = || suite.root.join(RESULTS_FOLDER).join(&suite.name);
    Store::at(settings.out.as_ref().map_or_else(default, |out| suite.root.join(out)))
}

pub(super) fn run(target: Target) -> Result<ExitCode> {
    let suite = Suite::locate(target);
    let mut invocation = Invocation::read(&suite)?;
    if (invocation.settings.attach || invocation.settings.cancel) && !invocation.libtest.list {
        return cluster::rejoin(suite, invocation);
    }
    let root = &suite.root;
    env::set_current_dir(root)
        .with_context(|| format!("cannot enter the package, {}", root.display()))?;
    suite::set_package_root(root);

    // Nothing that the user's code prints may get into a list of tests or a stream of JSON.
    let diverted = DivertedOutput::to_stderr()?;
    let errand = revisions::errand_filter(&mut invocation)?;
    let Invocation { libtest, settings, .. } = &invocation;
    let nextest = Nextest::detect(libtest);
    // A version may start another program. Of nextest's processes, only the first stores them.
    let needs_versions = settings.resume || (!libtest.list && nextest.is_none());
    let plan = Plan::build(&settings.overrides(), needs_versions);
    let plan = plan.map_err(|error| invocation.trace(error, &suite.name))?;
    plan.check_has_cases()?;
    let filter = errand.unwrap_or_else(|| libtest.filter(nextest.is_none()));
    let store = store_of(&suite, settings);
    let mut session = Session { suite, invocation, nextest, filter, plan, store, post: None };

    let selection = session.plan.select(&session.filter, session.settings());
    let mut selection =
        selection.map_err(|error| session.invocation.trace(error, &session.suite.name))?;
    session.take_shard(&mut selection);
    session.keep_affected(&mut selection)?;
    let against = session.plan_comparison(&selection)?;
    session.narrow(&mut selection)?;
    let closers = Closer::select(&session.filter)?;
    if !session.invocation.libtest.list {
        let code = session.dispatch(selection, &closers, diverted)?;
        return session.compare(against, code);
    }
    drop(diverted);
    reporter::list(names(&selection, &closers), session.invocation.libtest.format());
    Ok(ExitCode::SUCCESS)
}

/// The ignored cases, then those that run, then the tests that close the run.
fn ids(selection: &Selection) -> impl Iterator<Item = &CaseId> {
    selection.ignored.iter().map(|(id, _)| id).chain(selection.cases.iter().map(|case| &case.id))
}

fn names(selection: &Selection, closers: &[Closer]) -> Vec<String> {
    ids(selection)
        .map(CaseId::name)
        .chain(closers.iter().map(|closer| closer.name.clone()))
        .collect()
}

impl Session {
    pub fn settings(&self) -> &Settings {
        &self.invocation.settings
    }

    /// A command that can be pasted, and that runs this suite with `arguments`.
    pub fn command(&self, arguments: &[String]) -> String {
        self.suite.command(self.invocation.libtest.bench, arguments)
    }

    /// The suite's cases, of which none is selected yet.
    pub fn run_plan(&self) -> Result<RunPlan> {
        if let Some(post) = &self.post {
            return Ok(RunPlan { selected: Default::default(), ..post.run().plan()? });
        }
        let declared = &self.invocation.declared_overrides;
        let declared =
            (*declared != self.settings().overrides()).then(|| Plan::build(declared, false));
        let declared = declared.transpose()?.map(|plan| plan.catalog);
        Ok(RunPlan { catalog: self.plan.catalog.clone(), declared, selected: Default::default() })
    }

    pub(super) fn execute(
        &self,
        mut selection: Selection,
        closers: &[Closer],
        diverted: DivertedOutput,
    ) -> Result<ExitCode> {
        let libtest = &self.invocation.libtest;
        let is_idle = selection.cases.is_empty() && closers.is_empty();
        let started =
            (!selection.cases.is_empty()).then(|| self.start(&selection.cases)).transpose()?;
        exec::running_order(&mut selection.cases, libtest.shuffle_seed());
        let diverted = libtest.is_for_machines().then_some(diverted);
        let tests = self.tests(&selection, closers, started.as_ref())?;
        let junit = self.settings().junit.as_deref().filter(|_| self.nextest.is_none());
        let mut reporter = Reporter::start(tests, libtest, junit, diverted.as_ref())?;
        for (test, (_, reason)) in selection.ignored.iter().enumerate() {
            reporter.finished(test, &Finding::Ignored((*reason).to_owned()).into());
        }

        let _exit_guard = os::ExitGuard::arm();
        let first_closer = selection.ignored.len() + selection.cases.len();
        let mut closing = Closing::new(self);
        if let Some(started) = started {
            self.run_cases(started, selection, &mut reporter, &mut closing)?;
        }
        if closing.is_complete() {
            for (test, closer) in (first_closer..).zip(closers) {
                reporter.start_last(test);
                reporter.finished(test, &closing.run(closer));
            }
        }
        // Under nextest, only `synthesis` touches the table.
        if !is_idle && self.nextest.is_none() {
            closing.refresh();
        }
        let has_failures = reporter.has_failures();
        closing.problems.extend(reporter.end().err().map(|error| format!("{error:#}")));

        write!(io::stdout(), "{}", closing.summary()).ok();
        closing.problems.iter().for_each(|problem| say(format_args!("error: {problem}")));
        let goes_on = self.followed().is_some_and(|job| !job.run.is_closed());
        if !closing.is_complete() && self.nextest.is_none() && !goes_on {
            let mut arguments = self.invocation.arguments(&["resume"]);
            arguments.push("--resume".to_owned());
            say(format_args!(
                "The run ended early. To continue it:\n    {}",
                self.command(&arguments)
            ));
        }
        let code = match closing.is_complete() {
            false if os::interruption().is_some() => INTERRUPTED,
            true if !has_failures && closing.problems.is_empty() => 0,
            _ => FAILURE,
        };
        // Freeing a million rows one by one would only keep the user waiting.
        std::mem::forget(closing);
        Ok(ExitCode::from(code))
    }

    pub(super) fn tests(
        &self,
        selection: &Selection,
        closers: &[Closer],
        started: Option<&Started>,
    ) -> Result<Tests> {
        let names = names(selection, closers);
        let all = self.plan.catalog.len() + Closer::select(&Filter::default())?.len();
        let libtest = &self.invocation.libtest;
        Ok(Tests {
            suite: self.suite.name.clone(),
            // nextest does not show the count, and must not pay for it with each case.
            filtered_out: if self.nextest.is_some() { 0 } else { all - names.len() },
            aliases: if libtest.is_for_machines() {
                self.aliases(selection, closers, &names)
            } else {
                Vec::new()
            },
            parallel: started.map_or(1, |started| started.parallel().min(selection.cases.len())),
            print_directly: libtest.is_uncaptured() || started.is_some_and(Started::is_in_process),
            names,
        })
    }

    /// The Rust path of each function that a filter asked for, with that function's tests.
    fn aliases(&self, selection: &Selection, closers: &[Closer], names: &[String]) -> Vec<Alias> {
        // A test explorer asks for every function by sending `--nocapture` and no filter.
        let wants_all = self.filter.patterns.is_empty() && self.invocation.libtest.is_uncaptured();
        let is_asked_for = |origin: &suite::Origin| wants_all || self.filter.asks_for(origin);
        let items = self.plan.items.iter().filter(|item| is_asked_for(&item.origin));
        let of_items = items.map(|item| {
            let uses_item = |id: &CaseId| {
                let part = match item.role() {
                    Role::Protocol => Some(&id.protocol),
                    Role::Challenger => id.challenger.as_ref(),
                    Role::Dataset => id.dataset.as_ref(),
                };
                part.is_some_and(|part| *part.name == *item.name)
            };
            let tests =
                ids(selection).enumerate().filter(|(_, id)| uses_item(id)).map(|(test, _)| test);
            Alias { name: item.origin.rust_path(), tests: tests.collect() }
        });
        let of_closers =
            closers.iter().zip(names.len() - closers.len()..).filter_map(|(closer, test)| {
                let origin = closer.origin().filter(|origin| is_asked_for(origin))?;
                Some(Alias { name: origin.rust_path(), tests: [test].into() })
            });
        of_items
            .chain(of_closers)
            .filter(|alias| !alias.tests.is_empty() && !names.contains(&alias.name))
            .collect()
    }
}
