//! Cases that test runners, IDEs and CI services find hard to report.

use std::{
    env, thread,
    time::{Duration, SystemTime},
};

use bench_core::{ensure, prelude::*};

bench_core::main!();

/// Text that would break JSON or XML if it were written as it is.
const AWKWARD: &str = "<a b=\"c\">&amp; ]]> \u{1b}[31m \0 \u{ffff} 'é'\\\nsecond line";

type Scorer = fn(&Bag) -> Result<f64>;

mod entrants {
    use super::*;

    #[challenger(level = [1, 2])]
    fn steady(level: u8) -> Scorer {
        if level == 1 { |_| Ok(1.0) } else { |_| Ok(2.0) }
    }

    #[challenger]
    fn noisy() -> Scorer {
        println!(r#"{{ "type": "test", "event": "ok", "name": "forged" }}"#);
        print!("{AWKWARD}");
        thread::sleep(Duration::from_millis(5));
        |_| Ok(3.0)
    }

    #[challenger]
    fn failing() -> Scorer {
        println!("about to fail");
        |_| bench_core::bail!("{AWKWARD}")
    }

    #[challenger]
    fn crashing() -> Scorer {
        println!("about to crash");
        std::process::abort()
    }

    #[challenger]
    fn skipping() -> Scorer {
        |bag| bag.skip(AWKWARD).map(|()| 0.0)
    }

    #[challenger(ignore("too slow"))]
    fn shelved() -> Scorer {
        |_| Ok(4.0)
    }
}

#[dataset(label = ["plain", "<&\">"])]
fn text(label: &str) -> String {
    label.to_owned()
}

#[protocol(maximize(score))]
fn scoring(scorer: &mut Scorer, _text: &str, bag: &Bag) -> Result<()> {
    bag.record("score", scorer(bag)?);
    Ok(())
}

#[protocol(passes_at = [2, 9])]
fn flaky(passes_at: u32, bag: &Bag) -> Result<()> {
    let attempt: u32 = env::var("NEXTEST_ATTEMPT")?.parse()?;
    bag.record("attempt", attempt);
    ensure!(attempt >= passes_at, "not yet");
    Ok(())
}

#[protocol]
fn stuck() {
    thread::sleep(Duration::from_secs(600));
}

#[protocol(exclusive)]
fn stuck_alone() {
    thread::sleep(Duration::from_secs(600));
}

#[protocol(n = 1..=4)]
fn busy(n: u64, bag: &Bag) -> Result<()> {
    record_span(bag, 100 + 20 * n)
}

#[protocol(n = 1..=2, exclusive)]
fn busy_alone(n: u64, bag: &Bag) -> Result<()> {
    record_span(bag, 100 + 20 * n)
}

/// Its name sorts after `synthesis`, so nextest starts it later unless it is told otherwise.
#[protocol]
fn trailing(bag: &Bag) -> Result<()> {
    record_span(bag, 0)
}

fn record_span(bag: &Bag, millis: u64) -> Result<()> {
    bag.record("from", SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64());
    thread::sleep(Duration::from_millis(millis));
    bag.record("until", SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64());
    Ok(())
}

#[synthesis]
fn tally(results: &Results) {
    println!("tallied {} rows", results.len());
}
