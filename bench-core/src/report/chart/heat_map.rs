//! A grid of challengers and datasets, shaded by rank.

use super::{
    Canvas, Style,
    canvas::{Font, Point},
};

/// Up to this many rows and columns, each cell has room for its value.
const MOST_WITH_VALUES: (usize, usize) = (40, 12);
const MOST_WITH_NAMES: usize = 120;
const SHADES: usize = 10;
const KEY_HEIGHT: f64 = 30.0;

/// What a cell looks like.
#[derive(Clone, Copy)]
pub(crate) enum Shade {
    /// From 0 for the worst to 1 for the best.
    Merit(f64),
    /// Crossed out.
    Failed,
    Blank,
}

/// The cells are given by challenger and dataset index.
pub(crate) struct HeatMap<'a> {
    /// What the shades rank by.
    pub metric: &'a str,
    pub challengers: &'a [&'a str],
    pub datasets: &'a [&'a str],
    pub shade: &'a dyn Fn(usize, usize) -> Shade,
    /// The text, and whether it is the best.
    pub text: &'a dyn Fn(usize, usize) -> (String, bool),
}

impl HeatMap<'_> {
    pub fn draw(&self) -> Canvas {
        let fits = |rows: &[&str], columns: &[&str]| {
            rows.len() <= MOST_WITH_VALUES.0 && columns.len() <= MOST_WITH_VALUES.1
        };
        if fits(self.datasets, self.challengers) {
            self.draw_with_values(self.challengers, self.datasets, |c, d| (c, d))
        } else if fits(self.challengers, self.datasets) {
            self.draw_with_values(self.datasets, self.challengers, |c, d| (d, c))
        } else {
            self.draw_dense()
        }
    }

    fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        let datasets = self.datasets.len();
        (0..self.challengers.len()).flat_map(move |c| (0..datasets).map(move |d| (c, d)))
    }

    /// As a paper's table. `place` gives the column and the row of a challenger and a dataset.
    fn draw_with_values(
        &self,
        columns: &[&str],
        rows: &[&str],
        place: fn(usize, usize) -> (usize, usize),
    ) -> Canvas {
        let texts: Vec<_> = self.cells().map(|(c, d)| (self.text)(c, d)).collect();
        let names = Font::LABEL.widest(columns);
        let is_level = (names + 12.0) * columns.len() as f64 <= 720.0;
        let values = Font::SMALL.widest(texts.iter().map(|text| &text.0)).max(40.0);
        let size = (values.max(if is_level { names } else { 0.0 }) + 14.0, 22.0);
        let left = Font::LABEL.widest(rows) + 14.0;
        let (top, overhang) =
            if is_level { (24.0, 4.0) } else { (names * 0.58 + 22.0, names * 0.8) };
        let at = |(column, row): (usize, usize)| {
            (left + size.0 * column as f64, top + size.1 * row as f64)
        };
        let corner = |c, d| at(place(c, d));
        let (right, bottom) = at((columns.len(), rows.len()));
        let mut canvas = Canvas::new(right + overhang, bottom + KEY_HEIGHT);

        let font = if is_level { Font::LABEL.centred() } else { Font::LABEL.turned(35) };
        for (column, name) in columns.iter().enumerate() {
            canvas.text((at((column, 0)).0 + size.0 / 2.0, top - 11.0), name, font);
        }
        for (row, name) in rows.iter().enumerate() {
            canvas.text((left - 8.0, at((0, row)).1 + size.1 / 2.0), name, Font::LABEL.right());
        }
        self.paint(&mut canvas, corner, (size.0 - 1.5, size.1 - 1.5));
        for ((c, d), (text, is_best)) in self.cells().zip(&texts) {
            let font = Font::SMALL.centred().bold(*is_best);
            let font = match (self.shade)(c, d) {
                Shade::Merit(merit) if opacity(level(merit)) > 0.8 => font.coloured("#fff"),
                Shade::Failed => font.coloured(Style::ALARM.colour),
                _ => font,
            };
            let (x, y) = corner(c, d);
            canvas.text((x + size.0 / 2.0 - 0.7, y + size.1 / 2.0 - 0.7), text, font);
        }
        draw_key(&mut canvas, self.metric, false);
        canvas
    }

    /// A challenger in each row, and a narrow column for each dataset.
    fn draw_dense(&self) -> Canvas {
        let count = self.datasets.len() as f64;
        let has_names = self.datasets.len() <= MOST_WITH_NAMES;
        let width = (800.0 / count).floor().clamp(if has_names { 9.0 } else { 2.0 }, 24.0);
        let font = Font::sized(width.min(11.0) - 0.5).right().turned(90);
        let left = Font::LABEL.widest(self.challengers) + 14.0;
        let corner = |c: usize, d: usize| (left + width * d as f64, 4.0 + 18.0 * c as f64);
        let (right, bottom) = corner(self.challengers.len(), self.datasets.len());
        let below = if has_names { font.widest(self.datasets) + 4.0 } else { 0.0 };
        let mut canvas = Canvas::new(right + 6.0, bottom + below + KEY_HEIGHT);

        for (c, name) in self.challengers.iter().enumerate() {
            canvas.text((left - 8.0, corner(c, 0).1 + 8.5), name, Font::LABEL.right());
        }
        for (d, name) in self.datasets.iter().enumerate().filter(|_| has_names) {
            canvas.text((corner(0, d).0 + width / 2.0 - 0.5, bottom + 3.0), name, font);
        }
        let size = (if has_names { width - 1.0 } else { width }, 17.0);
        let failed = self.paint(&mut canvas, corner, size);
        let centres = failed.iter().map(|(x, y)| (x + size.0 / 2.0, y + size.1 / 2.0));
        canvas.markers(centres, Style::ALARM);
        draw_key(&mut canvas, self.metric, !failed.is_empty());
        canvas
    }

    /// Shades the cells, and returns the corners of those that failed.
    fn paint(
        &self,
        canvas: &mut Canvas,
        corner: impl Fn(usize, usize) -> Point,
        size: Point,
    ) -> Vec<Point> {
        let mut levels = vec![Vec::new(); SHADES];
        let mut failed = Vec::new();
        for (c, d) in self.cells() {
            match (self.shade)(c, d) {
                Shade::Merit(merit) => levels[level(merit)].push(corner(c, d)),
                Shade::Failed => failed.push(corner(c, d)),
                Shade::Blank => {}
            }
        }
        for (level, corners) in levels.into_iter().enumerate() {
            canvas.boxes(corners, size, Style::nth(0).colour, opacity(level));
        }
        failed
    }
}

fn level(merit: f64) -> usize {
    ((merit * (SHADES - 1) as f64).round() as usize).min(SHADES - 1)
}

/// One hue that fades into the page reads the same in light, in dark and in grey.
fn opacity(level: usize) -> f64 {
    0.07 + 0.93 * (level as f64 / (SHADES - 1) as f64).powf(1.5)
}

fn draw_key(canvas: &mut Canvas, metric: &str, with_cross: bool) {
    let (y, title) = (canvas.height - 11.0, format!("rank by {metric}:"));
    let width = Font::SMALL.width(&title) + if with_cross { 302.0 } else { 182.0 };
    canvas.width = canvas.width.max(width + 8.0);
    let left = canvas.width - width + Font::SMALL.width(&title);
    canvas.text((left - 6.0, y), &title, Font::SMALL.right());
    canvas.text((left, y), "best", Font::SMALL);
    for step in 0..SHADES {
        let corner = (left + 27.0 + 11.0 * step as f64, y - 5.0);
        canvas.boxes([corner], (11.0, 10.0), Style::nth(0).colour, opacity(SHADES - 1 - step));
    }
    canvas.text((left + 142.0, y), "worst", Font::SMALL);
    if with_cross {
        canvas.markers([(left + 196.0, y)], Style::ALARM);
        canvas.text((left + 206.0, y), "failed or skipped", Font::SMALL);
    }
}
