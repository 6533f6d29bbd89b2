//! The files that have changed since a commit.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    ops::Bound,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use crate::{Result, provenance::git};

pub(super) struct Changes {
    pub top: PathBuf,
    pub commit: String,
    /// Edited, added and deleted files. A renamed one is here under both names.
    pub paths: BTreeSet<PathBuf>,
    committed_at: SystemTime,
    tracked: BTreeSet<PathBuf>,
}

impl Changes {
    /// What git can tell, with uncommitted and untracked files.
    pub fn since(revision: &str, dir: &Path) -> Result<Self> {
        let top = git::top(dir)?;
        let commit = git::commit(&top, revision)?;
        let paths_of = |args: &[&str]| -> Result<BTreeSet<_>> {
            Ok(git::list(&top, args)?.iter().map(|path| top.join(path)).collect())
        };
        // `git diff` could do both at once, but it rewrites the index.
        let diff = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none"];
        let mut paths = paths_of(&[&diff[..], &[&commit, "HEAD", "--"]].concat())?;
        paths.extend(git::uncommitted(&top, true)?);
        let tracked = paths_of(&["ls-files", "-z", "--recurse-submodules"])?;
        let seconds =
            git::run(&top, &["show", "-s", "--no-show-signature", "--format=%ct", &commit]);
        let committed_at = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds?.parse()?);
        Ok(Self { top, commit, paths, committed_at, tracked })
    }

    /// Whether git keeps `path`, or anything below it.
    pub fn tracks(&self, path: &Path) -> bool {
        let mut from_here =
            self.tracked.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here.next().is_some_and(|first| first.starts_with(path))
    }

    /// Adds what git does not keep at or below `path`, if it was written after the commit was made.
    /// It leaves out what `is_spared`.
    pub fn add_newer(&mut self, path: &Path, is_spared: &dyn Fn(&Path) -> bool) {
        if self.tracked.contains(path) {
            return;
        }
        let Ok(meta) = fs::metadata(path) else { return };
        // A folder is written when a file leaves it.
        let is_newer = !meta.modified().is_ok_and(|time| time < self.committed_at);
        if is_newer && !self.tracks(path) {
            self.paths.insert(path.to_owned());
        }
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let path = entry.path();
            let may_loop = path.is_symlink() && path.is_dir();
            if !may_loop && !is_spared(&path) {
                self.add_newer(&path, is_spared);
            }
        }
    }

    /// The lines that only the commit's or only today's version of a file has.
    pub fn changed_lines(&self, path: &Path) -> Vec<String> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let blob = format!("{}:./{name}", self.commit);
        let old = git::run(path.parent().unwrap_or(path), &["cat-file", "blob", &blob]);
        let texts = [old.unwrap_or_default(), fs::read_to_string(path).unwrap_or_default()];
        let [old, new] = texts.each_ref().map(|text| text.lines().collect::<HashSet<_>>());
        old.symmetric_difference(&new).map(|&line| line.to_owned()).collect()
    }

    /// Whether Rust code in `folders` has the name of this file at the end of a string, as
    /// `include_str!` and `#[path]` would, and not for `files(...)`. If git cannot tell, it may.
    pub fn is_named_in(&self, path: &Path, folders: &[PathBuf]) -> bool {
        let name = format!("{}\"", path.file_name().unwrap_or_default().to_string_lossy());
        let inside = folders.iter().filter_map(|folder| folder.strip_prefix(&self.top).ok());
        let mut grep = git::command(&self.top);
        grep.args(["grep", "--quiet", "--untracked", "--fixed-strings", "-e", &name]);
        grep.args(["--and", "--not", "-e", "files(\"", "--"]);
        grep.args(inside.map(|folder| folder.join("*.rs")));
        !grep.output().is_ok_and(|output| output.status.code() == Some(1))
    }
}
