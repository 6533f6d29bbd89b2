//! The names of the columns that the framework fills in.

/// The columns of a results table that are neither parameters nor recorded by a case.
pub(crate) const BUILT_IN: [&str; 17] = [
    "case",
    "protocol",
    "challenger",
    "dataset",
    "challenger_version",
    "dataset_version",
    "repeat",
    "seed",
    "status",
    "gate",
    "duration_ms",
    "cpu_ms",
    "peak_memory_bytes",
    "message",
    "run",
    "commit",
    "optimized",
];

/// Whether a case may not record under `name`, because a built-in or parameter column has it.
pub(crate) fn is_reserved(name: &str) -> bool {
    let is_parameter =
        matches!(name.split_once('.'), Some(("protocol" | "challenger" | "dataset", _)));
    is_parameter || BUILT_IN.contains(&name)
}
