//! What a protocol records its results in.

use std::{
    borrow::Borrow,
    fmt::{self, Display},
    fs,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Context, anyhow, ensure};
use serde::Serialize;
use tempfile::TempDir;

use super::{
    Measurement, Rate, parameter,
    recording::{Recording, Sink},
};
use crate::{
    Result, Skip,
    model::{Attachment, CaseId, Cell, CellKind, Series, SeriesStyle, Value, file_stem, millis},
};

/// What [`Bag::record`] takes: a number, a boolean, text or an `Option` of one; or a [`Duration`]
/// (recorded in milliseconds) or a [`Rate`], which count as timings.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be recorded as a metric",
    note = "unwrap a `Result` with `?`; for any serializable value, use `bag.value`"
)]
pub trait Recordable {
    /// The value, and whether it is a timing.
    #[doc(hidden)]
    fn into_value(self) -> (Value, bool);
}

#[diagnostic::do_not_recommend]
impl<T: Into<Value>> Recordable for T {
    fn into_value(self) -> (Value, bool) {
        (self.into(), false)
    }
}

impl Recordable for Duration {
    fn into_value(self) -> (Value, bool) {
        (millis(self).into(), true)
    }
}

impl Recordable for Rate {
    fn into_value(self) -> (Value, bool) {
        (self.per_second().into(), true)
    }
}

/// Where a protocol records metrics, timings, series and files. Take it as `bag: &Bag`.
///
/// It is `Sync`, so steps nest and threads can record. What was recorded survives a crash. A
/// misuse, such as a name that is recorded twice, fails the case when it ends.
///
/// `Bag::default()` makes one for calling a protocol by hand. It panics on a misuse.
///
/// ```
/// use bench_core::Bag;
///
/// let bag = Bag::default();
/// let index = bag.step("build", || vec![1, 2, 3]);
/// for probes in [1, 2] {
///     let row = bag.setting("probes", probes);
///     row.record("found", index.iter().take(probes).count());
/// }
/// assert_eq!(bag.setting("probes", 2).get("found"), Some(2.into()));
/// ```
pub struct Bag {
    shared: Arc<Shared>,
    sheet: usize,
}

struct Shared {
    recording: Mutex<Recording>,
    folder: Folder,
}

/// Where the bag's files go.
enum Folder {
    Run { dir: Arc<Path>, case: CaseId },
    Temporary(OnceLock<TempDir>),
}

impl Bag {
    pub(crate) fn for_case(case: &CaseId, run_dir: Arc<Path>, sink: Sink) -> Self {
        Self::new(Some(sink), Folder::Run { dir: run_dir, case: case.clone() })
    }

    fn new(sink: Option<Sink>, folder: Folder) -> Self {
        let recording = Mutex::new(Recording::new(sink));
        Self { shared: Arc::new(Shared { recording, folder }), sheet: 0 }
    }

    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.shared.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the case, and returns its first misuse or else its skip.
    pub(crate) fn close(&self) -> Result<()> {
        let mut recording = self.recording();
        recording.close();
        match (recording.fault.take(), recording.skip.take()) {
            (Some(fault), _) => Err(anyhow!(fault)),
            (None, Some(reason)) => Err(Skip::new(reason).into()),
            (None, None) => Ok(()),
        }
    }

    pub(crate) fn for_each_step(&self, mut visit: impl FnMut(&str, Duration)) {
        self.recording().steps().for_each(|(name, total)| visit(name, total));
    }

    /// Records a metric in the column `name`. Integers stay exact.
    #[track_caller]
    pub fn record(&self, name: &str, value: impl Recordable) {
        let (value, is_timing) = value.into_value();
        let kind = if is_timing { CellKind::Timing } else { CellKind::Metric };
        self.recording().add_cell(self.sheet, Cell { name: name.into(), value, kind });
    }

    /// Records any serializable value in the column `name`.
    #[track_caller]
    pub fn value(&self, name: &str, value: &(impl Serialize + ?Sized)) {
        match Value::from_serialize(value) {
            Ok(value) => self.record(name, value),
            Err(error) => self.recording().misuse(format!("cannot record `{name}`: {error:#}")),
        }
    }

    /// What this row has in the column `name` so far.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.recording().value(self.sheet, name)
    }

    /// Runs `work` and adds its wall time to the column `<name>_ms`.
    #[track_caller]
    pub fn step<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let value = work();
        self.add_time(name, started.elapsed());
        value
    }

    /// Adds time that was measured elsewhere, such as by another program, to the step `name`.
    #[track_caller]
    pub fn add_time(&self, name: &str, time: Duration) {
        self.recording().add_time(self.sheet, name, time);
    }

    /// The time that the step `name` has taken so far.
    pub fn step_total(&self, name: &str) -> Duration {
        self.recording().step_total(self.sheet, name)
    }

    /// Times short work carefully, and records the median time of one call as `<name>_ms`.
    ///
    /// It calls `work` for 20 ms to warm up, then in batches for 200 ms and at least five times.
    #[track_caller]
    pub fn measure<T>(&self, name: &str, work: impl FnMut() -> T) -> Measurement {
        let measurement = Measurement::of(work);
        let value = (measurement.seconds() * 1e3).into();
        let cell = Cell { name: format!("{name}_ms").into(), value, kind: CellKind::Timing };
        self.recording().add_cell(self.sheet, cell);
        measurement
    }

    /// Opens a further row of this case, and returns the bag for it.
    ///
    /// The row is ranked and gated as if `key` were a parameter of the challenger, and shares what
    /// was recorded outside any setting. Calls chain: `bag.setting("a", 1).setting("b", 2)`.
    #[must_use = "record in the bag that this returns"]
    pub fn setting(&self, key: &str, value: impl Display + 'static) -> Bag {
        let param = parameter::describe(key, &value, value.to_string()).0;
        let sheet = self.recording().open_setting(self.sheet, param);
        Self { shared: self.shared.clone(), sheet }
    }

    /// Skips the case: `return bag.skip("needs two classes");`.
    pub fn skip(&self, reason: impl Into<String>) -> Result<()> {
        let reason = self.recording().skip.insert(reason.into()).clone();
        Err(Skip::new(reason).into())
    }

    /// Records a line for the report. Series with one name share a figure for each dataset.
    #[track_caller]
    pub fn series(&self, name: &str, x: impl Floats, y: impl Floats) {
        self.add_series(name, SeriesStyle::Line, collect(x), collect(y));
    }

    /// Records the dataset's own points, which the report draws under the series of that name.
    #[track_caller]
    pub fn points(&self, name: &str, x: impl Floats, y: impl Floats) {
        self.add_series(name, SeriesStyle::Points, collect(x), collect(y));
    }

    /// Records an objective that falls with iterations or time. The report draws its gap to the
    /// best value on log axes, with a band over repeats.
    #[track_caller]
    pub fn convergence(&self, name: &str, x: impl Floats, objective: impl Floats) {
        self.add_series(name, SeriesStyle::Convergence, collect(x), collect(objective));
    }

    #[track_caller]
    fn add_series(&self, name: &str, style: SeriesStyle, x: Vec<f64>, y: Vec<f64>) {
        if x.len() != y.len() {
            let (x, y) = (x.len(), y.len());
            let message = format!("series `{name}` has {x} x values but {y} y values; pair them");
            return self.recording().misuse(message);
        }
        let kind = if style == SeriesStyle::Points { "the set of points" } else { "the series" };
        let series = Attachment::Series(Series { name: name.to_owned(), style, x, y });
        self.recording().attach(self.sheet, format!("{kind} `{name}`"), series);
    }

    /// Returns the path at which to write a file that is kept with the run and linked from the
    /// report. `name` is relative and may have folders, which are made.
    #[track_caller]
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let stays_inside = |part| matches!(part, Component::Normal(_));
        ensure!(
            !name.is_empty() && Path::new(name).components().all(stays_inside),
            "`{name}` is not a file name inside the case's folder; give one like `predictions.csv`"
        );
        let setting = self.recording().setting_suffix(self.sheet);
        let mut below = name.to_owned();
        if let Some(setting) = setting.strip_prefix('-') {
            below = format!("{}/{below}", file_stem(setting));
        }
        let path = match &self.shared.folder {
            Folder::Run { dir, case } => {
                below = format!("artifacts/{}/{below}", case.file_stem());
                dir.join(&below)
            }
            Folder::Temporary(dir) => {
                let fresh = TempDir::new()?;
                dir.get_or_init(|| fresh).path().join(&below)
            }
        };
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        self.recording().attach(self.sheet, format!("the file `{name}`"), Attachment::File(below));
        Ok(path)
    }
}

/// The coordinates of a series: a slice, a vector, an array or any iterator of `f64`.
pub trait Floats: IntoIterator<Item: Borrow<f64>> {}

impl<T: IntoIterator<Item: Borrow<f64>>> Floats for T {}

fn collect(floats: impl Floats) -> Vec<f64> {
    floats.into_iter().map(|x| *x.borrow()).collect()
}

impl Default for Bag {
    fn default() -> Self {
        Self::new(None, Folder::Temporary(OnceLock::new()))
    }
}

impl fmt::Debug for Bag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bag").finish_non_exhaustive()
    }
}
