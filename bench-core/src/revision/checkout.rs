//! A commit's files in a temporary folder, amid the same surroundings as the user's checkout.
//!
//! The folder repeats the checkout's whole path, and each level holds links to what really lies
//! there. So `../sibling` leads to the same package or data, and cargo finds the same configuration.
//! The user's repository is only read: unlike `git worktree add`, this leaves nothing in it.

use std::{
    env,
    fs::{self, File, TryLockError},
    io,
    path::{Component, Path, PathBuf},
};

use anyhow::Context;

use super::{announce, cargo, is_rust, pause, resolved, shapes_the_build, spellings};
use crate::{Result, model::stable_hash, os, provenance::git, store::create_dir};

/// Up to this size an untracked file is copied, so that a build which rewrites it changes nothing.
const COPIED_BYTES: u64 = 1 << 20;

/// It is deleted when dropped, or else by the next one.
pub(super) struct Checkout {
    scratch: PathBuf,
    /// The top of the user's checkout.
    original: PathBuf,
    /// What stands for it here.
    pub top: PathBuf,
    _turn: File,
}

impl Checkout {
    /// One `build_dir` has one checkout at a time, always at the same path, so that cargo can keep
    /// what it has compiled for the path dependencies around it.
    pub fn create(original: &Path, commit: &str, build_dir: &Path) -> Result<Self> {
        let turn = await_turn(build_dir)?;
        let key = stable_hash([build_dir.as_os_str().as_encoded_bytes()]);
        let scratch = resolved(&env::temp_dir()).join(format!("bench-core-{key:016x}"));
        remove(&scratch).and_then(|()| os::create_private_dir(&scratch)).with_context(|| {
            format!("cannot make {}; choose another place with TMPDIR", scratch.display())
        })?;
        let top = mirrored(&scratch, original);
        let checkout = Self { scratch, original: original.to_owned(), top, _turn: turn };
        create_dir(&checkout.top)?;
        checkout.link_surroundings();
        check_out(original, commit, &checkout.top)?;
        Ok(checkout)
    }

    /// What cannot be listed or linked is left out: cargo or the case will say if it is needed.
    fn link_surroundings(&self) {
        // Cargo reads that configuration anyway, and would add up its lists if it read it twice.
        let cargo_home = cargo::home().map(|home| resolved(&home));
        for dir in self.original.ancestors().skip(1) {
            for path in fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
            {
                let twin = mirrored(&self.scratch, &path);
                if path.ends_with("Cargo.lock") {
                    fs::copy(&path, &twin).ok();
                } else if !path.ends_with(".cargo") || Some(resolved(&path)) != cargo_home {
                    os::link(&path, &twin).ok();
                }
            }
        }
    }

    /// Whether `path` really lies in the temporary folder, and not behind a link out of it.
    pub fn holds(&self, path: &Path) -> bool {
        resolved(path).starts_with(&self.top)
    }

    /// Whether `path` leads through the temporary folder.
    pub fn leads_to(&self, path: &Path) -> bool {
        path.starts_with(&self.scratch)
    }

    /// Puts today's version of a file or folder of the user's in the place of the commit's.
    pub fn adopt(&self, path: &Path) -> Result<()> {
        for path in spellings(path) {
            let Ok(below) = path.strip_prefix(&self.original) else { continue };
            let twin = self.top.join(below);
            // Behind a link lies the user's own file.
            let mut folders = twin.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.top));
            if folders.any(Path::is_symlink) || twin == self.top {
                continue;
            }
            let replace = || {
                remove(&twin)?;
                fs::create_dir_all(twin.parent().unwrap_or(&self.top))?;
                if path.exists() { os::link(&path, &twin) } else { Ok(()) }
            };
            replace().with_context(|| format!("cannot link {}", path.display()))?;
        }
        Ok(())
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        remove(&self.scratch).ok();
    }
}

fn mirrored(scratch: &Path, path: &Path) -> PathBuf {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    scratch.join(names.collect::<PathBuf>())
}

/// Deletes a file, link or folder, if there is one. Links are never followed.
fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn await_turn(build_dir: &Path) -> Result<File> {
    create_dir(build_dir)?;
    let path = build_dir.join(".checkout-lock");
    let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    let is_taken = || matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    if is_taken() {
        announce("Waiting for another replay or --against that uses this build folder");
        while is_taken() {
            pause()?;
        }
    }
    Ok(file)
}

/// Makes `dest` a repository that borrows the objects of `source`, with `commit` checked out.
fn check_out(source: &Path, commit: &str, dest: &Path) -> Result<()> {
    let format = git::run(source, &["rev-parse", "--show-object-format"])?;
    git::run(dest, &["init", "--quiet", "--template=", &format!("--object-format={format}")])?;
    let own = |name: &str| dest.join(".git").join(name);
    let theirs =
        |name| git::run(source, &["rev-parse", "--git-path", name]).map(|it| source.join(it));
    fs::write(own("objects/info/alternates"), theirs("objects")?.as_os_str().as_encoded_bytes())?;
    fs::copy(theirs("shallow")?, own("shallow")).ok();
    fs::write(own("HEAD"), format!("{commit}\n"))?;
    create_dir(&own("info"))?;
    fs::write(own("info/exclude"), "*\n")?;

    // The user's repository does the unpacking, since it knows its filters, such as Git LFS.
    let mut unpack = git::command(source);
    for setting in ["core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "index.sparse"] {
        unpack.args(["-c", &format!("{setting}=false")]);
    }
    unpack.env("GIT_INDEX_FILE", own("index")).arg("--work-tree").arg(dest);
    git::finish(unpack.args(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]))?;

    for entry in git::list(source, &["ls-tree", "-r", "-z", commit])? {
        let submodule = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t'));
        if let Some((commit, path)) = submodule.filter(|it| source.join(it.1).join(".git").exists())
        {
            let source = source.join(path);
            check_out(&source, &git::commit(&source, commit)?, &dest.join(path))?;
        }
    }
    lend_untracked(source, dest)
}

/// Gives `dest` what git does not keep: ignored files, and untracked ones that are not new code.
fn lend_untracked(source: &Path, dest: &Path) -> Result<()> {
    let untracked = ["ls-files", "-z", "--others", "--directory", "--exclude-standard"];
    let ignored = [&untracked[..], &["--ignored"]].concat();
    for (listing, takes_code) in [(&untracked[..], false), (&ignored, true)] {
        for path in git::list(source, listing)? {
            let path = Path::new(path.trim_end_matches('/'));
            // A folder without its manifest would break a workspace that takes `crates/*`.
            let is_new_package = |dir: &Path| {
                let manifest = dir.join("Cargo.toml");
                source.join(&manifest).exists() && !dest.join(&manifest).exists()
            };
            let is_barred = |dir: &Path| {
                is_new_package(dir)
                    || fs::symlink_metadata(dest.join(dir)).is_ok_and(|it| !it.is_dir())
            };
            if !path.ancestors().skip(1).any(is_barred) {
                lend(&source.join(path), &dest.join(path), takes_code)
                    .with_context(|| format!("cannot link {}", source.join(path).display()))?;
            }
        }
    }
    Ok(())
}

/// Makes `twin` show `original`, wherever the commit has nothing of its own.
fn lend(original: &Path, twin: &Path, takes_code: bool) -> io::Result<()> {
    let is_lock = original.ends_with("Cargo.lock");
    let is_code = |path: &Path| is_rust(path) || shapes_the_build(path);
    let children = || fs::read_dir(original).into_iter().flatten().flatten();
    let Ok(meta) = fs::symlink_metadata(original) else { return Ok(()) };
    if let Ok(present) = fs::symlink_metadata(twin) {
        return match present.is_dir() && meta.is_dir() {
            true => children()
                .try_for_each(|it| lend(&it.path(), &twin.join(it.file_name()), takes_code)),
            false => Ok(()),
        };
    }
    if !takes_code && !is_lock && (is_code(original) || children().any(|it| is_code(&it.path()))) {
        return Ok(());
    }
    fs::create_dir_all(twin.parent().unwrap_or(twin))?;
    let is_small = is_lock || (meta.is_file() && meta.len() <= COPIED_BYTES);
    if is_small && fs::copy(original, twin).is_ok() { Ok(()) } else { os::link(original, twin) }
}
