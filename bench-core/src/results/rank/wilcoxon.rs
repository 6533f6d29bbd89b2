//! Wilcoxon's signed-rank test for each pair of challengers, with Holm's correction.

use std::{num::NonZero, panic::resume_unwind, thread};

use statrs::function::erf::erfc;

use super::Leaderboard;
use crate::model::within_noise;

/// The fewest differences that are worth a thread.
const DIFFERENCES_PER_THREAD: usize = 200_000;

/// Two challengers, head to head. A failure loses by more than any finite difference.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pair {
    /// The index of one in [`Leaderboard::challengers`].
    pub a: usize,
    /// The index of the other, which is the greater.
    pub b: usize,
    /// The datasets on which `a` is better.
    pub wins: usize,
    /// The datasets on which they tie, which the test drops.
    pub ties: usize,
    /// The datasets on which `b` is better.
    pub losses: usize,
    /// The sum of the ranks of the differences in favour of `a`.
    pub w_plus: f64,
    /// The sum of those in favour of `b`.
    pub w_minus: f64,
    /// The two-sided p-value.
    pub p: f64,
    /// The p-value after Holm's correction over all pairs.
    pub holm_p: f64,
    /// Whether `p` is exact. If not, it is the normal approximation, corrected for ties.
    pub exact: bool,
}

impl Leaderboard {
    /// Tests every pair of challengers. The work grows with the square of their number.
    pub fn pairs(&self) -> Vec<Pair> {
        let k = self.standings.len();
        let losses_of = |c| self.ranked.iter().map(|&dataset| self.loss(c, dataset)).collect();
        let losses: Vec<Vec<f64>> = (0..k).map(losses_of).collect();
        let count = k * k.saturating_sub(1) / 2;
        // Counting takes about n³/3 steps for n differences.
        let max_exact = ((2e9 / count as f64).cbrt() as usize).clamp(50, 200);
        let test = |&(a, b): &(usize, usize)| {
            let leads = losses[a].iter().zip(&losses[b]).map(|(&a, &b)| self.lead(a, b));
            signed_rank_test(a, b, leads, max_exact)
        };
        let all: Vec<_> = (0..k).flat_map(|a| (a + 1..k).map(move |b| (a, b))).collect();
        let mut pairs: Vec<_> = match count * self.ranked.len() / DIFFERENCES_PER_THREAD {
            0 | 1 => all.iter().map(test).collect(),
            most => thread::scope(|scope| {
                let threads = thread::available_parallelism().map_or(1, NonZero::get).min(most);
                let workers: Vec<_> = (all.chunks(count.div_ceil(threads)))
                    .map(|share| scope.spawn(|| share.iter().map(test).collect::<Vec<_>>()))
                    .collect();
                let shares = workers.into_iter().map(|worker| worker.join());
                shares.flat_map(|share| share.unwrap_or_else(|p| resume_unwind(p))).collect()
            }),
        };
        correct_by_holm(&mut pairs);
        pairs
    }
}

fn signed_rank_test(
    a: usize,
    b: usize,
    leads: impl ExactSizeIterator<Item = f64>,
    max_exact: usize,
) -> Pair {
    // With the sign as the last bit, floats sort by magnitude as integers.
    let datasets = leads.len();
    let mut keys = Vec::with_capacity(datasets);
    keys.extend(leads.filter(|&lead| lead != 0.0).map(|lead| lead.to_bits().rotate_left(1)));
    keys.sort_unstable();
    let magnitude = |key: &u64| f64::from_bits(key >> 1);

    let (n, exact) = (keys.len(), keys.len() <= max_exact);
    let (mut doubled_ranks, mut seen) = (Vec::new(), 0);
    let (mut losses, mut doubled_minus, mut variance) = (0, 0, 0.0);
    for tied in keys.chunk_by(|x, y| within_noise(magnitude(x), magnitude(y))) {
        let doubled_rank = 2 * seen + tied.len() + 1;
        let negative = tied.iter().filter(|&key| key & 1 == 1).count();
        seen += tied.len();
        losses += negative;
        doubled_minus += negative * doubled_rank;
        variance += tied.len() as f64 * (doubled_rank as f64 / 4.0).powi(2);
        if exact {
            doubled_ranks.resize(seen, doubled_rank);
        }
    }
    let doubled_plus = n * (n + 1) - doubled_minus;
    let (w_plus, w_minus) = (doubled_plus as f64 / 2.0, doubled_minus as f64 / 2.0);
    let p = if exact {
        (2.0 * chance_of_at_most(&doubled_ranks, doubled_plus.min(doubled_minus))).min(1.0)
    } else {
        erfc((w_plus - w_minus).abs() / 2.0 / (2.0 * variance).sqrt())
    };
    let (wins, ties) = (n - losses, datasets - n);
    Pair { a, b, wins, ties, losses, w_plus, w_minus, p, holm_p: p, exact }
}

/// The chance that a random subset of the ascending `ranks` sums to at most `bound`.
fn chance_of_at_most(ranks: &[usize], bound: usize) -> f64 {
    let unit = if ranks.iter().all(|rank| rank % 2 == 0) { 2 } else { 1 };
    let bound = bound / unit;
    let (mut ways, mut before, mut reach) = (vec![0.0; bound + 1], Vec::new(), 0);
    ways[0] = 1.0;
    for rank in ranks.iter().map(|rank| rank / unit).take_while(|&rank| rank <= bound) {
        reach = bound.min(reach + rank);
        before.clear();
        before.extend_from_slice(&ways[..=reach - rank]);
        for (with, without) in ways[rank..].iter_mut().zip(&before) {
            *with += without;
        }
    }
    ways.iter().sum::<f64>() * 0.5f64.powi(ranks.len() as i32)
}

fn correct_by_holm(pairs: &mut [Pair]) {
    let mut ascending: Vec<_> = pairs.iter_mut().collect();
    ascending.sort_by(|x, y| x.p.total_cmp(&y.p));
    let (count, mut highest) = (ascending.len(), 0.0f64);
    for (index, pair) in ascending.into_iter().enumerate() {
        highest = highest.max(pair.p * (count - index) as f64).min(1.0);
        pair.holm_p = highest;
    }
}
