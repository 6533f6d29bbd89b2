//! Asking git about a checkout.

use std::{
    ffi::OsStr,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};

use crate::{Result, model::Git};

/// Runs git in `dir` and returns what it printed, without the last line end.
pub(crate) fn run(dir: &Path, args: &[impl AsRef<OsStr>]) -> Result<String> {
    let mut git = Command::new("git");
    // Without this, `git status` rewrites the user's index.
    git.arg("--no-optional-locks").args(args).current_dir(dir).stdin(Stdio::null());
    let output = git.output().context("cannot run git; install it and put it on the PATH")?;
    let said = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned();
    ensure!(output.status.success(), "git failed in {}: {}", dir.display(), said(&output.stderr));
    Ok(said(&output.stdout))
}

/// Pathspecs for the whole checkout but for results and baselines, and for what lies in `outputs`.
pub(crate) fn source_pathspecs(top: &Path, outputs: &[&Path]) -> Vec<String> {
    let ours =
        ["bench-results", "baselines"].map(|name| format!(":(top,exclude,glob)**/{name}/*/**"));
    let chosen = outputs.iter().filter_map(|path| {
        let below = path.canonicalize().ok()?.strip_prefix(top).ok()?.to_str()?.to_owned();
        (!below.is_empty()).then(|| format!(":(top,exclude,literal){below}"))
    });
    [":/".to_owned()].into_iter().chain(ours).chain(chosen).collect()
}

/// The state of the checkout that holds `root`; `None` without git, a checkout or a commit.
pub(crate) fn describe(root: &Path, outputs: &[&Path]) -> Option<Git> {
    let facts = run(root, &["rev-parse", "HEAD", "--show-toplevel", "--show-prefix"]).ok()?;
    let mut facts = facts.lines();
    let (commit, top) = (facts.next()?.to_owned(), Path::new(facts.next()?));
    let package_dir = facts.next().unwrap_or_default().to_owned();

    let mut status =
        ["status", "--porcelain", "--untracked-files=normal", "--"].map(String::from).to_vec();
    status.extend(source_pathspecs(top, outputs));
    let dirty = !run(root, &status).is_ok_and(|changes| changes.is_empty());
    let remote = run(root, &["config", "--get", "remote.origin.url"]).ok();
    Some(Git { commit, dirty, remote: remote.as_deref().map(without_credentials), package_dir })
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
