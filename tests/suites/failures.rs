//! A suite for the tests.

bench_core::main!();
