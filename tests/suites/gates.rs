//! A suite whose cases and results are read from text files, so that a test can move them.

use std::{fs, thread, time::Duration};

use bench_core::{bail, prelude::*, track_input, try_files};

bench_core::main!();

/// The words of a file; none if it is absent.
fn words(path: &str) -> Vec<String> {
    fs::read_to_string(path).unwrap_or_default().split_whitespace().map(String::from).collect()
}

/// What follows `key=` in a file.
fn lookup(path: &str, key: &str) -> Option<String> {
    words(path).iter().find_map(|word| Some(word.strip_prefix(key)?.strip_prefix('=')?.to_owned()))
}

/// Each file holds pairs such as `auroc=0.9`.
struct Scores(String);

impl Scores {
    fn number(&self, key: &str, default: f64) -> f64 {
        lookup(&self.0, key).map_or(default, |text| text.parse().unwrap())
    }
}

#[dataset(file = try_files("scores/*.txt").unwrap_or_default(), tags("scores"))]
fn scores(file: DataFile) -> Scores {
    Scores(file.to_string())
}

#[protocol(
    maximize(auroc, hits, noisy),
    minimize(loss, fit_ms),
    tolerance(auroc = 0.005, loss = worse(relative(0.1)), noisy = off),
    datasets("scores")
)]
fn detect(scores: &Scores, bag: &Bag) -> Result<()> {
    match lookup(&scores.0, "end").as_deref() {
        Some("skip") => return bag.skip("one class"),
        Some(_) => bail!("broken"),
        None => bag.step("fit", || ()),
    }
    bag.record("hits", scores.number("hits", 7.0) as u64);
    bag.record("loss", scores.number("loss", 2.0));
    bag.record("noisy", fastrand::f64());
    match lookup(&scores.0, "ef") {
        Some(values) => values.split(',').for_each(|ef| {
            bag.setting("ef", ef.to_owned())
                .record("auroc", scores.number(&format!("at{ef}"), 0.9));
        }),
        None => bag.record("auroc", scores.number("auroc", 0.9)),
    }
    Ok(())
}

#[protocol(size = 0..words("sizes").first().map_or(0, |it| it.parse().unwrap()), minimize(cost))]
fn sized(size: u32, bag: &Bag) {
    bag.record("cost", f64::from(size) / 7.0);
}

#[protocol(name = words("spare"), ignore, minimize(cost))]
fn spare(name: String, bag: &Bag) {
    bag.record("cost", name.len());
}

#[protocol(
    name = words("timed"),
    minimize(cost, fit_ms),
    tolerance(fit_ms = 0.001),
    watch(duration_ms)
)]
fn timed(name: String, bag: &Bag) {
    bag.step("fit", || ());
    bag.record("cost", name.len());
}

#[dataset(file = try_files("today.txt").unwrap_or_default(), tags("today"))]
fn today(file: DataFile) -> Scores {
    track_input(&file);
    Scores(file.to_string())
}

#[protocol(maximize(level), watch(level), datasets("today"))]
fn retrain(today: &Scores, bag: &Bag) {
    bag.record("level", today.number("level", 0.0));
}

#[dataset(file = try_files("week-*.txt").unwrap_or_default(), timeline(file), tags("weeks"))]
fn weekly(file: DataFile) -> Scores {
    Scores(file.to_string())
}

#[protocol(watch(missing, histogram), datasets("weeks"))]
fn incoming(week: &Scores, bag: &Bag) {
    while lookup(&week.0, "after").is_some_and(|path| !fs::exists(path).unwrap()) {
        thread::sleep(Duration::from_millis(5));
    }
    bag.record("missing", week.number("missing", 1.0));
    bag.series("histogram", [0.0, 1.0], [week.number("low", 0.5), 0.5]);
    if let Some(path) = lookup(&week.0, "touch") {
        fs::write(path, "").unwrap();
    }
}
