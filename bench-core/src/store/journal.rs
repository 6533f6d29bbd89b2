//! Journal segments: append-only JSON Lines, one file for each writer.

use std::{
    borrow::Cow,
    fs::{File, TryLockError},
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{FORMAT, NewerFormat};
use crate::{
    Result,
    model::{CaseId, CaseKey, Outcome},
};

/// The first line of a segment.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// A row from a later attempt replaces one from an earlier attempt.
    attempt: u32,
}

#[derive(Serialize)]
struct Written<'a> {
    case: CaseKey<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'a Outcome>,
}

#[derive(Deserialize)]
struct Label<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Read<'a> {
    #[serde(borrow)]
    case: (Label<'a>, Label<'a>, Label<'a>, u32),
    outcome: Option<Outcome>,
}

/// The writing end of a segment. It holds a lock on the file, which tells readers that it is alive.
pub(crate) struct Journal {
    file: File,
    path: PathBuf,
    unwritten: Vec<u8>,
}

impl Journal {
    pub(super) fn create(path: PathBuf, attempt: u32) -> Result<Self> {
        let file = File::options().read(true).append(true).create_new(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        crate::os::mark_in_use(&file);
        let mut journal = Self { file, path, unwritten: Vec::new() };
        journal.push(&Header { format: FORMAT, attempt });
        journal.flush()?;
        Ok(journal)
    }

    fn push(&mut self, line: &impl Serialize) {
        serde_json::to_writer(&mut self.unwritten, line).expect("a journal line is plain data");
        self.unwritten.push(b'\n');
    }

    /// Adds a finished case, to be written by the next [`flush`](Self::flush).
    pub fn append(&mut self, case: &CaseId, outcome: &Outcome) {
        self.push(&Written { case: case.key(), outcome: Some(outcome) });
    }

    /// Notes that a case is starting, so that it gets a row even if this process is killed.
    pub fn announce(&mut self, case: &CaseId) -> Result<()> {
        self.push(&Written { case: case.key(), outcome: None });
        self.flush()
    }

    /// Hands what was added to the system, where it outlives this process.
    pub fn flush(&mut self) -> Result<()> {
        let written = self.file.write_all(&self.unwritten);
        self.unwritten.clear();
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Waits until what was flushed would outlive a power cut.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Whether a process on this machine is still writing the segment.
pub(super) fn is_live(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Gives `take` the case and outcome of a line. Returns false for a header or a damaged line.
pub(super) fn parse_row(line: &str, take: impl FnOnce(CaseKey, Option<Outcome>)) -> bool {
    let give = |Read { case: (protocol, challenger, dataset, repeat), outcome }| {
        take((&protocol.0, &challenger.0, &dataset.0, repeat), outcome)
    };
    serde_json::from_str(line).map(give).is_ok()
}

/// Gives `take` each line of a segment: the attempt, the case, and the outcome unless the line only
/// announces the case. Returns the numbers of the lines that are damaged.
pub(super) fn read(
    path: &Path,
    mut take: impl FnMut(u32, CaseKey, Option<Outcome>),
) -> Result<Vec<usize>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).with_context(cannot_read)?);
    let (mut line, mut attempt, mut damaged) = (Vec::new(), 0, Vec::new());
    for number in 1.. {
        line.clear();
        if reader.read_until(b'\n', &mut line).with_context(cannot_read)? == 0 {
            break;
        }
        let text = str::from_utf8(&line).unwrap_or_default();
        if parse_row(text, |key, outcome| take(attempt, key, outcome)) {
            continue;
        }
        if let Ok(header) = serde_json::from_str::<Header>(text) {
            NewerFormat::check(path, header.format)?;
            attempt = header.attempt;
        } else if line.ends_with(b"\n") || !is_live(path) {
            damaged.push(number);
        }
    }
    Ok(damaged)
}
