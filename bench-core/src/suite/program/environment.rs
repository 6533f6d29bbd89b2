//! The variables that tell a program its case's seed and limits.

use std::process::Command;

use crate::{Limits, Seed};

/// The sizes of thread pools. Not all of these libraries notice that they are pinned to fewer CPUs.
const THREAD_COUNTS: [&str; 10] = [
    "BLIS_NUM_THREADS",
    "JULIA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
];

pub(super) fn describe_case(command: &mut Command, seed: Seed, limits: Limits) {
    // NumPy takes 32 bits, and R 31.
    let seed = (seed.get() % (1 << 31)).to_string();
    command.env("BENCH_CASE_SEED", &seed).env("PYTHONHASHSEED", seed);
    for (name, limit) in [
        ("BENCH_CASE_SECONDS", limits.time.map(|time| time.as_secs_f64().to_string())),
        ("BENCH_CASE_CORES", limits.cores.map(|cores| cores.to_string())),
        ("BENCH_CASE_MEMORY", limits.memory.map(|bytes| bytes.to_string())),
        ("BENCH_CASE_ROWS", limits.rows.map(|rows| rows.to_string())),
    ] {
        match limit {
            Some(limit) => command.env(name, limit),
            None => command.env_remove(name),
        };
    }
    if let Some(cores) = limits.cores {
        command.envs(THREAD_COUNTS.map(|name| (name, cores.to_string())));
    }
}
