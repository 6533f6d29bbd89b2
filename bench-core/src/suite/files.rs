//! Data files as the values of a parameter.

use std::{
    env, fmt,
    ops::Deref,
    path::{self, Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, ensure};
use glob::{MatchOptions, Pattern};

use crate::Result;

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

static PACKAGE_ROOT: OnceLock<PathBuf> = OnceLock::new();

pub(crate) fn set_package_root(root: &Path) {
    PACKAGE_ROOT.get_or_init(|| root.to_owned());
}

/// Outside a suite, as in a unit test, cargo's working directory is the package root.
pub(super) fn package_root() -> &'static Path {
    PACKAGE_ROOT.get_or_init(|| env::current_dir().unwrap_or_default())
}

/// A file that [`files`] found. Use it wherever a [`Path`] goes.
///
/// A case that gets one depends on its content: `--resume` reruns the case when it has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataFile {
    path: PathBuf,
    name: String,
}

impl DataFile {
    /// The file at `path`, which is absolute or relative to the package root.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = package_root().join(path);
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { path, name }
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the file is called in the names of cases.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Deref for DataFile {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl AsRef<Path> for DataFile {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// The path, relative to the package root where it lies below it.
impl fmt::Display for DataFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&slashed(self.path.strip_prefix(package_root()).unwrap_or(&self.path)))
    }
}

/// The files that match a glob pattern, in order. A relative pattern starts at the package root.
///
/// It runs when the suite starts, so a new file needs no rebuild. Each file is named by its path
/// below the pattern's last fixed folder, without the extension if the pattern fixes that. A fixed
/// extension matches in any letter case, wildcards pass over hidden files, and a pattern that ends
/// in `/` matches folders instead.
///
/// # Panics
///
/// If the pattern is malformed or matches nothing. In an attribute, the suite reports that as an
/// error of the item.
pub fn files(pattern: impl AsRef<Path>) -> Vec<DataFile> {
    try_files(pattern).unwrap_or_else(|error| panic!("{error:#}"))
}

/// As [`files`], with an error in place of the panic. For data that not every checkout has, write
/// `file = try_files("data/*.csv").unwrap_or_default()`.
pub fn try_files(pattern: impl AsRef<Path>) -> Result<Vec<DataFile>> {
    let pattern = &*slashed(pattern.as_ref());
    let first_wildcard = pattern.find(WILDCARDS).unwrap_or(pattern.trim_end_matches('/').len());
    let (folder, rest) =
        pattern.split_at(pattern[..first_wildcard].rfind('/').map_or(0, |at| at + 1));
    let (stem, extension) = rest.split_at(fixed_extension_start(rest));
    let any_case = extension.chars().map(|c| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => c.to_string(),
    });

    let folder = package_root().join(folder);
    let escaped = Pattern::escape(slashed(&folder).trim_end_matches('/'));
    let full = format!("{escaped}/{stem}{}", any_case.collect::<String>());
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut found = Vec::new();
    let paths = glob::glob_with(&full, options).map_err(|error| anyhow::anyhow!(error.msg));
    for path in paths.with_context(|| format!("`{pattern}` is not a valid pattern"))? {
        let path = path.with_context(|| format!("cannot search for `{pattern}`"))?;
        if path.is_dir() == pattern.ends_with('/') {
            let below = slashed(path.strip_prefix(&folder).unwrap_or(&path));
            let name = below.strip_suffix(extension).unwrap_or(&below).to_owned();
            found.push(DataFile { path, name });
        }
    }
    ensure!(
        !found.is_empty(),
        "no file matches `{pattern}` in {}; add the files or mend the pattern, which is relative \
         to the package root",
        folder.display()
    );
    Ok(found)
}

/// Where the literal extension of a pattern's last part starts: `*.csv.gz` has `.csv.gz`.
fn fixed_extension_start(pattern: &str) -> usize {
    let last_part = pattern.rfind('/').map_or(0, |at| at + 1);
    let dot = match pattern[last_part..].rfind(WILDCARDS) {
        Some(wildcard) => pattern[last_part + wildcard..].find('.').map(|dot| wildcard + dot),
        None => pattern[last_part..].rfind('.').filter(|&dot| dot > 0),
    };
    dot.map_or(pattern.len(), |dot| last_part + dot)
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/")
}
