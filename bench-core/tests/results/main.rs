//! Tables, ranks and `cargo bench-results`, through their public interfaces.

mod cli;
mod formats;
mod operations;
mod other_tools;
mod ranks;
mod reference;
mod support;
mod transforms;
