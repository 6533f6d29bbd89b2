//! The worker's side: repeating a case under the sampler.

use std::{
    panic,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use super::{Rounds, Samples, frames};
use crate::{
    Result,
    exec::{
        runner::{Cast, Emit, Runner},
        wire::{Event, Request},
    },
    os::Sampler,
    suite::Bag,
};

/// Call it before this process has a second thread.
pub(in crate::exec) fn prepare() -> Result<()> {
    Sampler::warm_up()
}

/// Runs the case until `budget` is spent, and at least once. A case that reaches its time limit
/// is sampled up to there, and this process is then of no further use.
pub(in crate::exec) fn sample(
    runner: &mut Runner,
    request: &Request,
    budget: Duration,
    emit: &Emit,
) -> Result<()> {
    let cast = runner.cast(request)?;
    runner.load(&cast);
    anyhow::ensure!(runner.is_loaded(), "its dataset failed to load");
    emit(Event::Started);
    // A panic was shown when the case first ran. Printing it again would fill the profile.
    panic::set_hook(Box::new(|_| {}));

    let (protocol, challenger) = cast.origins();
    let patience = request.time_limit.map_or(Duration::MAX, |limit| limit + budget);
    let (sender, ended) = mpsc::channel();
    let sampler = Sampler::start()?;
    thread::scope(|scope| {
        scope.spawn(move || {
            let rounds = ended.recv_timeout(patience);
            let is_spent = rounds.is_err();
            let rounds = rounds.unwrap_or(Rounds { count: 1, time: patience, ..Rounds::default() });
            let samples = sampler.stop().map_err(|error| format!("{error:#}"));
            let trim =
                |stacks| Samples { stacks: frames::trim(stacks, protocol, challenger), rounds };
            emit(Event::Sampled { samples: samples.map(trim), is_spent });
        });
        sender.send(profiled_rounds(runner, &cast, budget)).ok();
    });
    runner.discard_output()
}

#[inline(never)]
fn profiled_rounds(runner: &mut Runner, cast: &Cast, budget: Duration) -> Rounds {
    let (since, mut rounds) = (Instant::now(), Rounds::default());
    while rounds.time < budget {
        let bag = Bag::default();
        if let Err(error) = runner.evaluate(cast, &bag) {
            rounds.failure.get_or_insert_with(|| error.to_string());
        }
        bag.for_each_step(|name, total| rounds.add_step(name, total));
        (rounds.count, rounds.time) = (rounds.count + 1, since.elapsed());
    }
    rounds
}
