//! The report for people. Each test is a libtest-mimic trial that waits for its verdict.

use std::{
    cell::RefCell,
    io::{self, Write},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::anyhow;
use clap::ColorChoice;
use libtest_mimic::{Arguments, ColorSetting, Completion, FormatSetting, Trial};

use super::{Finding, Listener, Tests, Verdict, progress::Progress};
use crate::{
    Result,
    harness::libtest::{Format, Libtest},
    model::escape_controls,
};

/// How many trials wait at once, and so how far past a slow test the report can get.
const LOOKAHEAD: usize = 32;

/// Findings reach the trials this often. Waking a trial for each would cost more than a short case.
const GATHERING: Duration = Duration::from_millis(15);

struct Board {
    findings: Vec<OnceLock<Finding>>,
    gathered: Mutex<Vec<(usize, Finding)>>,
    /// How many findings libtest-mimic has taken in.
    taken: AtomicUsize,
}

impl Board {
    fn gathered(&self) -> MutexGuard<'_, Vec<(usize, Finding)>> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The latest go first, so that a trial that wakes finds the next ones ready.
    fn release(&self) {
        for (test, finding) in self.gathered().drain(..).rev() {
            self.findings[test].get_or_init(|| finding);
        }
    }
}

/// Counts a finding as taken when its thread starts the next trial or ends, which is after
/// libtest-mimic has queued it for printing.
struct Receipt(Arc<Board>);

impl Drop for Receipt {
    fn drop(&mut self) {
        self.0.taken.fetch_add(1, Ordering::Release);
    }
}

thread_local! {
    static RECEIPT: RefCell<Option<Receipt>> = const { RefCell::new(None) };
}

pub(super) struct Trials {
    board: Arc<Board>,
    printer: JoinHandle<()>,
    progress: Option<Progress>,
    /// Whether a test's name must be printed before it starts, since it prints in its turn.
    is_in_step: bool,
    /// The names, if `--show-output` needs them, and the section that it adds.
    shown: Option<(Vec<String>, String)>,
}

impl Trials {
    pub fn start(tests: Tests, libtest: &Libtest) -> Result<Self> {
        let count = tests.names.len();
        let findings = (0..count).map(|_| OnceLock::new()).collect();
        let board =
            Arc::new(Board { findings, gathered: Mutex::default(), taken: AtomicUsize::new(0) });
        let shown = libtest.show_output.then(|| (tests.names.clone(), String::new()));
        let has_color = match libtest.color {
            ColorChoice::Auto => console::colors_enabled(),
            choice => choice == ColorChoice::Always,
        };
        let threads =
            if tests.parallel > 1 { LOOKAHEAD.max(2 * tests.parallel).min(count) } else { 1 };
        let arguments = Arguments {
            test_threads: Some(threads.max(1)),
            color: Some(if has_color { ColorSetting::Always } else { ColorSetting::Never }),
            format: (libtest.format() == Format::Terse).then_some(FormatSetting::Terse),
            // libtest-mimic counts only what it filters out itself, so it gets nameless stand-ins.
            skip: if tests.filtered_out > 0 { vec![String::new()] } else { Vec::new() },
            exact: true,
            ..Arguments::default()
        };
        let progress = if tests.print_directly { None } else { Progress::start(count)? };
        let is_in_step = tests.print_directly && tests.parallel == 1;

        let gathering = Arc::downgrade(&board);
        thread::Builder::new().spawn(move || {
            while gathering.upgrade().inspect(|board| board.release()).is_some() {
                thread::sleep(GATHERING);
            }
        })?;
        let waiting = board.clone();
        let printer = thread::Builder::new().spawn(move || {
            let trial = |(test, name)| trial(name, test, waiting.clone());
            let stand_ins = (0..tests.filtered_out).map(|_| Trial::test("", || Ok(())));
            let trials = tests.names.into_iter().enumerate().map(trial).chain(stand_ins).collect();
            let _tally = libtest_mimic::run(&arguments, trials);
        })?;
        Ok(Self { board, printer, progress, is_in_step, shown })
    }

    /// Waits until the first `count` findings are taken in, or as many of them as are known.
    fn await_taken(&self, count: usize) {
        self.board.release();
        let is_behind = |taken: usize| taken < count && self.board.findings[taken].get().is_some();
        while is_behind(self.board.taken.load(Ordering::Acquire)) && !self.printer.is_finished() {
            thread::sleep(Duration::from_micros(100));
        }
    }
}

fn trial(name: String, test: usize, board: Arc<Board>) -> Trial {
    Trial::ignorable_test(name, move || {
        RECEIPT.take();
        let completion = match board.findings[test].wait() {
            Finding::Passed => Ok(Completion::Completed),
            Finding::Ignored(reason) if reason.is_empty() => Ok(Completion::ignored()),
            Finding::Ignored(reason) => Ok(Completion::ignored_with(escape_controls(reason))),
            Finding::Failed(details) => Err(details.into()),
        };
        RECEIPT.set(Some(Receipt(board)));
        completion
    })
}

/// Keeps lines and tabs, and spells out every other control character.
fn printable(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(escape_controls).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

impl Listener for Trials {
    fn started(&mut self, test: usize) {
        if self.is_in_step {
            self.await_taken(test);
        }
    }

    fn finished(&mut self, test: usize, verdict: &Verdict) {
        let finding = match &verdict.finding {
            Finding::Failed(_) => Finding::Failed(printable(&verdict.details())),
            finding => finding.clone(),
        };
        if let Some(progress) = &mut self.progress {
            progress.advance(&finding);
        }
        if let Some((names, section)) = &mut self.shown
            && finding == Finding::Passed
            && !verdict.output.is_empty()
        {
            *section += &format!("---- {} ----\n{}\n\n", names[test], printable(&verdict.output));
        }
        self.board.gathered().push((test, finding));
    }

    fn make_way_for(&mut self, test: usize) {
        self.await_taken(test);
        self.progress = None;
    }

    fn end(mut self: Box<Self>, is_complete: bool) -> Result<()> {
        self.board.release();
        if !is_complete {
            // The trials that are left wait for ever, so libtest-mimic never lists the failures.
            thread::sleep(Duration::from_millis(20));
            self.progress = None;
            writeln!(io::stdout())?;
            for finding in self.board.findings.iter().filter_map(OnceLock::get) {
                if let Finding::Failed(details) = finding {
                    writeln!(io::stdout(), "---- failed ----\n{details}\n")?;
                }
            }
            return Ok(());
        }
        self.progress = None;
        self.printer.join().map_err(|_| anyhow!("cannot write to standard output"))?;
        if let Some((_, section)) = self.shown.filter(|(_, section)| !section.is_empty()) {
            write!(io::stdout(), "successes:\n\n{section}")?;
        }
        Ok(())
    }
}

pub(in crate::harness) fn list(names: Vec<String>, format: Format) {
    let count = names.len();
    let trials = names.into_iter().map(|name| Trial::test(name, || Ok(()))).collect();
    let _tally = libtest_mimic::run(&Arguments { list: true, ..Arguments::default() }, trials);
    if format != Format::Terse {
        let (gap, plural) = (if count == 0 { "" } else { "\n" }, if count == 1 { "" } else { "s" });
        println!("{gap}{count} test{plural}, 0 benchmarks");
    }
}
