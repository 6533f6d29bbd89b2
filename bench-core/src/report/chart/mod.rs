//! Draws charts as SVG. Nothing here knows of cases or ranks.

mod axis;
pub(super) mod bars;
mod canvas;
pub(super) mod critical_difference;
pub(super) mod heat_map;
mod labels;
pub(super) mod plot;
mod style;

pub(super) use axis::Scale;
pub(super) use canvas::Canvas;
pub(super) use style::Style;

/// The most characters of a name that a chart shows.
const LABEL_LIMIT: usize = 44;
