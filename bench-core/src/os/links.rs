//! Links and private folders.

use std::{fs, io, path::Path};

/// Makes `link` lead to the file or folder `original`.
#[cfg(unix)]
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Makes `link` lead to the file or folder `original`. A folder needs Developer Mode.
#[cfg(windows)]
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    match original.is_dir() {
        true => symlink_dir(original, link),
        false => symlink_file(original, link).or_else(|_| fs::hard_link(original, link)),
    }
}

/// Makes a folder that must not exist yet, and that other users cannot enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.create(path)
}
