//! Asking git about a checkout.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context, ensure};

use crate::{
    Result,
    model::{BASELINES_FOLDER, Git, RESULTS_FOLDER},
};

/// What git sets for a hook. It would turn a command in any other folder on the user's repository.
pub(crate) const HOOK_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// Git in `dir`, with no hooks.
pub(crate) fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    // Without the first, `git status` rewrites the user's index.
    git.args(["--no-optional-locks", "-c", "core.hooksPath=/dev/null"]);
    for variable in HOOK_VARIABLES {
        git.env_remove(variable);
    }
    git.current_dir(dir).stdin(Stdio::null());
    git
}

/// Runs a [`command`] and returns what it printed, without the last line end.
pub(crate) fn finish(git: &mut Command) -> Result<String> {
    let output = git.output().context("cannot run git; install it and put it on the PATH")?;
    let said = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned();
    let dir = git.get_current_dir().unwrap_or(Path::new(".")).display();
    ensure!(output.status.success(), "git failed in {dir}: {}", said(&output.stderr));
    Ok(said(&output.stdout))
}

pub(crate) fn run(dir: &Path, args: &[impl AsRef<OsStr>]) -> Result<String> {
    finish(command(dir).args(args))
}

/// The records that a command with `-z` prints.
pub(crate) fn list(dir: &Path, args: &[&str]) -> Result<Vec<String>> {
    Ok(run(dir, args)?.split_terminator('\0').map(str::to_owned).collect())
}

/// The top of the checkout that holds `dir`, with links resolved.
pub(crate) fn top(dir: &Path) -> Result<PathBuf> {
    Ok(run(dir, &["rev-parse", "--show-toplevel"])?.into())
}

/// The full hash of the commit that `revision` names.
pub(crate) fn commit(top: &Path, revision: &str) -> Result<String> {
    let name = format!("{revision}^{{commit}}");
    run(top, &["rev-parse", "--quiet", "--verify", "--end-of-options", &name]).ok().with_context(
        || {
            format!(
                "{} has no commit `{revision}`; check the name, or fetch it (a shallow clone, as \
                 CI makes, needs `git fetch --unshallow`)",
                top.display()
            )
        },
    )
}

/// What differs from `HEAD` or is untracked. A new folder counts as one path, unless `every_file`.
pub(crate) fn uncommitted(top: &Path, every_file: bool) -> Result<Vec<PathBuf>> {
    let untracked = if every_file { "-uall" } else { "-unormal" };
    let status =
        ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none", untracked];
    // Each path follows two letters and a space.
    Ok(list(top, &status)?.iter().filter_map(|line| Some(top.join(line.get(3..)?))).collect())
}

/// The paths that runs write to: results and baselines, and those that settings have chosen.
pub(crate) struct Outputs(Vec<PathBuf>);

impl Outputs {
    pub fn with(chosen: &[&Path], root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_default();
        let chosen = chosen.iter().filter_map(|path| path.canonicalize().ok());
        Self(chosen.filter(|path| !root.starts_with(path)).collect())
    }

    pub fn hold(&self, path: &Path) -> bool {
        self.0.iter().any(|output| path.starts_with(output)) || path.ancestors().any(is_of_a_suite)
    }

    /// As [`hold`](Self::hold), or a folder with nothing else in it.
    fn fill(&self, path: &Path) -> bool {
        let is_filled =
            |mut all: fs::ReadDir| all.all(|it| it.is_ok_and(|it| self.fill(&it.path())));
        self.hold(path) || (!path.is_symlink() && fs::read_dir(path).is_ok_and(is_filled))
    }
}

/// Whether `dir` is a suite's results or baselines. Users keep code under `baselines` too.
fn is_of_a_suite(dir: &Path) -> bool {
    let mut names = dir.iter().rev().map(OsStr::to_string_lossy);
    match (names.next(), names.next().as_deref()) {
        (_, Some(RESULTS_FOLDER)) => true,
        (Some(suite), Some(BASELINES_FOLDER)) => (dir.ancestors().nth(2))
            .is_some_and(|root| super::Suite::declared_in(root).any(|(name, _)| name == suite)),
        _ => false,
    }
}

/// The state of the checkout that holds `root`; `None` without git, a checkout or a commit.
pub(crate) fn describe(root: &Path, outputs: &[&Path]) -> Option<Git> {
    let (facts, remote) = thread::scope(|scope| {
        let remote = scope.spawn(|| run(root, &["config", "--get", "remote.origin.url"]).ok());
        let facts = run(root, &["rev-parse", "HEAD", "--show-toplevel", "--show-prefix"]);
        Some((facts.ok()?, remote.join().ok()?))
    })?;
    let mut facts = facts.lines();
    let (commit, top) = (facts.next()?.to_owned(), Path::new(facts.next()?));
    let package_dir = facts.next().unwrap_or_default().to_owned();

    let outputs = Outputs::with(outputs, root);
    let is_clean = uncommitted(top, false).is_ok_and(|all| all.iter().all(|it| outputs.fill(it)));
    let remote = remote.as_deref().map(without_credentials);
    Some(Git { commit, dirty: !is_clean, remote, package_dir })
}

/// Drops the user, the password and any query, where tokens are put too.
fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let location = rest.rsplit('@').next().unwrap_or(rest);
    format!("{scheme}{}", location.split(['?', '#']).next().unwrap_or(location))
}

#[cfg(test)]
mod tests {
    use super::without_credentials;

    #[test]
    fn a_remote_keeps_no_credentials() {
        for (url, kept) in [
            ("https://user:p@ss/word@host.example/a/b.git", "https://host.example/a/b.git"),
            ("https://token@host.example/a.git?private_token=x", "https://host.example/a.git"),
            ("git@host.example:a/b.git", "host.example:a/b.git"),
            ("../sibling", "../sibling"),
        ] {
            assert_eq!(without_credentials(url), kept);
        }
    }
}
