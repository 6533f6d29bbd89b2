use bench_core::prelude::*;

#[challenger(tag("fast"))]
fn unknown_option() -> u8 { 0 }

#[challenger(minimize(loss))]
fn option_of_another_role() -> u8 { 0 }

#[dataset(tags = ["real"])]
fn option_as_parameter() -> u8 { 0 }

#[dataset(tags(real))]
fn unquoted_tag() -> u8 { 0 }

#[dataset(timeout("10"))]
fn time_without_unit() -> u8 { 0 }

#[dataset(name("a"), name("b"))]
fn named_twice() -> u8 { 0 }

#[protocol(repeats(0))]
fn no_repeats() {}

#[protocol(minimize)]
fn no_metric() {}

#[protocol(minimize(loss), maximize(loss))]
fn both_directions() {}

#[protocol(minimize(loss), tolerance(los = 0.1))]
fn undeclared_metric() {}

#[protocol(maximize(recall), tradeoff(recall))]
fn half_a_tradeoff() {}

#[protocol(average(fold))]
fn average_of_nothing() {}

#[protocol(fold = 0..2, fold = 2..4)]
fn values_twice(fold: u8) { _ = fold }

#[synthesis(last)]
fn synthesis_with_options(_: &Results) {}

fn main() {}
