//! How many tasks a job has, and what each asks Slurm for.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use anyhow::ensure;

use super::{shard::balance, slurm};
use crate::{
    Result,
    model::{CaseId, Row, Status},
    plan::{Case, Settings},
};

/// Less work than this is not worth a task's wait in the queue.
const SHORTEST_TASK: Duration = Duration::from_secs(60);
/// There are more than [`USUAL_TASKS`] only where they could run longer than partitions often allow.
const LONGEST_TASK: Duration = Duration::from_secs(12 * 3600);
const USUAL_TASKS: usize = 100;
/// What a task may take beyond its cases' limits, to start and to end.
const SPARE_TIME: Duration = Duration::from_secs(120);
const SPARE_MEMORY: u64 = 256 << 20;

/// Options by which the job is found and followed, and which a user therefore cannot set.
const RESERVED: [&str; 9] =
    ["--array", "-a", "--job-name", "-J", "--wrap", "--wait", "-W", "--clusters", "-M"];

/// The cases of each task, balanced by the durations of the `earlier` rows.
pub(crate) fn divide(
    cases: Vec<Case>,
    earlier: &[Row],
    settings: &Settings,
) -> Result<Vec<Vec<Case>>> {
    own_options(settings)?;
    let expected = expected_times(&cases, earlier);
    let most = slurm::max_tasks()?;
    let count = match settings.slurm_shards {
        Some(count) => count.min(cases.len()),
        None => {
            let worst =
                cases.iter().zip(&expected).map(|(case, &it)| case.time_limit.unwrap_or(it));
            let needed = tasks_of(LONGEST_TASK, worst);
            tasks_of(SHORTEST_TASK, expected.iter().copied()).min(USUAL_TASKS).max(needed).min(most)
        }
    };
    ensure!(
        count <= most,
        "this cluster's MaxArraySize allows {most} tasks, not {count}; lower --slurm-shards"
    );
    let micros = |time: &Duration| u64::try_from(time.as_micros()).unwrap_or(u64::MAX).max(1);
    let items: Vec<_> =
        cases.iter().zip(&expected).map(|(case, time)| (case.group, micros(time))).collect();
    let mut tasks = vec![Vec::new(); count.max(1)];
    for (case, task) in cases.into_iter().zip(balance(&items, tasks.len())) {
        tasks[task].push(case);
    }
    tasks.retain(|cases| !cases.is_empty());
    Ok(tasks)
}

/// How many tasks of this `length` it takes to hold `times`.
fn tasks_of(length: Duration, times: impl Iterator<Item = Duration>) -> usize {
    times.fold(Duration::ZERO, Duration::saturating_add).div_duration_f64(length).ceil() as usize
}

/// A case that has never run is taken to be like the other selected ones or, failing those, worth a task.
fn expected_times(cases: &[Case], earlier: &[Row]) -> Vec<Duration> {
    let ran = earlier.iter().filter(|row| row.outcome.status != Status::NotRun);
    let ms: HashMap<&CaseId, f64> = ran.map(|row| (&row.case, row.outcome.duration_ms)).collect();
    let time = |ms: f64| Duration::try_from_secs_f64(ms / 1000.0).ok();
    let known: Vec<_> = cases.iter().map(|case| time(*ms.get(&case.id)?)).collect();
    let total_ms: f64 = cases.iter().filter_map(|case| ms.get(&case.id)).sum();
    let mean = time(total_ms / known.iter().flatten().count() as f64).unwrap_or(SHORTEST_TASK);
    let unknown = |case: &Case| case.time_limit.map_or(mean, |limit| limit.min(mean));
    cases.iter().zip(known).map(|(case, known)| known.unwrap_or_else(|| unknown(case))).collect()
}

/// The options for an array of `tasks`, each of which runs `workers` cases at once.
pub(super) fn options(
    tasks: &[Vec<&Case>],
    workers: usize,
    settings: &Settings,
) -> Result<Vec<String>> {
    let own = own_options(settings)?;
    let cpus = workers.saturating_mul(settings.cores.unwrap_or(1));
    let mut options = vec!["--requeue".to_owned(), format!("--cpus-per-task={cpus}")];
    // sbatch refuses two ways of asking for memory.
    if let Some(memory) = settings.memory
        && !own.iter().any(|option| option.starts_with("--mem-per-"))
    {
        // With room to spare, a case over its limit gets its row before Slurm ends the whole task.
        let each = memory.saturating_add(memory / 10 + SPARE_MEMORY).div_ceil(1 << 20);
        options.push(format!("--mem={}M", each.saturating_mul(workers as u64)));
    }
    let times = tasks.iter().map(|cases| worst_time(cases, workers, settings));
    if let Some(time) = times.collect::<Option<Vec<_>>>().and_then(|times| times.into_iter().max())
    {
        options.push(format!("--time={}", time.as_secs().div_ceil(60)));
    }
    if tasks.iter().flatten().any(|case| case.protocol.exclusive) {
        options.push("--exclusive".to_owned());
    }
    options.extend(settings.slurm_partition.iter().map(|name| format!("--partition={name}")));
    options.extend(settings.slurm_account.iter().map(|name| format!("--account={name}")));
    options.extend(own);
    Ok(options)
}

/// How long a task takes if every case runs to its limit; `None` if one has none.
fn worst_time(cases: &[&Case], workers: usize, settings: &Settings) -> Option<Duration> {
    let (mut shared, mut alone, mut longest) = (Duration::ZERO, SPARE_TIME, Duration::ZERO);
    let mut datasets = HashSet::new();
    for case in cases {
        let limit = case.time_limit?;
        let total = if case.protocol.exclusive { &mut alone } else { &mut shared };
        *total = total.checked_add(limit)?;
        longest = longest.max(limit);
        if case.id.dataset.is_some() && datasets.insert(case.group) {
            alone = alone.checked_add(settings.load_timeout.unwrap_or(limit))?;
        }
    }
    // The last case may start just as the other workers run out of theirs.
    let spread = (shared / u32::try_from(workers).ok()?).checked_add(longest)?;
    alone.checked_add(spread.min(shared))
}

/// Each `--slurm-option` as one argument: `--qos long` becomes `--qos=long`, and `-q long` `-qlong`.
fn own_options(settings: &Settings) -> Result<Vec<String>> {
    let argument = |option: &String| {
        let option = option.trim();
        let (name, value) = option.split_once([' ', '=']).unwrap_or((option, ""));
        ensure!(
            name.starts_with('-') && !name.trim_matches('-').is_empty(),
            "--slurm-option: `{name}` is not an option; write it as for sbatch, as in `--qos=long`"
        );
        let is_long = name.starts_with("--");
        let is_reserved = |it: &&str| if is_long { name == *it } else { name.starts_with(it) };
        ensure!(
            !RESERVED.iter().any(is_reserved),
            "--slurm-option: with `{name}` the job could not be followed; leave it out"
        );
        Ok(match (is_long, value.trim_start()) {
            (false, _) if !option[name.len()..].starts_with(' ') => option.to_owned(),
            (true, "") => name.to_owned(),
            (true, value) => format!("{name}={value}"),
            (false, value) => format!("{name}{value}"),
        })
    };
    settings.slurm_option.iter().map(argument).collect()
}
