//! `cargo bench-results`: work on stored results without building the suite.

fn main() -> std::process::ExitCode {
    bench_core::cli::main()
}
