//! Two metrics against each other, with the Pareto front.

use std::collections::{HashMap, HashSet};

use super::{Drawing, Figure, PANELS_PER_FIGURE, Studio, Subject, quantity};
use crate::{
    model::Direction,
    report::{
        chart::{
            Scale, Style,
            plot::{Key, Mark, Panel, Plot},
        },
        text::first_of,
    },
    results::Leaderboard,
};

const MOST_PANELS: usize = 2 * PANELS_PER_FIGURE;
const MOST_FAMILIES: usize = 35;
const MOST_LABELS: usize = 30;

type Point = (f64, f64);

/// The challengers that share a name: one algorithm with all its parameters and settings.
struct Family<'a> {
    name: &'a str,
    /// The label of each member, without the name.
    members: Vec<String>,
}

pub(super) fn draw(studio: &mut Studio, subject: &Subject) -> Vec<Figure> {
    let section = subject.section;
    let board = |metric: &String| section.boards.iter().find(|board| board.metric == *metric);
    let mut figures = Vec::new();
    for (x, y) in section.tradeoffs.iter().filter_map(|(x, y)| board(x).zip(board(y))) {
        if x.challengers.is_empty() || y.challengers.is_empty() {
            continue;
        }
        let families = families(subject);
        let shown = &families[..families.len().min(MOST_FAMILIES)];
        let datasets: Vec<_> = (0..x.datasets.len().min(MOST_PANELS)).collect();
        let name = [&section.label[..], &x.metric, &y.metric, "tradeoff"];
        figures.extend(studio.figures(&name, &datasets, |sheet| {
            let key = |(index, family): (usize, &Family)| {
                (family.name.into(), Key::Dot(Style::nth(index)))
            };
            let front = ("Pareto front".to_owned(), Key::Guide);
            let plot = Plot {
                panels: sheet.iter().map(|&dataset| panel([x, y], dataset, shown)).collect(),
                x_title: quantity(subject, x),
                y_title: quantity(subject, y),
                legend: shown.iter().enumerate().map(key).chain([front]).collect(),
            };
            let caption = vec![
                Some("No point beats one on the front in both metrics.".to_owned()),
                Some("A line joins one challenger's own best parameters and settings.".to_owned()),
                first_of(shown.len(), families.len(), "challenger"),
                first_of(datasets.len(), x.datasets.len(), "dataset"),
            ];
            Drawing {
                canvas: plot.draw(),
                title: format!("{} against {}", y.metric, x.metric),
                caption,
            }
        }));
    }
    figures
}

fn families<'a>(subject: &Subject<'a>) -> Vec<Family<'a>> {
    let mut families = Vec::<Family>::new();
    let mut seen = HashSet::new();
    for row in subject.section.rows() {
        let part = row.case.challenger.as_deref();
        let (name, label) = part.map(|part| (&*part.name, part.pooled_label())).unwrap_or_default();
        for sheet in row.outcome.sheets() {
            let member = label[name.len()..].to_owned() + &sheet.setting_suffix();
            if seen.insert((name, member.clone())) {
                match families.iter_mut().rev().find(|family| family.name == name) {
                    Some(family) => family.members.push(member),
                    None => families.push(Family { name, members: vec![member] }),
                }
            }
        }
    }
    families
}

fn panel(boards: [&Leaderboard; 2], dataset: usize, families: &[Family]) -> Panel {
    let [xs, ys] = boards.map(|board| {
        let means = board.challengers.iter().enumerate();
        let means = means.filter_map(|(c, name)| Some((&**name, board.score(c, dataset).mean()?)));
        means.filter(|(_, mean)| mean.is_finite()).collect::<HashMap<_, _>>()
    });
    let directions = boards.map(|board| board.direction);
    let (mut marks, mut all) = (Vec::new(), Vec::new());
    for (index, family) in families.iter().enumerate() {
        let first = all.len();
        all.extend(family.members.iter().filter_map(|member| {
            let label = [family.name, member].concat();
            Some(((*xs.get(&*label)?, *ys.get(&*label)?), member.trim_start_matches('-')))
        }));
        let points: Vec<_> = all[first..].iter().map(|member| member.0).collect();
        marks.push(Mark::Line(pareto_front(&points, directions), Style::nth(index).solid()));
        marks.push(Mark::Dots(points, Style::nth(index)));
    }
    let points: Vec<_> = all.iter().map(|member| member.0).collect();
    let front = pareto_front(&points, directions);
    let on_front = all.iter().filter(|(point, _)| front.contains(point)).take(MOST_LABELS);
    marks.extend(on_front.map(|&(point, member)| Mark::Label(point, member.to_owned())));
    marks.insert(0, Mark::Guide(front));
    let scales = (Scale::suiting(xs.into_values()), Scale::suiting(ys.into_values()));
    Panel { title: boards[0].datasets[dataset].to_string(), scales, marks, ..Panel::default() }
}

/// The points that no other matches in both coordinates and beats in one, best x first.
pub(super) fn pareto_front(points: &[Point], directions: [Direction; 2]) -> Vec<Point> {
    let [across, up] = directions.map(|way| if way == Direction::Minimize { 1.0 } else { -1.0 });
    let loss = |point: &Point| (across * point.0 + 0.0, up * point.1 + 0.0);
    let mut front = points.to_vec();
    front.sort_by(|a, b| loss(a).0.total_cmp(&loss(b).0).then(loss(a).1.total_cmp(&loss(b).1)));
    front.dedup_by(|next, kept| loss(next).1 >= loss(kept).1);
    front
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_is_what_nothing_dominates() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let points: Vec<Point> =
                (0..12).map(|_| (rng.i8(-3..4).into(), rng.i8(-3..4).into())).collect();
            let front = pareto_front(&points, [Direction::Maximize, Direction::Minimize]);
            for a in &points {
                let is_dominated = points.iter().any(|b| b != a && b.0 >= a.0 && b.1 <= a.1);
                assert_eq!(front.contains(a), !is_dominated, "{a:?} in {points:?}");
            }
        }
    }
}
