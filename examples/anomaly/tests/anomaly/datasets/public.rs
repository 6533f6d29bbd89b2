//! The public collections, from the folder that `ANOMALY_DATA` names. Without it they have no cases.

use std::{collections::HashMap, env, fs, path::PathBuf};

use bench_core::{
    anyhow, bail, data::Arrays, ensure, ndarray::Axis, prelude::*, track_input, try_files,
};

use crate::stream::Stream;

/// Outlier Detection DataSets, as `.mat` files or as ADBench's `.npz`.
#[dataset(file = [found("odds", "*.mat"), found("odds", "*.npz")].concat(), tags("tables", "real"))]
fn odds(file: DataFile, seed: Seed) -> Result<Stream> {
    let arrays = Arrays::read(&file)?;
    Ok(Stream::labelled(arrays.matrix("X")?, arrays.vector("y")?)?.shuffled(seed))
}

/// The Numenta Anomaly Benchmark. Every point in one of a series' windows counts as anomalous.
#[dataset(file = found("nab", "data/*/*.csv"), tags("univariate", "real"))]
fn nab(file: DataFile) -> Result<Stream> {
    let table = Table::read(&file)?;
    let times = table.text("timestamp")?;
    let mut anomalous = vec![false; times.len()];
    for [start, end] in nab_windows(&file)? {
        let [start, end] = [&start, &end].map(|time| time.trim_end_matches(".000000"));
        ensure!(
            times.iter().any(|time| time == start),
            "{file} has no point at {start}, where a window starts; write its times in that form"
        );
        // In that form, the order of the text is the order of time.
        for (time, anomalous) in times.iter().zip(&mut anomalous) {
            *anomalous |= (start..=end).contains(&time.as_str());
        }
    }
    Stream::new(table.matrix(["value"])?, anomalous)
}

fn nab_windows(series: &DataFile) -> Result<Vec<[String; 2]>> {
    let path = series.with_file_name("../../labels/combined_windows.json");
    track_input(&path);
    let read = || -> Result<HashMap<String, _>> { Ok(serde_json::from_slice(&fs::read(&path)?)?) };
    let mut windows = read().map_err(|error| error.context(path.display().to_string()))?;
    let windows = windows.remove(&format!("{}.csv", series.name()));
    windows.ok_or_else(|| anyhow!("{} does not list {series}", path.display()))
}

#[dataset(file = found("nab", "data/*/*.csv"), size = [10], tags("shingled", "real"))]
fn shingled_nab(file: DataFile, size: usize) -> Result<Stream> {
    Ok(nab(file)?.shingled(size))
}

/// The UCR Time Series Anomaly Archive. A file's name ends with the length of the training part
/// and the first and last anomalous point, which are counted from 1.
#[dataset(file = found("ucr", "*.txt"), tags("univariate", "real"))]
fn ucr(file: DataFile) -> Result<Stream> {
    let mut numbers = file.name().rsplit('_').map(|number| number.parse::<usize>().ok());
    let [Some(last), Some(first), Some(training)] = [(); 3].map(|()| numbers.next().flatten())
    else {
        bail!("{file} does not say where its anomaly is; name it like `ecg_2500_5400_5600.txt`");
    };
    // Most files have a value on each line, and a few have them all on one.
    let table = Table::reader().header(false).read(&file)?;
    let values = table.matrix(0..table.names().len())?;
    ensure!(values.shape().contains(&1), "{file} holds more than one series");
    ensure!(last <= values.len(), "{file} ends before its anomaly does");
    let anomalous = (1..=values.len()).map(|point| (first..=last).contains(&point)).collect();
    Ok(Stream::new(values.into_flat().insert_axis(Axis(1)), anomalous)?.trained_on(training))
}

/// A collection's files. The folder need not hold all three.
fn found(collection: &str, pattern: &str) -> Vec<DataFile> {
    let Some(root) = env::var_os("ANOMALY_DATA").filter(|it| !it.is_empty()).map(PathBuf::from)
    else {
        return Vec::new();
    };
    assert!(
        ["odds", "nab", "ucr"].iter().any(|name| root.join(name).is_dir()),
        "ANOMALY_DATA is {}, which has no folder `odds`, `nab` or `ucr`",
        root.display()
    );
    try_files(root.join(collection).join(pattern)).unwrap_or_default()
}
