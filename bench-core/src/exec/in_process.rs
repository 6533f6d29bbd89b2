//! Running cases without workers, for debuggers and other tools that follow one process.

use std::{
    fs,
    sync::{Arc, mpsc},
};

use super::{Job, ledger::Ledger, log::Capture, runner::Runner, wire::Event};
use crate::{Result, model::Outcome, plan::Roster};

pub(super) fn run(job: &Job, ledger: &mut Ledger) -> Result<()> {
    let setup = job.setup();
    let roster = Roster::new(&setup.overrides);
    let capture = Capture::start(setup.scratch_log.clone(), &setup.log_filter, false)?;
    let (sender, events) = mpsc::channel();
    let mut runner =
        Runner::new(&roster, &setup, capture, Arc::new(move |event| drop(sender.send(event))));
    let settle = |ledger: &mut Ledger, index| {
        let mut outcome = Outcome::default();
        for event in events.try_iter() {
            match event {
                Event::Entry(entry) => entry.apply_to(&mut outcome),
                Event::Finished(ending) => {
                    ledger.settle(index, std::mem::take(&mut outcome), ending)
                }
                Event::Fault(fault) => ledger.fault(fault),
                _ => {}
            }
        }
        ledger.commit()
    };

    for (index, case) in job.cases.iter().enumerate() {
        if ledger.should_stop() {
            break;
        }
        // A crash takes this process with it.
        ledger.announce(index)?;
        ledger.observer.started(index);
        runner.run(&case.into())?;
        settle(ledger, index)?;
    }
    runner.unload();
    fs::remove_file(&setup.scratch_log).ok();
    settle(ledger, job.cases.len())
}
