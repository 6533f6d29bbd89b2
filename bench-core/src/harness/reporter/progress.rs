//! The progress line that a terminal shows under the report of a long run.

use std::{
    io::{self, IsTerminal, Read, Write},
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Finding;
use crate::{
    Result,
    os::{self, DivertedOutput},
};

/// A run that is over sooner shows no progress line.
const DELAY: Duration = Duration::from_secs(1);
const TEMPLATE: &str = "{bar:24} {pos}/{len} in {elapsed}, {left}{msg:.red}";

/// While it lives, standard output passes through a pipe, so that whole lines go above the bar.
pub(super) struct Progress {
    bar: ProgressBar,
    failures: usize,
    diverted: Option<DivertedOutput>,
    relay: Option<JoinHandle<()>>,
    _keeps_ticking: Sender<()>,
}

impl Progress {
    /// `None` unless a person is watching.
    pub fn start(tests: usize) -> Result<Option<Self>> {
        if !io::stdout().is_terminal() || !io::stderr().is_terminal() {
            return Ok(None);
        }
        let style = ProgressStyle::with_template(TEMPLATE)?.with_key("left", time_left);
        let bar = ProgressBar::with_draw_target(Some(tests as u64), ProgressDrawTarget::hidden())
            .with_style(style);
        let (keeps_ticking, stopped) = mpsc::channel();
        let ticking = bar.clone();
        thread::Builder::new().spawn(move || {
            if stopped.recv_timeout(DELAY) == Err(RecvTimeoutError::Timeout) {
                ticking.set_draw_target(ProgressDrawTarget::stderr());
                ticking.enable_steady_tick(Duration::from_millis(250));
            }
        })?;

        let (mut printed, pipe) = io::pipe()?;
        let diverted = DivertedOutput::to(&os::pipe_as_file(pipe))?;
        let (mut terminal, above) = (diverted.original().try_clone()?, bar.clone());
        let relay = thread::Builder::new().spawn(move || {
            let (mut chunk, mut held) = (vec![0; 1 << 16], Vec::new());
            while let Ok(count @ 1..) = printed.read(&mut chunk) {
                held.extend_from_slice(&chunk[..count]);
                if let Some(end) = memchr::memrchr(b'\n', &chunk[..count]) {
                    let lines = held.len() - count + end + 1;
                    above.suspend(|| terminal.write_all(held.drain(..lines).as_slice()).ok());
                }
            }
            above.finish_and_clear();
            terminal.write_all(&held).ok();
        })?;
        Ok(Some(Self {
            bar,
            failures: 0,
            diverted: Some(diverted),
            relay: Some(relay),
            _keeps_ticking: keeps_ticking,
        }))
    }

    pub fn advance(&mut self, finding: &Finding) {
        match finding {
            // It took no time, and so says nothing about the time that is left.
            Finding::Ignored(_) => return self.bar.dec_length(1),
            Finding::Passed => {}
            Finding::Failed(_) => {
                self.failures += 1;
                self.bar.set_message(format!(", {} failed", self.failures));
            }
        }
        self.bar.inc(1);
    }
}

/// From the pace of the whole run, which swings less than the latest cases' does.
fn time_left(state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write) {
    let (done, all) = (state.pos() as f64, state.len().unwrap_or_default() as f64);
    let left = Duration::try_from_secs_f64(state.elapsed().as_secs_f64() * (all - done) / done);
    match left {
        Ok(left) => write!(out, "about {} left", indicatif::HumanDuration(left)),
        Err(_) => write!(out, "no case has ended yet"),
    }
    .ok();
}

impl Drop for Progress {
    fn drop(&mut self) {
        // Nobody may print until what is still in the pipe has reached the terminal.
        let _stdout = io::stdout().lock();
        self.diverted = None;
        self.relay.take().map(JoinHandle::join);
    }
}
