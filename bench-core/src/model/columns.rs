//! The names of the columns that the framework fills in.

/// The columns of a results table that are neither parameters nor recorded by a case.
pub(crate) const BUILT_IN: [&str; 19] = [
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
    TABLE,
    TIMINGS,
];

/// The column that names the constraint or seed of any table but the main one.
pub(crate) const TABLE: &str = "results_table";

/// The column that lists the timings which are not [named as such](is_named_as_timing).
pub(crate) const TIMINGS: &str = "timing_columns";

/// Whether a column's name alone says that it comes from a clock or the machine.
pub(crate) fn is_named_as_timing(name: &str) -> bool {
    ["_ms", "_per_s", "duration", "peak_memory_bytes"].iter().any(|end| name.ends_with(end))
}

/// Whether a case may not record under `name`, because a built-in or parameter column has it.
pub(crate) fn is_reserved(name: &str) -> bool {
    let is_parameter =
        matches!(name.split_once('.'), Some(("protocol" | "challenger" | "dataset", _)));
    is_parameter || BUILT_IN.contains(&name)
}
