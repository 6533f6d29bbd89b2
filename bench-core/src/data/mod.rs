//! Loaders and splits: from the files that you have to the rows that a protocol needs.
//!
//! | To get | Use | Feature |
//! |---|---|---|
//! | columns from CSV, TSV, space-separated text or ARFF | [`Table`] | |
//! | columns from Parquet | [`Table`] | `parquet` |
//! | an array from or to `.npy` | [`npy`] | |
//! | named arrays from `.npz` or `.mat` | [`Arrays`] | `npz`, `mat` |
//! | rows to train and test on | [`Split`], [`Folds`] | |
//! | a file from a URL, or an OpenML task | `download`, `openml` | `download` |

/// `$parse` if the feature is on, and otherwise an error that names it.
macro_rules! with_feature {
    ($feature:literal, $parse:expr) => {{
        #[cfg(feature = $feature)]
        let parsed = $parse;
        #[cfg(not(feature = $feature))]
        let parsed = Err(anyhow::anyhow!(
            "reading .{0} files needs a feature; add `features = [\"{0}\"]` to bench-core in \
             Cargo.toml",
            $feature
        ));
        parsed
    }};
}

mod arff;
mod arrays;
mod delimited;
#[cfg(feature = "download")]
mod download;
mod number;
#[cfg(feature = "download")]
pub mod openml;
#[cfg(feature = "parquet")]
mod parquet;
mod source;
mod split;
mod table;
pub(crate) mod threads;

pub use arrays::{Arrays, npy};
#[cfg(feature = "download")]
pub use download::{Cache, download, download_archive};
pub use split::{Folds, Split};
pub(crate) use table::resembles;
pub use table::{Categories, ColumnKey, Kind, Labels, Table, TableReader};
