//! Two metrics against each other, with the Pareto front.

use std::collections::HashMap;

use super::{Drawing, Figure, PANELS_PER_FIGURE, Studio, Subject, quantity, variants::Variant};
use crate::report::{
    chart::{
        Scale, Style,
        plot::{Key, Mark, Panel, Plot},
    },
    front::{Point, Tradeoff},
    text::first_of,
};

const MOST_PANELS: usize = 2 * PANELS_PER_FIGURE;
const MOST_KEYS: usize = 35;
const MOST_LABELS: usize = 30;

/// For each variant, its points on one dataset, with their labels.
type Cloud<'a> = Vec<Vec<(Point, &'a str)>>;

pub(super) fn draw(studio: &mut Studio, subject: &Subject) -> Vec<Figure> {
    let (mut figures, variants) = (Vec::new(), &subject.variants.list[..]);
    for tradeoff in &Tradeoff::all_of(subject.section) {
        let [x, y] = tradeoff.boards;
        let shown = x.datasets.iter().take(MOST_PANELS).enumerate();
        let clouds: Vec<_> = shown.map(|(d, name)| (name, cloud(tradeoff, d, variants))).collect();
        let scale = |along| shared_scale(clouds.iter().map(|(_, cloud)| cloud), along);
        let scales = (scale(|point| point.0), scale(|point| point.1));
        let name = [&subject.section.label[..], &x.metric, &y.metric, "tradeoff"];
        figures.extend(studio.figures(&name, &clouds, |sheet| {
            let is_drawn = |&v: &usize| sheet.iter().any(|(_, cloud)| !cloud[v].is_empty());
            let drawn: Vec<_> = (0..variants.len()).filter(is_drawn).collect();
            let key = |&v: &usize| (variants[v].label.clone(), Key::Dot(Style::nth(v)));
            let front = ("Pareto front".to_owned(), Key::Guide);
            let panels = sheet.iter().map(|(title, cloud)| {
                let marks = marks(tradeoff, cloud, variants);
                Panel { title: title.to_string(), scales, marks, ..Panel::default() }
            });
            let plot = Plot {
                panels: panels.collect(),
                x_title: scales.0.title(quantity(subject, x)),
                y_title: scales.1.title(quantity(subject, y)),
                legend: drawn.iter().take(MOST_KEYS).map(key).chain([front]).collect(),
            };
            let caption = vec![
                Some("No point beats one on the front in both metrics.".to_owned()),
                Some("A line joins a challenger's best settings, or else parameters.".to_owned()),
                first_of(MOST_KEYS, drawn.len(), "challenger")
                    .map(|note| note.replace("Shows", "The legend shows")),
                first_of(clouds.len(), x.datasets.len(), "dataset"),
            ];
            let title = format!("{} against {}", y.metric, x.metric);
            Drawing { canvas: plot.draw(), title, caption }
        }));
    }
    figures
}

fn cloud<'a>(tradeoff: &Tradeoff, dataset: usize, variants: &'a [Variant]) -> Cloud<'a> {
    let names = tradeoff.entrants.iter().map(|&(name, _)| name);
    let points: HashMap<_, _> = names.zip(tradeoff.points(dataset)).collect();
    let of_variant = |variant: &'a Variant| {
        let point = |entrant: &'a String| {
            let point = points.get(&entrant[..]).copied().flatten()?;
            (point.0.is_finite() && point.1.is_finite()).then(|| (point, variant.brief(entrant)))
        };
        variant.entrants.iter().filter_map(point).collect()
    };
    variants.iter().map(of_variant).collect()
}

/// One scale for all panels: logarithmic if that suits any, and all can be shown on it.
fn shared_scale<'a>(
    clouds: impl Iterator<Item = &'a Cloud<'a>> + Clone,
    along: fn(Point) -> f64,
) -> Scale {
    let mut panels = clouds.map(|cloud| cloud.iter().flatten().map(|&(point, _)| along(point)));
    let can_be_log = panels.clone().flatten().all(|value| Scale::Log.can_show(value));
    let is_log = can_be_log && panels.any(|values| Scale::suiting(values) == Scale::Log);
    if is_log { Scale::Log } else { Scale::Linear }
}

fn marks(tradeoff: &Tradeoff, cloud: &Cloud, variants: &[Variant]) -> Vec<Mark> {
    let points = |v: usize| cloud[v].iter().map(|&(point, _)| point);
    let line = |points: &[Point], style: Style| {
        let front = tradeoff.front(points);
        (front.len() > 1).then(|| Mark::Line(front, style.solid()))
    };
    let front = tradeoff.front(&(0..cloud.len()).flat_map(points).collect::<Vec<_>>());
    let mut marks = vec![Mark::Guide(front.clone())];
    let plain: Vec<_> = (0..cloud.len()).filter(|&v| !variants[v].has_settings()).collect();
    for family in plain.chunk_by(|&a, &b| variants[a].name == variants[b].name) {
        let sweep: Vec<_> = family.iter().copied().flat_map(points).collect();
        marks.extend(line(&sweep, Style::DATA));
    }
    for v in (0..cloud.len()).filter(|&v| !cloud[v].is_empty()) {
        let own: Vec<_> = points(v).collect();
        marks.extend(line(&own, Style::nth(v)));
        marks.push(Mark::Dots(own, Style::nth(v)));
    }
    let on_front = cloud.iter().flatten().filter(|(point, _)| front.contains(point));
    marks.extend(on_front.take(MOST_LABELS).map(|&(at, text)| Mark::Label(at, text.to_owned())));
    marks
}
