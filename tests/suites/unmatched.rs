//! A challenger that returns its own type, where the protocol takes a trait.

use bench_core::prelude::*;

bench_core::main!();

trait Model {}

struct Linear;

impl Model for Linear {}

#[challenger]
fn linear() -> Linear {
    Linear
}

#[protocol]
fn fit(_model: &mut dyn Model) {}
