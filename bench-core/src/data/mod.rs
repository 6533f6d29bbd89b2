//! Loaders and splits: from the files that you have to the rows that a protocol needs.

mod delimited;
mod number;
mod source;
mod table;

pub use table::{Categories, ColumnKey, Kind, Labels, Table, TableReader};
