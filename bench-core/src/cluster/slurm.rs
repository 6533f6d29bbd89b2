//! Slurm's commands.
//!
//! A job is known by its name, which all of its arrays share. So no id has to be stored, and none is
//! lost when the submitting process is killed.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsStr,
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};

use crate::Result;

/// Slurm's own default.
const MAX_ARRAY_SIZE: usize = 1001;

/// Reasons to wait for ever, in every partition.
const HELD: [&str; 3] =
    ["DependencyNeverSatisfied", "JobHoldMaxRequeue", "launch failed requeued held"];

/// Reasons to wait in one partition that no other job's end removes.
const HOPELESS: [&str; 7] = [
    "AccountNotAllowed",
    "BadConstraints",
    "InvalidAccount",
    "InvalidQOS",
    "PartitionConfig",
    "PartitionTimeLimit",
    "QOSNotAllowed",
];

/// Reasons to wait that need no mention.
const ROUTINE: [&str; 7] =
    ["None", "Priority", "Resources", "JobArrayTaskLimit", "BeginTime", "Cleaning", "Prolog"];

/// What the queue says about one task.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub array: u64,
    pub state: String,
    pub reason: String,
    /// Whether it may run in several partitions. Its reason then speaks for only one of them.
    has_choice: bool,
}

/// What a task's state means for its cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Waiting,
    /// It waits for what will never come.
    Stuck,
    Running,
    /// Its processes are being cleared away.
    Ending,
    Completed,
    Cancelled,
    Lost,
}

impl Entry {
    pub fn stage(&self) -> Stage {
        let reason = self.reason.as_str();
        let is_too_large = reason.contains("Max")
            && ["PerJob", "PerNode"].iter().any(|scope| reason.contains(scope));
        match self.state.as_str() {
            "PENDING" if HELD.contains(&reason) => Stage::Stuck,
            "RESV_DEL_HOLD" => Stage::Stuck,
            "PENDING" if self.has_choice => Stage::Waiting,
            "PENDING" if is_too_large || reason.starts_with("QOSMin") => Stage::Stuck,
            "PENDING" if HOPELESS.contains(&reason) => Stage::Stuck,
            "PENDING" | "REQUEUED" | "REQUEUE_HOLD" => Stage::Waiting,
            "COMPLETING" => Stage::Ending,
            "COMPLETED" => Stage::Completed,
            "CANCELLED" => Stage::Cancelled,
            "FAILED" | "TIMEOUT" | "NODE_FAIL" | "PREEMPTED" | "OUT_OF_MEMORY" | "BOOT_FAIL"
            | "DEADLINE" | "SPECIAL_EXIT" => Stage::Lost,
            _ => Stage::Running,
        }
    }

    pub fn waits_as_usual(&self) -> bool {
        ROUTINE.contains(&self.reason.as_str())
    }
}

fn call(program: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
    let mut command = Command::new(program);
    // These would hide tasks from the list, or spare them.
    for (name, _) in env::vars_os() {
        if ["SQUEUE_", "SCANCEL_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    let output = command.args(arguments).stdin(Stdio::null()).output().with_context(|| {
        format!(
            "cannot run `{program}`; use --slurm on a host that has Slurm's commands on its PATH"
        )
    })?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{program}` failed: {}", said.trim_end());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// How many tasks an array may have when they are counted from 1.
pub(super) fn max_tasks() -> Result<usize> {
    let config = call("scontrol", ["show", "config"])?;
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    let size = settings.find(|(key, _)| key.trim() == "MaxArraySize");
    let size = size.and_then(|(_, size)| size.trim().parse().ok()).unwrap_or(MAX_ARRAY_SIZE);
    Ok(size.saturating_sub(1))
}

/// Submits `command`, a script and its arguments, once for each of `tasks`. Returns the array's id.
pub(super) fn submit(
    name: &str,
    tasks: &[usize],
    throttle: Option<usize>,
    options: &[String],
    command: &[&OsStr],
) -> Result<String> {
    let ranges = tasks.chunk_by(|a, b| a + 1 == *b);
    let ranges: Vec<_> = ranges.map(|run| format!("{}-{}", run[0], run[run.len() - 1])).collect();
    let throttle = throttle.map(|most| format!("%{most}")).unwrap_or_default();
    let array = format!("--array={}{throttle}", ranges.join(","));
    let name = format!("--job-name={name}");
    // The script opens its own log: in Slurm's patterns, `%` and `\` in a path are not text.
    let fixed = ["--parsable", "--output=/dev/null", &name, &array];
    let options = fixed.into_iter().chain(options.iter().map(String::as_str)).map(OsStr::new);
    Ok(call("sbatch", options.chain(command.iter().copied()))?.trim().to_owned())
}

/// The latest entry of each task that Slurm still remembers.
pub(super) fn queue(name: &str) -> Result<BTreeMap<usize, Entry>> {
    let name = format!("--name={name}");
    let format = "--format=%F|%K|%P|%T|%r";
    let listing =
        call("squeue", ["--noheader", "--all", "--array", "--states=all", &name, format])?;
    let parse = |line: &str| {
        let mut fields = line.splitn(5, '|');
        let (array, task) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        let has_choice = fields.next()?.contains(',');
        let (state, reason) = (fields.next()?.into(), fields.next()?.into());
        Some((task, Entry { array, state, reason, has_choice }))
    };
    let mut entries: Vec<(usize, Entry)> = listing.lines().filter_map(parse).collect();
    entries.sort_by_key(|(_, entry)| entry.array);
    let mut latest = BTreeMap::new();
    latest.extend(entries);
    Ok(latest)
}

pub(super) fn cancel(name: &str) -> Result<()> {
    call("scancel", [format!("--name={name}")]).map(drop)
}

pub(super) fn cancel_tasks(tasks: &[(usize, &Entry)]) -> Result<()> {
    if tasks.is_empty() {
        return Ok(());
    }
    call("scancel", tasks.iter().map(|(task, entry)| format!("{}_{task}", entry.array))).map(drop)
}
