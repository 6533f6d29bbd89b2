//! Finds room for text beside a plot's points.

use super::{
    Canvas,
    canvas::{Font, Point},
};

/// A rectangle on the canvas.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    fn around((x, y): Point, width: f64, height: f64) -> Self {
        let (dx, dy) = (width / 2.0, height / 2.0);
        Self { left: x - dx, top: y - dy, right: x + dx, bottom: y + dy }
    }

    fn meets(&self, other: &Self) -> bool {
        let across = self.left < other.right && other.left < self.right;
        across && self.top < other.bottom && other.top < self.bottom
    }

    fn holds(&self, other: &Self) -> bool {
        let across = self.left <= other.left && other.right <= self.right;
        across && self.top <= other.top && other.bottom <= self.bottom
    }

    fn is_crossed(&self, (x0, y0): Point, (x1, y1): Point) -> bool {
        let bounds =
            Self::around((x0.midpoint(x1), y0.midpoint(y1)), (x1 - x0).abs(), (y1 - y0).abs());
        let is_left = |x: f64, y: f64| (x1 - x0) * (y - y0) < (y1 - y0) * (x - x0);
        let sides = |x| [is_left(x, self.top), is_left(x, self.bottom)];
        let corners = [sides(self.left), sides(self.right)];
        self.meets(&bounds) && corners != [[true; 2]; 2] && corners != [[false; 2]; 2]
    }
}

/// What is drawn in one panel. A label never covers a dot or another label, and crosses a line
/// only where it must.
pub(super) struct Labels {
    panel: Area,
    taken: Vec<Area>,
    lines: Vec<Vec<Point>>,
    pub all_placed: bool,
}

impl Labels {
    pub fn within(panel: Area) -> Self {
        Self { panel, taken: Vec::new(), lines: Vec::new(), all_placed: true }
    }

    pub fn avoid_dots(&mut self, dots: &[Point]) {
        self.taken.extend(dots.iter().map(|&dot| Area::around(dot, 8.0, 8.0)));
    }

    pub fn avoid_line(&mut self, line: Vec<Point>) {
        self.lines.push(line);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, (x, y): Point, text: &str) {
        let width = Font::SMALL.width(text);
        let (aside, near) = (width / 2.0 + 7.0, width / 2.0 + 1.0);
        let sides = [(aside, 0.0), (-aside, 0.0), (0.0, -12.0), (0.0, 12.0)];
        let corners = [(near, -11.0), (-near, -11.0), (near, 11.0), (-near, 11.0)];
        let is_free =
            |room: &Area| self.panel.holds(room) && !self.taken.iter().any(|t| t.meets(room));
        let crossings = |room: &Area| {
            let segments = self.lines.iter().flat_map(|line| line.windows(2));
            segments.filter(|ends| room.is_crossed(ends[0], ends[1])).count()
        };
        let askew = [(aside, -6.0), (-aside, -6.0), (aside, 6.0), (-aside, 6.0)];
        // Near the panel's edge, a label above or below its point slides inward.
        let (first, last) = (self.panel.left + near - x, self.panel.right - near - x);
        let slid = [-12.0, 12.0, -22.0, 22.0].map(|dy| (first.max(0.0).min(last), dy));
        let best = (sides.into_iter().chain(corners).chain(askew).chain(slid))
            .map(|(dx, dy)| ((x + dx, y + dy), Area::around((x + dx, y + dy), width, 11.0)))
            .filter(|(_, room)| is_free(room))
            .min_by_key(|(_, room)| crossings(room));
        match best {
            Some((centre, room)) => {
                canvas.text(centre, text, Font::SMALL.centred());
                self.taken.push(room);
            }
            None => self.all_placed = false,
        }
    }
}
