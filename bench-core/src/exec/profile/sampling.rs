//! The worker's side: repeating a case under the sampler.

use std::{
    panic,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use super::{Samples, frames};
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
            let rounds = ended.recv_timeout(patience).ok();
            let samples =
                sampler.stop().map_err(|error| format!("{error:#}")).map(|stacks| Samples {
                    stacks: frames::trim(stacks, protocol, challenger),
                    rounds: rounds.unwrap_or(1),
                });
            emit(Event::Sampled { samples, is_spent: rounds.is_none() });
        });
        sender.send(profiled_rounds(runner, &cast, budget)).ok();
    });
    runner.discard_output()
}

#[inline(never)]
fn profiled_rounds(runner: &mut Runner, cast: &Cast, budget: Duration) -> u64 {
    let (since, mut rounds) = (Instant::now(), 0);
    while rounds == 0 || since.elapsed() < budget {
        // How the case ends is in its row already.
        runner.evaluate(cast, &Bag::default()).ok();
        rounds += 1;
    }
    rounds
}
