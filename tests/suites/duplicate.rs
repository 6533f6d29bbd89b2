//! Two items with one name.

use bench_core::prelude::*;

bench_core::main!();

#[dataset]
fn data() -> u8 {
    1
}

#[dataset(name("data"))]
fn other() -> u8 {
    2
}

#[protocol]
fn check(_data: &u8) {}
