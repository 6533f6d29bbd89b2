//! Reading journals while other hosts write them.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use anyhow::Context;

use super::{Run, journal};
use crate::{
    Result,
    model::{CatalogIndex, Outcome, Status},
};

/// A reader that goes on in each of a run's segments where it stopped. It takes no lock.
pub(crate) struct Tail<'a> {
    run: &'a Run,
    offsets: HashMap<PathBuf, u64>,
}

impl Run {
    pub fn tail(&self) -> Tail<'_> {
        Tail { run: self, offsets: HashMap::new() }
    }
}

impl Tail<'_> {
    /// Gives `take` the position and outcome of each case that has finished since the last call.
    pub fn poll(
        &mut self,
        index: &CatalogIndex,
        mut take: impl FnMut(usize, Outcome),
    ) -> Result<()> {
        for segment in self.run.segments()? {
            let offset = self.offsets.entry(segment.clone()).or_default();
            new_lines(&segment, offset, |line| {
                journal::parse_row(line, |key, outcome| {
                    let finished = outcome.filter(|outcome| outcome.status != Status::NotRun);
                    if let Some(((position, _), outcome)) = index.find(key).zip(finished) {
                        take(position, outcome);
                    }
                });
            })
            .with_context(|| format!("cannot read {}", segment.display()))?;
        }
        Ok(())
    }
}

/// Gives `take` the whole lines from `offset` on, and moves that past them.
fn new_lines(path: &Path, offset: &mut u64, mut take: impl FnMut(&str)) -> io::Result<()> {
    // Opened afresh, since that is when NFS shows what another host has written.
    let mut file = BufReader::new(File::open(path)?);
    file.seek(SeekFrom::Start(*offset))?;
    let mut line = Vec::new();
    // Zeros stand where NFS knows the new length and not yet the new content.
    while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") && !line.contains(&0) {
        take(str::from_utf8(&line).unwrap_or_default());
        *offset += line.len() as u64;
        line.clear();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_is_read_once_and_only_when_it_is_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (mut offset, mut seen) = (0, Vec::new());
        for content in ["a\nb", "a\nb\0\0\nd\n", "a\nbcc\nd\n", "a\nbcc\nd\n"] {
            std::fs::write(&file, content).unwrap();
            super::new_lines(file.path(), &mut offset, |line| seen.push(line.to_owned())).unwrap();
        }
        assert_eq!(seen, ["a\n", "bcc\n", "d\n"]);
    }
}
