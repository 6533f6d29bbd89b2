//! Every setting. Its flag, its `BENCH_` variable and its `bench.toml` key all derive from here.

use std::{fmt, path::PathBuf, str::FromStr, time::Duration};

use bytesize::ByteSize;
use clap::{Args, builder::RangedU64ValueParser, value_parser};

use super::{Overrides, ParamOverride};
use crate::model::Limits;

#[derive(Args, Clone, Debug)]
pub(crate) struct Settings {
    /// Run only these challengers
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Selecting")]
    pub challenger: Vec<String>,
    /// Run only these datasets
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Selecting")]
    pub dataset: Vec<String>,
    /// Run only these protocols
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Selecting")]
    pub protocol: Vec<String>,
    /// Run only cases in which an item has one of these tags
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Selecting")]
    pub tag: Vec<String>,
    /// Leave out cases in which an item has one of these tags
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Selecting")]
    pub skip_tag: Vec<String>,
    /// Pick declared values of a parameter, or give new ones: polyfit.degree=3,4
    #[arg(long, value_name = "ITEM.KEY=A,B", value_delimiter = ';', help_heading = "Selecting")]
    pub param: Vec<ParamOverride>,
    /// Skip the cases that are done with this build, input files, seed and limits
    #[arg(long, help_heading = "Selecting")]
    pub resume: bool,
    /// Run only the cases that have not passed, with the seed of the last run
    #[arg(long, help_heading = "Selecting")]
    pub failed: bool,
    /// Run only the cases that the changes since this git revision can affect
    #[arg(long, value_name = "REF", help_heading = "Selecting")]
    pub since: Option<String>,

    /// Use a named set of settings from bench.toml, with its own table; `none` uses no set
    #[arg(long, value_name = "NAME", help_heading = "Running")]
    pub constraint: Option<String>,
    /// The base seed; any but 0 has its own table
    #[arg(long, value_name = "N", help_heading = "Running")]
    pub seed: Option<u64>,
    /// Run each case this many times, each with its own seed
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = "Running")]
    pub repeats: Option<u32>,
    /// Kill a case after this long, such as 90s or 10m, unless an item has its own timeout
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Running")]
    pub timeout: Option<Duration>,
    /// The time that loading a dataset may take [default: three times its cases' longest, and at least 5s]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Running")]
    pub load_timeout: Option<Duration>,
    /// Kill a case that has more memory in use than this, such as 4GiB
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Running")]
    pub memory: Option<u64>,
    /// Give each case this many CPUs of its own
    #[arg(long, value_name = "N", value_parser = count(), help_heading = "Running")]
    pub cores: Option<usize>,
    /// The rows that cases should use, which they read from `Limits`; it has its own table
    #[arg(long, value_name = "N", value_parser = count(), help_heading = "Running")]
    pub rows: Option<usize>,
    /// Give every case a new process, for code with global state
    #[arg(long, help_heading = "Running")]
    pub fresh_process: bool,
    /// Run the cases in this process, one at a time; automatic under gdb and lldb on Linux
    #[arg(long, help_heading = "Running")]
    pub in_process: bool,
    /// Start each worker through this command, such as a container or a sandbox
    #[arg(long, value_name = "COMMAND", help_heading = "Running")]
    pub wrap: Option<String>,

    /// The suite's results folder [default: bench-results/SUITE]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub out: Option<PathBuf>,
    /// Also write JUnit XML to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub junit: Option<PathBuf>,
    /// Run each case again under a profiler, and write flamegraphs
    #[arg(long, help_heading = "Output")]
    pub profile: bool,
    /// How long to repeat a short case for its profile
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "1s", help_heading = "Output")]
    pub profile_budget: Duration,

    /// Make this run's values the baseline, and restart the histories that they trip
    #[arg(long, help_heading = "Regression gates")]
    pub accept: bool,
    /// The folder of watched histories [default: baselines/SUITE]
    #[arg(long, value_name = "DIR", help_heading = "Regression gates")]
    pub history: Option<PathBuf>,
    /// How many standard deviations a watched value may lie from its mean
    #[arg(long, value_name = "K", default_value = "3", value_parser = positive, help_heading = "Regression gates")]
    pub watch_sigmas: f64,
    /// Do not widen the band of a short history
    #[arg(long, help_heading = "Regression gates")]
    pub watch_plain: bool,
    /// Test a watched value against only this many of its latest values
    #[arg(long, value_name = "N", value_parser = count().range(2..), help_heading = "Regression gates")]
    pub watch_window: Option<usize>,
    /// Also run this git revision, and list what moved
    #[arg(long, value_name = "REF", help_heading = "Regression gates")]
    pub against: Option<String>,
    /// With --against, fail if anything moved
    #[arg(long, help_heading = "Regression gates")]
    pub fail_on_move: bool,

    /// Run one of N disjoint parts of the selected cases, counted from 1
    #[arg(long, value_name = "I/N", help_heading = "Other machines")]
    pub shard: Option<Shard>,
    /// Run the cases as a Slurm job array
    #[arg(long, help_heading = "Other machines")]
    pub slurm: bool,
    /// The partition to submit to
    #[arg(long, value_name = "NAME", help_heading = "Other machines")]
    pub slurm_partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME", help_heading = "Other machines")]
    pub slurm_account: Option<String>,
    /// How many tasks the array has [default: by the number and length of the cases]
    #[arg(long, value_name = "N", value_parser = count(), help_heading = "Other machines")]
    pub slurm_shards: Option<usize>,
    /// How many of its tasks may run at once
    #[arg(long, value_name = "N", value_parser = count(), help_heading = "Other machines")]
    pub slurm_throttle: Option<usize>,
    /// A further option for sbatch, such as --qos=long
    #[arg(
        long,
        value_name = "OPTION",
        allow_hyphen_values = true,
        help_heading = "Other machines"
    )]
    pub slurm_option: Vec<String>,
    /// With --slurm, return once the job is submitted
    #[arg(long, help_heading = "Other machines")]
    pub detach: bool,
    /// Follow the suite's latest Slurm job to its end
    #[arg(long, help_heading = "Other machines")]
    pub attach: bool,
    /// Cancel the suite's latest Slurm job
    #[arg(long, help_heading = "Other machines")]
    pub cancel: bool,
}

impl Settings {
    pub fn limits(&self) -> Limits {
        Limits { time: self.timeout, cores: self.cores, memory: self.memory, rows: self.rows }
    }

    pub fn overrides(&self) -> Overrides {
        Overrides { params: self.param.clone(), repeats: self.repeats }
    }
}

/// One of `count` parts, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Shard {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        (text.split_once('/').and_then(parse))
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("write it as in `2/8`; the first of eight shards is `1/8`")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|x: &f64| x.is_finite() && *x > 0.0).ok_or("give a number above 0")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    // In lower case, `10M` is ten minutes and not ten months.
    let time = humantime::parse_duration(&text.to_lowercase()).ok().filter(|time| !time.is_zero());
    time.ok_or("give a time above zero with its unit, such as 500ms, 90s, 10m or 2h")
}

fn size(text: &str) -> Result<u64, &'static str> {
    let has_unit = text.ends_with(char::is_alphabetic);
    let bytes =
        text.parse::<ByteSize>().ok().map(|size| size.as_u64()).filter(|&n| has_unit && n > 0);
    bytes.ok_or("give a size with its unit, such as 500MB or 4GiB")
}
