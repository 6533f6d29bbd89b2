//! Presents a table of results: in the terminal, as one HTML page and as SVG figures.

mod chart;
mod figures;
mod files;
mod front;
mod overview;
mod page;
mod terminal;
#[cfg(test)]
mod tests;
mod text;

use std::{
    fmt,
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Context, Result, anyhow};

use crate::{
    model::{History, HistoryPoint, Snapshot, escape_controls},
    os, results, store,
};
use figures::Gallery;
use overview::Overview;
use page::Paths;

/// The files of a table. It displays as the summary that ends a run.
#[derive(Debug)]
pub(crate) struct Published {
    pub table: PathBuf,
    pub report: PathBuf,
    summary: String,
}

impl fmt::Display for Published {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        for (name, path) in [("table: ", &self.table), ("report:", &self.report)] {
            writeln!(f, "{name} {}", escape_controls(&path.to_string_lossy()))?;
        }
        Ok(())
    }
}

/// Replaces the table, the report and the figures in `folder`, the suite's results folder.
///
/// The table is written whatever goes wrong with the rest.
pub(crate) fn publish(
    snapshot: &Snapshot,
    folder: &Path,
    histories: &[History],
) -> Result<Published> {
    let path = |kind, extension| folder.join(snapshot.table.stem(kind) + extension);
    let (table, report) = (path("results", ".csv"), path("report", ".html"));
    store::create_dir(folder)?;
    let (written, summary) = thread::scope(|scope| {
        let reporter = thread::Builder::new().spawn_scoped(scope, || {
            let overview = Overview::of(snapshot);
            let paths = Paths { page: &report, figures: &path("figures", ""), table: Some(&table) };
            write(&overview, &paths, histories)?;
            Ok(terminal::summary(&overview))
        });
        let written = os::replace_with(&table, |out| results::write_csv(snapshot, out));
        let summary = reporter.map_err(Into::into).and_then(|reporter| {
            reporter.join().unwrap_or_else(|_| Err(anyhow!("drawing it panicked")))
        });
        (written, summary)
    });
    written?;
    let summary = summary
        .with_context(|| format!("{} is up to date, but the report is not", table.display()))?;
    Ok(Published { table, report, summary })
}

/// Writes the report alone, as the file `page`, with its figures in a folder beside that.
pub(crate) fn write_report(
    snapshot: &Snapshot,
    page: &Path,
    figures: &Path,
    histories: &[History],
) -> Result<()> {
    write(&Overview::of(snapshot), &Paths { page, figures, table: None }, histories)
}

/// The summary that ends a run, without the paths.
pub(crate) fn summary(snapshot: &Snapshot) -> String {
    terminal::summary(&Overview::of(snapshot))
}

fn write(overview: &Overview, paths: &Paths, histories: &[History]) -> Result<()> {
    let gallery = Gallery::draw(overview, histories);
    os::replace_with(paths.page, |out| page::write(overview, &gallery, paths, out))?;
    files::replace_figures(paths.figures, &gallery.figures().collect::<Vec<_>>())
}
