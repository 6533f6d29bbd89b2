//! A leaderboard as the table of a paper.

use super::markup::{Grid, Markup};
use crate::results::{Leaderboard, Score};

const SIGNIFICANT_DIGITS: i32 = 4;

impl Leaderboard {
    /// A Markdown table with a row for each dataset and a column for each challenger: the mean ±
    /// the standard deviation, the best in bold, and the mean ranks below. The verdict follows it.
    pub fn to_markdown(&self) -> String {
        let markup = Markup::Markdown;
        format!("{}\n{}\n", markup.render(self.grid(markup)), markup.text(&self.verdict()))
    }

    /// The same table as a LaTeX `tabular`, which needs the booktabs package. The verdict is a
    /// comment above it.
    pub fn to_latex(&self) -> String {
        let verdict = Markup::Terminal.text(&self.verdict());
        format!("% {verdict}\n{}", Markup::Latex.render(self.grid(Markup::Latex)))
    }

    pub(super) fn grid(&self, markup: Markup) -> Grid {
        let challengers = 0..self.challengers.len();
        let row = |(dataset, name): (usize, &str)| {
            let (style, best) = (self.style_on(dataset), self.best_on(dataset));
            let cell = |challenger| match self.score(challenger, dataset) {
                Score::Value { mean, deviation, .. } => {
                    let numbers = [mean].into_iter().chain(deviation);
                    let numbers: Vec<_> = numbers.map(|x| markup.number(&style.show(x))).collect();
                    let joined =
                        numbers.join(if markup == Markup::Latex { " \\pm " } else { " ± " });
                    markup.quantity(&joined, best.contains(&challenger))
                }
                Score::Failed => "failed".into(),
                Score::Skipped => "skipped".into(),
                Score::NotRun => "not run".into(),
            };
            [markup.text(name)].into_iter().chain(challengers.clone().map(cell)).collect()
        };
        let footer = self.standings.first().map(|first| {
            let mut cells = vec!["Mean rank".to_owned(); 1 + challengers.len()];
            for standing in &self.standings {
                let (rank, best) = (standing.mean_rank, standing.mean_rank == first.mean_rank);
                cells[1 + standing.challenger] = markup.quantity(&format!("{rank:.2}"), best);
            }
            cells
        });
        let names = [&*self.metric].into_iter().chain(self.challengers.iter().map(|name| &**name));
        let header: Vec<_> = names.map(|name| markup.text(name)).collect();
        let rows = self.datasets.iter().map(|name| &**name).enumerate().map(row).collect();
        Grid { footer, ..Grid::new(&header, 1, rows) }
    }

    /// One style for a dataset's row, so that its numbers can be compared at a glance.
    fn style_on(&self, dataset: usize) -> Style {
        let scores = (0..self.challengers.len()).map(|challenger| self.score(challenger, dataset));
        let sizes = scores.clone().filter_map(Score::mean).map(f64::abs).filter(|x| x.is_normal());
        let is_whole = |score| match score {
            Score::Value { mean, deviation, .. } => {
                mean == mean.trunc() && deviation.is_none_or(|spread| spread == 0.0)
            }
            _ => true,
        };
        let power = |size: Option<f64>| size.map_or(0, |size| size.log10().floor() as i32);
        let (least, most) = (power(sizes.clone().reduce(f64::min)), power(sizes.reduce(f64::max)));
        if least < -4 || most > 8 {
            Style::Scientific
        } else if scores.into_iter().all(is_whole) {
            Style::Decimals(0)
        } else {
            Style::Decimals((SIGNIFICANT_DIGITS - 1 - most).max(1 - least).max(0) as usize)
        }
    }
}

#[derive(Clone, Copy)]
enum Style {
    Decimals(usize),
    Scientific,
}

impl Style {
    fn show(self, number: f64) -> String {
        match self {
            Self::Decimals(decimals) => format!("{number:.decimals$}"),
            Self::Scientific if number == 0.0 => "0".into(),
            Self::Scientific => format!("{number:.2e}"),
        }
    }
}
