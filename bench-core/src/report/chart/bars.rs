//! Panels of horizontal bars that share their row labels.

use super::{
    Canvas, Style,
    axis::extent,
    canvas::{Font, Pen, Point},
};
use crate::model::within_noise;

const WIDTH: f64 = 900.0;
const ROW: f64 = 18.0;
const TITLE: f64 = 22.0;
const GAP: f64 = 16.0;

pub(crate) struct Bar {
    /// Only a finite one is drawn.
    pub length: Option<f64>,
    /// How far a whisker reaches to each side of the bar's end.
    pub spread: Option<f64>,
    pub text: String,
    pub is_best: bool,
}

impl Bar {
    /// The lowest and highest value that the whisker reaches.
    fn reach(&self) -> [f64; 2] {
        let end = self.length.unwrap_or(0.0);
        let spread = self.spread.filter(|spread| (end.abs() + spread).is_finite()).unwrap_or(0.0);
        [end - spread, end + spread]
    }
}

pub(crate) struct Panel<'a> {
    pub title: &'a str,
    /// One for each row.
    pub bars: Vec<Bar>,
}

/// Each panel has its own scale, which includes zero. `quantity` says what the bars measure.
pub(crate) fn draw(rows: &[(&str, Style)], panels: &[Panel<'_>], quantity: &str) -> Canvas {
    let left = Font::LABEL.widest(rows.iter().map(|row| row.0)) + 14.0;
    let columns = if panels.len() == 4 { 4 } else { panels.len().clamp(1, 3) };
    let width = ((WIDTH - left) / columns as f64).min(360.0);
    let height = TITLE + ROW * rows.len() as f64 + GAP;
    let texts = panels.iter().flat_map(|panel| &panel.bars).map(|bar| &bar.text);
    let room = width - GAP - Font::SMALL.widest(texts) - 6.0;
    let lines = panels.chunks(columns);
    let mut canvas = Canvas::new(left + width * columns as f64, height * lines.len() as f64 + 8.0);
    canvas.width = canvas.width.max(left + Font::LABEL.width(quantity));
    canvas.title((left, canvas.height - 9.0), quantity, Font::LABEL);
    for (line, panels) in lines.enumerate() {
        let top = height * line as f64 + TITLE;
        for (row, (name, _)) in rows.iter().enumerate() {
            canvas.text((left - 8.0, top + ROW * (row as f64 + 0.5)), name, Font::LABEL.right());
        }
        for (column, panel) in panels.iter().enumerate() {
            let (left, heading) = (left + width * column as f64, Font::LABEL.bold(true));
            canvas.text((left, top - 11.0), &heading.fit(panel.title, width - GAP), heading);
            draw_bars(&mut canvas, (left, top), room, rows, panel);
        }
    }
    canvas
}

fn draw_bars(canvas: &mut Canvas, at: Point, room: f64, rows: &[(&str, Style)], panel: &Panel) {
    let (left, top) = at;
    let (low, high) =
        extent(panel.bars.iter().flat_map(Bar::reach).chain([0.0])).unwrap_or_default();
    // Rounding noise is not magnified into a difference.
    let span = if within_noise(low, high) { 1.0 } else { high / 2.0 - low / 2.0 };
    let x = |value: f64| left + room * ((value / 2.0 - low / 2.0) / span);

    let has_best = panel.bars.iter().any(|bar| bar.is_best);
    for (row, bar) in panel.bars.iter().enumerate() {
        let y = top + ROW * (row as f64 + 0.5);
        let mut end = x(0.0);
        if let Some(length) = bar.length.filter(|length| length.is_finite()) {
            let size = ((x(length) - x(0.0)).abs(), ROW - 5.0);
            let opacity = if has_best && !bar.is_best { 0.5 } else { 1.0 };
            canvas.boxes(
                [(x(length.min(0.0)), y - size.1 / 2.0)],
                size,
                rows[row].1.colour,
                opacity,
            );
            let [from, to] = bar.reach().map(x);
            if from < to {
                canvas.rule([(from, y), (to, y)], Pen::AXIS);
            }
            end = end.max(to);
        }
        canvas.text((end + 4.0, y), &bar.text, Font::SMALL.bold(bar.is_best));
    }
    canvas.rule([(x(0.0), top), (x(0.0), top + ROW * rows.len() as f64)], Pen::AXIS);
}
