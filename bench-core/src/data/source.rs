//! A file's bytes and text, within the size limits that every loader shares.

use std::{
    borrow::Cow,
    cell::Cell,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    rc::Rc,
};

use anyhow::{Context, bail, ensure};
use bytesize::{ByteSize, GIB, MIB};
use flate2::read::MultiGzDecoder;

use super::threads;
use crate::{Result, model::track_input};

/// The most that a loader holds of one file, after decompression.
pub(super) const MAX_BYTES: u64 = 16 * GIB;
const MAX_CELLS: u64 = 2_000_000_000;
pub(super) const MAX_COLUMNS: usize = 1_000_000;

/// Beyond `FREE_BYTES`, compressed data may grow `MAX_RATIO` times. Real data sets stay below 100,
/// and deflate's own limit is about 1,000.
const FREE_BYTES: u64 = 64 * MIB;
const MAX_RATIO: u64 = 250;

pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
pub(super) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Records `path` as an input, and parses its content, which may be gzipped.
pub(super) fn load<T>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T>) -> Result<T> {
    track_input(path);
    read(path).and_then(parse).with_context(|| format!("cannot read {}", path.display()))
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    check_size(size)?;
    let bytes = match threads::count_for(usize::try_from(size)?) {
        1 => read_to_end(file, size)?,
        count => read_in_pieces(path, size as usize, count)?,
    };
    if bytes.starts_with(GZIP_MAGIC) {
        read_to_end(inflate(&bytes[..], MultiGzDecoder::new), 0).context("cannot decompress it")
    } else {
        Ok(bytes)
    }
}

/// Most of the time goes into mapping fresh memory, which threads can do side by side.
fn read_in_pieces(path: &Path, size: usize, count: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, length) = (vec![0; size], size.div_ceil(count));
    let read = threads::map(bytes.chunks_mut(length).enumerate(), |(index, piece)| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start((index * length) as u64))?;
        file.read_exact(piece)
    });
    read.into_iter().collect::<io::Result<()>>().map(|()| bytes)
}

pub(super) fn read_to_end(reader: impl Read, expected: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(expected)?)?;
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

pub(super) fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_BYTES, "it is larger than the limit of {}; split it", ByteSize(MAX_BYTES));
    Ok(())
}

pub(super) fn check_shape(rows: usize, columns: usize) -> Result<()> {
    ensure!(columns <= MAX_COLUMNS, "it has more than the limit of {MAX_COLUMNS} columns");
    ensure!(
        (rows as u64).saturating_mul(columns as u64) <= MAX_CELLS,
        "{rows} rows of {columns} columns are more than the limit of {MAX_CELLS} cells"
    );
    Ok(())
}

/// Refuses a decompression bomb.
pub(super) fn check_growth(compressed: u64, expanded: u64) -> io::Result<()> {
    if expanded <= compressed.saturating_mul(MAX_RATIO).saturating_add(FREE_BYTES) {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "{} of it expand to {}, past the limit of {MAX_RATIO} times; if you trust the file, store \
         it uncompressed",
        ByteSize(compressed),
        ByteSize(expanded),
    )))
}

/// Decompresses `input`, and fails as soon as it grows as only a bomb does.
pub(super) fn inflate<R: Read, D: Read>(
    input: R,
    decoder: impl FnOnce(Metered<R>) -> D,
) -> Metered<D> {
    let compressed = Rc::default();
    let input = Metered { inner: input, count: Rc::clone(&compressed), made_from: None };
    Metered { inner: decoder(input), count: Rc::default(), made_from: Some(compressed) }
}

/// A reader that counts its bytes, on either side of a decoder.
pub(super) struct Metered<R> {
    inner: R,
    count: Rc<Cell<u64>>,
    made_from: Option<Rc<Cell<u64>>>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let step = buffer.len().min(MIB as usize);
        let read = self.inner.read(&mut buffer[..step])?;
        self.count.update(|count| count + read as u64);
        if let Some(compressed) = &self.made_from {
            check_growth(compressed.get(), self.count.get())?;
        }
        Ok(read)
    }
}

/// UTF-8, or whatever a byte-order mark declares.
pub(super) fn decode(mut bytes: Vec<u8>) -> Result<String> {
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, encoding, true) => {
            let valid = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            let line = 1 + line_breaks(valid.as_bytes());
            bail!("line {line} is not valid {}; save the file as UTF-8", encoding.name())
        }
        (Cow::Owned(text), ..) => Ok(text),
        (Cow::Borrowed(text), ..) => {
            let mark = bytes.len() - text.len();
            bytes.drain(..mark);
            Ok(String::from_utf8(bytes)?)
        }
    }
}

/// Counts LF, CRLF and lone CR.
pub(super) fn line_breaks(text: &[u8]) -> usize {
    let is_break = |&at: &usize| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', text).filter(is_break).count()
}

/// The start of a user's text, quoted for a message.
pub(super) fn excerpt(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(60)];
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// The first of many names, quoted for a message.
pub(super) fn listing(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 30;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| excerpt(name.as_ref())).collect();
    match names.len() {
        0 => "none".into(),
        1..=SHOWN => shown.join(", "),
        count => format!("{} and {} more", shown.join(", "), count - SHOWN),
    }
}

/// What an archive of `compressed` bytes says that it expands to, unless that makes it a bomb.
#[cfg(any(feature = "download", feature = "npz"))]
pub(super) fn zip_size(
    archive: &zip::ZipArchive<impl Read + Seek>,
    compressed: u64,
) -> Result<u64> {
    let mut expanded = 0_u64;
    for index in 0..archive.len() {
        expanded = expanded.saturating_add(archive.by_index_data(index)?.size());
    }
    check_growth(compressed, expanded)?;
    Ok(expanded)
}
