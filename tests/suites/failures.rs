//! Every way that a case can go wrong, between cases that must not notice.

use std::{
    fs::File,
    hint::black_box,
    io::{self, Read, Write},
    process::{self, Command},
};

use bench_core::{Skip, bail, prelude::*, tracing};

bench_core::main!();

#[protocol(
    how = ["fine", "panic", "error", "abort", "overflow", "segfault", "exit", "kill", "nan", "unrecorded", "still fine"],
    minimize(loss),
)]
fn ending(how: &str, bag: &Bag) -> Result<()> {
    fn recurse(depth: u64) -> u64 {
        if black_box(true) { recurse(depth + 1) + black_box([depth; 64])[7] } else { 0 }
    }
    bag.step("prepare", || bag.record("before", 7));
    println!("printed before {how}");
    tracing::warn!("logged before {how}");
    // SAFETY: the string ends with a zero, and has no format specifiers.
    unsafe { libc::printf(c"printed by C\n".as_ptr()) };
    match how {
        "panic" => panic!("a panic with \u{1b}[31m in it"),
        "error" => return Err(bench_core::anyhow!("the cause").context("the context")),
        "abort" => process::abort(),
        "overflow" => bag.record("depth", recurse(0)),
        // SAFETY: there is none; this is the fault under test.
        "segfault" => unsafe { black_box(std::ptr::dangling_mut::<u64>()).write_volatile(1) },
        "exit" => process::exit(0),
        // SAFETY: `raise` has no preconditions.
        "kill" => drop(unsafe { libc::raise(libc::SIGKILL) }),
        "nan" => bag.record("loss", f64::NAN),
        "unrecorded" => {}
        _ => bag.record("loss", 0.5),
    }
    Ok(())
}

#[protocol(what = ["json", "binary", "child", "stdin", "flood"])]
fn noise(what: &str, bag: &Bag) -> Result<()> {
    match what {
        "json" => println!(r#"{{ "type": "test", "event": "failed", "name": "forged" }}"#),
        "binary" => {
            io::stdout().write_all(&(0..=255).cycle().take(100_000).collect::<Vec<u8>>())?
        }
        "child" => drop(
            Command::new("sh")
                .args(["-c", "cat; echo from a child; echo and its errors >&2"])
                .status()?,
        ),
        "stdin" => bag.record("read", io::stdin().read_to_end(&mut Vec::new())?),
        _ => {
            let megabyte = vec![b'x'; 1 << 20];
            (0..1024).try_for_each(|_| io::stderr().write_all(&megabyte))?;
            bail!("after a gigabyte");
        }
    }
    Ok(())
}

fn count(name: &str) {
    File::options().create(true).append(true).open(name).unwrap().write_all(b"+").unwrap();
}

struct Counter(u32);

#[challenger(id = 0..6)]
fn counter(_id: u32) -> Counter {
    Counter(0)
}

struct Data {
    dies_when_dropped: bool,
}

impl Drop for Data {
    fn drop(&mut self) {
        count("drops");
        if self.dies_when_dropped {
            process::abort();
        }
    }
}

#[dataset(how = ["error", "panic", "abort", "skip", "teardown", "sound"])]
fn data(how: &str) -> Result<Data> {
    count(&format!("loads-{how}"));
    match how {
        "error" => bail!("the file is corrupt"),
        "panic" => panic!("the loader panicked"),
        "abort" => process::abort(),
        "skip" => Err(Skip::new("not downloaded").into()),
        _ => Ok(Data { dies_when_dropped: how == "teardown" }),
    }
}

#[protocol(repeats(2))]
fn loading(counter: &mut Counter, _data: &Data, bag: &Bag) {
    counter.0 += 1;
    bag.record("calls", counter.0);
}

#[protocol(id = 0..256)]
fn many(id: u32) -> Result<(), String> {
    Err(format!("case {id} fails"))
}

#[protocol(how = ["twice", "built-in", "parameter column", "step clash", "uneven series"])]
fn misuse(how: &str, bag: &Bag) {
    bag.record("fit_ms", 1);
    match how {
        "twice" => bag.record("fit_ms", 2),
        "built-in" => bag.record("status", 2),
        "parameter column" => bag.record("dataset.id", 2),
        "step clash" => bag.step("fit", || ()),
        _ => bag.series("curve", [1.0, 2.0], [1.0]),
    }
    bag.record("after", 3);
}
