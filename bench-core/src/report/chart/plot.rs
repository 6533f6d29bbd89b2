//! Panels of points and lines on two axes, with one legend.

use super::{
    Canvas, Scale, Style,
    axis::{Axis, Tick},
    canvas::{Font, Pen, Point},
    labels::{Area, Labels},
};

pub(crate) enum Mark {
    Dots(Vec<Point>, Style),
    /// Broken at each point that the axes cannot show.
    Line(Vec<Point>, Style),
    /// An x, with the lowest and the highest y there.
    Band(Vec<[f64; 3]>, Style),
    /// A dashed line that guides the eye.
    Guide(Vec<Point>),
    /// A point that the axes must reach. Nothing is drawn.
    Reach(Point),
    /// A vertical dashed line.
    Divider(f64),
    /// Text beside a point, if there is room. Earlier labels come first.
    Label(Point, String),
}

impl Mark {
    fn points(&self) -> Vec<Point> {
        match self {
            Self::Dots(points, _) | Self::Line(points, _) | Self::Guide(points) => points.clone(),
            Self::Band(spans, _) => outline(spans).collect(),
            Self::Reach(point) => vec![*point],
            Self::Divider(_) | Self::Label(..) => Vec::new(),
        }
    }
}

fn outline(spans: &[[f64; 3]]) -> impl Iterator<Item = Point> {
    let upper = spans.iter().map(|&[x, _, high]| (x, high));
    upper.chain(spans.iter().rev().map(|&[x, low, _]| (x, low)))
}

#[derive(Default)]
pub(crate) struct Panel {
    pub title: String,
    pub scales: (Scale, Scale),
    pub marks: Vec<Mark>,
    /// Names for x = 0, 1, 2 and so on, to show instead of numbers.
    pub x_names: Vec<String>,
}

/// What a legend shows beside a name.
#[derive(Clone, Copy)]
pub(crate) enum Key {
    Dot(Style),
    Line(Style),
    Band(Style),
    Guide,
}

#[derive(Default)]
pub(crate) struct Plot {
    pub panels: Vec<Panel>,
    pub x_title: String,
    pub y_title: String,
    pub legend: Vec<(String, Key)>,
}

impl Plot {
    pub fn draw(&self) -> Canvas {
        self.attempt().0
    }

    /// For dots that each have a label: the legend lists them only if some label finds no room.
    pub fn draw_labelled(mut self) -> Canvas {
        if self.attempt().1 {
            self.legend.retain(|(_, key)| !matches!(key, Key::Dot(_)));
        }
        self.draw()
    }

    /// Also says whether every label found room.
    fn attempt(&self) -> (Canvas, bool) {
        let (columns, size) = match self.panels.len() {
            0 | 1 => (1, (580.0, 310.0)),
            2 | 4 => (2, (390.0, 250.0)),
            _ => (3, (292.0, 210.0)),
        };
        let left = if self.y_title.is_empty() { 0.0 } else { 20.0 };
        let mut canvas = Canvas::new(left + size.0 * columns as f64, 0.0);
        let top = self.draw_legend(&mut canvas);
        let bottom = top + size.1 * self.panels.len().div_ceil(columns) as f64;
        let mut is_labelled = true;
        for (index, panel) in self.panels.iter().enumerate() {
            let (column, row) = ((index % columns) as f64, (index / columns) as f64);
            is_labelled &=
                draw_panel(&mut canvas, (left + size.0 * column, top + size.1 * row), size, panel);
        }
        let font = Font::LABEL.centred();
        canvas.title(((left + canvas.width) / 2.0 + 12.0, bottom + 6.0), &self.x_title, font);
        canvas.title((10.0, (top + bottom) / 2.0 - 8.0), &self.y_title, font.turned(90));
        canvas.height = bottom + if self.x_title.is_empty() { 0.0 } else { 18.0 };
        (canvas, is_labelled)
    }

    /// Returns its height.
    fn draw_legend(&self, canvas: &mut Canvas) -> f64 {
        const LEFT: f64 = 36.0;
        let (mut x, mut y) = (LEFT, 11.0);
        for (name, key) in &self.legend {
            let swatch = if matches!(key, Key::Dot(_)) { 10.0 } else { 24.0 };
            let width = swatch + 5.0 + Font::LABEL.width(name);
            if x > LEFT && x + width > canvas.width {
                (x, y) = (LEFT, y + 18.0);
            }
            let ends = [(x, y), (x + swatch, y)];
            match *key {
                Key::Dot(style) => canvas.markers([(x + 5.0, y)], style),
                Key::Line(style) => canvas.curve(ends, style),
                Key::Band(style) => {
                    canvas.band(outline(&ends.map(|(x, y)| [x, y - 5.0, y + 5.0])), style);
                }
                Key::Guide => canvas.rule(ends, Pen::DASHED),
            }
            canvas.text((x + swatch + 5.0, y), name, Font::LABEL);
            x += width + 14.0;
        }
        if self.legend.is_empty() { 0.0 } else { y + 13.0 }
    }
}

/// Says whether every label found room.
fn draw_panel(canvas: &mut Canvas, (x, y): Point, (width, height): Point, panel: &Panel) -> bool {
    let (x_scale, y_scale) = panel.scales;
    let can_show = |point: &Point| x_scale.can_show(point.0) && y_scale.can_show(point.1);
    let points: Vec<_> = panel.marks.iter().flat_map(Mark::points).filter(can_show).collect();
    let x_axis = Axis::covering(x_scale, points.iter().map(|point| point.0));
    let y_axis = Axis::covering(y_scale, points.iter().map(|point| point.1));
    let y_ticks = y_axis.ticks(height as usize / 42);
    let area = Area {
        left: x + Font::SMALL.widest(y_ticks.iter().map(|tick| &tick.text)).max(26.0) + 12.0,
        top: y + if panel.title.is_empty() { 8.0 } else { 24.0 },
        right: x + width - 14.0,
        bottom: y + height - 26.0,
    };
    let Area { left, top, right, bottom } = area;
    let place_x = |x: f64| left + (right - left) * x_axis.share(x);
    let place_y = |y: f64| bottom + (top - bottom) * y_axis.share(y);
    let place = |(x, y): Point| (place_x(x), place_y(y));

    let heading = Font::LABEL.bold(true);
    canvas.text((left, top - 11.0), &heading.fit(&panel.title, right - left), heading);
    for tick in &y_ticks {
        let y = place_y(tick.value);
        canvas.rule([(left, y), (right, y)], Pen::GRID);
        draw_tick(canvas, (left - 6.0, y), tick, Font::SMALL.right());
    }
    for tick in &x_ticks(&x_axis, &panel.x_names, right - left) {
        let x = place_x(tick.value);
        canvas.rule([(x, bottom), (x, bottom + 4.0)], Pen::AXIS);
        draw_tick(canvas, (x, bottom + 13.0), tick, Font::SMALL.centred());
    }
    canvas.rule([(left, top), (left, bottom), (right, bottom)], Pen::AXIS);

    let mut labels = Labels::within(area);
    for mark in &panel.marks {
        match mark {
            Mark::Dots(points, style) => {
                let dots: Vec<_> = points.iter().copied().filter(can_show).map(place).collect();
                labels.avoid_dots(&dots);
                canvas.markers(dots, *style);
            }
            Mark::Line(points, style) => {
                for piece in points.split(|point| !can_show(point)) {
                    let piece: Vec<_> = piece.iter().copied().map(place).collect();
                    match piece.len() {
                        0 => {}
                        1 => canvas.markers(piece.iter().copied(), *style),
                        _ => canvas.curve(piece.iter().copied(), *style),
                    }
                    labels.avoid_line(piece);
                }
            }
            Mark::Band(spans, style) => {
                let is_gap = |span: &[f64; 3]| !outline(&[*span]).all(|point| can_show(&point));
                for piece in spans.split(is_gap).filter(|piece| !piece.is_empty()) {
                    canvas.band(outline(piece).map(place), *style);
                }
            }
            Mark::Guide(points) if points.iter().any(can_show) => {
                let line: Vec<_> = points.iter().copied().filter(can_show).map(place).collect();
                canvas.rule(line.iter().copied(), Pen::DASHED);
                labels.avoid_line(line);
            }
            Mark::Divider(x) => canvas.rule([top, bottom].map(|y| (place_x(*x), y)), Pen::DASHED),
            Mark::Label(point, text) if can_show(point) => labels.draw(canvas, place(*point), text),
            Mark::Guide(_) | Mark::Label(..) | Mark::Reach(_) => {}
        }
    }
    labels.all_placed
}

fn x_ticks(axis: &Axis, names: &[String], room: f64) -> Vec<Tick> {
    let fitting = |width: f64| ((room / (width + 22.0)) as usize).clamp(2, 8);
    if names.is_empty() {
        let width = Font::SMALL.widest(axis.ticks(5).iter().map(|tick| &tick.text));
        return axis.ticks(fitting(width));
    }
    let stride = names.len().div_ceil(fitting(Font::SMALL.widest(names)));
    let tick = |(index, name): (usize, &String)| Tick {
        value: index as f64,
        text: name.clone(),
        is_exponent: false,
    };
    let is_inside = |tick: &Tick| (0.0..=1.0).contains(&axis.share(tick.value));
    names.iter().enumerate().rev().step_by(stride).map(tick).filter(is_inside).collect()
}

fn draw_tick(canvas: &mut Canvas, at: Point, tick: &Tick, font: Font) {
    if tick.is_exponent {
        canvas.power_of_ten(at, &tick.text, font);
    } else {
        canvas.text(at, &tick.text, font);
    }
}
