//! A thousand seeded cases, and a few that wait, misbehave or have awkward names.

use std::{
    env,
    fs::{self, File},
    io::Write,
    path::Path,
    process, thread,
    time::Duration,
};

use bench_core::{ensure, prelude::*, try_files};

bench_core::main!();

struct Sampler(u64);

struct Population(u64);

#[challenger(draws = 1..=20)]
fn sampler(draws: u64) -> Sampler {
    Sampler(draws)
}

#[dataset(id = 1..=50)]
fn population(id: u64, seed: Seed) -> Population {
    Population(seed.get() ^ id)
}

#[protocol(minimize(error))]
fn estimate(sampler: &mut Sampler, population: &Population, seed: Seed, bag: &Bag) {
    let mut random = fastrand::Rng::with_seed(seed.get() ^ population.0);
    let mean = (0..sampler.0).map(|_| random.f64()).sum::<f64>() / sampler.0 as f64;
    let drift: f64 = env::var("DRIFT").map_or(0.0, |drift| drift.parse().unwrap());
    bag.record("error", (mean - 0.5).abs() + drift);
}

#[synthesis]
fn needs_the_whole_table(results: &Results) -> Result<()> {
    ensure!(!Path::new("strict").exists() || results.len() >= 1000, "the table is partial");
    Ok(())
}

/// Each start is a line in `started`. The even steps then wait until there is a file `go`.
#[protocol(step = 1..=8, ignore)]
fn wait(step: u32, bag: &Bag) -> Result<()> {
    let node = env::var("SLURMD_NODENAME").unwrap_or_default();
    let parent = fs::read_to_string("/proc/self/stat")?.split(' ').nth(3).map(str::to_owned);
    let line = format!("{step} {node} {}\n", parent.unwrap_or_default());
    File::options().append(true).create(true).open("started")?.write_all(line.as_bytes())?;
    while step.is_multiple_of(2) && !Path::new("go").exists() {
        thread::sleep(Duration::from_millis(50));
    }
    bag.record("square", step * step);
    Ok(())
}

#[protocol(text = ["a b", "it's \"so\"", "$HOME `id` %j \\n"], ignore)]
fn echo(text: &str, limits: Limits, bag: &Bag) -> Result<()> {
    println!("heard {text}");
    fs::write(bag.file("said.txt")?, text)?;
    bag.value("said", text);
    bag.value("cap", &limits.rows);
    bag.value("files", &try_files("*.txt").map_or(0, |files| files.len()));
    Ok(())
}

#[protocol(how = ["pass", "abort", "spin", "write"], ignore)]
fn misbehave(how: &str) -> Result<()> {
    println!("about to {how}");
    match how {
        "abort" => process::abort(),
        "spin" => thread::sleep(Duration::MAX),
        "write" => fs::write("escaped", "")?,
        _ => {}
    }
    Ok(())
}
