//! The wall time, CPU time and peak memory of a case.

use std::time::{Duration, Instant};

use crate::{
    model::{Usage, millis},
    os::{self, PeakMemory},
};

/// The CPU time and memory of a shorter case would mostly be noise.
const MEANINGFUL: Duration = Duration::from_millis(20);

/// Readings this recent serve as the next case's starting point, so short cases cost no system call.
const RECENT: Duration = Duration::from_micros(400);

pub(super) struct Meter {
    peak: Option<PeakMemory>,
    baseline: Option<(Instant, Option<Duration>)>,
    started: Instant,
    is_required: bool,
}

impl Meter {
    pub fn new() -> Self {
        Self {
            peak: PeakMemory::open(),
            baseline: None,
            started: Instant::now(),
            is_required: false,
        }
    }

    /// If `is_required`, the case gets its usage however short it is.
    pub fn start(&mut self, is_required: bool) {
        self.is_required = is_required;
        self.started = Instant::now();
        if is_required || self.baseline.is_none_or(|(taken, _)| self.started - taken > RECENT) {
            self.peak.iter_mut().for_each(PeakMemory::reset);
            let cpu = os::cpu_time();
            self.started = Instant::now();
            self.baseline = Some((self.started, cpu));
        }
    }

    pub fn stop(&self) -> (Duration, Option<Usage>) {
        let elapsed = self.started.elapsed();
        let usage = || {
            let cpu = os::cpu_time()?.saturating_sub(self.baseline?.1?);
            let peak_memory_bytes = self.peak.as_ref().and_then(PeakMemory::read);
            Some(Usage { cpu_ms: millis(cpu), peak_memory_bytes })
        };
        (elapsed, (self.is_required || elapsed >= MEANINGFUL).then(usage).flatten())
    }
}
