//! Times one call of the library, as `peers/library.py` does for SciPy and scikit-learn.
//!
//! Usage: `library read FILE.csv`, `library ranks FILE.csv` or `library auc LABELS.npy SCORES.npy`.
//! It prints the seconds and a value by which to check the result.

use std::{env, time::Instant};

use bench_core::{Result, Table, bail, data::npy, metrics, ndarray::Array1, results::Schema};

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let since = Instant::now();
    let value = work()?;
    Ok((since.elapsed().as_secs_f64(), value))
}

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let (seconds, check) = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["read", file] => {
            let (seconds, table) = timed(|| Table::read(file))?;
            (seconds, table.numbers("c9")?.sum())
        }
        ["ranks", file] => {
            let schema = Schema::new().maximize("value");
            let results = schema.read(file)?;
            timed(|| {
                let board = results.rank(&schema)?.remove(0);
                let chi2 = board.friedman.map_or(f64::NAN, |friedman| friedman.chi2);
                Ok(chi2 + board.pairs().iter().map(|pair| pair.p).sum::<f64>())
            })?
        }
        ["auc", labels, scores] => {
            let (labels, scores): (Array1<f64>, Array1<f64>) =
                (npy::read(labels)?, npy::read(scores)?);
            let labels = labels.mapv(|label| label > 0.0);
            timed(|| metrics::roc_auc(&labels, &scores))?
        }
        _ => bail!("usage: library read FILE.csv | ranks FILE.csv | auc LABELS.npy SCORES.npy"),
    };
    println!("{seconds} {check}");
    Ok(())
}
