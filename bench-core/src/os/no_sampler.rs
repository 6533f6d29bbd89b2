//! Stands in for `sampler.rs` where pprof does not work.

use std::{env::consts, io::Write};

use super::Stacks;
use crate::Result;

pub fn check_profiler() -> Result<()> {
    anyhow::bail!(
        "--profile works on Linux and macOS, on x86-64 and AArch64, but not on {} {}; run one case \
         with --in-process under this system's own profiler instead",
        consts::OS,
        consts::ARCH
    )
}

pub struct Sampler;

impl Sampler {
    pub fn warm_up() -> Result<()> {
        check_profiler()
    }

    pub fn start() -> Result<Self> {
        check_profiler().map(|()| Self)
    }

    pub fn stop(self) -> Result<Stacks> {
        check_profiler().map(|()| Stacks::new())
    }
}

pub fn write_flamegraph(_: &Stacks, _title: &str, _unit: &str, _: &mut dyn Write) -> Result<()> {
    check_profiler()
}

pub fn write_pprof(_: &Stacks, _: &mut dyn Write) -> Result<()> {
    check_profiler()
}
