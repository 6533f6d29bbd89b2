//! Cases whose every number comes from their seeds and their input files.

use std::{fs, io::Write, path::Path, thread, time::Duration};

use bench_core::{data::Folds, ensure, prelude::*, track_input};

bench_core::main!();

struct Model(u64);

#[challenger(id = 0..2)]
fn model(_id: u8, seed: Seed) -> Model {
    Model(seed.get())
}

struct Data(u64);

#[dataset(id = 0..2, tags("generated"))]
fn generated(id: u8, seed: Seed) -> Result<Data> {
    writeln!(fs::File::options().create(true).append(true).open("loads")?, "{id}")?;
    Ok(Data(seed.get()))
}

#[protocol(fold = 0..10, average(fold), repeats(2), datasets("generated"))]
fn cross(
    fold: usize,
    model: &mut Model,
    data: &Data,
    seed: Seed,
    limits: Limits,
    bag: &Bag,
) -> Result<()> {
    bag.record("challenger_seed", model.0);
    bag.record("dataset_seed", data.0);
    bag.record("protocol_seed", seed.get());
    let split = Folds::k_fold(limits.cap_rows(53), 10, seed)?.get(fold)?;
    bag.value("tested", &split.test);
    Ok(())
}

#[dataset(file = bench_core::try_files("data/*.txt").unwrap_or_default(), tags("read"))]
fn listed(file: DataFile) -> Result<Data> {
    Ok(Data(fs::read_to_string(file)?.parse()?))
}

#[dataset(tags("read"), version(fs::read_to_string("version")?))]
fn tracked() -> Data {
    track_input("other.txt");
    Data(fs::read("other.txt").map_or(0, |bytes| bytes.len() as u64))
}

#[protocol(datasets("read"))]
fn read(data: &Data, seed: Seed, bag: &Bag) -> Result<()> {
    bag.record("value", data.0);
    bag.record("protocol_seed", seed.get());
    ensure!(data.0 != 13 || Path::new("mended").exists(), "unlucky");
    Ok(())
}

#[protocol(id = 0..3000)]
fn long(id: u64, seed: Seed, bag: &Bag) {
    bag.record("first", seed.get() ^ id);
    if id.is_multiple_of(3) {
        println!("case {id}");
        thread::sleep(Duration::from_millis(id % 7));
    }
    bag.record("second", id as f64 / 7.0);
}
