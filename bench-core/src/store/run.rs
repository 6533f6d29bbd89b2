//! The folder of one run.

use std::{
    collections::HashMap,
    fs,
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::Context;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{FORMAT, Journal, NewerFormat, entries, journal};
use crate::{
    Result,
    model::{Catalog, Compactor, Outcome, Positions, Provenance, Row, Snapshot, Status},
    os::replace_file,
};

pub(super) const LOGS: &str = "logs";
const PROVENANCE: &str = "provenance.json";
const PLAN: &str = "plan.json";
/// An empty file, made when no more rows can come.
const CLOSED: &str = "closed";

/// What a run set out to do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunPlan {
    /// The suite, as this run's `--param` and `--repeats` made it.
    pub catalog: Catalog,
    /// The suite without those two, where they were given.
    pub declared: Option<Catalog>,
    /// The cases that it was to run. Each gets a row, if only `not_run`.
    pub selected: Positions,
}

#[derive(Serialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// The folder of one run.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    dir: PathBuf,
}

impl Run {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn logs_dir(&self) -> PathBuf {
        self.dir.join(LOGS)
    }

    pub fn id(&self) -> &str {
        self.dir.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Writes what must be known before the first row.
    pub fn begin(&self, provenance: &Provenance, plan: &RunPlan) -> Result<()> {
        self.write_json(PLAN, plan)?;
        self.write_provenance(provenance)
    }

    fn write_provenance(&self, content: &Provenance) -> Result<()> {
        let text = serde_json::to_string_pretty(&Versioned { format: FORMAT, content })? + "\n";
        replace_file(&self.dir.join(PROVENANCE), text.as_bytes())
    }

    /// Whether it got as far as [`begin`](Self::begin).
    pub fn has_begun(&self) -> bool {
        self.dir.join(PROVENANCE).exists() || self.segments().is_ok_and(|all| !all.is_empty())
    }

    /// Adds the input files of its rows to its provenance, and declares that no more rows will come.
    pub fn close<'a>(
        &self,
        provenance: &mut Provenance,
        outcomes: impl Iterator<Item = &'a Outcome>,
    ) -> Result<()> {
        for input in outcomes.flat_map(|outcome| &outcome.inputs) {
            if !provenance.inputs.contains_key(&*input.path) {
                provenance.inputs.insert(input.path.to_string(), input.digest.to_string());
            }
        }
        if !provenance.inputs.is_empty() {
            self.write_provenance(provenance)?;
        }
        let marker = self.dir.join(CLOSED);
        fs::write(&marker, "").with_context(|| format!("cannot write {}", marker.display()))
    }

    pub fn is_closed(&self) -> bool {
        self.dir.join(CLOSED).exists()
    }

    /// Whether a process on this machine is still writing rows.
    pub fn is_running(&self) -> bool {
        self.segments().is_ok_and(|segments| segments.iter().any(|path| journal::is_live(path)))
    }

    /// Starts a journal segment for this writer alone.
    pub fn journal(&self, attempt: u32) -> Result<Journal> {
        Journal::create(self.dir.join(format!("journal-{:016x}.jsonl", random())), attempt)
    }

    /// Journals these rows again, with other gate findings. They replace the earlier ones.
    pub fn amend<'a>(&self, rows: impl IntoIterator<Item = &'a Row>) -> Result<()> {
        // Above every real attempt and every earlier amendment.
        let mut journal = self.journal(u32::MAX / 2 + self.segments()?.len() as u32)?;
        rows.into_iter().for_each(|row| journal.append(&row.case, &row.outcome));
        journal.flush()
    }

    pub(super) fn segments(&self) -> Result<Vec<PathBuf>> {
        let names = entries(&self.dir)?.into_iter().filter(|name| name.ends_with(".jsonl"));
        Ok(names.map(|name| self.dir.join(name)).collect())
    }

    pub fn provenance(&self) -> Result<Provenance> {
        Ok(Provenance {
            run: self.id().to_owned(),
            ..Self::provenance_in(&self.dir.join(PROVENANCE))?
        })
    }

    /// Reads a run's provenance from a file that may have been copied anywhere.
    pub fn provenance_in(file: &Path) -> Result<Provenance> {
        Self::read_json(file)
    }

    pub fn plan(&self) -> Result<RunPlan> {
        self.json(PLAN)
    }

    /// Writes a file of the run, with the format's version.
    pub fn write_json(&self, name: &str, content: &impl Serialize) -> Result<()> {
        let text = serde_json::to_vec(&Versioned { format: FORMAT, content })?;
        replace_file(&self.dir.join(name), &text)
    }

    /// Reads what [`write_json`](Self::write_json) wrote.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Self::read_json(&self.dir.join(name))
    }

    fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let cannot_read = || format!("cannot read {}", path.display());
        let text = fs::read_to_string(path).with_context(cannot_read)?;
        let Version { format } = serde_json::from_str(&text).with_context(cannot_read)?;
        NewerFormat::check(path, format)?;
        serde_json::from_str(&text).with_context(cannot_read)
    }

    /// This run's own rows.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let (provenance, plan) = (Arc::new(self.provenance()?), self.plan()?);
        let mut notes = Vec::new();
        Ok(Snapshot {
            suite: provenance.suite.clone(),
            table: provenance.table.clone(),
            protocols: plan.catalog.0.iter().map(|grid| grid.protocol.clone()).collect(),
            rows: self.rows(&provenance, &plan, &mut notes)?,
            catalog: plan.catalog,
            runs: vec![provenance],
            notes,
        })
    }

    /// One row for each case that was selected or ran, in the order of the plan.
    pub(super) fn rows(
        &self,
        provenance: &Arc<Provenance>,
        plan: &RunPlan,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Row>> {
        let index = plan.catalog.index();
        let mut rows: Vec<(usize, Row)> = Vec::new();
        // For each position: its place in `rows`, that row's standing, and the segment that it is from.
        let (mut held, mut compactor) = (HashMap::new(), Compactor::default());
        for (number, segment) in self.segments()?.iter().enumerate() {
            let mut unplanned = 0;
            // Asked first: a writer that ends while the segment is read was not killed.
            let is_live = journal::is_live(segment);
            let damaged = journal::read(segment, |attempt, key, outcome| {
                let Some((position, case)) = index.find(key) else { return unplanned += 1 };
                let has_ended = outcome.is_some();
                let mut outcome = outcome.unwrap_or_else(|| unfinished(is_live));
                compactor.compact(&mut outcome);
                let standing = (outcome.status != Status::NotRun, attempt, has_ended);
                let row = (position, Row { case, outcome, run: provenance.clone() });
                let (place, best, source) =
                    held.entry(position).or_insert((rows.len(), standing, number));
                if *place == rows.len() {
                    rows.push(row);
                } else if standing > *best || *source == number {
                    (rows[*place], *best, *source) = (row, standing, number);
                }
            })?;
            let segment = segment.display();
            if let [first, ..] = damaged[..] {
                let count = damaged.len();
                notes.push(format!("{segment} is damaged at line {first} ({count} in all); its other rows were read"));
            }
            if unplanned > 0 {
                notes.push(format!(
                    "{segment} has {unplanned} lines for cases that are not in its run's plan"
                ));
            }
        }
        for position in plan.selected.iter().filter(|position| !held.contains_key(position)) {
            let Some(case) = plan.catalog.case_at(position) else { break };
            rows.push((
                position,
                Row { case, outcome: Outcome::default(), run: provenance.clone() },
            ));
        }
        rows.sort_by_cached_key(|(position, _)| *position);
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }
}

/// The outcome of a case that was announced and has not ended.
fn unfinished(writer_is_live: bool) -> Outcome {
    if writer_is_live {
        return Outcome::default();
    }
    let message = "its process ended without a word: a test runner killed it, or it crashed under --in-process";
    Outcome { status: Status::Crashed, message: Some(message.into()), ..Outcome::default() }
}

pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

/// `20270102-154654-123-9f3c`: UTC to the millisecond, then four random digits.
pub(crate) fn new_id(newest: Option<&str>) -> String {
    let after_newest = newest.and_then(time_of).map(|time| time + Duration::from_millis(1));
    let time = SystemTime::now().max(after_newest.unwrap_or(SystemTime::UNIX_EPOCH));
    let stamp = humantime::format_rfc3339_millis(time).to_string();
    let stamp = stamp.replace(['-', ':', 'Z'], "").replace(['T', '.'], "-");
    format!("{stamp}-{:04x}", random() as u16)
}

fn time_of(id: &str) -> Option<SystemTime> {
    let parts = [0..4, 4..6, 6..8, 9..11, 11..13, 13..15, 16..19].map(|range| id.get(range));
    let [year, month, day, hour, minute, second, milli] = parts.map(Option::unwrap_or_default);
    humantime::parse_rfc3339(&format!("{year}-{month}-{day}T{hour}:{minute}:{second}.{milli}Z"))
        .ok()
}
