//! A leaderboard as JSON.

use std::f64::consts::SQRT_2;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use super::{Leaderboard, Pair, Standing, friedman::NormalRange};
use crate::model::Direction;

/// Everything that the board has found, all [pairs](Leaderboard::pairs) included. A test that the
/// board is too small for is `null`.
impl Serialize for Leaderboard {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (k, n) = (self.standings.len(), self.ranked.len());
        let range = NormalRange::of(k);
        let mut mean_ranks = vec![0.0; k];
        self.standings.iter().for_each(|s| mean_ranks[s.challenger] = s.mean_rank);

        let standing = |standing: &Standing| {
            json!({
                "challenger": standing.name,
                "mean_rank": standing.mean_rank,
                "interval": self.interval(standing.challenger),
                "wins": standing.wins,
                "ties": standing.ties,
                "losses": standing.losses,
                "failures": standing.failures,
            })
        };
        let pair = |pair: &Pair| {
            let method = if pair.exact { "exact" } else { "normal_wilcox" };
            let gap = (mean_ranks[pair.a] - mean_ranks[pair.b]).abs();
            json!({
                "a": self.challengers[pair.a],
                "b": self.challengers[pair.b],
                "wins": pair.wins,
                "zeros": pair.ties,
                "losses": pair.losses,
                "w_plus": pair.w_plus,
                "w_minus": pair.w_minus,
                "nemenyi_p": self.friedman.map(|_| range.survival(gap / self.rank_error())),
                "method": method,
                "wilcoxon_p": { method: pair.p },
                "holm_p": { method: pair.holm_p },
            })
        };
        let nemenyi = |alpha| {
            let width = range.exceeded_with(alpha);
            json!({ "q": width / SQRT_2, "cd": width * self.rank_error() })
        };
        let by_name = self.standings.iter().map(|s| (s.name.to_string(), s.mean_rank.into()));
        let is_left_out = |(index, _): &(usize, _)| self.ranked.binary_search(index).is_err();
        let left_out = self.datasets.iter().enumerate().filter(is_left_out).map(|(_, name)| name);
        json!({
            "protocol": self.protocol,
            "metric": self.metric,
            "higher_is_better": self.direction == Direction::Maximize,
            "challengers": self.challengers.len(),
            "datasets": n,
            "left_out": { "challengers": self.absent, "datasets": left_out.collect::<Vec<_>>() },
            "verdict": self.verdict(),
            "significant": self.is_significant(),
            "mean_ranks": by_name.collect::<Map<_, _>>(),
            "standings": self.standings.iter().map(standing).collect::<Json>(),
            "friedman": self.friedman.map(|test| json!({ "chi2": test.chi2, "p": test.p, "df": k - 1 })),
            "iman_davenport": self.friedman.map(|test| {
                let f = if test.f.is_finite() { json!(test.f) } else { json!("Infinity") };
                json!({ "F": f, "p": test.f_p, "df": [k - 1, (k - 1) * (n - 1)] })
            }),
            "nemenyi": self.friedman.map(|_| json!({ "0.05": nemenyi(0.05), "0.1": nemenyi(0.1) })),
            "pairs": self.pairs().iter().map(pair).collect::<Json>(),
        })
        .serialize(serializer)
    }
}
