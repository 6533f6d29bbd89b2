//! Cases whose profiles are known, and cases that are hard on a profiler.

use std::{hint::black_box, thread, time::Duration};

use bench_core::prelude::*;

bench_core::main!();

#[inline(never)]
fn spin(turns: u64) -> u64 {
    (0..turns).fold(1, |state, turn| black_box(state ^ turn).wrapping_mul(31))
}

#[inline(never)]
fn three_quarters(turns: u64) -> u64 {
    black_box(spin(3 * turns))
}

#[inline(never)]
fn one_quarter(turns: u64) -> u64 {
    black_box(spin(turns)) + 1
}

struct Uneven(u64);

#[challenger]
fn uneven() -> Uneven {
    Uneven(20_011)
}

#[protocol]
fn split(work: &mut Uneven, bag: &Bag) {
    bag.step("long", || three_quarters(work.0));
    bag.record("state", bag.step("short", || one_quarter(work.0)));
}

#[protocol(id = 0..200)]
fn rough(id: usize, bag: &Bag) {
    let boxes: Vec<Vec<u8>> = (0..2000).map(|size| vec![1; size]).collect();
    bag.record("bytes", boxes.iter().map(Vec::len).sum::<usize>());
    assert!(id.is_multiple_of(2), "an odd case");
}

#[protocol]
fn idle() {
    thread::sleep(Duration::from_millis(100));
}

#[protocol(timeout("300ms"))]
fn endless() {
    three_quarters(u64::MAX / 4);
}

/// Runs well once, and dies when it is run again.
#[protocol]
fn fragile(bag: &Bag) {
    if std::fs::File::create_new("ran").is_err() {
        std::process::abort();
    }
    bag.record("value", 1);
}

/// Passes once, and fails when it is run again.
#[protocol]
fn once() -> Result<()> {
    Ok(std::fs::File::create_new("done").map(drop)?)
}

/// Fails if another of its cases runs at the same time.
#[protocol(id = 0..2, exclusive)]
fn alone(id: u64) -> Result<()> {
    std::fs::File::create_new("busy")?;
    spin(200_000 + id);
    Ok(std::fs::remove_file("busy")?)
}
