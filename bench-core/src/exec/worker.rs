//! The worker process: the suite's binary, started again to run the cases that it is sent.

use std::{
    collections::VecDeque,
    env,
    fs::File,
    io::{BufReader, Write},
    process::{self, ExitCode},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
};

use anyhow::Context;

use super::{
    log::Capture,
    profile,
    runner::{Emit, Runner},
    wire::{self, Command, Event, GREETING, Request, Setup},
};
use crate::{
    Result,
    os::{self, Stream},
    plan::Roster,
    suite,
};

/// The argument that makes the suite's binary a worker.
pub(crate) const WORKER_FLAG: &str = "--bench-core-worker";

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The worker's end of the channel.
struct Outbox(Mutex<(File, Vec<u8>)>);

impl Outbox {
    /// An ending waits for the next event, which follows before any of the user's code runs.
    fn send(&self, event: &Event) {
        wire::encode(event, &mut lock(&self.0).1);
        if !matches!(event, Event::Finished(_)) {
            self.flush();
        }
    }

    fn flush(&self) {
        let (channel, unsent) = &mut *lock(&self.0);
        if channel.write_all(unsent).is_err() {
            os::kill_own_tree();
        }
        unsent.clear();
    }
}

/// The cases that have not started.
#[derive(Default)]
struct Queue {
    /// `None` asks the worker to finish.
    requests: Mutex<VecDeque<Option<Request<'static>>>>,
    filled: Condvar,
}

impl Queue {
    fn next(&self, outbox: &Outbox) -> Option<Request<'static>> {
        let ready = lock(&self.requests).pop_front();
        ready.unwrap_or_else(|| {
            outbox.flush();
            let requests =
                self.filled.wait_while(lock(&self.requests), |requests| requests.is_empty());
            requests.unwrap_or_else(PoisonError::into_inner).pop_front()?
        })
    }

    /// Obeys the harness, also while a case runs. When the harness is gone, so is this process.
    fn listen(&self, mut channel: BufReader<File>, outbox: &Outbox) -> ! {
        let mut frame = Vec::new();
        while let Ok(command) = wire::decode::<Command<'static>>(&mut channel, &mut frame) {
            match command {
                Command::Run(requests) => {
                    lock(&self.requests).extend(requests.into_iter().map(Some))
                }
                Command::Finish => lock(&self.requests).push_back(None),
                Command::Recall => {
                    let count = lock(&self.requests).drain(..).count();
                    outbox.send(&Event::Returned(count));
                }
            }
            self.filled.notify_one();
        }
        os::kill_own_tree()
    }
}

pub(crate) fn serve() -> ExitCode {
    match try_serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn try_serve() -> Result<()> {
    // The channel moves to private descriptors, out of reach of the cases and their children.
    let mut input = BufReader::new(os::duplicate(Stream::Input)?);
    let outbox = Arc::new(Outbox(Mutex::new((os::duplicate(Stream::Output)?, GREETING.to_vec()))));
    os::redirect(Stream::Input, &os::null_device()?)?;
    os::line_buffer_c_output();
    os::adopt_orphans();

    let setup: Setup = wire::decode(&mut input, &mut Vec::new()).context("no setup arrived")?;
    if !setup.cpus.is_empty() {
        os::pin_to(&setup.cpus)
            .with_context(|| format!("cannot keep to the CPUs {:?}", setup.cpus))?;
    }
    let capture = Capture::start(setup.scratch_log.clone(), &setup.log_filter, true)?;
    env::set_current_dir(&setup.root)
        .with_context(|| format!("cannot enter {}", setup.root.display()))?;
    suite::set_package_root(&setup.root);
    suite::program::scratch::belong_to(setup.worker);

    if setup.profile_budget.is_some() {
        profile::prepare()?;
    }

    let queue = Arc::new(Queue::default());
    thread::spawn({
        let (queue, outbox) = (queue.clone(), outbox.clone());
        move || queue.listen(input, &outbox)
    });
    let roster = Roster::new(&setup.overrides);
    let events = outbox.clone();
    let emit: Emit = Arc::new(move |event| events.send(&event));
    let mut runner = Runner::new(&roster, &setup, capture, emit.clone());
    runner.discard_output()?;
    outbox.send(&Event::Ready);

    while let Some(request) = queue.next(&outbox) {
        let result = match setup.profile_budget {
            Some(budget) => profile::sample(&mut runner, &request, budget, &emit),
            None => runner.run(&request),
        };
        if let Err(error) = result {
            outbox.send(&Event::Broken(format!("{error:#}")));
            break;
        }
        if runner.is_worn_out() {
            break;
        }
    }
    runner.unload();
    outbox.send(&Event::Leaving);
    os::kill_descendants(process::id());
    // Freeing a large roster would only keep the harness waiting.
    process::exit(0)
}
