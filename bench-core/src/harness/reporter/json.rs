//! libtest's JSON, with the output and times that IDEs show and libtest-mimic leaves out.

use std::{collections::HashSet, fs::File, io::Write, time::Instant};

use serde::Serialize;

use super::{Finding, Listener, Tests, Verdict};
use crate::Result;

/// A Rust path that an IDE asked for. It shows a result only under a name that it knows, so the
/// path gets one that sums up its tests.
pub(in crate::harness) struct Alias {
    pub name: String,
    pub tests: HashSet<usize>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "test")]
struct TestEvent<'a> {
    event: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    exec_time: Option<f64>,
    #[serde(skip_serializing_if = "str::is_empty")]
    stdout: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "suite")]
struct SuiteStart {
    event: &'static str,
    test_count: usize,
}

#[derive(Default, Serialize)]
#[serde(tag = "type", rename = "suite")]
struct SuiteEnd {
    event: &'static str,
    passed: usize,
    failed: usize,
    ignored: usize,
    measured: usize,
    filtered_out: usize,
    exec_time: f64,
}

struct Stream {
    out: File,
    tally: SuiteEnd,
}

impl Stream {
    /// A reader that has gone away must not cost the run its rows.
    fn write(&mut self, event: &impl Serialize) {
        let line = serde_json::to_string(event).expect("an event is plain data") + "\n";
        self.out.write_all(line.as_bytes()).ok();
    }

    fn started(&mut self, name: &str) {
        self.write(&TestEvent { event: "started", name, exec_time: None, stdout: "", message: "" });
    }

    fn finished(&mut self, name: &str, verdict: &Verdict) {
        let (event, count, message) = match &verdict.finding {
            Finding::Passed => ("ok", &mut self.tally.passed, ""),
            Finding::Failed(_) => ("failed", &mut self.tally.failed, ""),
            Finding::Ignored(reason) => ("ignored", &mut self.tally.ignored, reason.as_str()),
        };
        *count += 1;
        let exec_time = Some(verdict.time.as_secs_f64());
        self.write(&TestEvent { event, name, exec_time, stdout: &verdict.details(), message });
    }
}

pub(super) struct Json {
    stream: Stream,
    names: Vec<String>,
    has_started: Vec<bool>,
    aliases: Vec<(Alias, Verdict)>,
    since: Instant,
}

impl Json {
    pub fn start(tests: Tests, out: File) -> Self {
        let Tests { names, aliases, filtered_out, .. } = tests;
        let mut stream = Stream { out, tally: SuiteEnd { filtered_out, ..SuiteEnd::default() } };
        stream.write(&SuiteStart { event: "started", test_count: names.len() + aliases.len() });
        aliases.iter().for_each(|alias| stream.started(&alias.name));
        let aliases =
            aliases.into_iter().map(|alias| (alias, Finding::Ignored(String::new()).into()));
        Self {
            stream,
            has_started: vec![false; names.len()],
            names,
            aliases: aliases.collect(),
            since: Instant::now(),
        }
    }
}

impl Listener for Json {
    fn started(&mut self, test: usize) {
        if !std::mem::replace(&mut self.has_started[test], true) {
            self.stream.started(&self.names[test]);
        }
    }

    fn finished(&mut self, test: usize, verdict: &Verdict) {
        self.started(test);
        let name = &self.names[test];
        self.stream.finished(name, verdict);
        for (alias, sum) in &mut self.aliases {
            if !alias.tests.remove(&test) {
                continue;
            }
            sum.time += verdict.time;
            let details = verdict.details();
            if !details.is_empty() {
                sum.output += &format!("---- {name} ----\n{details}\n");
            }
            match (&sum.finding, &verdict.finding) {
                (Finding::Failed(_), _) | (Finding::Passed, Finding::Ignored(_)) => {}
                (_, Finding::Failed(_)) => sum.finding = Finding::Failed(format!("{name} failed")),
                (_, finding) => sum.finding = finding.clone(),
            }
            if alias.tests.is_empty() {
                self.stream.finished(&alias.name, sum);
            }
        }
    }

    fn end(mut self: Box<Self>, is_complete: bool) -> Result<()> {
        // An IDE would show a path without a result as running for ever.
        for (alias, mut sum) in self.aliases.drain(..).filter(|(alias, _)| !alias.tests.is_empty())
        {
            let left = alias.tests.len();
            sum.finding = Finding::Failed(format!("the run ended before {left} of its cases did"));
            self.stream.finished(&alias.name, &sum);
        }
        let mut tally = std::mem::take(&mut self.stream.tally);
        tally.event = if is_complete && tally.failed == 0 { "ok" } else { "failed" };
        tally.exec_time = self.since.elapsed().as_secs_f64();
        self.stream.write(&tally);
        Ok(())
    }
}
