//! Following a job to its end. The journals say what is done, and the queue what may still come.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs, thread,
    time::{Duration, Instant},
};

use super::{
    Submission,
    slurm::{self, Entry, Stage},
    submission::never_starts,
};
use crate::{
    Result,
    exec::{self, Executed, Observer},
    model::{Catalog, Outcome, Row, Status},
    os,
    plan::{Case, Settings},
    results::wording::{count, list},
};

const TICK: Duration = Duration::from_millis(200);
/// The queue is asked every second at first, and this seldom in a long run.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How long the controller may stay out of reach, as while it restarts.
const OUTAGE: Duration = Duration::from_secs(300);
/// How long a network file system may hide what a task wrote.
const LAG: Duration = Duration::from_secs(70);
/// A task is given up after this many starts in a row that finished no case.
const FRUITLESS_STARTS: u32 = 3;

#[derive(Default)]
struct Progress {
    /// Its cases that have no row yet, as places in the follower's.
    left: BTreeSet<usize>,
    fruitless_starts: u32,
    completed_at: Option<Instant>,
    is_given_up: bool,
}

/// Reports a job's cases as they end, and submits lost tasks again.
pub(crate) struct Follower<'a> {
    pub submission: &'a Submission,
    pub catalog: &'a Catalog,
    /// The `group` of each is the number of its task.
    pub cases: &'a [Case],
    pub settings: &'a Settings,
    /// Tells the user what Slurm is doing.
    pub say: fn(String),
}

struct Watch<'a> {
    job: &'a Follower<'a>,
    tasks: HashMap<usize, Progress>,
    /// The reasons to wait that were mentioned.
    mentioned: HashSet<String>,
    /// The places of the cases that were reported as passed or skipped.
    reported_ok: Vec<usize>,
    /// What ended tasks for good, each with those tasks.
    failures: Vec<(String, Vec<usize>)>,
}

fn is_ok(outcome: &Outcome) -> bool {
    outcome.status.is_ok() && outcome.sheets().all(|sheet| sheet.gate.is_none())
}

impl Follower<'_> {
    /// Returns when no more rows can come. An interruption or an error leaves the job running.
    pub fn follow(&self, observer: &mut dyn Observer) -> Result<Executed> {
        let mut tasks: HashMap<usize, Progress> = HashMap::new();
        for (place, case) in self.cases.iter().enumerate() {
            tasks.entry(case.group as usize).or_default().left.insert(place);
        }
        let (mentioned, reported_ok, failures) = Default::default();
        let mut watch = Watch { job: self, tasks, mentioned, reported_ok, failures };
        let error = watch.run(observer).err();
        let rows = self.rows()?;
        let faults = watch.faults(&rows);
        Ok(Executed { rows, interruption: os::interruption(), error, faults })
    }

    /// The rows as every later reader of the journals gets them.
    fn rows(&self) -> Result<Vec<(usize, Row)>> {
        let stored = self.submission.run.snapshot()?.rows;
        let mut stored: HashMap<_, _> =
            stored.into_iter().map(|it| (it.case.clone(), it)).collect();
        let row = |case: &Case| Some((case.position, stored.remove(&case.id)?));
        Ok(self.cases.iter().filter_map(row).collect())
    }
}

impl Watch<'_> {
    fn run(&mut self, observer: &mut dyn Observer) -> Result<()> {
        let Follower { submission, cases, .. } = *self.job;
        let (index, mut tail) = (self.job.catalog.index(), submission.run.tail());
        let places: HashMap<_, _> = cases.iter().map(|case| case.position).zip(0..).collect();
        let began = Instant::now();
        let (mut next_look, mut last_answer) = (began, began);
        while os::interruption().is_none() {
            // Asked before the journals are read: a task that has ended by now has written its rows.
            let is_over = submission.run.is_closed() || submission.is_cancelled();
            let is_due = !is_over && Instant::now() >= next_look;
            let queue = is_due.then(|| slurm::queue(&submission.name()));
            let reading = Instant::now();
            tail.poll(&index, |position, outcome| {
                if let Some(&place) = places.get(&position) {
                    self.report(place, &outcome, observer);
                }
            })?;
            let rest = TICK.max(reading.elapsed() * 4).min(LONGEST_PAUSE);
            if is_over {
                break;
            }
            if observer.wants_stop() {
                return submission.cancel();
            }
            match queue {
                Some(Ok(queue)) if !self.tend(|task| queue.get(&task))? => break,
                Some(Ok(_)) => last_answer = Instant::now(),
                Some(Err(error)) if last_answer == began || last_answer.elapsed() > OUTAGE => {
                    return if os::interruption().is_some() { Ok(()) } else { Err(error) };
                }
                _ => {}
            }
            if is_due {
                let pause = (began.elapsed() / 30).clamp(Duration::from_secs(1), LONGEST_PAUSE);
                next_look = Instant::now() + pause;
            }
            thread::sleep(rest);
        }
        Ok(())
    }

    /// A case that ran twice is reported once.
    fn report(&mut self, place: usize, outcome: &Outcome, observer: &mut dyn Observer) {
        let task = self.tasks.entry(self.job.cases[place].group as usize).or_default();
        if task.left.remove(&place) {
            task.fruitless_starts = 0;
            self.reported_ok.extend(is_ok(outcome).then_some(place));
            observer.started(place);
            observer.finished(place, outcome);
        }
    }

    /// Acts on the queue. Returns whether any task is still to be waited for.
    fn tend<'q>(&mut self, entry_of: impl Fn(usize) -> Option<&'q Entry>) -> Result<bool> {
        let (mut is_alive, mut lost, mut unwanted) = (false, Vec::new(), Vec::new());
        for number in 1..=self.job.submission.manifest.tasks {
            let Some(task) = self.tasks.get_mut(&number).filter(|task| !task.is_given_up) else {
                continue;
            };
            let entry = entry_of(number);
            let is_done = task.left.is_empty();
            match entry.map(|entry| (entry.stage(), entry)) {
                Some((Stage::Running, _)) => is_alive = true,
                Some((Stage::Waiting | Stage::Stuck, entry)) if is_done => {
                    unwanted.push((number, entry))
                }
                _ if is_done => {}
                Some((Stage::Waiting | Stage::Ending, entry)) => {
                    is_alive = true;
                    self.mention(entry);
                }
                Some((Stage::Stuck, entry)) => {
                    unwanted.push((number, entry));
                    self.give_up(number, never_starts(entry));
                }
                Some((Stage::Cancelled, _)) => self.give_up(number, "cancelled in Slurm".into()),
                Some((Stage::Completed, _))
                    if task.completed_at.get_or_insert_with(Instant::now).elapsed() < LAG =>
                {
                    is_alive = true
                }
                _ if task.fruitless_starts + 1 < FRUITLESS_STARTS => {
                    (task.fruitless_starts, task.completed_at) = (task.fruitless_starts + 1, None);
                    lost.push(number);
                }
                _ => self.give_up(number, self.last_words(number, entry)),
            }
        }
        slurm::cancel_tasks(&unwanted)?;
        if !lost.is_empty() {
            self.resubmit(&lost)?;
        }
        Ok(is_alive || !lost.is_empty())
    }

    fn mention(&mut self, entry: &Entry) {
        let is_odd = entry.stage() == Stage::Waiting && !entry.waits_as_usual();
        if is_odd && self.mentioned.insert(entry.reason.clone()) {
            (self.job.say)(format!("Slurm keeps tasks waiting: {}", entry.reason));
        }
    }

    fn resubmit(&self, tasks: &[usize]) -> Result<()> {
        let Follower { submission, cases, settings, say, .. } = *self.job;
        let left = |task| self.tasks[task].left.iter().map(|&place| &cases[place]).collect();
        let left: Vec<Vec<&Case>> = tasks.iter().map(left).collect();
        let id = submission.send(tasks, &left, settings)?;
        let (tasks, cases) = (count(tasks.len(), "task"), left.iter().map(Vec::len).sum());
        say(format!("{tasks} ended with {} left; submitted again as {id}", count(cases, "case")));
        Ok(())
    }

    fn last_words(&self, task: usize, entry: Option<&Entry>) -> String {
        let state = entry.map_or("unknown", |entry| &entry.state);
        let log = self.job.submission.task_file(task, "log");
        let log = exec::excerpt(&log);
        let error = log.rsplit_once("\nerror: ").map(|(_, error)| error.trim_end());
        let words = error.or(log.lines().rfind(|line| !line.trim().is_empty()));
        let words = words.unwrap_or("there is no log; do the nodes share the results folder?");
        format!(
            "no case ended in {FRUITLESS_STARTS} starts, the last with the state {state}: {words}"
        )
    }

    fn give_up(&mut self, task: usize, why: String) {
        self.tasks.entry(task).or_default().is_given_up = true;
        match self.failures.iter_mut().find(|(known, _)| *known == why) {
            Some((_, tasks)) => tasks.push(task),
            None => self.failures.push((why, vec![task])),
        }
    }

    fn faults(&self, rows: &[(usize, Row)]) -> Vec<String> {
        let submission = self.job.submission;
        let failures = self.failures.iter().map(|(why, tasks)| {
            let plural = if tasks.len() == 1 { "" } else { "s" };
            format!("task{plural} {} of {}: {why}", list(tasks), submission.dir().display())
        });
        let left_by_tasks = (1..=submission.manifest.tasks)
            .filter_map(|task| fs::read_to_string(submission.task_file(task, "faults")).ok());
        let reported = self.reported_ok.iter().filter_map(|&place| rows.get(place));
        let overturned = reported
            .filter(|(_, row)| row.outcome.status != Status::NotRun && !is_ok(&row.outcome))
            .map(|(_, row)| format!("{} ran twice, and its later row did not pass", row.case));
        let cancelled = submission.is_cancelled().then(|| "the job was cancelled".to_owned());
        cancelled.into_iter().chain(failures).chain(left_by_tasks).chain(overturned).collect()
    }
}
