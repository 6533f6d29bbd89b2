//! What Windows does in its own way. See `unix.rs` and `linux.rs` for what each function means.

use std::{
    env,
    fs::File,
    io::{self, PipeWriter, Write},
    os::windows::{
        fs::OpenOptionsExt,
        io::{AsHandle, AsRawHandle, FromRawHandle, IntoRawHandle, OwnedHandle},
        process::CommandExt,
    },
    path::PathBuf,
    process::{Command, ExitStatus},
    ptr,
    sync::OnceLock,
    thread,
    time::Duration,
};

use windows_sys::{
    Win32::{
        Foundation::{
            FALSE, HANDLE, STATUS_ACCESS_VIOLATION, STATUS_CONTROL_C_EXIT,
            STATUS_ILLEGAL_INSTRUCTION, STATUS_INTEGER_DIVIDE_BY_ZERO, STATUS_STACK_BUFFER_OVERRUN,
            STATUS_STACK_OVERFLOW, TRUE,
        },
        Storage::FileSystem::{FILE_SHARE_READ, LockFile},
        System::{
            Console::{
                CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, STD_ERROR_HANDLE,
                STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler, SetStdHandle,
            },
            Diagnostics::Debug::IsDebuggerPresent,
            JobObjects::{
                AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
                JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
                JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
                QueryInformationJobObject, SetInformationJobObject,
            },
            SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX},
            Threading::{
                CREATE_NEW_PROCESS_GROUP, GetCurrentProcess, OpenProcess, PROCESS_TERMINATE,
                TerminateProcess,
            },
        },
    },
    core::BOOL,
};

use super::{Interruption, Stream};

pub fn duplicate(stream: Stream) -> io::Result<File> {
    let duplicate = match stream {
        Stream::Input => io::stdin().as_handle().try_clone_to_owned(),
        Stream::Output => io::stdout().as_handle().try_clone_to_owned(),
        Stream::Error => io::stderr().as_handle().try_clone_to_owned(),
    };
    duplicate.map(File::from)
}

/// C writes to its own descriptor, and Rust and child processes to the standard handle. Both are
/// pointed at one handle, which C owns and closes when the stream is next redirected.
pub fn redirect(stream: Stream, target: &File) -> io::Result<()> {
    let standard = match stream {
        Stream::Input => STD_INPUT_HANDLE,
        Stream::Output => STD_OUTPUT_HANDLE,
        Stream::Error => STD_ERROR_HANDLE,
    };
    let (handle, descriptor) = (target.try_clone()?.into_raw_handle(), stream as libc::c_int);
    // SAFETY: C takes over an open handle, and the descriptor that it gives is closed only once.
    let is_done = unsafe {
        let opened = libc::open_osfhandle(handle as libc::intptr_t, 0);
        opened != -1
            && libc::dup2(opened, descriptor) != -1
            && libc::close(opened) != -1
            && SetStdHandle(standard, libc::get_osfhandle(descriptor) as HANDLE) != FALSE
    };
    if is_done { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn pipe_as_file(pipe: PipeWriter) -> File {
    OwnedHandle::from(pipe).into()
}

pub fn null_device() -> io::Result<File> {
    File::open("NUL")
}

pub fn flush_output() {
    io::stdout().flush().ok();
    // SAFETY: a null stream means every open one.
    unsafe { libc::fflush(ptr::null_mut()) };
}

/// This C runtime cannot buffer by line, so it gets no buffer at all.
pub fn line_buffer_c_output() {
    unsafe extern "C" {
        /// What C's `stdin`, `stdout` and `stderr` expand to.
        safe fn __acrt_iob_func(index: libc::c_uint) -> *mut libc::FILE;
    }
    let stdout = __acrt_iob_func(Stream::Output as libc::c_uint);
    // SAFETY: `stdout` is C's own stream, and this mode takes no buffer.
    unsafe { libc::setvbuf(stdout, ptr::null_mut(), libc::_IONBF, 0) };
}

/// Here a lock also keeps others from reading what it covers. So it covers one byte far past the
/// end, which is still enough to make a lock on the whole file fail.
pub fn mark_in_use(file: &File) {
    const OFFSET_HIGH_WORD: u32 = 1 << 30;
    // SAFETY: the handle is open.
    unsafe { LockFile(file.as_raw_handle(), 0, OFFSET_HIGH_WORD, 1, 0) };
}

/// A link to a running binary could not be deleted again. So its own path is kept true instead, by
/// a handle that lets nobody rename or replace the file.
pub fn running_executable() -> Option<PathBuf> {
    static HELD: OnceLock<Option<File>> = OnceLock::new();
    let path = env::current_exe().ok()?;
    let hold = || File::options().read(true).share_mode(FILE_SHARE_READ).open(&path).ok();
    HELD.get_or_init(hold).is_some().then_some(path)
}

pub fn isolate(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// The job object that holds this process and all that it starts.
static JOB: OnceLock<OwnedHandle> = OnceLock::new();

/// Takes over a handle that the system has just opened; `None` if it could not.
///
/// # Safety
///
/// Nothing else may close the handle.
unsafe fn own(handle: HANDLE) -> Option<OwnedHandle> {
    // SAFETY: the handle is open, and the caller gives it up.
    (!handle.is_null()).then(|| unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Puts this process in a job to which it holds the only handle. However it ends, the system then
/// kills all that it started.
pub fn adopt_orphans() {
    // SAFETY: null asks for a job with no name, whose handle is not inherited.
    let Some(job) = (unsafe { own(CreateJobObjectW(ptr::null(), ptr::null())) }) else { return };
    let job = JOB.get_or_init(|| job).as_raw_handle();
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the job is open, and `limits` has the type and size of its class.
    unsafe {
        SetInformationJobObject(job, class, (&raw const limits).cast(), size);
        AssignProcessToJobObject(job, GetCurrentProcess());
    }
}

/// What a worker started goes with it: see [`adopt_orphans`].
pub fn kill_tree(pid: u32) {
    // SAFETY: `OpenProcess` touches no memory, and its handle is open while it is used.
    unsafe {
        if let Some(process) = own(OpenProcess(PROCESS_TERMINATE, FALSE, pid)) {
            TerminateProcess(process.as_raw_handle(), 1);
        }
    }
}

/// They live until the worker ends: see [`adopt_orphans`].
pub fn kill_descendants(_pid: u32) {}

pub fn kill_own_tree() -> ! {
    kill_tree(std::process::id());
    std::process::abort()
}

pub fn describe_exit(status: ExitStatus) -> String {
    let code = status.code().unwrap_or_default();
    let meaning = match code {
        STATUS_STACK_BUFFER_OVERRUN => "an abort or a failed allocation",
        STATUS_STACK_OVERFLOW => "a stack overflow",
        STATUS_ACCESS_VIOLATION => "an invalid memory access",
        STATUS_ILLEGAL_INSTRUCTION => "an illegal instruction",
        STATUS_INTEGER_DIVIDE_BY_ZERO => "an arithmetic fault",
        ..0 => return format!("exited with code {code:#010X}"),
        _ => return format!("exited with code {code}"),
    };
    format!("was ended by exception {code:#010X} ({meaning})")
}

pub fn was_asked_to_stop(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}

static FIRST_INTERRUPTION: OnceLock<Interruption> = OnceLock::new();

pub fn catch_interruptions() {
    /// Runs on a thread of its own. `FALSE` lets the system end the process.
    extern "system" fn handle(event: u32) -> BOOL {
        let is_key = matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT);
        let is_user = is_key || event == CTRL_CLOSE_EVENT;
        let kind = if is_user { Interruption::User } else { Interruption::Terminated };
        if FIRST_INTERRUPTION.set(kind).is_err() {
            return FALSE;
        }
        if !is_key {
            // After any other event the process ends when this returns, or a few seconds have passed.
            thread::sleep(Duration::MAX);
        }
        TRUE
    }
    // SAFETY: the handler is a function, and so lives as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(handle), TRUE) };
}

pub fn interruption() -> Option<Interruption> {
    FIRST_INTERRUPTION.get().copied()
}

/// The CPU time of a worker's job. Other processes have none.
pub fn cpu_time() -> Option<Duration> {
    let job = JOB.get()?.as_raw_handle();
    let mut usage = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
    let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&usage) as u32);
    // SAFETY: the job is open, and `usage` has the type and size of its class.
    let status = unsafe {
        QueryInformationJobObject(job, class, (&raw mut usage).cast(), size, ptr::null_mut())
    };
    let ticks = u64::try_from(usage.TotalUserTime + usage.TotalKernelTime).ok()?;
    (status != FALSE).then(|| Duration::from_nanos(ticks * 100))
}

pub fn total_memory() -> Option<u64> {
    let mut memory =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the pointer is to a `MEMORYSTATUSEX` that states its size.
    (unsafe { GlobalMemoryStatusEx(&mut memory) } != FALSE).then_some(memory.ullTotalPhys)
}

pub fn system_name() -> Option<String> {
    Some("Windows".to_owned())
}

pub fn debugger_is_attached() -> bool {
    // SAFETY: `IsDebuggerPresent` has no preconditions.
    unsafe { IsDebuggerPresent() != FALSE }
}

/// Quotes a word for both cmd and PowerShell where one spelling serves both, and else for PowerShell.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || r"-_=:./\+".contains(c);
    // PowerShell takes curly quotes for straight ones.
    let (single, double) = ("'‘’‚‛", "\"“”„");
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else if !word.ends_with('\\') && !word.contains(|c| "$`%".contains(c) || double.contains(c)) {
        format!("\"{word}\"")
    } else {
        let doubled = |c| std::iter::repeat_n(c, if single.contains(c) { 2 } else { 1 });
        format!("'{}'", word.chars().flat_map(doubled).collect::<String>())
    }
}

#[cfg(feature = "download")]
pub fn host_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok()
}
