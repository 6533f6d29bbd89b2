//! Passes the compiler's version and target to the library, for each run's provenance.

use std::{env, process::Command};

fn main() {
    let rustc = env::var_os("RUSTC").expect("cargo names the compiler");
    let version = Command::new(rustc).arg("--version").output().expect("the compiler runs").stdout;
    println!("cargo::rustc-env=BENCH_CORE_RUSTC={}", String::from_utf8_lossy(&version).trim());
    println!("cargo::rustc-env=BENCH_CORE_TARGET={}", env::var("TARGET").expect("cargo sets it"));
    println!("cargo::rerun-if-changed=build.rs");
}
