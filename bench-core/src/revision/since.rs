//! `--since`: which cases the changed files can affect. Where that is in doubt, it is all of them.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use glob::Pattern;

use super::{
    BUILD_FILES,
    cargo::{self, Workspace},
    changes::Changes,
    normalized,
    reach::{Reach, Readers, Subject},
    resolved, spellings,
};
use crate::{
    Result,
    gate::Accepted,
    model::{CaseId, Role, Row, Snapshot, Status},
    plan::{Case, Plan},
    provenance::{
        self, Suite,
        git::{self, Outputs},
    },
    suite::Item,
};

const ROLES: [Role; 3] = [Role::Challenger, Role::Dataset, Role::Protocol];

/// What tells which cases a file can affect.
pub(crate) struct Since<'a> {
    pub suite: &'a Suite,
    pub plan: &'a Plan,
    /// Its rows say which files their cases have read.
    pub stored: &'a Snapshot,
    /// Where runs write to.
    pub outputs: &'a [&'a Path],
    /// The `bench.toml` files, and the folder of the suite's baselines.
    pub settings: &'a [PathBuf],
    pub baselines: &'a Path,
}

impl<'a> Since<'a> {
    /// Keeps the cases that the changes since `revision` can affect, and counts them by their reason.
    pub fn keep_affected(
        &self,
        revision: &str,
        cases: &mut Vec<Case>,
    ) -> Result<BTreeMap<String, usize>> {
        let root = resolved(&self.suite.root);
        let mut changes = Changes::since(revision, &root)?;
        let workspace = Workspace::around(&root)?;
        let package = workspace.package(self.suite.target.package)?;
        let packages = package.local_packages(self.suite.target.features)?;
        let packages: Vec<_> = packages.keys().map(|folder| resolved(folder)).collect();
        let (readers, claims) = (self.readers(&root), self.claims(&root));
        self.add_unversioned(&mut changes, &packages, &readers, &claims);

        let affected = Reach {
            since: self,
            changes: &changes,
            root: &root,
            workspace: &resolved(&workspace.root),
            packages: &packages,
            readers: &readers,
            claims: &claims,
        }
        .affected();
        let rows = self.telling_rows(&changes)?;
        let accepted = self.accepted_since(&changes);
        let accepted: HashSet<_> = accepted.iter().map(Accepted::key).collect();
        let reason = |case: &CaseId| {
            let parts = [case.challenger.as_ref(), case.dataset.as_ref(), Some(&case.protocol)];
            let parts = ROLES.into_iter().zip(parts).filter_map(|(role, it)| Some((role, it?)));
            let own = parts.flat_map(|(role, part)| {
                [Subject::Item(role, &part.name), Subject::Variant(role, &part.label)]
            });
            let row = rows.get(case);
            let inputs = row.iter().flat_map(|row| &row.outcome.inputs);
            let mut subjects = (own.chain([Subject::Everything]))
                .chain(inputs.map(|input| Subject::Input(&input.path)))
                .chain(row.is_none().then_some(Subject::Unknown));
            (subjects.find_map(|subject| affected.get(&subject)).cloned()).or_else(|| {
                accepted.contains(&case.key()).then(|| "the baseline has changed".to_owned())
            })
        };
        let mut reasons = BTreeMap::new();
        cases.retain(|case| {
            reason(&case.id).map(|it| *reasons.entry(it).or_default() += 1).is_some()
        });
        Ok(reasons)
    }

    fn readers(&self, root: &Path) -> Readers<'a> {
        let mut readers = Readers::new();
        let mut add = |path: &Path, subject| {
            for path in spellings(&root.join(path)) {
                readers.entry(path).or_default().insert(subject);
            }
        };
        for variant in self.plan.variants() {
            let subject = Subject::Variant(variant.item.role(), &variant.part.label);
            for file in variant.values.files() {
                add(file.strip_prefix(&self.suite.root).unwrap_or(file), subject);
            }
        }
        let inputs = self.stored.rows.iter().flat_map(|row| &row.outcome.inputs);
        for path in inputs.map(|input| &*input.path).collect::<HashSet<_>>() {
            add(Path::new(path), Subject::Input(path));
        }
        readers
    }

    /// The patterns of `sources(...)`, made absolute.
    fn claims(&self, root: &Path) -> Vec<(Pattern, &'static Item)> {
        let root = PathBuf::from(Pattern::escape(&root.to_string_lossy()));
        let sources =
            self.plan.items.iter().flat_map(|&it| it.sources.iter().map(move |s| (s, it)));
        let pattern = |source| Pattern::new(&normalized(&root.join(source)).to_string_lossy()).ok();
        sources.filter_map(|(source, item)| Some((pattern(source)?, item))).collect()
    }

    /// Of what is ignored or outside the repository, only the time of the last write can tell.
    fn add_unversioned(
        &self,
        changes: &mut Changes,
        packages: &[PathBuf],
        readers: &Readers,
        claims: &[(Pattern, &Item)],
    ) {
        let claimed = claims.iter().flat_map(|(pattern, _)| glob::glob(pattern.as_str())).flatten();
        let root = resolved(&self.suite.root);
        let build_files = root.ancestors().flat_map(|dir| BUILD_FILES.map(|name| dir.join(name)));
        let manifests =
            packages.iter().flat_map(|it| it.ancestors()).map(|it| it.join("Cargo.toml"));
        let files = (readers.keys().chain(self.settings).cloned())
            .chain(claimed.flatten().chain(build_files).chain(manifests))
            .chain(cargo::home().map(|home| home.join("config.toml")));
        files.for_each(|path| changes.add_newer(&path, &|_| false));

        let is_spared = |path: &Path| path.ends_with(".git") || path.join("CACHEDIR.TAG").exists();
        for folder in packages {
            if !changes.tracks(folder) {
                changes.add_newer(folder, &is_spared);
            }
        }
        let outputs = Outputs::with(self.outputs, &root);
        let baselines = resolved(self.baselines);
        changes.paths.retain(|path| path.starts_with(&baselines) || !outputs.hold(path));
    }

    /// The rows that ran to their end with the code of today, of `HEAD` or of the other commit.
    fn telling_rows(&self, changes: &Changes) -> Result<HashMap<&'a CaseId, &'a Row>> {
        let (build, head) = (provenance::fingerprint()?, git::commit(&changes.top, "HEAD")?);
        let tells = |row: &&Row| {
            let commit = row.run.git.as_ref().filter(|git| !git.dirty).map(|git| &git.commit);
            let is_recent = commit.is_some_and(|it| [&head, &changes.commit].contains(&it));
            row.outcome.status == Status::Passed
                && (is_recent || row.run.build.fingerprint == build)
        };
        Ok(self.stored.rows.iter().filter(tells).map(|row| (&row.case, row)).collect())
    }

    /// The cases whose accepted values have changed.
    fn accepted_since(&self, changes: &Changes) -> Vec<Accepted> {
        let baselines = resolved(self.baselines);
        let files = changes.paths.iter().filter(|path| path.parent() == Some(&baselines));
        let lines = files.flat_map(|path| changes.changed_lines(path));
        lines.filter_map(|line| serde_json::from_str(&line).ok()).collect()
    }
}
