//! The time that outside programs cost a case beyond their work.
//!
//! A challenger has no bag, so the time gathers here until the case ends.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use crate::Bag;

pub(super) static STARTUP: Overhead = Overhead::new("program_startup");
pub(super) static TRANSFER: Overhead = Overhead::new("program_transfer");

pub(super) struct Overhead {
    step: &'static str,
    nanos: AtomicU64,
}

impl Overhead {
    const fn new(step: &'static str) -> Self {
        Self { step, nanos: AtomicU64::new(0) }
    }

    pub fn add(&self, time: Duration) {
        self.nanos.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub fn of<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let value = work();
        self.add(started.elapsed());
        value
    }
}

/// Runs a case, and records its overhead if it used a program.
pub(crate) fn record_overhead<T>(bag: &Bag, case: impl FnOnce() -> T) -> T {
    let overheads = [&STARTUP, &TRANSFER];
    for overhead in overheads {
        overhead.nanos.store(0, Relaxed);
    }
    let value = case();
    for overhead in overheads {
        if let nanos @ 1.. = overhead.nanos.load(Relaxed) {
            bag.add_time(overhead.step, Duration::from_nanos(nanos));
        }
    }
    value
}
