//! What the detectors are tested on. The tags `tables`, `univariate`, `shingled` and `drift` are
//! the benchmark's parts.

mod generated;
mod public;

use bench_core::prelude::*;

use crate::stream::Stream;

#[dataset(file = files("../../datasets/anomaly/tables/*.csv"), tags("tables"))]
fn table(file: DataFile, seed: Seed) -> Result<Stream> {
    let table = Table::read(&file)?;
    let points = table.matrix(table.except(["anomaly"])?)?;
    Ok(Stream::labelled(points, table.numbers("anomaly")?)?.shuffled(seed))
}

#[dataset(file = series_files(), tags("univariate"))]
fn series(file: DataFile) -> Result<Stream> {
    let table = Table::read(&file)?;
    Stream::labelled(table.matrix(["value"])?, table.numbers("anomaly")?)
}

#[dataset(file = series_files(), size = [10], tags("shingled"))]
fn shingled_series(file: DataFile, size: usize) -> Result<Stream> {
    Ok(series(file)?.shingled(size))
}

fn series_files() -> Vec<DataFile> {
    files("../../datasets/anomaly/series/*.csv")
}
