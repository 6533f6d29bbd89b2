//! What rustc was asked to do, read from its command line. A procedural macro runs inside the
//! compiler, and nothing else tells a crate its own optimisation level.

use std::env;

fn arguments() -> impl Iterator<Item = String> {
    env::args_os().map(|argument| argument.to_string_lossy().into_owned())
}

/// Whether libtest supplies `main`, as it does in unit tests and without `harness = false`.
pub fn uses_libtest() -> bool {
    arguments().any(|argument| argument == "--test")
}

/// Whether cargo is building a `[[test]]` or `[[bench]]` target.
pub fn is_test_target() -> bool {
    env::var_os("CARGO_TARGET_TMPDIR").is_some() && env::var_os("CARGO_BIN_NAME").is_none()
}

/// The last level that was given wins, as it does for rustc.
pub fn opt_level() -> String {
    let level = |argument: String| match argument.trim_start_matches("-C") {
        "-O" => Some("3".to_owned()),
        option => option.strip_prefix("opt-level=").map(str::to_owned),
    };
    arguments().filter_map(level).last().unwrap_or_else(|| "0".to_owned())
}

pub fn features() -> Vec<String> {
    let feature =
        |argument: String| Some(argument.strip_prefix("feature=\"")?.strip_suffix('"')?.to_owned());
    arguments().filter_map(feature).collect()
}
