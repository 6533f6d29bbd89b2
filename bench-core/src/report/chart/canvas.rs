//! The shapes that charts are made of.
//!
//! Text and rules take `currentColor`: black in a file of its own, the theme's ink in the page.
//! There is no style sheet, script or id, so converters to PDF keep everything.

use std::fmt::{self, Write};

use maud::ToHtml;

use super::{LABEL_LIMIT, Style};
use crate::report::text::label;

pub(super) type Point = (f64, f64);

/// How to set a piece of text.
#[derive(Clone, Copy)]
pub(super) struct Font {
    size: f64,
    anchor: &'static str,
    bold: bool,
    colour: Option<&'static str>,
    angle: i32,
}

impl Font {
    pub const LABEL: Self = Self::sized(12.0);
    pub const SMALL: Self = Self::sized(10.5);

    pub const fn sized(size: f64) -> Self {
        Self { size, anchor: "start", bold: false, colour: None, angle: 0 }
    }

    pub fn centred(self) -> Self {
        Self { anchor: "middle", ..self }
    }

    pub fn right(self) -> Self {
        Self { anchor: "end", ..self }
    }

    pub fn bold(self, bold: bool) -> Self {
        Self { bold, ..self }
    }

    pub fn coloured(self, colour: &'static str) -> Self {
        Self { colour: Some(colour), ..self }
    }

    /// Turned anticlockwise about its anchor.
    pub fn turned(self, degrees: i32) -> Self {
        Self { angle: -degrees, ..self }
    }

    /// A generous estimate of the width of `text` in Helvetica.
    pub fn width(self, text: &str) -> f64 {
        let em = |c: char| match c {
            'i' | 'j' | 'l' | 'f' | 't' | 'r' | '.' | ',' | ':' | '-' | ' ' | '(' | ')' => 0.35,
            'm' | 'w' | 'M' | 'W' | '%' => 0.9,
            'A'..='Z' => 0.72,
            '\u{2000}'.. => 1.0,
            _ => 0.59,
        };
        let weight = if self.bold { 1.06 } else { 1.0 };
        label(text, LABEL_LIMIT).chars().map(em).sum::<f64>() * self.size * weight
    }

    pub fn widest(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f64::max)
    }

    /// `text`, shortened until it is no wider than `room`.
    pub fn fit(self, text: &str, room: f64) -> String {
        let mut shortened = (4..=LABEL_LIMIT).rev().map(|limit| label(text, limit));
        shortened.find(|text| self.width(text) <= room).unwrap_or_default().into_owned()
    }
}

/// A coordinate, written to a tenth of a pixel.
struct Px(f64);

impl fmt::Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", (self.0 * 10.0).round() as f32 / 10.0)
    }
}

/// A drawing, with the origin at its top left corner.
pub(crate) struct Canvas {
    pub(super) width: f64,
    pub(super) height: f64,
    body: String,
}

impl Canvas {
    pub(super) fn new(width: f64, height: f64) -> Self {
        Self { width, height, body: String::new() }
    }

    /// The whole SVG document. `opening` is its start, up to the root's further attributes.
    pub fn into_svg(self, opening: &str, title: &str) -> String {
        let (width, height, body) = (self.width.ceil(), self.height.ceil(), self.body);
        let title = xml_text(title, usize::MAX);
        format!(
            "{opening} xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{width}\" \
             height=\"{height}\" viewBox=\"0 0 {width} {height}\" fill=\"currentColor\" \
             font-family=\"Helvetica, Arial, sans-serif\"><title>{title}</title>\
             <rect class=\"paper\" width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>{body}</svg>\n"
        )
    }

    fn put(&mut self, markup: fmt::Arguments<'_>) {
        self.body.write_fmt(markup).expect("a string takes any text");
    }

    /// Text whose middle is at the height of the point.
    pub(super) fn text(&mut self, at: Point, text: &str, font: Font) {
        self.markup(at, &xml_text(text, LABEL_LIMIT), font);
    }

    /// A title of the whole chart or of an axis, which may be longer than a name.
    pub(super) fn title(&mut self, at: Point, text: &str, font: Font) {
        self.markup(at, &xml_text(text, 2 * LABEL_LIMIT), font);
    }

    /// Ten to the power of `exponent`.
    pub(super) fn power_of_ten(&mut self, at: Point, exponent: &str, font: Font) {
        self.markup(at, &format!(r#"10<tspan dy="-4.5" font-size="8">{exponent}</tspan>"#), font);
    }

    fn markup(&mut self, (x, y): Point, content: &str, font: Font) {
        let Font { size, anchor, bold, colour, angle } = font;
        let (x, baseline) = (Px(x), Px(y + 0.35 * size));
        self.put(format_args!(r#"<text x="{x}" y="{baseline}" font-size="{size}""#));
        if anchor != "start" {
            self.put(format_args!(r#" text-anchor="{anchor}""#));
        }
        if bold {
            self.body.push_str(r#" font-weight="bold""#);
        }
        if let Some(colour) = colour {
            self.put(format_args!(r#" fill="{colour}""#));
        }
        if angle != 0 {
            self.put(format_args!(r#" transform="rotate({angle} {x} {})""#, Px(y)));
        }
        self.put(format_args!(">{content}</text>"));
    }

    /// Starts a path element through `points`, which the caller ends with its attributes.
    fn open_path(&mut self, points: impl IntoIterator<Item = Point>) {
        self.body.push_str(r#"<path d="M"#);
        for (x, y) in points {
            self.put(format_args!(" {} {}", Px(x), Px(y)));
        }
    }

    /// A line in the colour of the text.
    pub(super) fn rule(&mut self, points: impl IntoIterator<Item = Point>, pen: Pen) {
        self.open_path(points);
        self.put(format_args!(r#"" fill="none" stroke="currentColor" {}/>"#, pen.0));
    }

    pub(super) fn curve(&mut self, points: impl IntoIterator<Item = Point>, style: Style) {
        let Style { colour, dashes, .. } = style;
        self.open_path(points);
        self.put(format_args!(
            r#"" fill="none" stroke="{colour}" stroke-width="1.8" stroke-linejoin="round" stroke-dasharray="{dashes}"/>"#
        ));
    }

    pub(super) fn band(&mut self, outline: impl IntoIterator<Item = Point>, style: Style) {
        self.open_path(outline);
        self.put(format_args!(r#"z" fill="{}" fill-opacity=".18"/>"#, style.colour));
    }

    pub(super) fn markers(&mut self, points: impl IntoIterator<Item = Point>, style: Style) {
        self.shapes(points, style.marker, style.colour, 1.0);
    }

    /// Rectangles of one size, by their top left corners.
    pub(super) fn boxes(
        &mut self,
        corners: impl IntoIterator<Item = Point>,
        (width, height): Point,
        colour: &str,
        opacity: f64,
    ) {
        let shape = format!("h{0}v{1}h-{0}z", Px(width), Px(height));
        self.shapes(corners, &shape, colour, opacity);
    }

    fn shapes(&mut self, at: impl IntoIterator<Item = Point>, shape: &str, fill: &str, alpha: f64) {
        self.body.push_str(r#"<path d=""#);
        for (x, y) in at {
            self.put(format_args!("M{} {}{shape}", Px(x), Px(y)));
        }
        if alpha < 1.0 {
            self.put(format_args!(r#"" fill-opacity="{alpha:.2}"#));
        }
        self.put(format_args!(r#"" fill="{fill}"/>"#));
    }
}

/// The attributes of a [rule](Canvas::rule).
#[derive(Clone, Copy)]
pub(super) struct Pen(&'static str);

impl Pen {
    pub const GRID: Self = Self(r#"stroke-opacity=".11""#);
    pub const AXIS: Self = Self(r#"stroke-opacity=".65""#);
    pub const DASHED: Self = Self(r#"stroke-opacity=".6" stroke-dasharray="4 3""#);
    pub const HEAVY: Self = Self(r#"stroke-width="3.5" stroke-linecap="round""#);
}

/// XML has no way to spell control characters, or the last two of the basic plane.
fn xml_text(text: &str, limit: usize) -> String {
    label(text, limit).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}").to_html().into_string()
}
