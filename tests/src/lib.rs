//! What the end-to-end tests share: a package folder to run a suite in, and what the run left there.

mod project;
mod sandbox;

use std::{
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub use project::Project;
pub use sandbox::{Line, Ran, Sandbox, finish, read_csv};

/// A [`Sandbox`] for one of this package's suites.
#[macro_export]
macro_rules! sandbox {
    ($suite:literal) => {
        $crate::Sandbox::new($suite, env!(concat!("CARGO_BIN_EXE_", $suite)))
    };
}

/// The top of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in the workspace")
}

/// A file of the public data, which lies beside the checkout.
pub fn shared(path: &str) -> PathBuf {
    let path = repository().join("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Waits for something that another process does. The limit only keeps a fault from hanging the tests.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let since = Instant::now();
    while !condition() {
        assert!(since.elapsed() < Duration::from_secs(90), "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Sends a signal to a process.
#[cfg(unix)]
pub fn signal(pid: u32, signal: i32) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(pid as i32, signal) };
}

/// Whether a process exists and has not ended.
pub fn is_alive(pid: u32) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    state.expect("ps runs").stdout.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

/// Compiles the code in the README and the manual.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme: "README.md",
        data: "docs/data.md",
        gates: "docs/gates.md",
        programs: "docs/programs.md",
        report: "docs/report.md",
        results: "docs/results.md",
        writing: "docs/writing.md",
    }
}
