//! The reports that are written to a file: JUnit XML, and libtest's `--logfile`.

use std::{fs::File, io::Write, time::Instant};

use anyhow::Context;
use maud::{Html, html};

use super::{Finding, Listener, Tests, Verdict};
use crate::Result;

pub(super) struct Junit {
    out: File,
    suite: String,
    tests: Vec<(String, Option<Verdict>)>,
    since: Instant,
}

impl Junit {
    pub fn new(tests: &Tests, out: File) -> Self {
        let pending = tests.names.iter().map(|name| (name.clone(), None)).collect();
        Self { out, suite: tests.suite.clone(), tests: pending, since: Instant::now() }
    }
}

/// XML has no way to write most control characters, even escaped.
fn xml_text(text: &str) -> String {
    let is_forbidden =
        |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, "\u{fffd}")
}

impl Listener for Junit {
    fn finished(&mut self, test: usize, verdict: &Verdict) {
        self.tests[test].1 = Some(verdict.clone());
    }

    fn end(mut self: Box<Self>, _is_complete: bool) -> Result<()> {
        let findings =
            || self.tests.iter().map(|(_, verdict)| verdict.as_ref().map(|it| &it.finding));
        let failures = findings().filter(|it| matches!(it, Some(Finding::Failed(_)))).count();
        let skipped = findings().filter(|it| matches!(it, Some(Finding::Ignored(_)))).count();
        let errors = findings().filter(Option::is_none).count();
        let seconds = |time: std::time::Duration| format!("{:.6}", time.as_secs_f64());
        let document = html! {
            (Html::from_already_escaped_const("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
            testsuites {
                testsuite name=(self.suite) tests=(self.tests.len()) failures=(failures) errors=(errors)
                    skipped=(skipped) time=(seconds(self.since.elapsed())) {
                    @for (name, verdict) in &self.tests {
                        "\n"
                        testcase classname=(self.suite) name=(xml_text(name)) time=[verdict.as_ref().map(|it| seconds(it.time))] {
                            @match verdict.as_ref().map(|it| &it.finding) {
                                None => error message="the run ended before this test did" {},
                                Some(Finding::Passed) => {},
                                Some(Finding::Ignored(reason)) => skipped message=(xml_text(reason)) {},
                                Some(Finding::Failed(why)) => {
                                    failure message=(xml_text(why.lines().next().unwrap_or_default())) { (xml_text(why)) }
                                },
                            }
                            @if let Some(verdict) = verdict.as_ref().filter(|it| !it.output.is_empty()) {
                                system-out { (xml_text(&verdict.output)) }
                            }
                        }
                    }
                    "\n"
                }
            }
            "\n"
        };
        self.out
            .write_all(document.into_string().as_bytes())
            .context("cannot write the JUnit report")
    }
}

pub(super) struct Logfile {
    out: File,
    names: Vec<String>,
    lines: String,
}

impl Logfile {
    pub fn new(tests: &Tests, out: File) -> Self {
        Self { out, names: tests.names.clone(), lines: String::new() }
    }
}

impl Listener for Logfile {
    fn finished(&mut self, test: usize, verdict: &Verdict) {
        let word = match verdict.finding {
            Finding::Passed => "ok",
            Finding::Failed(_) => "failed",
            Finding::Ignored(_) => "ignored",
        };
        self.lines += &format!("{word} {}\n", self.names[test]);
    }

    fn end(mut self: Box<Self>, _is_complete: bool) -> Result<()> {
        self.out.write_all(self.lines.as_bytes()).context("cannot write the --logfile")
    }
}
