//! Cases that take too long or too much, and cases that wait to be interrupted.

use std::{
    fs::{self, File},
    hint::black_box,
    io::Write,
    path::Path,
    process::{self, Command},
    sync::atomic::{AtomicU32, Ordering},
    thread,
    time::{Duration, SystemTime},
};

use bench_core::prelude::*;

bench_core::main!();

const MEGABYTE: usize = 1 << 20;

fn note(file: &str, text: impl std::fmt::Display) {
    let mut file = File::options().create(true).append(true).open(file).unwrap();
    file.write_all(format!("{text}\n").as_bytes()).unwrap();
}

fn nap(milliseconds: u64) {
    thread::sleep(Duration::from_millis(milliseconds));
}

fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

/// Waits on a child, which has a grandchild that has left the process group and lost its parent.
fn hang_with_children() {
    note("pids", process::id());
    let script =
        r#"(setsid sh -c 'echo $$ >> pids; exec sleep 300' &); echo $$ >> pids; exec sleep 300"#;
    Command::new("sh").args(["-c", script]).status().unwrap();
}

#[protocol(how = ["spin", "children", "quick"])]
fn hang(how: &str, bag: &Bag) {
    bag.record("before", 1);
    println!("about to {how}");
    match how {
        "spin" => while black_box(true) {},
        "children" => hang_with_children(),
        _ => {}
    }
}

#[protocol(timeout("200ms"))]
fn impatient(limits: Limits, bag: &Bag) {
    bag.record("budget", limits.time.unwrap());
    nap(300_000);
}

#[protocol(how = ["reserve", "grow", "spike", "child", "leak", "leak again", "leak more"])]
fn memory(how: &str) {
    let touch = |megabytes: usize| black_box(vec![1_u8; megabytes * MEGABYTE]);
    match how {
        "reserve" => drop(black_box(Vec::<u8>::with_capacity(2000 * MEGABYTE))),
        "grow" => (0..2000).for_each(|_| _ = (touch(1).leak(), nap(1))),
        "spike" => drop(touch(220)),
        "child" => {
            let hog = "x=$(head -c 300000000 /dev/zero | tr '\\0' x); sleep 300";
            Command::new("sh").args(["-c", hog]).status().unwrap();
        }
        _ => _ = touch(100).leak(),
    }
}

#[protocol(id = 0..4)]
fn budget(_id: u8, limits: Limits, bag: &Bag) {
    static RUNS_IN_THIS_PROCESS: AtomicU32 = AtomicU32::new(0);
    bag.record("earlier", RUNS_IN_THIS_PROCESS.fetch_add(1, Ordering::Relaxed));
    bag.record(
        "limits",
        format!(
            "{:?} {:?} {:?} {}",
            limits.time,
            limits.cores,
            limits.memory,
            limits.cap_rows(1000)
        ),
    );
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    bag.record("cpus", status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:\t")));
    bag.record("pid", process::id());
    nap(30);
}

#[protocol(megabytes = [100, 0])]
fn usage(megabytes: usize) {
    let held = black_box(vec![1_u8; megabytes * MEGABYTE]);
    nap(40);
    drop(held);
}

struct Slow;

#[dataset(milliseconds = [2500, 300_000])]
fn slow(milliseconds: u64) -> Slow {
    note("loads", milliseconds);
    nap(milliseconds);
    Slow
}

#[protocol(id = 0..3)]
fn after_loading(_id: u8, _data: &Slow) {}

struct Slower;

#[dataset]
fn slower() -> Slower {
    nap(5500);
    Slower
}

#[protocol(timeout("1s"))]
fn sharing_hasty(_data: &Slower) {}

#[protocol]
fn sharing_patient(_data: &Slower) {}

struct Large(Vec<u8>);

#[dataset(id = 0..20)]
fn large(id: u8) -> Large {
    note("loads", format_args!("{} {id}", process::id()));
    Large(vec![id + 1; 200 * MEGABYTE])
}

#[protocol(id = 0..3)]
fn on_large(id: usize, data: &Large, bag: &Bag) {
    bag.record("byte", data.0[id]);
    nap(25);
}

fn interval(bag: &Bag) {
    bag.record("from", now_ms());
    nap(40);
    bag.record("to", now_ms());
}

#[protocol(id = 0..3, exclusive)]
fn company_none(_id: u8, bag: &Bag) {
    interval(bag);
}

#[protocol(id = 0..5)]
fn company_some(_id: u8, bag: &Bag) {
    interval(bag);
}

/// Case 500 ends only when the last one has, so it must not keep the cases behind it.
#[protocol(id = 0..1000)]
fn queue(id: u32) {
    if id > 500 {
        note("done", id);
    }
    while id == 500 && fs::read_to_string("done").unwrap_or_default().lines().count() < 499 {
        nap(10);
    }
}

/// Case 3 hangs while a file named `hold` exists.
#[protocol(id = 0..6)]
fn held(id: u8, bag: &Bag) {
    bag.record("square", id * id);
    if id == 3 && Path::new("hold").exists() {
        hang_with_children();
    }
}

/// What happens between two cases is up to the script `between`.
#[protocol(file = bench_core::try_files("parts/*").unwrap_or_default())]
fn shifting(file: DataFile, bag: &Bag) -> Result<()> {
    bag.record("content", fs::read_to_string(&file)?);
    bag.record("binary_bytes", fs::metadata("/proc/self/exe")?.len());
    if file.name() == "b" {
        Command::new("sh").arg("between").status()?;
        process::abort();
    }
    Ok(())
}
