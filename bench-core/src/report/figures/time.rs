//! What the challengers' quality costs in time, and where that time goes.

use std::sync::Arc;

use super::{Drawing, Figure, Studio, Subject, scores::MOST_ROWS, tradeoff::pareto_front};
use crate::{
    model::Direction,
    report::{
        chart::{
            Scale,
            bars::{self, Bar},
            plot::{Key, Mark, Panel, Plot},
        },
        overview::UNOPTIMISED,
        text::{first_of, number},
    },
    results::{Leaderboard, wording::count},
};

/// Mean times over the datasets that every challenger finished, so that none looks quick for
/// having given up on the hard ones.
struct Times<'a> {
    durations: &'a Leaderboard,
    datasets: Vec<usize>,
}

impl Times<'_> {
    fn mean(&self, column: &Leaderboard, challenger: &str) -> Option<f64> {
        let index = column.challengers.iter().position(|name| **name == *challenger)?;
        let times = self.datasets.iter().map(|&dataset| column.score(index, dataset).mean());
        Some(times.sum::<Option<f64>>()? / self.datasets.len() as f64)
    }

    fn axis_title(&self) -> String {
        let build = if self.durations.unoptimized { [", ", UNOPTIMISED] } else { [""; 2] };
        format!("mean time per case (ms{})", build.concat())
    }

    fn caption(&self) -> Vec<Option<String>> {
        let is_partial = self.datasets.len() < self.durations.datasets.len();
        let datasets = count(self.datasets.len(), "dataset");
        vec![
            is_partial
                .then(|| format!("Times cover the {datasets} that all challengers finished.")),
            (self.durations.unoptimized)
                .then(|| "For times to publish, run the suite with cargo bench.".to_owned()),
        ]
    }
}

pub(super) fn draw(
    studio: &mut Studio,
    subject: &Subject,
    durations: &Leaderboard,
    steps: &[Arc<Leaderboard>],
) -> Vec<Figure> {
    let challengers = 0..durations.challengers.len();
    let all_finished =
        |&d: &usize| challengers.clone().all(|c| durations.score(c, d).mean().is_some());
    let datasets: Vec<_> = (0..durations.datasets.len()).filter(all_finished).collect();
    let mut figures = Vec::new();
    if datasets.is_empty() || challengers.is_empty() {
        return figures;
    }
    let (times, protocol) = (Times { durations, datasets }, &subject.section.label[..]);
    // A case's time covers all its settings, so it says nothing about one of them.
    let has_settings = subject.section.rows().any(|row| !row.outcome.settings.is_empty());
    if let Some(board) = subject.section.boards.first()
        && board.standings.len() > 1
        && board.metric != durations.metric
        && !has_settings
    {
        figures
            .extend(studio.figure(&[protocol, "quality-time"], || quality(subject, board, &times)));
    }
    let whole = (!has_settings).then_some(durations);
    let columns: Vec<_> = steps.iter().map(|step| &**step).chain(whole).collect();
    if !steps.is_empty() || (whole.is_some() && challengers.len() > 1) {
        figures
            .extend(studio.figure(&[protocol, "steps"], || step_times(subject, &columns, &times)));
    }
    figures
}

fn quality(subject: &Subject, board: &Leaderboard, times: &Times) -> Drawing {
    let shown = board.standings.iter().take(MOST_ROWS);
    let (names, points): (Vec<_>, Vec<_>) = shown
        .filter_map(|s| Some((&s.name, (times.mean(times.durations, &s.name)?, s.mean_rank))))
        .unzip();
    let front = pareto_front(&points, [Direction::Minimize; 2]);
    let front_key = (front.len() > 1).then(|| ("Pareto front".to_owned(), Key::Guide));
    let mut marks = vec![Mark::Guide(front)];
    let mut legend = Vec::new();
    for (name, &point) in names.iter().zip(&points) {
        marks.push(Mark::Dots(vec![point], subject.style(name)));
        legend.push((name.to_string(), Key::Dot(subject.style(name))));
    }
    marks.extend(names.iter().zip(&points).map(|(name, &at)| Mark::Label(at, name.to_string())));
    legend.extend(front_key);
    let scales = (Scale::suiting(points.iter().map(|point| point.0)), Scale::Reversed);
    // Whole axes, so that a small difference looks small.
    let least_time = if scales.0 == Scale::Log { points[0].0 } else { 0.0 };
    marks.extend([1, names.len()].map(|rank| Mark::Reach((least_time, rank as f64))));
    let plot = Plot {
        panels: vec![Panel { scales, marks, ..Panel::default() }],
        x_title: times.axis_title(),
        y_title: format!("mean rank by {}", board.metric),
        legend,
    };
    let mut caption = vec![Some("Up is better, and left is quicker.".to_owned())];
    caption.extend(times.caption());
    caption.push(first_of(MOST_ROWS, board.standings.len(), "challenger"));
    Drawing { canvas: plot.draw_labelled(), title: "Quality against time".to_owned(), caption }
}

/// Steps can nest, so their times stand side by side and are not stacked.
fn step_times(subject: &Subject, columns: &[&Leaderboard], times: &Times) -> Drawing {
    let names = subject.challengers.iter().take(MOST_ROWS);
    let rows: Vec<_> = names.map(|name| (&**name, subject.style(name))).collect();
    let bars = |column: &Leaderboard| {
        let bar = |&(name, _): &(&str, _)| {
            let length = times.mean(column, name);
            Bar {
                length,
                spread: None,
                text: length.map_or_else(String::new, number),
                is_best: false,
            }
        };
        rows.iter().map(bar).collect()
    };
    let panels =
        columns.iter().map(|column| bars::Panel { title: &column.metric, bars: bars(column) });
    let panels: Vec<_> = panels.collect();
    let mut caption = vec![(panels.len() > 1).then(|| "Each panel has its own scale.".to_owned())];
    caption.extend(times.caption());
    caption.push(first_of(rows.len(), subject.challengers.len(), "challenger"));
    let title = "Where the time goes".to_owned();
    Drawing { canvas: bars::draw(&rows, &panels, &times.axis_title()), title, caption }
}
