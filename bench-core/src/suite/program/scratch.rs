//! Temporary folders for programs. A worker keeps its own in one place, which the harness removes
//! after it, since a worker that is killed cannot.

use std::{env, fs, io, path::PathBuf, sync::OnceLock};

use tempfile::TempDir;

use crate::os;

static WORKER_FOLDER: OnceLock<PathBuf> = OnceLock::new();

fn folder_of(worker: u64) -> PathBuf {
    env::temp_dir().join(format!("bench-worker-{worker:016x}"))
}

/// Tells this process which worker it is. The number must be random.
pub(crate) fn belong_to(worker: u64) {
    WORKER_FOLDER.get_or_init(|| folder_of(worker));
}

pub(crate) fn clear_after(worker: u64) {
    fs::remove_dir_all(folder_of(worker)).ok();
}

pub(super) fn create() -> io::Result<TempDir> {
    let Some(folder) = WORKER_FOLDER.get() else { return TempDir::with_prefix("bench-program-") };
    match os::create_private_dir(folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => TempDir::new_in(folder),
    }
}
