//! Replacing a file so that a reader sees the old content or the new, never a part.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{self, Path},
};

use anyhow::Context;

use crate::Result;

/// Lets `fill` write a new file, which then takes the place and the permissions of `path`.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out).and_then(|()| Ok(out.flush()?))
    };
    let replace = || {
        // A link is written through, and so is a device such as standard output.
        let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
        let earlier = fs::metadata(&path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return write(&File::create(&path)?);
        }
        let folder = path.parent().context("it names no file")?;
        fs::create_dir_all(folder)?;
        // Created here, since tempfile's own files are private to their owner.
        let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        write(draft.as_file())?;
        if let Some(earlier) = earlier {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        draft.persist(&path).map_err(|failure| failure.error)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// As [`replace_with`], for content that is at hand.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    replace_with(path, |out| Ok(out.write_all(content)?))
}
