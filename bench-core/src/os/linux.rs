//! What only Linux can tell or do, mostly through `/proc`.

use std::{
    fs::{self, File},
    io::{self, Write},
    mem,
    path::PathBuf,
};

/// A path that starts this very build, even after the file was replaced or deleted.
pub fn running_executable() -> Option<PathBuf> {
    Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists())
}

/// Makes orphaned descendants children of this process, so that [`descendants`] finds them.
pub fn adopt_orphans() {
    // SAFETY: this `prctl` takes one integer.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
}

/// Every process below `pid`.
pub(super) fn descendants(pid: u32) -> Vec<u32> {
    let mut found = vec![pid];
    let mut visited = 0;
    while let Some(parent) = found.get(visited) {
        for thread in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            found.extend(children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
        }
        visited += 1;
    }
    found.split_off(1)
}

/// The value after `key:` in a file of `/proc`.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

fn bytes(text: &str, key: &str) -> Option<u64> {
    Some(field(text, key)?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// The resident memory of one process.
pub fn resident_memory(pid: u32) -> Option<u64> {
    let pages = fs::read_to_string(format!("/proc/{pid}/statm")).ok()?;
    Some(pages.split(' ').nth(1)?.parse::<u64>().ok()? * super::unix::page_size())
}

/// The resident memory of a process and all below it. It is quick, but counts a page once for
/// each process that shares it.
pub fn tree_memory(pid: u32) -> Option<u64> {
    Some(
        resident_memory(pid)?
            + descendants(pid).into_iter().filter_map(resident_memory).sum::<u64>(),
    )
}

/// As [`tree_memory`], but slow, and a shared page counts once.
pub fn exact_tree_memory(pid: u32) -> Option<u64> {
    let share = |pid| bytes(&fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?, "Pss");
    match descendants(pid) {
        below if below.is_empty() => resident_memory(pid),
        below => Some(share(pid)? + below.into_iter().filter_map(share).sum::<u64>()),
    }
}

/// The high-water mark of this process's resident memory.
pub struct PeakMemory {
    reset: File,
}

impl PeakMemory {
    pub fn open() -> Option<Self> {
        File::options().write(true).open("/proc/self/clear_refs").ok().map(|reset| Self { reset })
    }

    /// Lowers the mark to what is resident now.
    pub fn reset(&mut self) {
        self.reset.write_all(b"5").ok();
    }

    pub fn read(&self) -> Option<u64> {
        bytes(&fs::read_to_string("/proc/self/status").ok()?, "VmHWM")
    }
}

/// Gives memory that was freed back to the system.
pub fn release_free_memory() {
    // SAFETY: `malloc_trim` has no preconditions.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// The CPUs that this process may run on.
pub fn allowed_cpus() -> Option<Vec<usize>> {
    // SAFETY: all zeros are an empty set, its size is passed with it, and each index is within it.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        (libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0).then(|| {
            (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
        })
    }
}

/// Confines this thread, and all that it starts from now on, to some of the [`allowed_cpus`].
pub fn pin_to(cpus: &[usize]) -> io::Result<()> {
    // SAFETY: all zeros are an empty set, its size is passed with it, and `CPU_SET` checks bounds.
    let status = unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        cpus.iter().for_each(|&cpu| libc::CPU_SET(cpu, &mut set));
        libc::sched_setaffinity(0, size_of_val(&set), &set)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether a debugger traces this process. Tools such as strace trace too, and do not count.
pub fn debugger_is_attached() -> bool {
    let tracer = || {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let pid = field(&status, "TracerPid").filter(|&pid| pid != "0")?;
        fs::read_to_string(format!("/proc/{pid}/comm")).ok()
    };
    tracer().is_some_and(|name| ["gdb", "lldb"].iter().any(|debugger| name.contains(debugger)))
}

pub fn cpu_name() -> Option<String> {
    // The first processor's entry is enough, and the whole file is slow on a large machine.
    let start = io::read_to_string(io::Read::take(File::open("/proc/cpuinfo").ok()?, 1024)).ok()?;
    field(&start, "model name").map(str::to_owned)
}
