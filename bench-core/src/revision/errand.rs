//! How one process has a suite run just the cases that it names.
//!
//! The suite may be of any release, so this must not change. With [`FLAG`], it takes settings from
//! its flags alone, and reads test names from standard input, one a line, up to an empty line. It
//! stops when that input closes, so it cannot outlive the process that asked.

use std::{
    collections::HashSet,
    io::{self, BufRead, BufReader, Write},
    process, thread,
};

use anyhow::ensure;

use crate::{
    Result,
    os::{self, Stream},
};

pub(super) const FLAG: &str = "--errand";

/// A single run is the same case as the first of several, so both of its names are sent.
pub(super) fn send(names: &[String], channel: impl Write) -> io::Result<()> {
    let mut channel = io::BufWriter::new(channel);
    for name in names {
        match name.strip_suffix("::repeat=0") {
            Some(single) => writeln!(channel, "{name}\n{single}")?,
            None => writeln!(channel, "{name}\n{name}::repeat=0")?,
        }
    }
    writeln!(channel)?;
    channel.flush()
}

/// The names of the cases to run. From now on, the process ends when its input closes.
pub(crate) fn receive() -> Result<HashSet<String>> {
    let mut channel = BufReader::new(os::duplicate(Stream::Input)?);
    os::redirect(Stream::Input, &os::null_device()?)?;
    let lines =
        (&mut channel).lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let names: HashSet<_> = lines.collect::<io::Result<_>>()?;
    ensure!(!names.is_empty(), "{FLAG} needs the names of tests on standard input");
    thread::Builder::new().spawn(move || {
        io::copy(&mut channel, &mut io::sink()).ok();
        process::exit(1)
    })?;
    Ok(names)
}
