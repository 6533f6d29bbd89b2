//! The form of the gates' files: JSON Lines under a format version, replaced whole under a lock.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, anyhow, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Result, os, store};

/// A change that an older release would misread raises it, and comes with a way to read older files.
const FORMAT: u32 = 1;

const CONFLICT_MARKS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
}

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(damaged(path.display(), "it is not UTF-8 text"))
        }
        text => text.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// The entries in a file's text, but for those on lines that `passes_over` picks.
pub(super) fn parse<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    passes_over: impl Fn(&str) -> bool,
) -> Result<Vec<T>> {
    let (file, mut entries, mut has_header) = (path.display(), Vec::new(), false);
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        if (has_header && passes_over(line)) || line.trim_ascii().is_empty() {
            continue;
        }
        let parsed = if has_header {
            serde_json::from_str(line).map(|entry| entries.push(entry))
        } else {
            let header = serde_json::from_str(line);
            if let Ok(Header { format }) = header {
                ensure!(
                    format <= FORMAT,
                    "{file} has format {format}, and this release reads up to {FORMAT}; update \
                     bench-core"
                );
            }
            header.map(drop)
        };
        let Err(error) = parsed else {
            has_header = true;
            continue;
        };
        if CONFLICT_MARKS.iter().any(|mark| line.starts_with(mark)) {
            bail!(
                "{file}:{number} is in a merge conflict; keep the right lines and remove the marks"
            );
        }
        let cause = match has_header {
            true => error.to_string().replace(" line 1 ", " "),
            false => format!("it does not start with {{\"format\":{FORMAT}}}"),
        };
        return Err(damaged(format_args!("{file}:{number}"), &cause));
    }
    if has_header { Ok(entries) } else { Err(damaged(file, "it is empty")) }
}

fn damaged(place: impl std::fmt::Display, cause: &str) -> crate::Error {
    anyhow!(
        "{place} is damaged: {cause}. It must stay JSON Lines, which a spreadsheet or a formatter \
         does not keep. Mend it, restore it from git, or delete it to start afresh"
    )
}

/// Replaces the file at once, and returns its text.
pub(super) fn write<T: Serialize>(path: &Path, entries: &[T]) -> Result<String> {
    let mut text = serde_json::to_vec(&Header { format: FORMAT })?;
    for entry in entries {
        text.push(b'\n');
        serde_json::to_writer(&mut text, entry)?;
    }
    text.push(b'\n');
    os::replace_file(path, &text)?;
    Ok(String::from_utf8(text)?)
}

/// Makes the folder of `path`, and keeps other processes from changing it until the result is dropped.
pub(super) fn lock_beside(path: &Path) -> Result<File> {
    // The lock is the one file of a folder that ignores itself, so git never shows it.
    let folder = path.with_file_name(".lock");
    store::create_dir(&folder)?;
    let lock = folder.join(".gitignore");
    let attempt = || -> std::io::Result<File> {
        let mut file = File::options().read(true).append(true).create(true).open(&lock)?;
        match file.lock() {
            Err(error) if error.kind() != ErrorKind::Unsupported => return Err(error),
            _ if file.metadata()?.len() == 0 => file.write_all(b"*\n")?,
            _ => {}
        }
        Ok(file)
    };
    attempt().with_context(|| format!("cannot lock {}", lock.display()))
}
