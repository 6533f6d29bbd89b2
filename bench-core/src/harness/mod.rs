//! A suite's `main`: it reads the command line, and calls the rest in order.

mod closing;
mod cluster;
mod config;
mod gates;
mod invocation;
mod libtest;
mod narrowing;
mod nextest;
mod reporter;
mod revisions;
mod running;
mod session;
mod start;

use std::{env, process::ExitCode};

use crate::{cluster::TASK_FLAG, exec, provenance::Target};

/// What libtest exits with when anything fails.
const FAILURE: u8 = 101;

/// What `main!()` calls.
pub fn main(target: Target) -> ExitCode {
    if env::args_os().nth(1).is_some_and(|argument| argument == exec::WORKER_FLAG) {
        return exec::serve();
    }
    let ended = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [flag, folder] if flag == TASK_FLAG => cluster::serve_task(target, folder.as_ref()),
        _ => session::run(target),
    };
    ended.unwrap_or_else(|error| {
        say(format_args!("error: {error:#}"));
        ExitCode::from(FAILURE)
    })
}

/// Writes a line to standard error. A terminal that has gone away must not cost the run its table.
fn say(line: impl std::fmt::Display) {
    use std::io::Write;
    writeln!(std::io::stderr(), "{line}").ok();
}
