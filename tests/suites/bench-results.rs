//! `cargo bench-results`, built here so that the tests can find it.

fn main() {}
