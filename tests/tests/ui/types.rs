use bench_core::prelude::*;

#[derive(Clone)]
struct Opaque;

#[challenger(degree = ["one", "two"])]
fn values_of_another_type(degree: u8) -> u8 { degree }

#[challenger(degree = 3)]
fn a_single_value(degree: u8) -> u8 { degree }

#[challenger(kind = [Opaque])]
fn no_display(_kind: Opaque) -> u8 { 0 }

#[challenger(degree = [1], only(degree + 1))]
fn not_a_condition(degree: u8) -> u8 { degree }

#[protocol]
fn returns_its_metric() -> f64 { 0.5 }

fn main() {}
