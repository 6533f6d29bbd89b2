//! `cargo bench-results`: work on stored results without building the suite.
//!
//! Each subcommand is one file with an `Args` struct and a `run` function.

mod accept;
mod columns;
mod compare;
mod export;
mod init;
mod merge;
mod prune;
mod rank;
mod replay;
mod report;
mod show;
mod source;
mod watch;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

use crate::{Error, Result, model::escape_controls, revision::cargo};

/// Work on stored benchmark results, or on another tool's table, without building the suite.
///
/// The exit code is 0 for success, 1 where a check that you asked for fails, and 2 for an error.
#[derive(Parser)]
#[command(name = "cargo-bench-results", bin_name = "cargo bench-results", version)]
enum Command {
    /// Print the summary of a table, or its rows
    Show(show::Args),
    /// Rank the challengers across datasets, and test the differences
    Rank(rank::Args),
    /// Write report.html and its figures
    Report(report::Args),
    /// List what differs between two runs or files
    Compare(compare::Args),
    /// Write a table in another format, or update a committed one
    Export(export::Args),
    /// Make the stored results the baseline, and restart the histories that they trip
    Accept(accept::Args),
    /// Test the numbers that a Jupyter notebook printed against their history
    Watch(watch::Args),
    /// Run recorded cases again, and list the rows that differ
    Replay(replay::Args),
    /// Join the results folders of shards into one table and report
    Merge(merge::Args),
    /// Delete the runs that no table needs any more
    Prune(prune::Args),
    /// Add a working suite to a package
    Init(init::Args),
}

/// Runs the command line.
pub fn main() -> ExitCode {
    // Cargo passes the subcommand's name on.
    let args = env::args_os().enumerate().filter(|(at, arg)| *at != 1 || arg != "bench-results");
    let outcome = match Command::parse_from(args.map(|(_, arg)| arg)) {
        Command::Show(args) => show::run(args),
        Command::Rank(args) => rank::run(args),
        Command::Report(args) => report::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Export(args) => export::run(args),
        Command::Accept(args) => accept::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Prune(args) => prune::run(args),
        Command::Init(args) => init::run(args),
    };
    outcome.unwrap_or_else(|error| {
        tell("error", &format!("{error:#}"));
        ExitCode::from(2)
    })
}

/// Writes to standard output. A reader that leaves early, as `head` does, is no error.
fn write_out(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let is_broken_pipe = |error: &Error| {
        let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
        kind.or_else(|| error.downcast_ref::<serde_json::Error>()?.io_error_kind())
            == Some(io::ErrorKind::BrokenPipe)
    };
    write(&mut io::stdout().lock()).or_else(|e| if is_broken_pipe(&e) { Ok(()) } else { Err(e) })
}

/// Prints `text` as whole lines.
fn print(text: impl std::fmt::Display) -> Result<()> {
    write_out(|out| Ok(writeln!(out, "{}", text.to_string().trim_end())?))
}

/// Tells the user something on standard error, where it stays out of piped data.
fn tell(kind: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(escape_controls).collect();
    eprintln!("{kind}: {}", lines.join("\n"));
}
