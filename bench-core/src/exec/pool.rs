//! The loop that keeps workers fed, follows their events and replaces the dead.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

use anyhow::bail;

use super::{
    Job, Launcher,
    ledger::Ledger,
    load_limits::LoadLimits,
    log::{self, log_path},
    schedule::Schedule,
    seat::{Phase, Seat},
    wire::{Ending, Event},
};
use crate::{
    Result,
    model::{Outcome, Status, millis},
    os::{self, Interruption},
};

/// How often limits and interruptions are checked.
const TICK: Duration = Duration::from_millis(10);
/// How much of a case's output is streamed in one tick, so that a flood cannot hold up the limits.
const STREAM_BYTES: u64 = 4 << 20;
/// A worker with this many cases can go on while its events gather.
const BUSY: usize = 24;
/// After this many workers in a row have died before any case, the next would too.
const MAX_FALSE_STARTS: u32 = 3;

/// A worker's seat and serial number, and its events or their end.
type Delivery = (usize, u64, Option<Vec<Event>>);

struct Pool<'a, 'l> {
    job: &'a Job<'a>,
    launcher: &'a Launcher,
    ledger: &'a mut Ledger<'l>,
    loads: LoadLimits,
    schedule: Schedule,
    seats: Vec<Option<Seat>>,
    sender: Sender<Delivery>,
    launched: u64,
    false_starts: u32,
    is_stopping: bool,
}

/// Runs `range` of the job's cases on at most `workers` workers at a time.
pub(super) fn run(
    job: &Job,
    launcher: &Launcher,
    range: Range<usize>,
    workers: usize,
    ledger: &mut Ledger,
) -> Result<()> {
    let workers = workers.min(range.len());
    let (sender, deliveries) = mpsc::channel();
    let mut pool = Pool {
        job,
        launcher,
        ledger,
        loads: LoadLimits::of(job),
        schedule: Schedule::new(job.cases, range, workers),
        seats: (0..workers).map(|_| None).collect(),
        sender,
        launched: 0,
        false_starts: 0,
        is_stopping: false,
    };
    pool.run(&deliveries)
}

impl Pool<'_, '_> {
    fn run(&mut self, deliveries: &Receiver<Delivery>) -> Result<()> {
        let mut next_tick = Instant::now() + TICK;
        loop {
            if !self.is_stopping && self.ledger.should_stop() {
                self.stop();
            }
            if !self.is_stopping {
                self.feed()?;
            }
            if self.seats.iter().all(Option::is_none) {
                return Ok(());
            }
            let first =
                deliveries.recv_timeout(next_tick.saturating_duration_since(Instant::now()));
            for (number, serial, events) in
                first.into_iter().chain(deliveries.try_iter().take(1024))
            {
                if self.seats[number].as_ref().is_some_and(|seat| seat.serial == serial) {
                    match events {
                        Some(events) => self.follow(number, events)?,
                        None => self.bury(number)?,
                    }
                }
            }
            if Instant::now() >= next_tick {
                self.inspect()?;
                next_tick = Instant::now() + TICK;
            }
            self.ledger.commit()?;
        }
    }

    fn feed(&mut self) -> Result<()> {
        let now = Instant::now();
        for number in 0..self.seats.len() {
            let others = self.seats.iter().flatten();
            let starting = others.clone().filter(|seat| seat.phase == Phase::Starting).count();
            let may_come_back = others.clone().any(|seat| seat.sent.len() > 1);
            let Some(seat) = &mut self.seats[number] else {
                if self.schedule.remaining() > starting {
                    self.launch(number)?;
                }
                continue;
            };
            let is_spent = self.job.settings.fresh_process && seat.last_finished.is_some();
            let appetite = if is_spent { 0 } else { seat.appetite() };
            let batch: Vec<_> = (0..appetite).map_while(|_| self.schedule.take(number)).collect();
            if !batch.is_empty() {
                seat.assign(self.job, &batch, now);
            }
            seat.process.set_busy(seat.sent.len() >= BUSY);
            // Cases that are left are of datasets that it has dropped, and go to a new worker.
            let is_done =
                is_spent || (appetite > 0 && (!may_come_back || self.schedule.remaining() > 0));
            if is_done && seat.sent.is_empty() && !seat.is_dismissed {
                seat.dismiss();
            }
        }
        Ok(())
    }

    fn launch(&mut self, number: usize) -> Result<()> {
        self.launched += 1;
        let (serial, sender) = (self.launched, self.sender.clone());
        let deliver = move |events| drop(sender.send((number, serial, events)));
        self.seats[number] =
            Some(Seat::new(self.launcher.launch(number, self.job.setup(), deliver)?, serial));
        Ok(())
    }

    fn follow(&mut self, number: usize, events: Vec<Event>) -> Result<()> {
        let Some(seat) = &mut self.seats[number] else { return Ok(()) };
        let now = Instant::now();
        for event in events {
            match event {
                Event::Ready => seat.enter(Phase::Idle, now),
                Event::Dropping => seat.enter(Phase::Dropping, now),
                Event::Loading => seat.enter(Phase::Loading, now),
                Event::Leaving => seat.enter(Phase::Leaving, now),
                Event::Started => {
                    seat.enter(Phase::Running, now);
                    seat.current()
                        .into_iter()
                        .for_each(|index| self.ledger.observer.started(index));
                }
                Event::Hashing => seat.is_on_the_clock = false,
                Event::Entry(entry) => entry.apply_to(&mut seat.recorded),
                Event::Finished(mut ending) => {
                    let Some((index, _)) = seat.sent.pop_front() else { continue };
                    if let Some(peak) =
                        ending.usage.as_mut().and_then(|usage| usage.peak_memory_bytes.as_mut())
                    {
                        *peak = seat.peak_memory.max(*peak);
                    }
                    // Killing its child may have ended the case before the kill reached the worker.
                    if let Some(sentence) = seat.sentence.take_if(|it| {
                        it.during == (Phase::Running, Some(index))
                            && ending.status != Status::Passed
                    }) {
                        (ending.status, ending.message) = (sentence.status, Some(sentence.message));
                    }
                    if self.job.streams {
                        seat.stream(self.ledger.observer, u64::MAX);
                    } else if !self.job.settings.fresh_process {
                        seat.pace(ending.duration_ms);
                    }
                    seat.enter(Phase::Idle, now);
                    (seat.last_finished, self.false_starts) = (Some(index), 0);
                    self.ledger.settle(index, std::mem::take(&mut seat.recorded), ending);
                }
                Event::Returned(count) => {
                    let returned = seat.sent.split_off(seat.sent.len().saturating_sub(count));
                    let kept = seat.sent.back().map(|&(index, _)| index).or(seat.last_finished);
                    self.schedule.give_back(
                        number,
                        returned.into_iter().map(|(index, _)| index),
                        kept,
                    );
                    seat.is_recalled = false;
                }
                Event::Fault(fault) => self.ledger.fault(fault),
                Event::Sampled { .. } => {}
                Event::Broken(error) => bail!("{error}"),
            }
        }
        Ok(())
    }

    fn inspect(&mut self) -> Result<()> {
        for number in 0..self.seats.len() {
            let Some(seat) = &mut self.seats[number] else { continue };
            if seat.phase == Phase::Running {
                seat.stream(self.ledger.observer, STREAM_BYTES);
            }
            if seat.inspect(self.job, &self.loads, Instant::now()) {
                self.bury(number)?;
            }
        }
        Ok(())
    }

    fn stop(&mut self) {
        self.is_stopping = true;
        let (now, verdict) = (Instant::now(), self.stopped());
        self.seats.iter_mut().flatten().for_each(|seat| seat.condemn(verdict.clone(), now));
    }

    /// The row of a case that was running when the run was stopped.
    fn stopped(&self) -> (Status, String) {
        if self.job.is_supervised && os::interruption() == Some(Interruption::Terminated) {
            (
                Status::Timeout,
                "the test runner ended it, as it does at its own time limit".to_owned(),
            )
        } else {
            (Status::NotRun, "the run was stopped before it ended".to_owned())
        }
    }

    /// Accounts for a worker that is gone: at most the case that it was at is blamed.
    fn bury(&mut self, number: usize) -> Result<()> {
        let Some(mut seat) = self.seats[number].take() else { return Ok(()) };
        let exit = seat.process.reap()?;
        if os::was_asked_to_stop(exit) {
            // A scheduler signals a whole job, and the worker may have been first.
            thread::sleep(Duration::from_millis(200));
        }
        let was_killed = self.is_stopping || seat.sentence.is_some();
        let cause = match seat.sentence.take() {
            Some(sentence) if sentence.during == (seat.phase, seat.current()) => {
                Some((sentence.status, sentence.message))
            }
            _ if self.ledger.should_stop() => Some(self.stopped()),
            // It had moved on to an innocent case, which goes back in the queue.
            _ if was_killed => None,
            _ => Some((Status::Crashed, format!("its process {}", os::describe_exit(exit)))),
        };
        match (seat.phase, cause) {
            (Phase::Running | Phase::Loading, Some(cause)) => {
                self.blame(number, seat, cause);
                return Ok(());
            }
            _ if self.ledger.should_stop() => {}
            (Phase::Starting, Some((_, why))) => {
                let output = log::excerpt(&seat.process.scratch_log);
                bail!("a worker could not start: {why}\n{}", output.trim_end());
            }
            (Phase::Dropping, Some((_, why))) => {
                let dataset =
                    seat.last_finished.map_or("", |index| self.job.cases[index].id.dataset_label());
                self.ledger.fault(format!("while the dataset `{dataset}` was dropped, {why}"));
            }
            (Phase::Idle, Some((_, why))) if seat.last_finished.is_none() => {
                self.false_starts += 1;
                anyhow::ensure!(
                    self.false_starts < MAX_FALSE_STARTS,
                    "workers keep dying before any case: {why}"
                );
            }
            _ => {}
        }
        self.schedule.vacate(number, seat.sent.iter().map(|&(index, _)| index));
        Ok(())
    }

    /// Gives the dead worker's current case its row. If it died loading the dataset, that dataset's
    /// waiting cases get the same row, and it is not loaded again.
    fn blame(&mut self, number: usize, mut seat: Seat, (status, mut message): (Status, String)) {
        let current = seat.sent.pop_front();
        self.schedule.vacate(number, seat.sent.iter().map(|&(index, _)| index));
        let Some((index, _)) = current else { return };
        let case = &self.job.cases[index].id;
        let (mut duration_ms, mut others) = (millis(seat.phase_since.elapsed()), VecDeque::new());
        if seat.phase == Phase::Loading && !self.ledger.should_stop() {
            let hint = if status == Status::Timeout { "; --load-timeout sets that" } else { "" };
            message =
                format!("the dataset `{}` failed to load: {message}{hint}", case.dataset_label());
            (duration_ms, others) = (0.0, self.schedule.abandon_dataset(index));
            self.ledger.observer.started(index);
        }
        seat.stream(self.ledger.observer, u64::MAX);
        let logged = log::salvage(&seat.process.scratch_log, &log_path(self.job.run.dir(), case));
        let ending =
            || Ending { status, message: Some(message.clone()), duration_ms, ..Ending::default() };
        self.ledger.settle(index, seat.recorded, Ending { logged, ..ending() });
        others
            .into_iter()
            .for_each(|index| self.ledger.settle(index, Outcome::default(), ending()));
        self.false_starts = 0;
    }
}
