//! How one challenger looks in every chart.

/// Okabe and Ito's colours, which people with any common colour blindness tell apart, without
/// the yellow and the black that vanish on a light or a dark page.
const COLOURS: [&str; 7] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8a8a"];

const DASHES: [&str; 4] = ["none", "6 2.5", "1.5 2.5", "7 2.5 1.5 2.5"];

/// Paths around the current point: circle, square, triangle, diamond, inverted triangle.
const MARKERS: [&str; 5] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5 4.6 8.2h-9.2z",
    "m0-5 5 5-5 5-5-5z",
    "m0 5 4.6-8.2h-9.2z",
];

/// A colour with a dash pattern and a marker, so that a chart also reads in grey.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub colour: &'static str,
    pub(super) dashes: &'static str,
    pub(super) marker: &'static str,
}

impl Style {
    /// For what went wrong: a cross.
    pub const ALARM: Self = Self {
        colour: COLOURS[5],
        dashes: DASHES[0],
        marker: "m0-1.8 3.4-3.4 1.8 1.8-3.4 3.4 3.4 3.4-1.8 1.8-3.4-3.4-3.4 3.4-1.8-1.8 3.4-3.4-3.4-3.4 1.8-1.8z",
    };

    /// For data that belongs to no challenger: a small dot in the colour of the text.
    pub const DATA: Self = Self {
        colour: "currentColor",
        dashes: DASHES[0],
        marker: "m-2.2 0a2.2 2.2 0 1 0 4.4 0a2.2 2.2 0 1 0-4.4 0",
    };

    pub fn solid(self) -> Self {
        Self { dashes: DASHES[0], ..self }
    }

    /// The lists' lengths share no factor, so a colour returns with another pattern and marker.
    pub fn nth(index: usize) -> Self {
        Self {
            colour: COLOURS[index % COLOURS.len()],
            dashes: DASHES[index % DASHES.len()],
            marker: MARKERS[index % MARKERS.len()],
        }
    }
}
