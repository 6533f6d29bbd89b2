//! libtest's own flags. libtest-mimic's parser refuses several of them, so they are declared here.

use std::{env, num::NonZeroUsize, path::PathBuf};

use anyhow::Context;
use clap::{Args, ColorChoice, ValueEnum};

use crate::{
    Result,
    plan::{Filter, Ignored},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Pretty,
    Terse,
    Json,
    Junit,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "As in libtest")]
pub(super) struct Libtest {
    /// Run only the tests whose names contain one of these
    #[arg(value_name = "FILTER", help_heading = "Arguments")]
    pub filters: Vec<String>,
    /// Match whole names, not parts of them
    #[arg(long)]
    pub exact: bool,
    /// Leave out the tests whose names contain this
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// Run only the ignored tests
    #[arg(long, conflicts_with = "include_ignored")]
    ignored: bool,
    /// Run the ignored tests too
    #[arg(long)]
    include_ignored: bool,
    /// List the tests, and run nothing
    #[arg(long)]
    pub list: bool,
    /// Show what each case prints as it runs; its log is still written
    #[arg(long, visible_alias = "no-capture")]
    nocapture: bool,
    /// Show what the passing cases printed too
    #[arg(long)]
    pub show_output: bool,
    /// How many cases run at once [default: one for each CPU]
    #[arg(long, value_name = "N", env = "RUST_TEST_THREADS", hide_env_values = true)]
    test_threads: Option<NonZeroUsize>,
    /// Stop at the first failure
    #[arg(long)]
    pub fail_fast: bool,
    /// How to report the tests
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    /// Print one character for each test
    #[arg(short, long)]
    quiet: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Also write each test's result to this file
    #[arg(long, value_name = "FILE")]
    pub logfile: Option<PathBuf>,
    /// Take the datasets in a random order
    #[arg(long)]
    shuffle: bool,
    /// Take the datasets in the order that this seed gives
    #[arg(long, value_name = "N")]
    shuffle_seed: Option<u64>,
    /// What `cargo bench` passes.
    #[arg(long, hide = true)]
    pub bench: bool,
    /// What a replay and `--against` pass to the suite that they build: see `revision::errand`.
    #[arg(long, hide = true)]
    pub errand: bool,
    #[command(flatten)]
    _without_effect: WithoutEffect,
}

/// Flags that tools pass, and that ask for nothing that a suite does not do anyway.
#[derive(Args, Clone, Debug)]
struct WithoutEffect {
    #[arg(short = 'Z', hide = true, value_parser = ["unstable-options"])]
    _unstable: Vec<String>,
    #[arg(long = "test", hide = true)]
    _test: bool,
    #[arg(long = "report-time", hide = true)]
    _report_time: bool,
    #[arg(long = "exclude-should-panic", hide = true)]
    _exclude_should_panic: bool,
    #[arg(long = "force-run-in-process", hide = true)]
    _force_run_in_process: bool,
}

impl Libtest {
    pub fn filter(&self, by_path: bool) -> Filter {
        let ignored = match (self.ignored, self.include_ignored) {
            (true, _) => Ignored::Only,
            (_, true) => Ignored::Include,
            _ => Ignored::Report,
        };
        let [patterns, skip] =
            [&self.filters, &self.skip].map(|list| list.iter().cloned().collect());
        Filter { patterns, skip, exact: self.exact, ignored, by_path }
    }

    /// The arguments that make another command select the same tests, and run as many at once.
    pub fn selection_flags(&self) -> Vec<String> {
        let switches = [
            ("--exact", self.exact),
            ("--ignored", self.ignored),
            ("--include-ignored", self.include_ignored),
        ];
        let mut flags = self.filters.clone();
        flags.extend(
            switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()),
        );
        flags.extend(self.skip.iter().map(|skip| format!("--skip={skip}")));
        flags.extend(self.test_threads.map(|threads| format!("--test-threads={threads}")));
        flags
    }

    pub fn format(&self) -> Format {
        self.format.unwrap_or(if self.quiet { Format::Terse } else { Format::Pretty })
    }

    /// Whether standard output is for a program to read.
    pub fn is_for_machines(&self) -> bool {
        matches!(self.format(), Format::Json | Format::Junit)
    }

    pub fn is_uncaptured(&self) -> bool {
        self.nocapture || env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0")
    }

    pub fn threads(&self) -> Option<usize> {
        self.test_threads.map(usize::from)
    }

    pub fn shuffle_seed(&self) -> Option<u64> {
        self.shuffle_seed.or_else(|| self.shuffle.then(crate::store::random))
    }

    /// Makes the log file's path hold when the working directory changes.
    pub fn anchor_paths(&mut self) -> Result<()> {
        self.logfile =
            self.logfile.take().map(std::path::absolute).transpose().context("--logfile")?;
        Ok(())
    }
}
