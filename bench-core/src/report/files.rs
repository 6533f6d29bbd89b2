//! Replaces files so that a reader sees the old one or the new one, never a part.

use std::{
    fs::{self, File},
    io::{BufWriter, Read, Write},
    path::Path,
};

use anyhow::{Context, Result};

use super::figures::Figure;

pub(super) fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        // Created here, since tempfile's own files are private to their owner.
        let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        let mut out = BufWriter::with_capacity(1 << 16, draft);
        fill(&mut out)?;
        let draft = out.into_inner().map_err(|error| error.into_error())?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes `figures` the only figures of ours in `folder`.
pub(super) fn replace_figures(folder: &Path, figures: &[&Figure]) -> Result<()> {
    if !figures.is_empty() {
        create_folder(folder)?;
    }
    for figure in figures {
        let path = folder.join(&figure.file_name);
        // Most figures survive a run unchanged, and reading is far cheaper than replacing.
        if !fs::read(&path).is_ok_and(|stored| stored == figure.svg.as_bytes()) {
            replace(&path, |out| Ok(out.write_all(figure.svg.as_bytes())?))?;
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

pub(super) fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

fn starts_with(path: &Path, signature: &str) -> bool {
    let mut start = vec![0; signature.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == signature.as_bytes()
}
