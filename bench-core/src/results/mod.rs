//! Tables of results: their operations, transforms and file formats, and the ranks across datasets.

mod compare;
mod format;
mod group;
mod layout;
mod names;
mod ops;
mod rank;
mod records;
mod schema;
mod table;
#[cfg(test)]
mod tests;
pub mod transform;
mod update;
pub(crate) mod wording;

pub use compare::{Comparison, Move};
pub use format::Format;
pub use group::{Aggregate, Groups};
pub use rank::{Friedman, Leaderboard, Pair, Score, Standing};
pub use schema::Schema;
pub use table::{Results, Row};

pub(crate) use compare::{is_better, is_same};
pub(crate) use format::{Markup, write_csv};
pub(crate) use layout::{Field, Layout};
pub(crate) use rank::{holm, leaderboards, scoreboard};
pub(crate) use update::Update;
