//! What a changed file can affect.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use glob::Pattern;

use super::{Since, changes::Changes, is_rust, resolved, shapes_the_build};
use crate::{model::Role, suite::Item};

/// Something that several cases share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject<'a> {
    Item(Role, &'a str),
    /// By its label.
    Variant(Role, &'a str),
    /// A path among the inputs of stored rows.
    Input(&'a str),
    /// The cases of which no row says what they read.
    Unknown,
    Everything,
}

/// The data files, by each of their paths, with what reads them.
pub(super) type Readers<'a> = HashMap<PathBuf, HashSet<Subject<'a>>>;

/// Follows each changed file to what it can affect.
pub(super) struct Reach<'a, 'b> {
    pub since: &'b Since<'a>,
    pub changes: &'b Changes,
    pub root: &'b Path,
    pub workspace: &'b Path,
    /// The suite's package and its path dependencies.
    pub packages: &'b [PathBuf],
    pub readers: &'b Readers<'a>,
    pub claims: &'b [(Pattern, &'static Item)],
}

impl<'a> Reach<'a, '_> {
    /// Each affected subject, with its reason.
    pub fn affected(&self) -> HashMap<Subject<'a>, String> {
        let (since, mut affected) = (self.since, HashMap::new());
        let inputs = since.stored.rows.iter().flat_map(|row| &row.outcome.inputs);
        let data: HashSet<_> = inputs.filter(|it| it.of_dataset).map(|it| &*it.path).collect();
        let baselines = resolved(since.baselines);
        for path in self.changes.paths.iter().filter(|path| !path.starts_with(&baselines)) {
            let shown =
                [self.root, &self.changes.top].iter().find_map(|it| path.strip_prefix(it).ok());
            let shown = shown.filter(|it| *it != Path::new("")).unwrap_or(path).display();
            let mut add = |subject, why: &str| {
                affected.entry(subject).or_insert_with(|| format!("{shown} has changed, {why}"));
            };
            let owners = self.owners(path);
            for item in &owners {
                let (role, name) = (item.role(), item.name);
                add(Subject::Item(role, name), &format!("a source of the {role} `{name}`"));
            }
            let readers = path.ancestors().filter_map(|path| self.readers.get(path)).flatten();
            readers.clone().for_each(|&reader| add(reader, "which these cases read"));
            let is_parameter = readers.clone().any(|it| matches!(it, Subject::Variant(..)));
            let is_data =
                readers.clone().any(|it| matches!(it, Subject::Input(p) if data.contains(p)));

            if shapes_the_build(path) || since.settings.iter().any(|it| resolved(it) == *path) {
                add(Subject::Everything, "which applies to every case");
            } else if !owners.is_empty() {
                continue;
            } else if is_parameter && !is_rust(path) {
                if self.changes.is_named_in(path, self.packages) {
                    add(Subject::Unknown, "which the code also names, and these cases may read");
                }
            } else if is_data && !is_rust(path) {
                add(Subject::Unknown, "and no stored row says whether these cases read it");
            } else if !self.is_out_of_reach(path) {
                add(Subject::Everything, "and no item of this suite claims it with `sources(...)`");
            }
            if affected.contains_key(&Subject::Everything) {
                affected.retain(|subject, _| *subject == Subject::Everything);
                break;
            }
        }
        affected
    }

    /// The items that claim a file and, if there are any, those that are written in it.
    fn owners(&self, path: &Path) -> Vec<&'static Item> {
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let matches =
            |pattern: &Pattern| path.ancestors().any(|it| pattern.matches_path_with(it, options));
        let mut owners: Vec<_> =
            self.claims.iter().filter(|it| matches(&it.0)).map(|it| it.1).collect();
        if !owners.is_empty() {
            let is_in_it = |item: &&&Item| resolved(&self.workspace.join(item.origin.file)) == path;
            owners.extend(self.since.plan.items.iter().filter(is_in_it));
        }
        owners
    }

    /// Prose, CI's own files and the code of unrelated packages, unless the suite's code names them.
    fn is_out_of_reach(&self, path: &Path) -> bool {
        let top = &self.changes.top;
        let mut folders = path.ancestors().skip(1);
        let package = folders.find(|dir| dir.join("Cargo.toml").exists());
        let is_unrelated =
            |dir: &Path| !self.packages.iter().any(|package| package.starts_with(dir));
        let home =
            package.filter(|dir| dir.starts_with(top) || !path.starts_with(top)).unwrap_or(top);
        let below = path.strip_prefix(home).unwrap_or(path);
        let is_at_home = below.parent() == Some(Path::new(""));
        let is_prose = match path.extension().is_some_and(|extension| extension == "md") {
            true => is_at_home || below.starts_with("docs"),
            false => is_at_home && below.to_string_lossy().starts_with("LICENSE"),
        };
        let is_inert = is_prose
            || path.starts_with(top.join(".github"))
            || (is_rust(path) && package.is_some_and(is_unrelated));
        is_inert && !self.changes.is_named_in(path, self.packages)
    }
}
