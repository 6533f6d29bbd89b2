//! A progress bar on the user's terminal.
//!
//! A worker's standard error is a log file, so the bar goes to the controlling terminal itself.

use std::{
    fs::File,
    io::{self, Write},
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle, TermLike};

const WIDTH: u16 = 72;

/// A bar that is hidden where there is no terminal, and clears itself when it is dropped.
pub(super) fn bar(name: &str, size: Option<u64>) -> ProgressBar {
    let device = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };
    let target = match File::options().write(true).open(device) {
        Ok(file) => ProgressDrawTarget::term_like_with_hz(Box::new(Line(file)), 5),
        Err(_) => ProgressDrawTarget::hidden(),
    };
    let template = match size {
        Some(_) => "Downloading {msg:18!} [{bar:16}] {bytes}/{total_bytes}",
        None => "Downloading {msg:18!} {bytes}",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    ProgressBar::with_draw_target(size, target)
        .with_style(style.progress_chars("=> "))
        .with_message(name.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// The terminal's current line. The cursor never leaves it, because other processes print too.
#[derive(Debug)]
struct Line(File);

impl TermLike for Line {
    fn width(&self) -> u16 {
        WIDTH
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.write_str(text)
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        (&self.0).write_all(text.as_bytes())
    }

    fn clear_line(&self) -> io::Result<()> {
        self.write_str("\r\x1b[K")
    }

    fn flush(&self) -> io::Result<()> {
        self.write_str("\r")
    }
}
