//! The profiles added up: one graph for each challenger, one for the run, and the terminal's lines.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    fmt,
    path::Path,
};

use super::{Rounds, Samples};
use crate::{
    Result,
    model::{CaseId, escape_controls, file_stem},
    os::{self, SAMPLES_PER_SECOND, Stacks},
    results::wording::count,
};

const CHALLENGERS_SHOWN: usize = 8;
const FUNCTIONS_SHOWN: usize = 5;
const LOSSES_SHOWN: usize = 10;

#[derive(Default)]
struct Tally {
    samples: u64,
    /// Nanoseconds of one run of each case, so that a short case does not count for its repeats.
    stacks: Stacks,
    /// One mean run of each case.
    rounds: Rounds,
}

#[derive(Default)]
pub(super) struct Summary {
    /// By challenger, or by protocol where there is none.
    tallies: BTreeMap<String, Tally>,
    /// The cases without a profile, and why.
    losses: Vec<String>,
}

impl Summary {
    pub fn add(&mut self, case: &CaseId, samples: Result<Samples>) {
        let samples = match samples {
            Ok(samples) => samples,
            Err(error) => return self.losses.push(format!("{case}: {error:#}")),
        };
        let part = case.challenger.as_ref().unwrap_or(&case.protocol);
        let tally = self.tallies.entry(part.label.to_string()).or_default();
        for (names, count) in samples.stacks {
            let nanos = count * (1_000_000_000 / u64::from(SAMPLES_PER_SECOND));
            *tally.stacks.entry(names).or_default() += nanos.div_ceil(samples.rounds.count);
            tally.samples += count;
        }
        let Rounds { count, time, steps, .. } = samples.rounds;
        tally.rounds.count += 1;
        tally.rounds.time += time.div_f64(count as f64);
        steps
            .iter()
            .for_each(|(name, total)| tally.rounds.add_step(name, total.div_f64(count as f64)));
    }

    pub fn write_combined(&self, dir: &Path) -> Result<()> {
        let write = |stem: &str, title: &str, stacks: &Stacks| {
            os::replace_with(&dir.join(format!("{stem}.svg")), |out| {
                os::write_flamegraph(stacks, title, "ns", out)
            })
        };
        let mut all = Stacks::new();
        for (label, tally) in &self.tallies {
            write(
                &format!("all-{}", file_stem(label)),
                &format!("{label}: one run of each case"),
                &tally.stacks,
            )?;
            let under_label = |(names, &nanos): (&Vec<String>, &u64)| {
                ([std::slice::from_ref(label), names].concat(), nanos)
            };
            all.extend(tally.stacks.iter().map(under_label));
        }
        if all.is_empty() { Ok(()) } else { write("all", "One run of each case", &all) }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tallies: Vec<_> = self.tallies.iter().collect();
        tallies.sort_by_key(|(_, tally)| Reverse(tally.rounds.time));
        for (label, tally) in tallies.iter().take(CHALLENGERS_SHOWN) {
            let cases = count(tally.rounds.count as usize, "case");
            writeln!(f, "profile of {label} ({cases}, {} samples)\n{tally}", tally.samples)?;
        }
        if tallies.len() > CHALLENGERS_SHOWN {
            writeln!(
                f,
                "{} quicker challengers have their graphs too",
                tallies.len() - CHALLENGERS_SHOWN
            )?;
        }
        for loss in self.losses.iter().take(LOSSES_SHOWN) {
            writeln!(f, "no profile for {}", escape_controls(loss))?;
        }
        if self.losses.len() > LOSSES_SHOWN {
            writeln!(f, "no profile for {} more cases", self.losses.len() - LOSSES_SHOWN)?;
        }
        Ok(())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |(name, time): &(String, std::time::Duration)| {
            format!(
                "{} {:.0}%",
                escape_controls(name),
                100.0 * time.div_duration_f64(self.rounds.time)
            )
        };
        let shares: Vec<_> = self.rounds.steps.iter().map(share).collect();
        if !shares.is_empty() {
            writeln!(f, "  steps: {}", shares.join(", "))?;
        }
        let mut own_time: HashMap<&str, u64> = HashMap::new();
        for (names, nanos) in &self.stacks {
            // Time in the standard library counts for the function that called it.
            let caller = names.iter().rfind(|name| !is_standard(name)).or(names.last());
            *own_time.entry(caller.map_or("", String::as_str)).or_default() += nanos;
        }
        let total: u64 = own_time.values().sum();
        let mut hottest: Vec<_> = own_time.into_iter().collect();
        hottest.sort_by_key(|&(name, nanos)| (Reverse(nanos), name));
        for (name, nanos) in hottest.into_iter().take(FUNCTIONS_SHOWN) {
            writeln!(
                f,
                "  {:>5.1}%  {}",
                100.0 * nanos as f64 / total as f64,
                console::truncate_str(name, 110, "...")
            )?;
        }
        Ok(())
    }
}

/// Whether a function is Rust's own, also as a trait method of a primitive, or has no path, as in libc.
fn is_standard(name: &str) -> bool {
    let is_std = |path: &str| {
        ["core::", "std::", "alloc::"]
            .iter()
            .any(|it| path.trim_start_matches(['<', '&', '*']).starts_with(it))
    };
    match name.split_once(" as ") {
        Some((ty, of_trait)) => is_std(ty) || (!ty.contains("::") && is_std(of_trait)),
        None => is_std(name) || !name.split('>').next().is_some_and(|ty| ty.contains("::")),
    }
}
