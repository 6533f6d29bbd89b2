//! A leaderboard in the terminal.

use std::fmt;

use super::markup::{Grid, Markup};
use crate::{
    model::Direction,
    results::{Leaderboard, Pair, Standing},
};

/// With more challengers, the list of pairs is too long to read.
const MOST_PAIRED: usize = 10;

impl Leaderboard {
    /// The protocol, the metric and its direction: `poly_fit: cvrmse, lower is better`.
    pub fn title(&self) -> String {
        let better = if self.direction == Direction::Maximize { "higher" } else { "lower" };
        let colon = if self.protocol.is_empty() { "" } else { ": " };
        format!("{}{colon}{}, {better} is better", self.protocol, self.metric)
    }

    fn standings_grid(&self) -> Grid {
        let row = |standing: &Standing| {
            let Standing { name, mean_rank, wins, ties, losses, failures, .. } = standing;
            let interval = self.interval(standing.challenger);
            vec![
                Markup::Terminal.text(name),
                format!("{mean_rank:.3}"),
                interval.map_or(String::new(), |(low, high)| format!("{low:.2} to {high:.2}")),
                format!("{wins}/{ties}/{losses}"),
                failures.to_string(),
            ]
        };
        let header =
            ["challenger", "mean rank", "95% interval", "won/tied/lost", "failed or skipped"];
        Grid::new(&header, 1, self.standings.iter().map(row).collect())
    }

    fn pairs_grid(&self) -> Grid {
        let mut pairs = self.pairs();
        pairs.sort_by(|a, b| a.p.total_cmp(&b.p));
        let row = |&Pair { a, b, wins, ties, losses, p, holm_p, .. }: &Pair| {
            let (a, b, wins, losses) =
                if wins >= losses { (a, b, wins, losses) } else { (b, a, losses, wins) };
            let [a, b] = [a, b].map(|index| Markup::Terminal.text(&self.challengers[index]));
            vec![a, b, format!("{wins}/{ties}/{losses}"), probability(p), probability(holm_p)]
        };
        let header = ["challenger", "against", "won/tied/lost", "Wilcoxon p", "Holm p"];
        Grid::new(&header, 2, pairs.iter().map(row).collect())
    }
}

fn probability(p: f64) -> String {
    if p < 1e-4 { format!("{p:.1e}") } else { format!("{p:.4}") }
}

/// The standings, the tests and the verdict. Where nothing is ranked, the scores take their place.
impl fmt::Display for Leaderboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let markup = Markup::Terminal;
        if self.standings.len() > 1 {
            writeln!(f, "{}", markup.render(self.standings_grid()))?;
        } else if !self.challengers.is_empty() {
            writeln!(f, "{}", markup.render(self.grid(markup)))?;
        }
        if let Some((test, difference)) = self.friedman.zip(self.critical_difference(0.05)) {
            if self.standings.len() <= MOST_PAIRED {
                writeln!(f, "{}", markup.render(self.pairs_grid()))?;
            }
            // For two challengers these come down to a rough sign test, which Wilcoxon's betters.
            if self.standings.len() > 2 {
                let [p, f_p] = [test.p, test.f_p].map(probability);
                writeln!(f, "Friedman chi2 = {:.3}, p = {p}", test.chi2)?;
                writeln!(f, "Iman-Davenport F = {:.3}, p = {f_p}", test.f)?;
                writeln!(f, "Nemenyi critical difference at the 5% level = {difference:.3}\n")?;
            }
        }
        writeln!(f, "{}", markup.text(&self.verdict()))
    }
}
