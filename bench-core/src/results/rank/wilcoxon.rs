//! Wilcoxon's signed-rank test for each pair of challengers, with Holm's correction.

use statrs::function::erf::erfc;

use super::Leaderboard;
use crate::{data::threads, model::within_noise};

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
        let threads = threads::count_for(count * self.ranked.len() * size_of::<f64>());
        let shares = all.chunks(count.div_ceil(threads).max(1));
        let mut pairs =
            threads::map(shares, |share| Vec::from_iter(share.iter().map(test))).concat();
        let corrected = holm(&Vec::from_iter(pairs.iter().map(|pair| pair.p)));
        pairs.iter_mut().zip(corrected).for_each(|(pair, p)| pair.holm_p = p);
        pairs
    }
}

fn signed_rank_test(
    a: usize,
    b: usize,
    leads: impl Iterator<Item = f64>,
    max_exact: usize,
) -> Pair {
    // With the sign as the last bit, floats sort by magnitude as integers.
    let mut keys: Vec<_> = leads.map(|lead| lead.to_bits().rotate_left(1)).collect();
    keys.sort_unstable();
    let magnitude = |key: &u64| f64::from_bits(key >> 1);
    let ties = keys.partition_point(|key| magnitude(key) == 0.0);
    let keys = &keys[ties..];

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
    Pair { a, b, wins: n - losses, ties, losses, w_plus, w_minus, p, holm_p: p, exact }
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

/// Holm's correction of p-values, in their order.
pub(crate) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut corrected = p_values.to_vec();
    let mut ascending: Vec<_> = corrected.iter_mut().collect();
    ascending.sort_by(|x, y| x.total_cmp(y));
    let mut highest = 0.0f64;
    for (index, p) in ascending.into_iter().enumerate() {
        highest = highest.max(*p * (p_values.len() - index) as f64).min(1.0);
        *p = highest;
    }
    corrected
}
