//! The file formats of a table.

mod cell;
mod csv;
mod json;
mod markup;
mod paper;
#[cfg(feature = "parquet")]
mod parquet;
mod standings;

use std::{
    fs,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, bail};

pub(super) use cell::{may_be_number_with_comma, parse as parse_cell};
pub(crate) use csv::write_csv;
pub(crate) use markup::Markup;

use super::Results;
use crate::Result;

/// A file format for [`Results`].
///
/// The data formats read back exactly what was written: NaN, the infinities, `-0.0`, integers of
/// any size and missing values all stay distinct, and text stays text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// Comma-separated values.
    Csv,
    /// A JSON array with an object for each row.
    Json,
    /// A JSON object on each line.
    #[value(name = "jsonl", alias = "ndjson")]
    JsonLines,
    /// Apache Parquet, with the `parquet` feature.
    Parquet,
    /// A Markdown table, for writing only.
    #[value(alias = "md")]
    Markdown,
    /// A LaTeX table for the booktabs package, for writing only.
    #[value(alias = "tex")]
    Latex,
}

impl Format {
    /// The format that a path's extension names: `csv`, `json`, `jsonl`, `ndjson`, `parquet`, `md`
    /// or `tex`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        clap::ValueEnum::from_str(&extension, true).ok().with_context(|| {
            let known = ".csv, .json, .jsonl, .parquet, .md or .tex";
            format!("cannot tell the format of {}: end its name in {known}", path.display())
        })
    }
}

/// Says of a column's name whether it holds labels, which are text whatever they look like.
type IsLabel<'a> = &'a dyn Fn(&str) -> bool;

impl Results {
    /// Reads a JSON, JSON Lines or Parquet file, by its extension. Any other file is read as CSV,
    /// with whatever separator, decimal mark, encoding and title it was saved with.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with_labels(path.as_ref(), &|_| false)
    }

    /// As [`read`](Self::read); the CSV columns that `is_label` accepts are text.
    pub(super) fn read_with_labels(path: &Path, is_label: IsLabel) -> Result<Self> {
        let table = match Format::of(path).unwrap_or(Format::Csv) {
            Format::Csv => return csv::read(path, is_label),
            Format::Json | Format::JsonLines => {
                fs::read(path).map_err(Into::into).and_then(|bytes| json::parse(&bytes))
            }
            Format::Parquet => parquet::read(path),
            Format::Markdown | Format::Latex => {
                bail!("{} is for people to read: export the table as CSV instead", path.display())
            }
        };
        table.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Writes a file in the [format that its extension names](Format::of), creating its folder. An
    /// earlier file is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with_labels(path.as_ref(), &|_| false)
    }

    /// The inverse of [`read_with_labels`](Self::read_with_labels).
    pub(super) fn save_with_labels(&self, path: &Path, is_label: IsLabel) -> Result<()> {
        let format = Format::of(path)?;
        crate::os::replace_with(path, |out| match format {
            Format::Csv => csv::write(self, is_label, out),
            _ => self.write(format, out),
        })
    }

    /// Writes the table in a format.
    pub fn write(&self, format: Format, out: impl Write) -> Result<()> {
        let mut out = BufWriter::new(out);
        match format {
            Format::Csv => csv::write(self, &|_| false, &mut out)?,
            Format::Json => json::write(self, json::ARRAY, &mut out)?,
            Format::JsonLines => json::write(self, json::LINES, &mut out)?,
            Format::Parquet => out.write_all(&parquet::encode(self)?)?,
            Format::Markdown => out.write_all(self.to_markdown().as_bytes())?,
            Format::Latex => out.write_all(self.to_latex().as_bytes())?,
        }
        Ok(out.flush()?)
    }
}

#[cfg(not(feature = "parquet"))]
mod parquet {
    use super::{Path, Result, Results, bail};

    const MISSING: &str = "Parquet needs bench-core's `parquet` feature: add it to the dependency, \
                           or install cargo-bench-results with `--features parquet`";

    pub fn read(_: &Path) -> Result<Results> {
        bail!(MISSING)
    }

    pub fn encode(_: &Results) -> Result<Vec<u8>> {
        bail!(MISSING)
    }
}
