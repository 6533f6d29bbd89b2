//! Tables of results: their operations, transforms and file formats, and the ranks across datasets.

mod format;
mod layout;
mod names;
mod rank;
mod table;
pub(crate) mod wording;

pub use rank::{Friedman, Leaderboard, Pair, Score, Standing};
pub use table::{Results, Row};

pub(crate) use format::write_csv;
pub(crate) use layout::{Field, Layout};
pub(crate) use rank::{leaderboards, scoreboards};
