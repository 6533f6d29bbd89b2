use bench_core::prelude::*;

trait Model {}
trait Named {}
impl Model for u8 {}
impl Named for u8 {}

#[challenger(degree = [1, 2])]
fn parameter_without_argument() -> u8 { 0 }

#[challenger]
fn argument_without_values(degree: u8) -> u8 { degree }

#[challenger]
fn returns_nothing() {}

#[challenger]
fn two_traits() -> impl Model + Named { 0_u8 }

#[dataset]
fn bag_in_a_dataset(_bag: &Bag) -> u8 { 0 }

#[dataset]
async fn asynchronous() -> u8 { 0 }

#[dataset]
struct NotAFunction;

#[protocol]
fn generic<M: Model>(_model: &mut M) {}

#[protocol]
fn impl_trait(_model: &mut impl Model) {}

#[protocol]
fn two_datasets(_train: &u8, _test: &u16) {}

#[protocol]
fn mutable_bag(_bag: &mut Bag) {}

#[protocol]
fn borrowed_seed(_seed: &Seed) {}

#[protocol]
fn dataset_by_value(data: Vec<u8>) { drop(data) }

#[synthesis]
fn no_results() {}

fn main() {}
