//! What the challengers' quality costs in time, and where that time goes.

use super::{Drawing, Figure, Studio, Subject, scores::MOST_ROWS};
use crate::{
    model::{Cell, CellKind, Direction},
    report::{
        chart::{
            Scale, Style,
            bars::{self, Bar},
            plot::{Key, Mark, Panel, Plot},
        },
        front::pareto_front,
        overview::UNOPTIMISED,
        text::{first_of, numbers},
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

    fn axis_title(&self, quantity: &str) -> String {
        let build = if self.durations.unoptimized { [", ", UNOPTIMISED] } else { [""; 2] };
        format!("mean {quantity} (ms{})", build.concat())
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

/// Whether a cell holds the time of a step, or one that was measured.
pub(super) fn is_time(cell: &Cell) -> bool {
    cell.kind == CellKind::Step || is_measured(cell)
}

fn is_measured(cell: &Cell) -> bool {
    cell.kind == CellKind::Timing && cell.name.ends_with("_ms") && !cell.name.ends_with("_per_ms")
}

/// `columns` are those that [hold times](is_time).
pub(super) fn draw(
    studio: &mut Studio,
    subject: &Subject,
    durations: &Leaderboard,
    columns: &[Leaderboard],
) -> Vec<Figure> {
    let challengers = 0..durations.challengers.len();
    let all_finished =
        |&d: &usize| challengers.clone().all(|c| durations.score(c, d).mean().is_some());
    let datasets: Vec<_> = (0..durations.datasets.len()).filter(all_finished).collect();
    let mut figures = Vec::new();
    if datasets.is_empty() || challengers.is_empty() {
        return figures;
    }
    let (times, section) = (Times { durations, datasets }, subject.section);
    let (protocol, variants) = (&section.label[..], &subject.variants.list);
    let has_settings = variants.iter().any(|variant| variant.has_settings());
    let measured = section.columns(1, is_measured).pop();
    // A case's own time covers all its settings, and `Bag::measure` fills a fixed budget.
    let whole = (!has_settings && measured.is_none()).then_some(durations);
    let columns = columns.iter();

    let cost = whole.or_else(|| columns.clone().find(|column| Some(&*column.metric) == measured));
    if let Some((board, cost)) = section.boards.first().zip(cost)
        && board.standings.len() > 1
        && board.standings.iter().take(MOST_ROWS).all(|it| times.mean(cost, &it.name).is_some())
        && board.metric != cost.metric
        && !has_settings
    {
        let draw = || quality(subject, board, cost, &times);
        figures.extend(studio.figure(&[protocol, "quality-time"], draw));
    }

    let is_of_settings = |column: &&Leaderboard| {
        let mut settings = section.rows().flat_map(|row| &row.outcome.settings);
        has_settings && settings.any(|sheet| sheet.cell(&column.metric).is_some())
    };
    let (of_settings, mut of_cases): (Vec<_>, Vec<_>) = columns.partition(is_of_settings);
    of_cases.extend(whole.filter(|_| !of_cases.is_empty() || challengers.len() > 1));
    // Every setting shares what its case recorded outside them, so the first stands for all.
    let cases = variants.iter().filter_map(|it| Some((&*it.label, &**it.entrants.first()?)));
    let settings = subject.challengers.iter().map(|name| (&**name, &**name));
    let charts: [(_, _, _, Vec<_>); 2] = [
        ("steps", "Where the time goes", of_cases, cases.collect()),
        ("setting-steps", "Where each setting's time goes", of_settings, settings.collect()),
    ];
    for (name, title, columns, rows) in charts.into_iter().filter(|chart| !chart.2.is_empty()) {
        let draw = || step_times(subject, title, &rows, &columns, &times);
        figures.extend(studio.figure(&[protocol, name], draw));
    }
    figures
}

fn quality(subject: &Subject, board: &Leaderboard, cost: &Leaderboard, times: &Times) -> Drawing {
    let shown = board.standings.iter().take(MOST_ROWS);
    let (names, points): (Vec<_>, Vec<_>) =
        shown.filter_map(|s| Some((&s.name, (times.mean(cost, &s.name)?, s.mean_rank)))).unzip();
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
    let quantity =
        if cost.metric == times.durations.metric { "time per case" } else { &cost.metric };
    let plot = Plot {
        panels: vec![Panel { scales, marks, ..Panel::default() }],
        x_title: scales.0.title(times.axis_title(quantity)),
        y_title: format!("mean rank by {}", board.metric),
        legend,
    };
    let mut caption = vec![Some("Up is better, and left is quicker.".to_owned())];
    caption.extend(times.caption());
    caption.push(first_of(MOST_ROWS, board.standings.len(), "challenger"));
    Drawing { canvas: plot.draw_labelled(), title: "Quality against time".to_owned(), caption }
}

/// Steps can nest, so their times stand side by side and are not stacked. Each of `all` is a
/// row's label, and the entrant whose times it shows.
fn step_times(
    subject: &Subject,
    title: &str,
    all: &[(&str, &str)],
    columns: &[&Leaderboard],
    times: &Times,
) -> Drawing {
    let shown = &all[..all.len().min(MOST_ROWS)];
    let rows: Vec<(&str, Style)> =
        shown.iter().map(|&(name, _)| (name, subject.style(name))).collect();
    let bars = |column: &Leaderboard| {
        let lengths = shown.iter().map(|(_, entrant)| times.mean(column, entrant));
        let number = numbers(lengths.clone().flatten());
        let bar = |length: Option<f64>| {
            let text = length.map_or_else(String::new, number);
            Bar { length, spread: None, text, is_best: false }
        };
        lengths.map(bar).collect()
    };
    let panels =
        columns.iter().map(|column| bars::Panel { title: &column.metric, bars: bars(column) });
    let panels: Vec<_> = panels.collect();
    let mut caption = vec![(panels.len() > 1).then(|| "Each panel has its own scale.".to_owned())];
    caption.extend(times.caption());
    caption.push(first_of(rows.len(), all.len(), "challenger"));
    let canvas = bars::draw(&rows, &panels, &times.axis_title("time"));
    Drawing { canvas, title: title.to_owned(), caption }
}
