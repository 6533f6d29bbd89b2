//! All code that is written for one operating system.
//!
//! Each system's file offers the same functions. What a system cannot tell is `None`.

use std::{
    collections::BTreeMap,
    fs::File,
    io, process,
    sync::atomic::{AtomicU32, Ordering},
};

mod files;
mod links;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg_attr(
    not(all(
        any(target_os = "linux", target_os = "macos"),
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "no_sampler.rs"
)]
mod sampler;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use files::*;
pub(crate) use links::{create_private_dir, link};
#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;
pub(crate) use sampler::*;
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// Per second of CPU time. A kernel's clock seldom ticks faster.
pub(crate) const SAMPLES_PER_SECOND: u32 = 250;

/// Call stacks, from the outermost function in, each with its weight.
pub(crate) type Stacks = BTreeMap<Vec<String>, u64>;

/// How many CPUs this process may use.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A standard stream of this process.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Input,
    Output,
    Error,
}

/// What asked the process to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    /// Ctrl-C, or the terminal closed.
    User,
    /// SIGTERM.
    Terminated,
}

/// Sends standard output elsewhere until it is dropped.
pub(crate) struct DivertedOutput {
    original: File,
}

impl DivertedOutput {
    pub fn to(target: &File) -> io::Result<Self> {
        flush_output();
        let original = duplicate(Stream::Output)?;
        redirect(Stream::Output, target)?;
        Ok(Self { original })
    }

    pub fn to_stderr() -> io::Result<Self> {
        Self::to(&duplicate(Stream::Error)?)
    }

    /// Where standard output went before.
    pub fn original(&self) -> &File {
        &self.original
    }
}

impl Drop for DivertedOutput {
    fn drop(&mut self) {
        flush_output();
        redirect(Stream::Output, &self.original).ok();
    }
}

/// While it lives, a call of `exit` by the user's code fails this process, whatever code it gives.
pub(crate) struct ExitGuard;

/// The guarded process, which a forked child is not.
static GUARDED: AtomicU32 = AtomicU32::new(0);

impl ExitGuard {
    pub fn arm() -> Self {
        extern "C" fn fail() {
            if GUARDED.load(Ordering::Relaxed) == process::id() {
                eprintln!("error: the suite's code called `exit` before the run had ended");
                // SAFETY: `_exit` has no preconditions.
                unsafe { libc::_exit(101) }
            }
        }
        GUARDED.store(process::id(), Ordering::Relaxed);
        // SAFETY: the handler is a plain function that does not unwind.
        unsafe { libc::atexit(fail) };
        Self
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        GUARDED.store(0, Ordering::Relaxed);
    }
}
