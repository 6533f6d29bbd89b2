//! What the tests of this binary share.

use std::{
    fmt::Debug,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use bench_core::{Result, data::Table};
use flate2::{Compression, write::GzEncoder};
use serde_json::Value;
use tempfile::TempDir;

pub fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub fn reference(name: &str) -> Value {
    serde_json::from_slice(&fs::read(shared(&format!("reference/{name}.json"))).unwrap()).unwrap()
}

pub fn parse(content: impl Into<Vec<u8>>) -> Result<Table> {
    Table::reader().parse("file", content)
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    let tolerance = 1e-12 * expected.abs().max(1.0);
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

/// Equality in which NaN equals itself.
#[track_caller]
pub fn assert_same(found: impl Debug, expected: impl Debug) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

#[track_caller]
pub fn assert_fails(result: Result<impl Debug>, words: &[&str]) {
    let message = format!("{:#}", result.expect_err("it should have failed"));
    for word in words {
        assert!(message.contains(word), "{word:?} is not in: {message}");
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Runs a Python script in `folder`.
pub fn python(folder: &TempDir, script: &str) {
    let output = Command::new("python3").args(["-c", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A copy of `bytes` with a few changed, added or cut off.
pub fn damaged(bytes: &[u8], rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at),
            1..4 => bytes.insert(at, *rng.choice(b"\"',;{}% \t\r\n\\?0#").unwrap()),
            _ if at < bytes.len() => bytes[at] = rng.u8(..) >> rng.u8(..8),
            _ => {}
        }
    }
    bytes
}
