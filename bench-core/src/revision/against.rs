//! `--against`: running the cases of today's run at another commit, and saying what moved.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;

use super::{
    announce, paired, resolved,
    side::{Side, build_differences},
};
use crate::{
    Result, gate,
    model::{CaseId, Role, Snapshot},
    plan::{self, Plan, Topic},
    provenance::git,
    results::{Comparison, Markup, Move, Results, Schema, wording::list},
    store::{self, Store},
};

/// How many paired tests are shown.
const MOST_TESTS: usize = 100;

/// A commit to compare with.
pub(crate) struct Against {
    revision: String,
    commit: String,
    root: PathBuf,
}

/// What differs between the two sides.
pub(crate) struct Findings {
    title: String,
    comparison: Comparison,
    /// Whether anything has changed by more than its tolerance.
    pub has_moved: bool,
    tests: Results,
    pub notes: Vec<String>,
    /// Where both tables are.
    pub folder: PathBuf,
}

impl Against {
    /// Finds the commit, in the repository of the package at `root`.
    pub fn find(revision: &str, root: &Path) -> Result<Self> {
        let commit = git::commit(&git::top(root)?, revision)?;
        Ok(Self { revision: revision.to_owned(), commit, root: resolved(root) })
    }

    /// The flags that give the other side these settings and this `--test-threads`, whatever its
    /// `bench.toml` says.
    pub fn flags(settings: &BTreeMap<String, Vec<String>>, threads: Option<usize>) -> Vec<String> {
        let mut flags = plan::flags(settings, |key| match Topic::of(key) {
            Some(Topic::Meaning | Topic::Resources | Topic::Wrapper) => true,
            _ => key == "in-process",
        });
        flags.extend(threads.map(|threads| format!("--test-threads={threads}")));
        flags
    }

    /// Runs the cases of `today`, which must have some. `has_vanished` is asked about each case of
    /// the commit.
    pub fn compare(
        &self,
        today: Snapshot,
        flags: &[String],
        plan: &Plan,
        has_vanished: &dyn Fn(&CaseId) -> bool,
        store: &Store,
    ) -> Result<Findings> {
        let name = format!("{} ({:.12})", self.revision, self.commit);
        let run = today.rows.first().context("no case has run")?.run.clone();
        let folder = store.dir().join("against").join(store::new_run_id(None));
        let out = Store::at(&folder);

        announce(format_args!("Building {name}"));
        let run_base = || -> Result<_> {
            let mut side = Side::at(&self.commit, &self.root, &run)?;
            let data = self.data(&today, plan);
            // A dataset that reads the whole package must not bring today's code along.
            let mut data = data.iter().filter(|path| !self.root.starts_with(resolved(path)));
            data.try_for_each(|path| side.adopt(path))?;
            side.build(Some(&run.build))?;
            let names: Vec<_> = today.rows.iter().map(|row| row.case.name()).collect();
            Ok((side.run(&names, flags, &out)?, side.notes))
        };
        let (base_run, mut notes) = run_base().with_context(|| format!("--against {name}"))?;

        let (mut base, mut vanished) = (Snapshot::default(), Vec::new());
        if let Some(base_run) = base_run {
            base = base_run.snapshot()?;
            let catalog = base_run.plan()?.catalog;
            let cases = (0..catalog.len()).filter_map(|position| catalog.case_at(position));
            vanished.extend(cases.filter(has_vanished).map(|it| it.name()));
        }
        let asked: HashSet<&CaseId> = today.rows.iter().map(|row| &row.case).collect();
        base.rows.retain(|row| asked.contains(&row.case));
        notes.append(&mut base.notes);
        notes.extend(base.runs.iter().flat_map(|base| build_differences(&base.build, &run.build)));
        notes.extend(differing_inputs(&base, &today));

        let tests = paired::test(&base, &today, run.build.is_optimized())?;
        let [base, today] = [base, today].map(|side| Results::from_snapshot(Arc::new(side)));
        let mut comparison = base.compare(&today, &Schema::new())?;
        comparison.vanished.append(&mut vanished);
        if !run.build.is_optimized() {
            comparison.timings.clear();
        }
        base.save(folder.join("old.csv"))?;
        today.save(folder.join("new.csv"))?;
        comparison.changes().save(folder.join("changes.csv"))?;
        let is_tolerated = |moved: &Move| {
            let metric = today.declared(moved.index, &moved.column);
            metric.is_some_and(|metric| gate::excess(metric, &moved.old, &moved.new).is_none())
        };
        let has_moved = !comparison.new.is_empty()
            || !comparison.vanished.is_empty()
            || !comparison.moved.iter().all(is_tolerated);
        let title = format!("{} against {name}", run.suite);
        Ok(Findings { title, comparison, has_moved, tests, notes, folder })
    }

    /// What the datasets read, and the files that they and the protocols take as parameters. A
    /// challenger's file, such as a script, is part of what is compared.
    fn data(&self, today: &Snapshot, plan: &Plan) -> BTreeSet<PathBuf> {
        let inputs = today.rows.iter().flat_map(|row| &row.outcome.inputs);
        let inputs: HashSet<_> = inputs.filter(|it| it.of_dataset).map(|it| &*it.path).collect();
        let mut labels = HashSet::new();
        for case in today.rows.iter().map(|row| &row.case) {
            labels.insert((Role::Protocol, &*case.protocol.label));
            labels.insert((Role::Dataset, case.dataset_label()));
        }
        let variants = labels.into_iter().filter_map(|(role, label)| plan.variant(role, label));
        let parameters = variants.flat_map(|it| it.values.files()).map(|file| file.to_path_buf());
        inputs.into_iter().map(|path| self.root.join(path)).chain(parameters).collect()
    }
}

fn differing_inputs(old: &Snapshot, new: &Snapshot) -> Option<String> {
    let [old, new] = [old, new].map(|side| -> HashMap<_, _> {
        let inputs = side.rows.iter().flat_map(|row| &row.outcome.inputs);
        inputs.map(|input| (&input.path, &input.digest)).collect()
    });
    let differing = old.iter().filter(|(path, was)| new.get(*path).is_some_and(|is| is != *was));
    let mut paths: Vec<_> = differing.map(|(path, _)| path).collect();
    paths.sort();
    (!paths.is_empty()).then(|| format!("each side has read its own version of {}", list(&paths)))
}

impl Findings {
    pub fn render(&self, markup: Markup) -> String {
        let is_markdown = matches!(markup, Markup::Markdown);
        let title = markup.text(&self.title);
        let mut text = match is_markdown {
            true => format!("\n### {title}\n\n{}", self.comparison.to_markdown()),
            false => format!("\n{title}\n\n{}", self.comparison),
        };
        if !self.tests.is_empty() {
            let (all, mut places) = (self.tests.len(), 0..);
            let shown = self.tests.filter(|_| places.next() < Some(MOST_TESTS));
            let part =
                if all > MOST_TESTS { format!(", {MOST_TESTS} of {all}") } else { "".into() };
            text +=
                &format!("\nPaired t-tests over the repeats, with Holm's correction{part}:\n\n");
            text += &markup.table(&shown);
        }
        self.notes.iter().for_each(|note| text += &format!("\nNote: {}\n", markup.text(note)));
        text
    }
}
