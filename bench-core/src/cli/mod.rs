//! `cargo bench-results`: work on stored results without building the suite.
