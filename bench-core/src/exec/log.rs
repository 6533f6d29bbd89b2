//! A case's log.
//!
//! Output and `tracing` events go to a scratch file. If a case leaves anything in it, the file
//! becomes that case's log; so a quiet case costs no file, and a crash loses nothing.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Arc, PoisonError, RwLock},
};

use anyhow::Context;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use crate::{
    Result,
    model::CaseId,
    os::{self, Stream},
    store::{self, Run},
};

/// The scratch file that events go to, from any thread.
static CURRENT: RwLock<Option<Arc<File>>> = RwLock::new(None);

pub(crate) fn log_path(run_dir: &Path, case: &CaseId) -> PathBuf {
    run_dir.join(case.log_path())
}

pub(super) fn scratch_path(run_dir: &Path) -> PathBuf {
    Run::at(run_dir).logs_dir().join(format!(".running-{:016x}", store::random()))
}

pub(super) fn open_scratch(path: &Path) -> Result<File> {
    let file = File::options().read(true).append(true).create(true).open(path);
    file.with_context(|| format!("cannot write {}", path.display()))
}

pub(super) struct Capture {
    scratch: PathBuf,
    file: Arc<File>,
    /// Whether standard output and error go to the log too.
    takes_streams: bool,
}

impl Capture {
    /// Also installs the process's `tracing` subscriber and `log` logger.
    pub fn start(scratch: PathBuf, filter: &str, takes_streams: bool) -> Result<Self> {
        let capture =
            Self { file: Self::point_at(&scratch, takes_streams)?, scratch, takes_streams };
        let filter = EnvFilter::builder()
            .with_default_directive(LevelFilter::INFO.into())
            .parse_lossy(filter);
        let subscriber =
            tracing_subscriber::fmt().with_env_filter(filter).with_writer(|| EventWriter);
        // If the suite's own code has installed one, its output is captured like any other.
        subscriber.with_ansi(false).with_file(true).with_line_number(true).try_init().ok();
        Ok(capture)
    }

    fn point_at(scratch: &Path, takes_streams: bool) -> Result<Arc<File>> {
        let file = Arc::new(open_scratch(scratch)?);
        if takes_streams {
            os::redirect(Stream::Output, &file)?;
            os::redirect(Stream::Error, &file)?;
        }
        *CURRENT.write().unwrap_or_else(PoisonError::into_inner) = Some(file.clone());
        Ok(file)
    }

    /// If anything was written, moves it to `destination` and returns true.
    pub fn rotate(&mut self, destination: impl FnOnce() -> Option<PathBuf>) -> Result<bool> {
        os::flush_output();
        if (&*self.file).seek(SeekFrom::End(0))? == 0 {
            return Ok(false);
        }
        let moved = match destination() {
            Some(log) => fs::rename(&self.scratch, log),
            None => fs::remove_file(&self.scratch),
        };
        moved.with_context(|| format!("cannot move {}", self.scratch.display()))?;
        self.file = Self::point_at(&self.scratch, self.takes_streams)?;
        Ok(true)
    }
}

struct EventWriter;

impl Write for EventWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let current = CURRENT.read().unwrap_or_else(PoisonError::into_inner);
        current.as_deref().map_or(Ok(bytes.len()), |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Keeps what a dead worker's case had written. Returns whether the case has a log.
pub(super) fn salvage(scratch: &Path, log: &Path) -> bool {
    let has_content = fs::metadata(scratch).is_ok_and(|meta| meta.len() > 0);
    has_content && fs::rename(scratch, log).is_ok()
}

/// The text of a log, without the middle of a long one.
pub(crate) fn excerpt(log: &Path) -> String {
    const END_BYTES: u64 = 16 * 1024;
    let read = || -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (File::open(log)?, Vec::new());
        let left_out = file.metadata()?.len().saturating_sub(2 * END_BYTES);
        (&file).take(END_BYTES).read_to_end(&mut bytes)?;
        if left_out > 0 {
            write!(bytes, "\n[{left_out} bytes are left out here; see {}]\n", log.display())?;
            file.seek_relative(left_out as i64)?;
        }
        file.take(END_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    String::from_utf8_lossy(&read().unwrap_or_default()).into_owned()
}
