//! Watched values over time, each with the band that its gate expected.

use super::{Drawing, Figure, Studio};
use crate::report::{
    History, HistoryPoint,
    chart::{
        Style,
        plot::{Key, Mark, Panel, Plot},
    },
};

const MOST_POINTS: usize = 400;
/// Past this many, a history that has never tripped is folded.
const MOST_UNFOLDED: usize = 6;

/// Those that have just tripped come first, then those that ever did.
pub(super) fn draw(studio: &mut Studio, histories: &[History]) -> Vec<Figure> {
    let quiet_for = |history: &History| history.points.iter().rev().position(|point| point.tripped);
    let mut histories: Vec<_> = histories.iter().filter(|h| !h.points.is_empty()).collect();
    histories.sort_by_cached_key(|history| quiet_for(history).unwrap_or(usize::MAX));
    let figure = |(index, history): (usize, &History)| {
        let figure = studio.figure(&["history", &history.title], || drawing(history))?;
        Some(Figure { is_folded: index >= MOST_UNFOLDED && quiet_for(history).is_none(), ..figure })
    };
    histories.into_iter().enumerate().filter_map(figure).collect()
}

/// How far bands are drawn. The first ones are so wide that they would flatten the values.
fn view(points: &[HistoryPoint]) -> (f64, f64) {
    let bands = points.iter().filter_map(|point| point.expected).filter(|(low, high)| low < high);
    let narrowest = bands.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0)));
    let values = points.iter().map(|point| point.value).filter(|value| value.is_finite());
    let shown = values.chain(narrowest.into_iter().flat_map(<[f64; 2]>::from));
    let (low, high) =
        shown.fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), x| (a.min(x), b.max(x)));
    (low - (high - low) / 2.0, high + (high - low) / 2.0)
}

fn drawing(history: &History) -> Drawing {
    let older = history.points.len().saturating_sub(MOST_POINTS);
    let points = &history.points[older..];
    let placed = || points.iter().enumerate().map(|(index, point)| (index as f64, point));
    let values = |wanted: fn(&HistoryPoint) -> bool| -> Vec<_> {
        placed().filter(|(_, point)| wanted(point)).map(|(x, point)| (x, point.value)).collect()
    };
    let (floor, ceiling) = view(points);
    let is_cut = points.iter().filter_map(|p| p.expected).any(|(a, b)| a < floor || b > ceiling);
    let span = |(x, point): (f64, &HistoryPoint)| {
        let cut = |(low, high): (f64, f64)| (low.max(floor), high.min(ceiling));
        let (low, high) = point.expected.map_or((f64::NAN, f64::NAN), cut);
        [[x - 0.5, low, high], [x + 0.5, low, high]]
    };
    let (style, tripped, breaks) = (Style::nth(0), values(|p| p.tripped), values(|p| p.is_break));
    let mut legend =
        vec![("value".to_owned(), Key::Line(style)), ("expected".to_owned(), Key::Band(style))];
    legend.extend((!tripped.is_empty()).then(|| ("tripped".to_owned(), Key::Dot(Style::ALARM))));
    legend.extend((!breaks.is_empty()).then(|| ("new start".to_owned(), Key::Guide)));
    let mut marks = vec![Mark::Band(placed().flat_map(span).collect(), style)];
    marks.extend(breaks.iter().map(|(x, _)| Mark::Divider(x - 0.5)));
    marks.extend([Mark::Line(values(|_| true), style), Mark::Dots(tripped, Style::ALARM)]);
    let x_names = points.iter().map(|point| point.label.clone()).collect();
    let panel = Panel { title: history.title.clone(), marks, x_names, ..Panel::default() };
    let undrawn = points.iter().filter(|point| !point.value.is_finite()).count();
    Drawing {
        canvas: Plot { panels: vec![panel], legend, ..Plot::default() }.draw(),
        title: history.title.clone(),
        caption: vec![
            Some("The band is what each value was expected to stay within.".to_owned()),
            is_cut.then(|| "The wide bands of a short history are cut off.".to_owned()),
            (older > 0)
                .then(|| format!("Shows the last {MOST_POINTS} of {}.", history.points.len())),
            (undrawn > 0).then(|| format!("Not finite, and so not drawn: {undrawn}.")),
        ],
    }
}
