//! Demšar's diagram: mean ranks on a line, with bars that join those too close to tell apart.

use std::ops::Range;

use super::{
    Canvas, Style,
    canvas::{Font, Pen},
};

const ROW: f64 = 20.0;
const GROUP: f64 = 8.0;

pub(crate) struct Entry<'a> {
    pub name: &'a str,
    pub rank: f64,
    pub style: Style,
}

/// `entries` come best first, and `groups` index them. Ranks run from 1 to `worst`.
pub(crate) fn draw(
    entries: &[Entry<'_>],
    worst: usize,
    groups: &[Range<usize>],
    critical_difference: Option<f64>,
    title: &str,
) -> Canvas {
    let (better, worse) = entries.split_at(entries.len().div_ceil(2));
    let margin = |side: &[Entry]| Font::LABEL.widest(side.iter().map(|entry| entry.name)) + 58.0;
    let left = margin(better);
    let width = (100.0 * worst as f64).clamp(200.0, 460.0);
    let unit = width / (worst.max(2) - 1) as f64;
    let x = |rank: f64| left + (rank - 1.0) * unit;
    let ruler = critical_difference.filter(|&difference| difference * unit <= width);
    let axis = if ruler.is_some() { 58.0 } else { 28.0 };
    let first_row = axis + GROUP * groups.len() as f64 + 24.0;
    let height = first_row + ROW * better.len() as f64 + 10.0;
    let mut canvas = Canvas::new(left + width + margin(worse), height);
    canvas.title((left + width / 2.0, height - 9.0), title, Font::LABEL.centred());

    if let Some(difference) = ruler {
        let end = x(1.0 + difference);
        canvas.rule([(left, 22.0), (end, 22.0)], Pen::AXIS);
        for x in [left, end] {
            canvas.rule([(x, 18.0), (x, 26.0)], Pen::AXIS);
        }
        let text = format!("CD = {difference:.2}");
        canvas.text(((left + end) / 2.0, 11.0), &text, Font::SMALL.centred());
    }
    canvas.rule([(left, axis), (left + width, axis)], Pen::AXIS);
    for rank in (1..=worst).step_by(worst.div_ceil(16).max(1)) {
        let x = x(rank as f64);
        canvas.rule([(x, axis - 7.0), (x, axis)], Pen::AXIS);
        canvas.text((x, axis - 16.0), &rank.to_string(), Font::LABEL.centred());
    }

    let sides = [(left - 44.0, -1.0), (left + width + 44.0, 1.0)];
    for (index, entry) in entries.iter().enumerate() {
        let is_better = index < better.len();
        let row = if is_better { index } else { entries.len() - 1 - index };
        let (end, outward) = sides[usize::from(!is_better)];
        let (x, y) = (x(entry.rank), first_row + ROW * row as f64);
        canvas.rule([(x, axis), (x, y), (end, y)], Pen::AXIS);
        let font = if is_better { Font::LABEL.right() } else { Font::LABEL };
        canvas.text((end + 6.0 * outward, y), entry.name, font);
        let rank = format!("{:.2}", entry.rank);
        canvas.text((end - 18.0 * outward, y - 7.0), &rank, Font::SMALL.centred());
        canvas.markers([(x, axis)], entry.style);
    }
    for (index, group) in groups.iter().enumerate() {
        let y = axis + 14.0 + GROUP * index as f64;
        let (from, to) = (entries[group.start].rank, entries[group.end - 1].rank);
        canvas.rule([(x(from) - 1.5, y), (x(to) + 1.5, y)], Pen::HEAVY);
    }
    canvas
}
