//! The file formats of a table.

mod cell;
mod csv;

pub(crate) use csv::write_csv;
