//! The sampling profiler, where pprof has an unwinder that survives panics and calls into libc.

use std::{
    collections::HashMap,
    hint::black_box,
    io::Write,
    time::{Duration, Instant, SystemTime},
};

use pprof::{Frames, ProfilerGuard, Report, Symbol, flamegraph, protos::Message};

use super::{SAMPLES_PER_SECOND, Stacks};
use crate::Result;

pub fn check_profiler() -> Result<()> {
    Ok(())
}

/// Samples every thread of this process while it lives.
pub struct Sampler(ProfilerGuard<'static>);

impl Sampler {
    /// The unwinder sets itself up, and allocates, inside its first signal. If that interrupts an
    /// allocation, the process hangs. So the first signals must find it in a loop that has none.
    pub fn warm_up() -> Result<()> {
        let sampler = Self::start()?;
        let since = Instant::now();
        while since.elapsed() < Duration::from_secs(5) {
            let before = super::cpu_time().unwrap_or_default();
            while super::cpu_time().is_some_and(|now| now - before < Duration::from_millis(20)) {
                (0..10_000).for_each(|n| _ = black_box(n));
            }
            if !sampler.0.report().build_unresolved()?.data.is_empty() {
                break;
            }
        }
        Ok(())
    }

    pub fn start() -> Result<Self> {
        Ok(Self(ProfilerGuard::new(SAMPLES_PER_SECOND as i32)?))
    }

    pub fn stop(self) -> Result<Stacks> {
        let samples = self.0.report().build_unresolved()?.data;
        drop(self);
        let mut stacks = Stacks::new();
        for (frames, count) in samples {
            let frames = Frames::from(frames).frames;
            let names = frames.iter().flatten().rev().map(Symbol::name).collect();
            *stacks.entry(names).or_default() += count as u64;
        }
        Ok(stacks)
    }
}

/// `unit` names what the stacks count.
pub fn write_flamegraph(
    stacks: &Stacks,
    title: &str,
    unit: &str,
    out: &mut dyn Write,
) -> Result<()> {
    let fold = |(names, count): (&Vec<String>, &u64)| {
        let names: Vec<_> = names.iter().map(|name| name.replace(';', ",")).collect();
        format!("{} {count}", names.join(";"))
    };
    let lines: Vec<_> = stacks.iter().map(fold).collect();
    let mut options = flamegraph::Options::default();
    (options.title, options.count_name, options.hash) = (title.to_owned(), unit.to_owned(), true);
    Ok(flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), out)?)
}

/// Writes counts of samples in the protobuf format that `go tool pprof` reads.
pub fn write_pprof(stacks: &Stacks, out: &mut dyn Write) -> Result<()> {
    let symbol = |name: &String| {
        vec![Symbol { name: Some(name.clone().into()), addr: None, lineno: None, filename: None }]
    };
    let frames = |names: &[String]| Frames {
        frames: names.iter().rev().map(symbol).collect(),
        thread_name: "case".to_owned(),
        thread_id: 0,
        sample_timestamp: SystemTime::UNIX_EPOCH,
    };
    let data: HashMap<_, _> =
        stacks.iter().map(|(names, &count)| (frames(names), count as isize)).collect();
    let mut report = Report { data, timing: Default::default() };
    report.timing.frequency = SAMPLES_PER_SECOND as i32;
    report.timing.duration = Duration::from_secs(stacks.values().sum()) / SAMPLES_PER_SECOND;
    Ok(out.write_all(&report.pprof()?.encode_to_vec())?)
}
