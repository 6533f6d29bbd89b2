//! Everything that a bag takes, and everything that reads it afterwards.

use std::{collections::BTreeMap, hint::black_box, thread, time::Duration};

use bench_core::{Rate, ensure, prelude::*, tracing};

bench_core::main!();

#[protocol]
fn values(bag: &Bag) {
    bag.record("huge", u64::MAX);
    bag.record("negative_zero", -0.0);
    bag.record("nan", f64::NAN);
    bag.record("infinite", f64::NEG_INFINITY);
    bag.record("third", 1.0 / 3.0);
    bag.record("absent", None::<f64>);
    bag.record("label", "a \"b\", c");
    bag.value("shape", &BTreeMap::from([("layers", [3, 4])]));
}

#[protocol]
fn steps(bag: &Bag) {
    bag.step("outer", || {
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| bag.step("inner", || thread::sleep(Duration::from_millis(10))));
            }
        });
    });
    (0..100_000).for_each(|_| bag.add_time("tick", Duration::from_micros(1)));
    bag.record("seen", bag.step_total("inner"));
    bag.record("ticks_per_s", Rate::new(100_000.0, bag.step_total("tick")));
}

#[protocol(minimize(nap_ms))]
fn measured(bag: &Bag) {
    let nap = bag.measure("nap", || thread::sleep(black_box(Duration::from_millis(2))));
    bag.record("naps_per_s", nap.rate(1.0));
}

struct Index(u32);

#[challenger(links = [8, 16])]
fn graph(links: u32) -> Index {
    Index(links)
}

#[protocol(maximize(recall), forgets = [false, true])]
fn search(index: &mut Index, forgets: bool, bag: &Bag) {
    bag.record("size", index.0);
    for ef in [10, 40] {
        let row = bag.setting("ef", ef);
        if !(forgets && ef == 40) {
            row.record("recall", f64::from(index.0 + ef) / 100.0);
        }
    }
}

/// A file named `grown` stands for an edit that adds a setting.
#[protocol(fold = 0..2, average(fold), minimize(loss))]
fn folded(_fold: u8, index: &mut Index, bag: &Bag) {
    let is_grown = std::path::Path::new("grown").exists();
    for width in 0..=u8::from(is_grown) {
        bag.setting("width", width).record("loss", index.0);
    }
}

#[protocol(minimize(loss))]
fn skipping(bag: &Bag) -> Result<()> {
    bag.record("rows", 0);
    bag.skip("no rows")
}

#[protocol]
fn logging() {
    tracing::debug!("a detail");
    log::warn!("from the log crate");
    thread::spawn(|| tracing::info!(answer = 42, "from another thread")).join().unwrap();
}

#[context]
fn driver() -> (&'static str, u32) {
    ("cuda", 12)
}

#[synthesis]
fn best_recall(results: &Results) -> Result<()> {
    let recalls = results.rows().filter_map(|row| row.get::<Option<f64>>("recall").ok()?);
    let best = recalls.fold(0.0, f64::max);
    println!("the best recall is {best}");
    ensure!(best > 0.5, "no recall is above 0.5");
    Ok(())
}
