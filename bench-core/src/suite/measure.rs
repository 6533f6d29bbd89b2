//! Careful timing of short work.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

const WARM_UP: Duration = Duration::from_millis(20);
const BUDGET: Duration = Duration::from_millis(200);
/// A batch lasts about this long, so that reading the clock is a small part of it.
const BATCH: Duration = Duration::from_millis(1);
const MIN_BATCHES: usize = 5;

/// What [`Bag::measure`](super::Bag::measure) found.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    median_seconds: f64,
}

impl Measurement {
    pub(super) fn of<T>(mut work: impl FnMut() -> T) -> Self {
        let mut time_calls = |calls: u64| {
            let started = Instant::now();
            for _ in 0..calls {
                black_box(black_box(&mut work)());
            }
            started.elapsed()
        };

        let (mut calls, mut spent) = (1, Duration::ZERO);
        while spent < WARM_UP {
            let time = time_calls(calls);
            spent += time;
            if time < BATCH {
                calls *= 2;
            }
        }

        let (mut samples, mut spent) = (Vec::new(), Duration::ZERO);
        while spent < BUDGET || samples.len() < MIN_BATCHES {
            let time = time_calls(calls);
            spent += time;
            samples.push(time.as_secs_f64() / calls as f64);
        }
        samples.sort_by(f64::total_cmp);
        let middle = [(samples.len() - 1) / 2, samples.len() / 2];
        Self { median_seconds: samples[middle[0]].midpoint(samples[middle[1]]) }
    }

    /// The median time of one call, in seconds.
    pub fn seconds(self) -> f64 {
        self.median_seconds
    }

    /// The rate at which a call that handles `amount` items or bytes gets through them.
    pub fn rate(self, amount: f64) -> Rate {
        Rate(amount / self.median_seconds)
    }
}

/// An amount per second. Recorded as it is, it counts as a timing: an unoptimised build gets no
/// verdict on it, and no gate checks it unless asked to.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Rate(f64);

impl Rate {
    /// The rate of handling `amount` items or bytes in `time`, such as a step's total.
    pub fn new(amount: f64, time: Duration) -> Self {
        Self(amount / time.as_secs_f64())
    }

    /// The amount per second.
    pub fn per_second(self) -> f64 {
        self.0
    }
}
