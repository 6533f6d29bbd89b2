//! Making a run's folder, and writing what is known before its first row.

use std::{collections::BTreeMap, env, path::PathBuf, thread, time::SystemTime};

use anyhow::{Context as _, anyhow, ensure};

use super::session::Session;
use crate::{
    Result,
    model::{Provenance, Value},
    plan::{Case, Plan, catch_panic},
    provenance::{self, git},
    store::{Run, RunPlan},
    suite::Context,
};

impl Session {
    /// Starts the run that `cases` belong to, or joins the one that nextest's processes share.
    pub(super) fn open_run(&self, cases: &[Case]) -> Result<(Run, Provenance, RunPlan)> {
        if let Some(post) = &self.post {
            return post.open_run();
        }
        if let Some(nextest) = &self.nextest {
            let run = self.store.join_run(&nextest.run_key, |run| {
                self.store.check_owner(&self.suite.name)?;
                let catalog = Plan::build(&self.settings().overrides(), true)?.catalog;
                self.note_shard(run, cases)?;
                run.begin(
                    // This process's arguments name one case, and say nothing of the run.
                    &Provenance {
                        run: run.id().to_owned(),
                        command_line: Vec::new(),
                        ..self.provenance()?
                    },
                    &RunPlan { catalog, ..self.run_plan()? },
                )
            })?;
            let provenance = Provenance {
                run: run.id().to_owned(),
                seed: self.invocation.seed(),
                ..Provenance::default()
            };
            return Ok((run, provenance, RunPlan::default()));
        }
        self.store.check_owner(&self.suite.name)?;
        let selected = cases.iter().map(|case| case.position).collect();
        let (plan, mut provenance) = (RunPlan { selected, ..self.run_plan()? }, self.provenance()?);
        let run = self.store.create_run()?;
        provenance.run = run.id().to_owned();
        self.note_shard(&run, cases)?;
        run.begin(&provenance, &plan)?;
        Ok((run, provenance, plan))
    }

    /// Where a run writes to, which is therefore no change to the checkout.
    pub(super) fn outputs(&self) -> Vec<PathBuf> {
        let chosen =
            [&self.settings().history, &self.settings().junit].into_iter().flatten().cloned();
        chosen.chain([self.store.dir().to_owned(), self.suite.baselines()]).collect()
    }

    fn provenance(&self) -> Result<Provenance> {
        let (suite, settings) = (&self.suite, self.settings());
        let outputs = self.outputs();
        let outputs: Vec<_> = outputs.iter().map(PathBuf::as_path).collect();
        let (git, build, context) = thread::scope(|scope| {
            let git = scope.spawn(|| git::describe(&suite.root, &outputs));
            let (build, context) = (provenance::build(suite), context());
            (git.join().map_err(|_| anyhow!("cannot ask git about the checkout")), build, context)
        });
        let conceal = |text: &String| self.without_secrets(text);
        let arguments =
            env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        let effective = self.invocation.effective.iter();
        Ok(Provenance {
            run: String::new(),
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            package: suite.target.package.to_owned(),
            suite: suite.name.clone(),
            cargo_args: suite.cargo_args(),
            command_line: arguments.map(|argument| conceal(&argument)).collect(),
            settings: effective
                .map(|(key, values)| (key.clone(), values.iter().map(conceal).collect()))
                .collect(),
            table: self.invocation.table(),
            seed: self.invocation.seed(),
            limits: settings.limits(),
            git: git?,
            build: build?,
            machine: provenance::machine(),
            inputs: BTreeMap::new(),
            context: context?,
            merged: Vec::new(),
        })
    }

    /// A wrapper's arguments and sbatch's options often pass variables, so only their names are kept.
    fn without_secrets(&self, text: &str) -> String {
        let settings = self.settings();
        let commands =
            settings.wrap.iter().filter_map(|wrap| Some((wrap, wrap.split_once(' ')?.0)));
        let options = settings
            .slurm_option
            .iter()
            .filter_map(|option| Some((option, option.split_once(['=', ' '])?.0)));
        (commands.chain(options)).fold(text.to_owned(), |text, (whole, name)| {
            text.replace(whole, &format!("{name} ..."))
        })
    }
}

fn context() -> Result<BTreeMap<String, Value>> {
    let mut facts = BTreeMap::new();
    for Context { origin, value } in inventory::iter::<Context>() {
        let name = origin.function;
        let value = catch_panic(value)
            .with_context(|| format!("the context `{name}` ({origin}) failed"))?;
        ensure!(
            facts.insert(name.to_owned(), value).is_none(),
            "two context functions are named `{name}`; rename the one at {origin}"
        );
    }
    Ok(facts)
}
