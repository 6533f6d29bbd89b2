//! The files that a case's result depends on.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

/// A file that a case read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Input {
    /// Relative to the package root where it lies below it.
    pub path: Arc<str>,
    /// What [`digest`] gave when the case ran.
    pub digest: Arc<str>,
    /// Whether the dataset read it, and not the challenger or the protocol.
    #[serde(default)]
    pub of_dataset: bool,
}

/// The digest of a file that changed while it was read, or that cannot be read again.
const UNKNOWN: &str = "unknown";

impl Input {
    pub fn is_known(&self) -> bool {
        *self.digest != *UNKNOWN
    }
}

/// Size and time of change; `None` for a path that does not exist.
type Stamp = Option<(u64, Option<SystemTime>)>;

/// What was tracked since the last [`Hasher::collect`]; `None` in a process that runs no cases.
static TRACKED: Mutex<Option<HashMap<PathBuf, Stamp>>> = Mutex::new(None);

/// Declares that the running case, or the dataset that is being built, depends on a file or on all
/// the files in a folder. Call it before reading.
///
/// The content's hash goes into the run's provenance, and `--resume` reruns the case when it has
/// changed. `files()`, the loaders and outside programs call this for you.
pub fn track_input(path: impl AsRef<Path>) {
    if let Some(tracked) = &mut *TRACKED.lock().unwrap_or_else(PoisonError::into_inner) {
        let path = path.as_ref();
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        tracked.entry(path).or_insert_with_key(|path| stamp(path));
    }
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().map(|meta| (meta.len(), meta.modified().ok()))
}

/// Turns tracked paths into [`Input`]s, hashing each version of a file once.
pub(crate) struct Hasher {
    root: PathBuf,
    known: HashMap<(PathBuf, Stamp), Input>,
}

impl Hasher {
    /// Switches tracking on for this process.
    pub fn start(root: PathBuf) -> Self {
        *TRACKED.lock().unwrap_or_else(PoisonError::into_inner) = Some(HashMap::new());
        Self { root, known: HashMap::new() }
    }

    /// The inputs that were tracked since the last call, sorted by path.
    pub fn collect(&mut self, before_hashing: impl Fn()) -> Vec<Input> {
        let tracked = match &mut *TRACKED.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(tracked) if !tracked.is_empty() => std::mem::take(tracked),
            _ => return Vec::new(),
        };
        let describe = |(path, tracked_as): &(PathBuf, Stamp)| {
            before_hashing();
            let digest = digest(path).filter(|_| stamp(path) == *tracked_as);
            Input {
                path: path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into(),
                digest: digest.as_deref().unwrap_or(UNKNOWN).into(),
                of_dataset: false,
            }
        };
        let mut inputs: Vec<_> = (tracked.into_iter())
            .map(|key| self.known.entry(key).or_insert_with_key(describe).clone())
            .collect();
        inputs.sort_by(|a, b| a.path.cmp(&b.path));
        inputs
    }
}

/// The BLAKE3 hash of a file, or of the names and hashes in a folder; `absent` where there is
/// neither. `None` if the content cannot be read again, as with a pipe.
pub(crate) fn digest(path: &Path) -> Option<String> {
    let mut hasher = blake3::Hasher::new();
    match fs::metadata(path) {
        Ok(meta) if meta.is_file() => {
            hasher.update_reader(File::open(path).ok()?).ok()?;
        }
        Ok(meta) if meta.is_dir() => {
            let entries = fs::read_dir(path).ok()?.map(|entry| Some(entry.ok()?.file_name()));
            let mut names: Vec<_> = entries.collect::<Option<_>>()?;
            names.sort();
            for name in names {
                hasher.update(name.as_encoded_bytes()).update(b"/");
                hasher.update(digest(&path.join(name))?.as_bytes());
            }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Some("absent".into()),
        _ => return None,
    }
    Some(hasher.finalize().to_string())
}
