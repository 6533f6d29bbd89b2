//! Keeps the folder of figures up to date.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use super::figures::Figure;
use crate::{Result, os, store};

/// Makes `figures` the only figures of ours in `folder`.
pub(super) fn replace_figures(folder: &Path, figures: &[&Figure]) -> Result<()> {
    if !figures.is_empty() {
        store::create_dir(folder)?;
    }
    for figure in figures {
        let path = folder.join(&figure.file_name);
        // Most figures survive a run unchanged, and reading is far cheaper than replacing.
        if !fs::read(&path).is_ok_and(|stored| stored == figure.svg.as_bytes()) {
            os::replace_file(&path, figure.svg.as_bytes())?;
        }
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_current = figures.iter().any(|figure| figure.file_name == name);
        if !is_current && starts_with(&entry.path(), &Figure::signature(&name)) {
            // Another run of the suite may have removed it first.
            fs::remove_file(entry.path()).ok();
        }
    }
    Ok(())
}

fn starts_with(path: &Path, signature: &str) -> bool {
    let mut start = vec![0; signature.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == signature.as_bytes()
}
