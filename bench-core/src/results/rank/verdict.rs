//! What a leaderboard allows one to claim, in one sentence.

use std::ops::Range;

use super::Leaderboard;
use crate::results::wording::{count, list};

const ALPHA: f64 = 0.05;
/// With fewer, even a challenger that wins on all of them has a two-sided p above [`ALPHA`].
const MIN_DATASETS: usize = 6;

impl Leaderboard {
    /// Whether the challengers differ at the 5% level: by Wilcoxon's test for two, and by Iman and
    /// Davenport's for more. It is never so on fewer than six datasets.
    pub fn is_significant(&self) -> bool {
        self.ranked.len() >= MIN_DATASETS && self.test().is_some_and(|(_, _, holds)| holds)
    }

    /// The deciding test's name, its p-value, and whether it bears out the order of the standings.
    fn test(&self) -> Option<(&'static str, f64, bool)> {
        let friedman = self.friedman?;
        let [first, second] = &self.standings[..] else {
            return Some(("Iman-Davenport", friedman.f_p, friedman.f_p < ALPHA));
        };
        let pair = self.pairs()[0];
        let favoured = if pair.w_plus > pair.w_minus { pair.a } else { pair.b };
        let agrees = favoured == first.challenger && first.mean_rank < second.mean_rank;
        Some(("Wilcoxon", pair.p, pair.p < ALPHA && agrees))
    }

    /// The longest runs of [`standings`](Self::standings) that cannot be told apart at the 5%
    /// level: the bars of a critical-difference diagram.
    pub fn groups(&self) -> Vec<Range<usize>> {
        let standings = &self.standings;
        let reach = match self.is_significant() {
            false => f64::INFINITY,
            true if standings.len() == 2 => 0.0,
            true => (self.critical_difference.get_or_init(|| self.critical_difference(ALPHA)))
                .unwrap_or(f64::INFINITY),
        };
        let mut groups: Vec<Range<usize>> = Vec::new();
        for (start, first) in standings.iter().enumerate() {
            let end = standings.partition_point(|other| other.mean_rank - first.mean_rank <= reach);
            if end - start > 1 && groups.last().is_none_or(|last| last.end < end) {
                groups.push(start..end);
            }
        }
        groups
    }

    /// The result in one plain sentence, which also says what was left out.
    pub fn verdict(&self) -> String {
        let mut sentence = self.finding();
        let unfinished = self.datasets.len() - self.ranked.len() - self.skipped_by_all;
        for (left_out, which) in [
            (unfinished, "with cases not yet run"),
            (self.skipped_by_all, "that every challenger skipped"),
        ] {
            if left_out > 0 && !self.ranked.is_empty() {
                let (datasets, are) = (count(left_out, "dataset"), be(left_out));
                sentence += &format!("; {datasets} {which} {are} left out");
            }
        }
        if !self.absent.is_empty() && !self.challengers.is_empty() {
            let (names, are) = (list(&self.absent), be(self.absent.len()));
            sentence += &format!("; {names} gave no result on any dataset and {are} left out");
        }
        sentence + "."
    }

    fn finding(&self) -> String {
        let (metric, datasets) = (&self.metric, count(self.ranked.len(), "dataset"));
        let (first, standings) = match &self.standings[..] {
            [] => return format!("No verdict on {metric}: {}", self.why_unranked()),
            [only] if only.name.is_empty() => {
                return format!("No verdict on {metric}: the protocol takes no challenger");
            }
            [only] => return format!("No verdict on {metric}: {} has no rival", only.name),
            all @ [first, ..] => (first, all),
        };
        if standings.iter().all(|standing| standing.wins == 0) {
            return format!("All {} challengers tie on {metric} over {datasets}", standings.len());
        }
        let names = |range: Range<usize>| {
            list(&standings[range].iter().map(|standing| &standing.name).collect::<Vec<_>>())
        };
        let leaders = standings.partition_point(|other| other.mean_rank == first.mean_rank);
        let lead = format!(
            "{} {} on {metric} (mean rank {:.2} over {datasets})",
            names(0..leaders),
            if leaders == 1 { "ranks first" } else { "share first place" },
            first.mean_rank,
        );
        let Some((test, p, holds)) = self.test().filter(|_| self.ranked.len() >= MIN_DATASETS)
        else {
            return format!("{lead}, but there are too few datasets to tell");
        };
        let evidence =
            if p < 0.001 { format!("{test} p < 0.001") } else { format!("{test} p = {p:.3}") };
        if !holds && p < ALPHA {
            return format!("{lead}, but the sizes of the differences disagree ({evidence})");
        } else if !holds {
            return format!("{lead}, but no difference is significant ({evidence})");
        }
        let k = standings.len();
        let close = self.groups().first().filter(|group| group.start == 0).map_or(1, |g| g.end);
        if k == 2 {
            format!("{lead}, significantly ahead of {} ({evidence})", names(1..2))
        } else if close == k {
            format!("{lead}; the ranks differ ({evidence}), but no two by the critical difference")
        } else if close == leaders {
            format!("{lead}, significantly ahead of all others (Nemenyi, 5% level)")
        } else {
            let (behind, close) = (names(close..k), names(leaders..close));
            format!(
                "{lead}, significantly ahead of {behind}, but not of {close} (Nemenyi, 5% level)"
            )
        }
    }

    fn why_unranked(&self) -> &'static str {
        if self.oversized {
            "there are too many pairs of a challenger and a dataset to rank"
        } else if self.challengers.is_empty() {
            "no case has a value for it"
        } else if self.unoptimized {
            "it was measured in an unoptimised build, so run `cargo bench` to rank it"
        } else if self.skipped_by_all > 0 {
            "every dataset was skipped, or has cases not yet run"
        } else {
            "every dataset has cases not yet run"
        }
    }
}

fn be(count: usize) -> &'static str {
    if count == 1 { "is" } else { "are" }
}
