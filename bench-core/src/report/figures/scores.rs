//! The figures of one metric: its ranks, a heat map, and bars for each dataset.

use super::{Drawing, Figure, PANELS_PER_FIGURE, Studio, Subject, quantity};
use crate::{
    report::{
        chart::{
            Style,
            bars::{self, Bar, Panel},
            critical_difference::{self, Entry},
            heat_map::{HeatMap, Shade},
        },
        overview::{by_standing, is_marked},
        text::{self, first_of},
    },
    results::{Leaderboard, Score, wording::count},
};

/// The most rows of a figure.
pub(super) const MOST_ROWS: usize = 40;
const MOST_HEAT_MAP_DATASETS: usize = 400;
/// The most bars and panels for the metric that ranks. Another metric gets one figure.
const MOST_BARS: usize = 1200;
const MOST_PANELS: usize = 10 * PANELS_PER_FIGURE;

pub(super) fn draw(studio: &mut Studio, subject: &Subject, board: &Leaderboard) -> Vec<Figure> {
    let mut figures = Vec::new();
    if board.standings.len() > 1 && board.datasets.len() > 1 {
        let name = |kind| [&board.protocol[..], &board.metric, kind];
        figures.extend(studio.figure(&name("ranks"), || ranks(subject, board)));
        figures.extend(studio.figure(&name("heat-map"), || heat_map(board)));
    }
    figures.extend(bars(studio, subject, board));
    figures
}

fn ranks(subject: &Subject, board: &Leaderboard) -> Drawing {
    let total = board.standings.len();
    let entries: Vec<_> = (board.standings.iter().take(MOST_ROWS))
        .map(|s| Entry { name: &s.name, rank: s.mean_rank, style: subject.style(&s.name) })
        .collect();
    let mut groups = board.groups();
    groups.iter_mut().for_each(|group| group.end = group.end.min(entries.len()));
    groups.retain(|group| group.len() > 1);
    groups.dedup_by_key(|group| group.end);
    // With two challengers, or no significant difference, it is not what decides the bars.
    let difference = (total > 2 && board.is_significant()).then(|| board.critical_difference(0.05));
    let datasets = count(board.ranked.len(), "dataset");
    let axis = format!("mean rank by {}", board.metric);
    Drawing {
        canvas: critical_difference::draw(&entries, total, &groups, difference.flatten(), &axis),
        title: format!("Mean rank by {}", board.metric),
        caption: vec![
            Some(format!("Over {datasets}; 1 is best.")),
            Some("A bar joins challengers that cannot be told apart at the 5% level.".to_owned()),
            difference.flatten().map(|_| "CD is Nemenyi's critical difference.".to_owned()),
            first_of(entries.len(), total, "challenger"),
        ],
    }
}

fn heat_map(board: &Leaderboard) -> Drawing {
    let mut order = by_standing(board);
    let total = order.len();
    order.truncate(MOST_ROWS);
    let challengers: Vec<_> = order.iter().map(|&index| &*board.challengers[index]).collect();
    let datasets: Vec<_> =
        board.datasets.iter().take(MOST_HEAT_MAP_DATASETS).map(|d| &**d).collect();
    let shade = &|c: usize, d| match (board.score(order[c], d), board.rank(order[c], d)) {
        (Score::Failed | Score::Skipped, _) => Shade::Failed,
        (_, Some(rank)) => Shade::Merit((total as f64 - rank) / (total - 1) as f64),
        (_, None) => Shade::Blank,
    };
    let written = text::scores(board);
    let text = &|c: usize, d| (written(order[c], d), board.is_best(order[c], d));
    Drawing {
        canvas: HeatMap {
            metric: &board.metric,
            challengers: &challengers,
            datasets: &datasets,
            shade,
            text,
        }
        .draw(),
        title: format!("Heat map of {}", board.metric),
        caption: vec![
            Some("The shade is the challenger's rank on that dataset.".to_owned()),
            (board.ranked.len() < board.datasets.len())
                .then(|| "A dataset that is left out of the ranks has none.".to_owned()),
            first_of(order.len(), total, "challenger"),
            first_of(datasets.len(), board.datasets.len(), "dataset"),
        ],
    }
}

pub(super) fn bars(studio: &mut Studio, subject: &Subject, board: &Leaderboard) -> Vec<Figure> {
    let (challengers, datasets) = (board.challengers.len(), board.datasets.len());
    if challengers == 0 {
        return Vec::new();
    }
    let written = text::scores(board);
    let bar = |challenger, dataset| {
        let score = board.score(challenger, dataset);
        let spread = if let Score::Value { deviation, .. } = score { deviation } else { None };
        let is_best = is_marked(board, challenger, dataset);
        Bar { length: score.mean(), spread, text: written(challenger, dataset), is_best }
    };
    let drawing = |rows: &[(&str, Style)], panels: &[Panel], bounds: [Option<String>; 2]| {
        let any = |test: fn(&Bar) -> bool| panels.iter().flat_map(|panel| &panel.bars).any(test);
        let caption = [
            any(|bar| bar.is_best).then(|| "The best is in bold.".to_owned()),
            (panels.len() > 1).then(|| "Each panel has its own scale.".to_owned()),
            any(|bar| bar.spread.is_some())
                .then(|| "Whiskers are one standard deviation over replicates.".to_owned()),
        ];
        Drawing {
            canvas: bars::draw(rows, panels, &quantity(subject, board)),
            title: format!("Values of {}", board.metric),
            caption: caption.into_iter().chain(bounds).collect(),
        }
    };
    let name = [&board.protocol[..], &board.metric, "bars"];

    if challengers == 1 && datasets > 1 {
        let style = subject.style(&board.challengers[0]);
        let rows: Vec<_> = board.datasets.iter().take(MOST_ROWS).map(|d| (&**d, style)).collect();
        let bars = (0..rows.len()).map(|dataset| bar(0, dataset)).collect();
        let panel = Panel { title: &board.challengers[0], bars };
        let bounds = [first_of(rows.len(), datasets, "dataset"), None];
        return Vec::from_iter(studio.figure(&name, || drawing(&rows, &[panel], bounds)));
    }
    let mut order = by_standing(board);
    order.truncate(MOST_ROWS);
    let names = order.iter().map(|&index| &*board.challengers[index]);
    let rows: Vec<_> = names.map(|name| (name, subject.style(name))).collect();
    let most =
        if board.primary { MOST_PANELS.min(MOST_BARS / rows.len()) } else { PANELS_PER_FIGURE };
    let shown: Vec<_> = (0..datasets.min(most)).collect();
    studio.figures(&name, &shown, |sheet| {
        let panel = |&dataset: &usize| Panel {
            title: &board.datasets[dataset],
            bars: order.iter().map(|&challenger| bar(challenger, dataset)).collect(),
        };
        let bounds = [
            first_of(rows.len(), challengers, "challenger"),
            first_of(shown.len(), datasets, "dataset")
                .map(|note| note.replace("Shows", "The bars show")),
        ];
        drawing(&rows, &sheet.iter().map(panel).collect::<Vec<_>>(), bounds)
    })
}
