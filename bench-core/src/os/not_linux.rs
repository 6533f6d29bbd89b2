//! The answers of systems that have no `/proc`. See `linux.rs` for what each one means.

use std::io;

#[cfg(unix)]
pub fn running_executable() -> Option<std::path::PathBuf> {
    None
}

#[cfg(unix)]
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

#[cfg(target_os = "macos")]
pub fn debugger_is_attached() -> bool {
    const PROC_FLAG_TRACED: u32 = 2;
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: all zeros are a valid `proc_bsdinfo`, and its size is passed with it.
    unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        libc::proc_pidinfo(libc::getpid(), libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
        info.pbi_flags & PROC_FLAG_TRACED != 0
    }
}

#[cfg(not(any(target_os = "macos", windows)))]
pub fn debugger_is_attached() -> bool {
    false
}

pub fn cpu_name() -> Option<String> {
    None
}
