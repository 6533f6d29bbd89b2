//! What Linux and macOS do alike.

use std::{
    ffi::CStr,
    fs::File,
    io::{self, PipeWriter, Write},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{self, Command, ExitStatus},
    ptr,
    sync::atomic::{AtomicI32, Ordering},
    time::Duration,
};

use super::{Interruption, Stream, descendants};

/// A further handle on a standard stream, which child processes do not inherit.
pub fn duplicate(stream: Stream) -> io::Result<File> {
    let duplicate = match stream {
        Stream::Input => io::stdin().as_fd().try_clone_to_owned(),
        Stream::Output => io::stdout().as_fd().try_clone_to_owned(),
        Stream::Error => io::stderr().as_fd().try_clone_to_owned(),
    };
    duplicate.map(File::from)
}

/// Points a standard stream at `target`, for Rust, C and child processes alike.
pub fn redirect(stream: Stream, target: &File) -> io::Result<()> {
    // SAFETY: both descriptors are open, and the standard one stays open.
    match unsafe { libc::dup2(target.as_raw_fd(), stream as libc::c_int) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

pub fn pipe_as_file(pipe: PipeWriter) -> File {
    OwnedFd::from(pipe).into()
}

pub fn null_device() -> io::Result<File> {
    File::open("/dev/null")
}

/// Empties the output buffers of Rust and C.
pub fn flush_output() {
    io::stdout().flush().ok();
    // SAFETY: a null stream means every open one.
    unsafe { libc::fflush(ptr::null_mut()) };
}

/// Makes C write each line at once, so that a crash does not lose it.
pub fn line_buffer_c_output() {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `stdout` is C's own stream, and a null buffer asks C to allocate one.
    unsafe { libc::setvbuf(stdout, ptr::null_mut(), libc::_IOLBF, 0) };
}

/// Lets other processes see, by failing to lock it, that this one has the file open.
pub fn mark_in_use(file: &File) {
    file.lock().ok();
}

/// Gives the process a group of its own: Ctrl-C does not reach it, and it can be killed whole.
pub fn isolate(command: &mut Command) {
    command.process_group(0);
}

/// Kills an [`isolate`]d process and all that it started.
pub fn kill_tree(pid: u32) {
    // Stopped, the group cannot start more processes while they are listed.
    signal(-(pid as i32), libc::SIGSTOP);
    kill_descendants(pid);
    signal(-(pid as i32), libc::SIGKILL);
}

pub fn kill_descendants(pid: u32) {
    for descendant in descendants(pid) {
        signal(descendant as i32, libc::SIGKILL);
    }
}

/// Ends this [`isolate`]d process at once, with all that it started.
pub fn kill_own_tree() -> ! {
    kill_descendants(process::id());
    signal(0, libc::SIGKILL);
    // SAFETY: `_exit` has no preconditions. The first process of a container ignores the signal.
    unsafe { libc::_exit(1) }
}

fn signal(pid: i32, signal: libc::c_int) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(pid, signal) };
}

/// How a process ended, to follow "it": `exited with code 3`.
pub fn describe_exit(status: ExitStatus) -> String {
    let Some(signal) = status.signal() else {
        return format!("exited with code {}", status.code().unwrap_or_default());
    };
    let meaning = match signal {
        libc::SIGABRT => " (SIGABRT: an abort, a stack overflow or a failed allocation)",
        libc::SIGSEGV => " (SIGSEGV: an invalid memory access)",
        libc::SIGBUS => " (SIGBUS: an invalid memory access)",
        libc::SIGILL => " (SIGILL: an illegal instruction)",
        libc::SIGFPE => " (SIGFPE: an arithmetic fault)",
        libc::SIGKILL => " (SIGKILL, which the system also sends when memory runs out)",
        _ => "",
    };
    format!("was killed by signal {signal}{meaning}")
}

/// Whether a process was ended by a request that its whole job may have got.
pub fn was_asked_to_stop(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGTERM) || status.code() == Some(128 + libc::SIGTERM)
}

static FIRST_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// From now on the first request to stop only sets [`interruption`]; the second ends the process.
pub fn catch_interruptions() {
    extern "C" fn handle(signal: libc::c_int) {
        if FIRST_SIGNAL.swap(signal, Ordering::Relaxed) != 0 {
            // SAFETY: `_exit` may be called in a signal handler.
            unsafe { libc::_exit(128 + signal) }
        }
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only swaps an atomic and exits.
        unsafe {
            let earlier = libc::signal(signal, handle as *const () as libc::sighandler_t);
            // Under `nohup` the run must outlive its terminal.
            if signal == libc::SIGHUP && earlier == libc::SIG_IGN {
                libc::signal(signal, earlier);
            }
        }
    }
}

pub fn interruption() -> Option<Interruption> {
    match FIRST_SIGNAL.load(Ordering::Relaxed) {
        0 => None,
        libc::SIGTERM => Some(Interruption::Terminated),
        _ => Some(Interruption::User),
    }
}

/// The CPU time of this process and of the children that it has waited for.
pub fn cpu_time() -> Option<Duration> {
    let of = |who| {
        let mut usage = MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: the pointer is to a `rusage`, for which all zeros are valid too.
        let usage = unsafe {
            (libc::getrusage(who, usage.as_mut_ptr()) == 0).then(|| usage.assume_init())
        }?;
        let time = |t: libc::timeval| Duration::new(t.tv_sec as u64, t.tv_usec as u32 * 1000);
        Some(time(usage.ru_utime) + time(usage.ru_stime))
    };
    Some(of(libc::RUSAGE_SELF)? + of(libc::RUSAGE_CHILDREN)?)
}

pub(super) fn page_size() -> u64 {
    // SAFETY: `sysconf` touches no memory.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

pub fn total_memory() -> Option<u64> {
    // SAFETY: `sysconf` touches no memory.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    Some(u64::try_from(pages).ok()? * page_size())
}

/// The kernel's name and release.
pub fn system_name() -> Option<String> {
    uname().map(|[name, release, _]| format!("{name} {release}"))
}

#[cfg(feature = "download")]
pub fn host_name() -> Option<String> {
    uname().map(|[.., host]| host)
}

fn uname() -> Option<[String; 3]> {
    let mut names = MaybeUninit::<libc::utsname>::zeroed();
    // SAFETY: the pointer is to a `utsname`, for which all zeros are valid too.
    let names = unsafe { (libc::uname(names.as_mut_ptr()) == 0).then(|| names.assume_init()) }?;
    Some([&names.sysname, &names.release, &names.nodename].map(|field| {
        // SAFETY: `uname` ends each field with a zero.
        unsafe { CStr::from_ptr(field.as_ptr()) }.to_string_lossy().into_owned()
    }))
}

/// Quotes one word of a command for the user's shell.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=:./,+@".contains(c);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
