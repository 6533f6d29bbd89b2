//! Divides a dataset's rows into those to train on and those to test on.

mod file;
mod shuffle;

use std::cmp::Ordering;

use anyhow::{Context, bail, ensure};

use crate::{Result, model::Seed};
use shuffle::shuffled;

/// Row numbers from 0, as ndarray's `select` takes them. Neither side is empty.
///
/// A split that takes a [`Seed`] depends only on the base seed, the dataset and the repeat. It is
/// the same for every challenger and fold, on every platform and in every release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to learn from.
    pub train: Vec<usize>,
    /// The rows to be scored on.
    pub test: Vec<usize>,
}

impl Split {
    /// Tests on a random share of the rows, rounded up.
    pub fn holdout(rows: usize, test_share: f64, seed: Seed) -> Result<Self> {
        let mut test = shuffled(rows, seed);
        test.truncate(test_size(rows, test_share)?);
        Ok(Fold::against_the_rest(test).split(rows))
    }

    /// A [`holdout`](Self::holdout) in which each class keeps its share, to within one row.
    pub fn stratified_holdout(
        labels: impl IntoIterator<Item: PartialOrd>,
        test_share: f64,
        seed: Seed,
    ) -> Result<Self> {
        let order = shuffled_by_class(labels, seed)?;
        let (rows, size) = (order.len() as u128, test_size(order.len(), test_share)? as u128);
        let evenly_spaced = |nth| order[((2 * nth + 1) * rows / (2 * size)) as usize];
        Ok(Fold::against_the_rest((0..size).map(evenly_spaced).collect()).split(order.len()))
    }

    /// Tests on the last share of the rows, rounded up, and trains on those before them.
    pub fn time_ordered(rows: usize, test_share: f64) -> Result<Self> {
        let cut = rows - test_size(rows, test_share)?;
        Ok(Self { train: (0..cut).collect(), test: (cut..rows).collect() })
    }
}

/// Several [`Split`]s of one dataset.
///
/// ```
/// use bench_core::{Seed, data::Folds};
///
/// let labels = ["a", "a", "a", "b", "b", "b"];
/// let split = Folds::stratified(labels, 3, Seed::new(0))?.get(2)?;
/// assert_eq!((split.train.len(), split.test.len()), (4, 2));
/// # Ok::<(), bench_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    rows: usize,
    folds: Vec<Fold>,
}

impl Folds {
    /// `k` random folds that test each row once, and whose sizes differ by at most one.
    pub fn k_fold(rows: usize, k: usize, seed: Seed) -> Result<Self> {
        Self::deal(&shuffled(rows, seed), k)
    }

    /// A [`k_fold`](Self::k_fold) in which each class, too, is spread evenly over the folds.
    pub fn stratified(
        labels: impl IntoIterator<Item: PartialOrd>,
        k: usize,
        seed: Seed,
    ) -> Result<Self> {
        Self::deal(&shuffled_by_class(labels, seed)?, k)
    }

    /// `k` equal, consecutive test periods at the end of the rows, each trained on all rows before
    /// it, as scikit-learn's `TimeSeriesSplit` makes them.
    pub fn time_ordered(rows: usize, k: usize) -> Result<Self> {
        ensure!((1..rows).contains(&k), "{rows} rows cannot make {k} time-ordered folds");
        let size = rows / (k + 1);
        let period = |start| Fold { test: (start..start + size).collect(), train: Train::Earlier };
        Ok(Self { rows, folds: (rows - k * size..rows).step_by(size).map(period).collect() })
    }

    fn deal(order: &[usize], k: usize) -> Result<Self> {
        let rows = order.len();
        ensure!((2..=rows).contains(&k), "{rows} rows cannot make {k} folds; ask for 2 to {rows}");
        let hand =
            |fold| Fold::against_the_rest(order[fold..].iter().step_by(k).copied().collect());
        Ok(Self { rows, folds: (0..k).map(hand).collect() })
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.folds.len()
    }

    /// The fold with this number, from 0.
    pub fn get(&self, fold: usize) -> Result<Split> {
        let missing = || format!("there is no fold {fold}: the {} count from 0", self.count());
        Ok(self.folds.get(fold).with_context(missing)?.split(self.rows))
    }

    /// Every fold in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Split> {
        self.folds.iter().map(|fold| fold.split(self.rows))
    }
}

/// Training rows are listed only on demand, so that leaving one out does not take quadratic memory.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Fold {
    test: Vec<usize>,
    train: Train,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Train {
    Rest,
    Earlier,
    Listed(Vec<usize>),
}

impl Fold {
    fn against_the_rest(mut test: Vec<usize>) -> Self {
        test.sort_unstable();
        Self { test, train: Train::Rest }
    }

    fn split(&self, rows: usize) -> Split {
        let train = match &self.train {
            Train::Rest => {
                let mut tested = self.test.iter().peekable();
                (0..rows).filter(|row| tested.next_if_eq(&row).is_none()).collect()
            }
            Train::Earlier => (0..self.test[0]).collect(),
            Train::Listed(train) => train.clone(),
        };
        Split { train, test: self.test.clone() }
    }
}

fn test_size(rows: usize, share: f64) -> Result<usize> {
    // 0.07 of 100 rows is 7, though the product is a little more.
    let size = (rows as f64 * share * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize;
    ensure!(
        (1..rows).contains(&size),
        "a test share of {share} of {rows} rows leaves one side empty; give a share between 0 and 1"
    );
    Ok(size)
}

/// The shuffled rows, class by class. Classes come in the order in which the shuffle meets them, so
/// renaming them changes nothing.
fn shuffled_by_class(
    labels: impl IntoIterator<Item: PartialOrd>,
    seed: Seed,
) -> Result<Vec<usize>> {
    let labels: Vec<_> = labels.into_iter().collect();
    if let Some(row) = labels.iter().position(|label| label.partial_cmp(label).is_none()) {
        bail!("cannot stratify: the label at index {row} is NaN");
    }
    let mut order: Vec<_> = shuffled(labels.len(), seed).into_iter().enumerate().collect();
    order.sort_by(|a, b| labels[a.1].partial_cmp(&labels[b.1]).unwrap_or(Ordering::Equal));
    let mut classes: Vec<_> = order.chunk_by(|a, b| labels[a.1] == labels[b.1]).collect();
    classes.sort_unstable_by_key(|class| class[0].0);
    Ok(classes.into_iter().flatten().map(|&(_, row)| row).collect())
}
