//! Dividing cases into parts of about equal weight.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::plan::{Case, Shard};

/// How far past an even share a part may grow to keep a dataset whole, in percent.
const SLACK: u128 = 10;

/// For each case, whether `shard` has it. Every case weighs the same, since machines that know
/// different durations would not agree on the shards.
pub(crate) fn shard(cases: &[Case], shard: Shard) -> Vec<bool> {
    let items: Vec<_> = cases.iter().map(|case| (case.group, 1)).collect();
    balance(&items, shard.count).into_iter().map(|part| part + 1 == shard.number).collect()
}

/// Gives each item, a dataset and a weight above zero, one of `count` parts. Parts that stay empty
/// come last.
///
/// The heaviest dataset goes first, to the lightest part. One that would overfill that part fills
/// it to an even share, and what is left of it goes on to the next.
pub(super) fn balance(items: &[(u32, u64)], count: usize) -> Vec<usize> {
    let weight = |at: &usize| u128::from(items[*at].1);
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&at| (items[at].0, Reverse(items[at].1)));
    let datasets = order.chunk_by(|&a, &b| items[a].0 == items[b].0);
    let mut datasets: Vec<(u128, _)> =
        datasets.map(|cases| (cases.iter().map(weight).sum(), cases)).collect();
    datasets.sort_by_key(|&(total, _)| Reverse(total));

    let count = count.min(items.len());
    let total: u128 = datasets.iter().map(|(total, _)| total).sum();
    let share = total.checked_div(count as u128).unwrap_or_default();
    let mut loads: BinaryHeap<_> = (0..count).map(|part| Reverse((0, part))).collect();
    let mut parts = vec![0; items.len()];
    for (mut left, cases) in datasets {
        let mut cases = cases.iter().peekable();
        while cases.peek().is_some()
            && let Some(Reverse((before, part))) = loads.pop()
        {
            let fits_whole = (before + left) * 100 <= share * (100 + SLACK);
            let mut load = before;
            while let Some(at) =
                cases.next_if(|at| fits_whole || load == before || load + weight(at) <= share)
            {
                (parts[*at], load, left) = (part, load + weight(at), left - weight(at));
            }
            loads.push(Reverse((load, part)));
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::balance;

    fn loads(items: &[(u32, u64)], count: usize) -> Vec<u64> {
        let mut loads = vec![0; count];
        for (part, (_, weight)) in balance(items, count).into_iter().zip(items) {
            loads[part] += weight;
        }
        loads
    }

    #[test]
    fn datasets_stay_whole_unless_that_unbalances() {
        let even: Vec<_> = (0..60).map(|at| (at % 6, 1)).collect();
        assert_eq!(balance(&even, 3), (0..60).map(|at| at % 3).collect::<Vec<_>>());
        assert_eq!(loads(&[(0, 1); 12], 4), [3; 4]);
        assert_eq!(loads(&[(0, 90), (0, 30), (1, 30), (1, 30)], 2), [90, 90]);
        assert_eq!(balance(&[(0, 1); 2], usize::MAX), [0, 1]);
        assert_eq!(balance(&[], 3), [0; 0]);
    }

    #[test]
    fn no_part_is_far_above_its_share_and_empty_ones_come_last() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..500 {
            let (datasets, heaviest) = (random.u32(1..30), random.u64(1..1000));
            let items: Vec<_> = (0..random.usize(1..300))
                .map(|_| (random.u32(..datasets), random.u64(1..=heaviest)))
                .collect();
            let loads = loads(&items, random.usize(1..40));
            let share = loads.iter().sum::<u64>() / loads.len().min(items.len()) as u64;
            let most = (share + share / 10).max(share + heaviest);
            assert!(loads.iter().all(|&load| load <= most), "{loads:?} has a part over {most}");
            assert!(loads.is_sorted_by_key(|&load| load == 0), "{loads:?}");
        }
    }
}
