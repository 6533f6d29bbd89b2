//! Shares the work on a large input among a few threads.

use std::{panic::resume_unwind, thread};

use crate::os;

const MIN_BYTES_PER_THREAD: usize = 1 << 20;
/// Few, because other cases are being timed meanwhile.
const MAX_THREADS: usize = 4;

/// How many threads this many bytes are worth.
pub(crate) fn count_for(bytes: usize) -> usize {
    match bytes / MIN_BYTES_PER_THREAD {
        0 | 1 => 1,
        most => os::cores().min(most).min(MAX_THREADS),
    }
}

/// Works on the first piece here, and on each other one in a thread of its own.
pub(crate) fn map<P: Send, T: Send>(
    mut pieces: impl Iterator<Item = P>,
    work: impl Fn(P) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let first = pieces.next();
        let others: Vec<_> = pieces.map(|piece| scope.spawn(|| work(piece))).collect();
        let others =
            others.into_iter().map(|other| other.join().unwrap_or_else(|p| resume_unwind(p)));
        first.map(&work).into_iter().chain(others).collect()
    })
}
