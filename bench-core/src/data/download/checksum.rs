//! What a downloaded file must hash to.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use anyhow::ensure;
use md5::Md5;
use sha2::{Digest, Sha256};

use crate::Result;

/// A hash in hexadecimal digits of either case.
#[derive(Clone, Copy)]
pub(in crate::data) enum Checksum<'a> {
    Sha256(&'a str),
    Md5(&'a str),
}

impl Checksum<'_> {
    pub fn verify(self, path: &Path) -> Result<()> {
        let (name, expected, found) = match self {
            Self::Sha256(expected) => ("SHA-256", expected, hash::<Sha256>(path)?),
            Self::Md5(expected) => ("MD5", expected, hash::<Md5>(path)?),
        };
        ensure!(
            found.eq_ignore_ascii_case(expected),
            "its {name} is {found}, not {expected}; the file has changed, or the address is wrong"
        );
        Ok(())
    }
}

fn hash<D: Digest>(path: &Path) -> Result<String> {
    let (mut file, mut digest) = (BufReader::with_capacity(1 << 16, File::open(path)?), D::new());
    while let chunk @ [_, ..] = file.fill_buf()? {
        let length = chunk.len();
        digest.update(chunk);
        file.consume(length);
    }
    Ok(digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
