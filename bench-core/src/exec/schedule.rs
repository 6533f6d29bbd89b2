//! Which case a worker gets next.
//!
//! A worker keeps to one dataset until its cases are gone, and then takes one that nobody has. Only
//! when there is none does it help with another worker's. It never returns to a dataset that it
//! has dropped, so each is built at most once per worker.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    ops::Range,
};

use crate::plan::Case;

#[derive(Default)]
struct Cursor {
    current: Option<usize>,
    left: HashSet<usize>,
}

pub(super) struct Schedule {
    /// For each dataset, the first of its cases.
    starts: Vec<usize>,
    /// For each dataset, the cases that no worker has.
    waiting: Vec<VecDeque<usize>>,
    /// The datasets that have waiting cases and are no worker's current one.
    free: BTreeSet<usize>,
    cursors: Vec<Cursor>,
    remaining: usize,
}

impl Schedule {
    pub fn new(cases: &[Case], range: Range<usize>, seats: usize) -> Self {
        let sizes = cases[range.clone()].chunk_by(|a, b| a.group == b.group).map(<[Case]>::len);
        Self::of_sizes(sizes, range.start, seats)
    }

    fn of_sizes(sizes: impl Iterator<Item = usize>, first: usize, seats: usize) -> Self {
        let (mut starts, mut waiting, mut next) = (Vec::new(), Vec::new(), first);
        for size in sizes {
            starts.push(next);
            waiting.push((next..next + size).collect());
            next += size;
        }
        let cursors = (0..seats).map(|_| Cursor::default()).collect();
        Self {
            free: (0..starts.len()).collect(),
            starts,
            waiting,
            cursors,
            remaining: next - first,
        }
    }

    pub fn remaining(&self) -> usize {
        self.remaining
    }

    fn group_of(&self, case: usize) -> usize {
        self.starts.partition_point(|&start| start <= case) - 1
    }

    pub fn take(&mut self, seat: usize) -> Option<usize> {
        let cursor = &self.cursors[seat];
        let group = match cursor.current {
            Some(current) if !self.waiting[current].is_empty() => current,
            _ => {
                let is_open = |group: &usize| {
                    !self.waiting[*group].is_empty() && !cursor.left.contains(group)
                };
                let busy = self.cursors.iter().filter_map(|other| other.current).filter(is_open);
                let longest = || busy.max_by_key(|&group| self.waiting[group].len());
                let next = self.free.iter().copied().find(is_open).or_else(longest)?;
                self.free.remove(&next);
                let cursor = &mut self.cursors[seat];
                cursor.left.extend(cursor.current.replace(next));
                next
            }
        };
        self.remaining -= 1;
        self.waiting[group].pop_front()
    }

    /// Takes back cases that a worker will not start. `kept` is the last case before them.
    pub fn give_back(
        &mut self,
        seat: usize,
        cases: impl DoubleEndedIterator<Item = usize>,
        kept: Option<usize>,
    ) {
        let current = kept.map(|case| self.group_of(case));
        let abandoned = std::mem::replace(&mut self.cursors[seat].current, current);
        self.free.extend(
            abandoned.filter(|&group| Some(group) != current && !self.waiting[group].is_empty()),
        );
        for case in cases.rev() {
            let group = self.group_of(case);
            self.waiting[group].push_front(case);
            self.remaining += 1;
            self.cursors[seat].left.remove(&group);
            if Some(group) != current {
                self.free.insert(group);
            }
        }
    }

    /// Takes back the cases of a worker that is gone. The seat's next worker starts afresh.
    pub fn vacate(&mut self, seat: usize, cases: impl DoubleEndedIterator<Item = usize>) {
        self.give_back(seat, cases, None);
        self.cursors[seat] = Cursor::default();
    }

    /// Removes and returns the waiting cases that share `case`'s dataset.
    pub fn abandon_dataset(&mut self, case: usize) -> VecDeque<usize> {
        let group = self.group_of(case);
        self.free.remove(&group);
        self.remaining -= self.waiting[group].len();
        std::mem::take(&mut self.waiting[group])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Workers take batches, start cases, give the rest back and die, all at random.
    #[test]
    fn every_case_runs_once_and_no_worker_builds_a_dataset_twice() {
        #[derive(Default)]
        struct Worker {
            queue: VecDeque<usize>,
            last: Option<usize>,
            built: Vec<usize>,
        }
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let sizes: Vec<_> = (0..rng.usize(1..8)).map(|_| rng.usize(1..9)).collect();
            let mut workers: Vec<_> = (0..rng.usize(1..5)).map(|_| Worker::default()).collect();
            let mut schedule = Schedule::of_sizes(sizes.iter().copied(), 0, workers.len());
            let mut ran = Vec::new();
            for _ in 0..20_000 {
                let seat = rng.usize(..workers.len());
                let worker = &mut workers[seat];
                match rng.u8(..20) {
                    0 => schedule.vacate(seat, std::mem::take(worker).queue.into_iter()),
                    1..4 => schedule.give_back(seat, worker.queue.drain(..), worker.last),
                    4..12 => worker.queue.extend(schedule.take(seat)),
                    _ => {
                        let Some(case) = worker.queue.pop_front() else { continue };
                        let group = schedule.group_of(case);
                        if worker.built.last() != Some(&group) {
                            assert!(!worker.built.contains(&group), "seed {seed}");
                            worker.built.push(group);
                        }
                        worker.last = Some(case);
                        ran.push(case);
                    }
                }
                if ran.len() == sizes.iter().sum::<usize>() {
                    break;
                }
            }
            ran.sort_unstable();
            assert!(ran.into_iter().eq(0..sizes.iter().sum()), "seed {seed}");
            assert_eq!(schedule.remaining(), 0);
        }
    }
}
