//! Unpacks zip and tar archives: plain files and folders only, and only below one folder.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use flate2::read::MultiGzDecoder;
use tar::EntryType;
use zip::ZipArchive;

use super::MAX_DISK_BYTES;
use crate::{
    Result,
    data::source::{self, GZIP_MAGIC, ZIP_MAGIC, excerpt},
};

const MAX_ENTRIES: usize = 5_000_000;

/// `folder` must not exist yet.
pub(super) fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    let mut target = Target { folder, bytes: 0, entries: 0 };
    let mut file = BufReader::new(File::open(archive)?);
    match file.fill_buf()? {
        start if start.starts_with(ZIP_MAGIC) => target.unzip(file),
        start if start.starts_with(GZIP_MAGIC) => {
            target.untar(source::inflate(file, MultiGzDecoder::new))
        }
        _ => target.untar(file),
    }
}

struct Target<'a> {
    folder: &'a Path,
    bytes: u64,
    entries: usize,
}

enum Entry<R> {
    Folder,
    File { size: u64, content: R },
    Special,
}

impl Target<'_> {
    fn unzip(&mut self, file: BufReader<File>) -> Result<()> {
        let compressed = file.get_ref().metadata()?.len();
        let mut archive = ZipArchive::new(file)?;
        source::zip_size(&archive, compressed)?;
        for index in 0..archive.len() {
            let member = archive.by_index(index)?;
            // Some Windows programs separate folders with a backslash.
            let name = member.name()?.replace('\\', "/");
            let entry = match member {
                _ if member.is_symlink() => Entry::Special,
                _ if name.ends_with('/') => Entry::Folder,
                content => Entry::File { size: content.size(), content },
            };
            self.add(name.into(), entry)?;
        }
        Ok(())
    }

    fn untar(&mut self, reader: impl Read) -> Result<()> {
        for member in tar::Archive::new(reader).entries()? {
            let member = member.context("it is no intact zip, tar or gzipped tar archive")?;
            let name = member.path()?.into_owned();
            let entry = match member.header().entry_type() {
                EntryType::XGlobalHeader => continue,
                EntryType::Directory => Entry::Folder,
                EntryType::Regular => Entry::File { size: member.size(), content: member },
                _ => Entry::Special,
            };
            self.add(name, entry)?;
        }
        Ok(())
    }

    fn add(&mut self, name: PathBuf, entry: Entry<impl Read>) -> Result<()> {
        let shown = excerpt(&name.to_string_lossy());
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        ensure!(name.components().all(stays_inside), "its entry {shown} leads out of the folder");
        self.entries += 1;
        ensure!(self.entries <= MAX_ENTRIES, "it has more than the limit of {MAX_ENTRIES} entries");
        let path = self.folder.join(name);
        match entry {
            Entry::Folder => fs::create_dir_all(path)?,
            Entry::File { size, content } => {
                self.bytes = self.bytes.saturating_add(size);
                let limit = ByteSize(MAX_DISK_BYTES);
                ensure!(
                    self.bytes <= MAX_DISK_BYTES,
                    "it unpacks to more than the limit of {limit}"
                );
                let write = || {
                    fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
                    io::copy(&mut content.take(size + 1), &mut File::create(&path)?)
                };
                let written = write().with_context(|| format!("its entry {shown}"))?;
                ensure!(written == size, "its entry {shown} is cut short or damaged");
            }
            Entry::Special => bail!(
                "its entry {shown} is a link or a device; fetch the archive with `download`, and \
                 unpack it yourself"
            ),
        }
        Ok(())
    }
}
