//! `cargo bench-results`, built here so that the tests can find it.

fn main() -> std::process::ExitCode {
    bench_core::cli::main()
}
