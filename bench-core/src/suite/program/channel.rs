//! A child process, and the lines that go to and from it.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use anyhow::bail;

use crate::{Result, os};

/// What sets an answer apart from whatever else the program prints.
const MARK: &[u8] = b"@bench-core ";
/// Longer lines reach the log in pieces, and make no answer.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// How long a program may take to end once its input has.
const GRACE: Duration = Duration::from_secs(5);
/// How often a silent program is checked for life.
const PULSE: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub(super) struct Channel {
    child: Child,
    answers: Receiver<Vec<u8>>,
}

impl Channel {
    pub fn open(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = child.stdout.take().expect("it is piped");
        let (sender, answers) = mpsc::channel();
        let channel = Self { child, answers };
        thread::Builder::new().spawn(move || sort_output(output, &sender))?;
        Ok(channel)
    }

    /// A program that cannot be reached has ended, which [`receive`](Self::receive) will tell.
    pub fn send(&mut self, line: &str) {
        if let Some(input) = &mut self.child.stdin {
            input.write_all(format!("{line}\n").as_bytes()).ok();
        }
    }

    pub fn receive(&mut self) -> Result<Vec<u8>> {
        let mut has_ended = false;
        loop {
            match self.answers.recv_timeout(PULSE) {
                Ok(answer) => return Ok(answer),
                // A child of the program can hold the pipe open after its end.
                Err(RecvTimeoutError::Timeout) if !has_ended => has_ended = self.has_ended(),
                Err(_) => break,
            }
        }
        let ending = self.close()?;
        bail!("it {ending} without answering; the log has what it printed")
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Ends the program, and says how it ended.
    fn close(&mut self) -> io::Result<String> {
        self.child.stdin = None;
        let since = Instant::now();
        while !self.has_ended() && since.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        if !self.has_ended() {
            os::kill_descendants(self.child.id());
            self.child.kill()?;
        }
        // Its last output belongs in this case's log.
        self.answers.recv_timeout(PULSE).ok();
        self.child.wait().map(os::describe_exit)
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.close().ok();
    }
}

/// Passes answers on, and logs the rest. An answer may follow a line that was left unfinished.
fn sort_output(output: ChildStdout, answers: &Sender<Vec<u8>>) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while let Ok(1..) = (&mut output).take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
        let mark = memchr::memmem::find(&line, MARK);
        io::stderr().write_all(&line[..mark.unwrap_or(line.len())]).ok();
        if let Some(mark) = mark {
            answers.send(line[mark + MARK.len()..].to_vec()).ok();
        }
        line.clear();
    }
}
