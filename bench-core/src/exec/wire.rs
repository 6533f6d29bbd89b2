//! The messages between the harness and a worker: postcard frames, each after its length.

use std::{
    borrow::Cow,
    io::{self, BufRead, Read},
    path::PathBuf,
    time::Duration,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::profile::Samples;
use crate::{
    model::{Input, Limits, Status, Usage},
    plan::{Case, Overrides},
    suite::Entry,
};

/// A worker's first bytes. What a wrapper prints before them is passed over.
pub const GREETING: &[u8] = b"\0bench-core worker\n";

/// The first message to a worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    /// A random number that names the worker.
    pub worker: u64,
    pub root: PathBuf,
    pub run_dir: PathBuf,
    /// Where output goes until its case has ended.
    pub scratch_log: PathBuf,
    pub overrides: Overrides,
    pub seed: u64,
    pub limits: Limits,
    /// The CPUs to keep to; empty for any.
    pub cpus: Vec<usize>,
    /// `RUST_LOG`, which a wrapper may not pass on.
    pub log_filter: String,
    /// Set for a worker that profiles its cases, and gives no rows.
    pub profile_budget: Option<Duration>,
}

/// A case, by identity: the worker's plan may differ from the harness's, as when a file appears.
#[derive(Serialize, Deserialize)]
pub struct Request<'a> {
    pub protocol: Cow<'a, str>,
    pub challenger: Cow<'a, str>,
    pub dataset: Cow<'a, str>,
    pub repeat: u32,
    pub repeated: bool,
    pub time_limit: Option<Duration>,
}

impl<'a> From<&'a Case> for Request<'a> {
    fn from(case: &'a Case) -> Self {
        let (protocol, challenger, dataset, repeat) = case.id.key();
        Self {
            protocol: protocol.into(),
            challenger: challenger.into(),
            dataset: dataset.into(),
            repeat,
            repeated: case.id.repeated,
            time_limit: case.time_limit,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Command<'a> {
    /// Queue these cases.
    Run(Vec<Request<'a>>),
    /// Give back the queued cases that have not started.
    Recall,
    /// Drop the dataset and exit. A channel that closes without this means that the harness died.
    Finish,
}

/// What a worker reports. Cases run in the order in which they were sent.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Ready,
    /// It is dropping a dataset.
    Dropping,
    /// It is building the next case's dataset.
    Loading,
    Started,
    Entry(Entry),
    /// The user's code has returned, and the time that hashing its inputs takes is not its own.
    Hashing,
    Finished(Ending),
    /// The profile of a case, and whether the worker is stuck in that case.
    Sampled {
        samples: Result<Samples, String>,
        is_spent: bool,
    },
    /// The answer to a recall: this many of the last cases that were sent will not run.
    Returned(usize),
    /// Something went wrong that belongs to no case.
    Fault(String),
    /// It cannot go on, and no other worker would fare better, as on a full disk.
    Broken(String),
    /// It is exiting on purpose, and will start no more cases.
    Leaving,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub message: Option<String>,
    pub duration_ms: f64,
    pub usage: Option<Usage>,
    pub inputs: Vec<Input>,
    pub logged: bool,
}

pub fn encode(message: &impl Serialize, buffer: &mut Vec<u8>) {
    let start = buffer.len();
    buffer.extend_from_slice(&[0; 8]);
    postcard::to_extend(message, buffer).expect("a message is plain data");
    let length = (buffer.len() - start - 8) as u64;
    buffer[start..start + 8].copy_from_slice(&length.to_le_bytes());
}

/// Reads one message, using `frame` as its buffer.
pub fn decode<T: DeserializeOwned>(
    channel: &mut impl BufRead,
    frame: &mut Vec<u8>,
) -> io::Result<T> {
    let mut length = [0; 8];
    channel.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    frame.clear();
    match channel.fill_buf()?.get(..length as usize) {
        Some(whole) => {
            frame.extend_from_slice(whole);
            channel.consume(frame.len());
        }
        // The buffer grows with what arrives, so a corrupt length cannot exhaust memory.
        None => drop(channel.take(length).read_to_end(frame)?),
    }
    postcard::from_bytes(frame).map_err(io::Error::other)
}

/// Reads up to and including the [`GREETING`].
pub fn await_greeting(channel: &mut impl BufRead) -> io::Result<()> {
    let mut line = Vec::new();
    while !line.ends_with(GREETING) {
        line.clear();
        if channel.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(())
}
