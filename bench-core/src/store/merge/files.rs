//! Taking a shard's logs, artifacts and profiles along with its rows.

use std::{collections::HashSet, fs, io, path::Path};

use anyhow::Context;

use crate::{
    Result,
    model::Row,
    store::{Run, create_dir, entries},
};

/// Copies what the folders of `from` hold for `rows`. Each such name starts with its case's stem.
pub(super) fn copy(rows: &[(usize, Row)], from: &Run, to: &Run) -> Result<()> {
    let mut stems: Option<HashSet<String>> = None;
    for folder in entries(from.dir())? {
        let (from, to) = (from.dir().join(&folder), to.dir().join(&folder));
        let names = if from.is_dir() { entries(&from)? } else { Vec::new() };
        if names.is_empty() {
            continue;
        }
        let stems =
            stems.get_or_insert_with(|| rows.iter().map(|(_, it)| it.case.file_stem()).collect());
        create_dir(&to)?;
        for name in names.iter().filter(|it| stems.contains(it.split('.').next().unwrap_or(it))) {
            let source = from.join(name);
            copy_tree(&source, &to.join(name))
                .with_context(|| format!("cannot copy {}", source.display()))?;
        }
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if !from.symlink_metadata()?.is_dir() {
        // A run's files do not change, so a link is as good as a copy.
        return fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop));
    }
    fs::create_dir(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy_tree(&from.join(&name), &to.join(&name))
    })
}
