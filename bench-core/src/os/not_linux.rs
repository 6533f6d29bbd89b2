//! The answers of systems that have no `/proc`. See `linux.rs` for what each one means.

use std::{io, path::PathBuf};

pub fn running_executable() -> Option<PathBuf> {
    None
}

pub fn adopt_orphans() {}

#[cfg(unix)]
pub(super) fn descendants(_pid: u32) -> Vec<u32> {
    Vec::new()
}

pub fn resident_memory(_pid: u32) -> Option<u64> {
    None
}

pub use {resident_memory as tree_memory, resident_memory as exact_tree_memory};

pub enum PeakMemory {}

impl PeakMemory {
    pub fn open() -> Option<Self> {
        None
    }

    pub fn reset(&mut self) {
        match *self {}
    }

    pub fn read(&self) -> Option<u64> {
        match *self {}
    }
}

pub fn release_free_memory() {}

pub fn allowed_cpus() -> Option<Vec<usize>> {
    None
}

pub fn pin_to(_cpus: &[usize]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn debugger_is_attached() -> bool {
    false
}

pub fn cpu_name() -> Option<String> {
    None
}
