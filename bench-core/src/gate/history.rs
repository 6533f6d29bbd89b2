//! The earlier values of what one case watches: a file with a line for each, oldest first.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    band::{Band, Rule},
    file,
};
use crate::{
    Result,
    model::{Sheet, escape_controls, within_noise},
};

/// A watched number, list or series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "the value is no number, list or series")]
pub(crate) enum Reading {
    Number(f64),
    List(Vec<f64>),
    Series { x: Vec<f64>, y: Vec<f64> },
}

impl Reading {
    /// Every number that is tested. A histogram whose edges follow the data moves along `x` alone.
    pub(super) fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Number(number) => vec![*number],
            Self::List(numbers) => numbers.clone(),
            Self::Series { x, y } => [&y[..], x].concat(),
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        let (own, other) = (self.numbers(), other.numbers());
        own.len() == other.len() && own.into_iter().zip(other).all(|(a, b)| within_noise(a, b))
    }

    fn has_shape_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(_), Self::Number(_)) => true,
            (Self::List(a), Self::List(b)) => a.len() == b.len(),
            (Self::Series { x, y }, Self::Series { x: other_x, y: other_y }) => {
                (x.len(), y.len()) == (other_x.len(), other_y.len())
            }
            _ => false,
        }
    }

    fn shape(&self) -> String {
        match self {
            Self::Number(_) => "one number".to_owned(),
            Self::List(numbers) => format!("a list of {}", numbers.len()),
            Self::Series { y, .. } => format!("a series of {}", y.len()),
        }
    }

    fn brief(&self) -> String {
        if let Self::Number(number) = self { number.to_string() } else { self.shape() }
    }

    /// Names one of the [`numbers`](Self::numbers), to go in front of "is".
    fn place(&self, at: usize) -> String {
        match self {
            Self::Number(_) => String::new(),
            Self::List(_) => format!("at index {at} "),
            Self::Series { x, y } if at < y.len() => {
                format!("at x = {} ", x.get(at).unwrap_or(&f64::NAN))
            }
            Self::Series { y, .. } => format!("has an x at index {} that ", at - y.len()),
        }
    }
}

/// What is watched.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub watch: String,
    /// The suffix of the row's setting.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub setting: String,
}

/// Where a reading came from. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Source {
    /// Its place on a timeline. A date has one value, and nothing else is kept about it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub date: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub time: String,
    /// The commit, if the checkout was clean.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub commit: String,
    /// A hash of the code.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub code: String,
    /// A hash of the input.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub input: String,
}

impl Source {
    pub fn dated(date: &str) -> Self {
        Self { date: date.to_owned(), ..Self::default() }
    }

    /// The short hash that `code` and `input` hold; empty if there are no parts.
    pub fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(part.as_bytes()).update(b"\0");
        }
        if hasher.count() == 0 { String::new() } else { hasher.finalize().to_hex()[..12].into() }
    }

    fn is_rerun_of(&self, other: &Self) -> bool {
        let is_same_commit = !self.commit.is_empty() && self.commit == other.commit;
        self.input == other.input && (self.code == other.code || is_same_commit)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub subject: Subject,
    pub value: Reading,
    #[serde(flatten)]
    pub source: Source,
    /// The values that its date had before this one, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub was: Vec<Reading>,
    /// Whether the history starts again here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restart: bool,
    /// Whether it failed when its date was tested again, and so no longer counts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
}

/// How a reading fared.
#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Passed,
    /// There are only this many earlier values.
    TooEarly(usize),
    /// What is wrong, as it goes after the subject's name.
    Tripped(String),
    /// It tripped and was accepted.
    Restarted,
    /// It cannot be tested or accepted. The text is as that of `Tripped`.
    Unsound(String),
    /// It passed, but its date has another value, which stays.
    Differs(Reading),
    /// It was accepted in place of this value of its date.
    Replaced(Reading),
}

impl Verdict {
    pub fn fails(&self) -> bool {
        matches!(self, Self::Tripped(_) | Self::Unsound(_))
    }

    /// What the user should hear about it, as it goes after the subject's name.
    pub fn remark(&self) -> Option<String> {
        match self {
            Self::Passed => None,
            Self::TooEarly(earlier) => {
                Some(format!("has too little history to test: {earlier} of 2 earlier values"))
            }
            Self::Tripped(problem) | Self::Unsound(problem) => Some(problem.clone()),
            Self::Differs(old) => Some(format!(
                "has changed within its band; the history keeps {} until --accept replaces it",
                old.brief()
            )),
            Self::Replaced(old) => Some(format!("replaces {} in its history", old.brief())),
            Self::Restarted => Some("starts its history again from this value".to_owned()),
        }
    }
}

/// One history file.
#[derive(Default)]
pub(crate) struct Log {
    path: PathBuf,
    /// The text that `entries` came from, which need not be parsed again.
    text: Option<String>,
    pub(super) entries: Vec<Entry>,
    is_changed: bool,
}

impl Log {
    /// Nothing is read yet.
    pub fn at(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn read(&mut self) -> Result<()> {
        let text = file::read(&self.path)?;
        if text != self.text || self.is_changed {
            let parsed = text.as_ref().map(|text| file::parse(&self.path, text, |_| false));
            self.entries = parsed.transpose()?.unwrap_or_default();
            (self.text, self.is_changed) = (text, false);
        }
        Ok(())
    }

    /// Reads the file, runs `work` and saves what that changed, with no other process in between.
    pub fn update<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _lock = file::lock_beside(&self.path)?;
        self.read()?;
        let result = work(self);
        if self.is_changed {
            self.text = Some(file::write(&self.path, &self.entries)?);
            self.is_changed = false;
        }
        Ok(result)
    }

    pub(super) fn has_date(&self, date: &str) -> bool {
        self.entries.iter().any(|entry| entry.source.date == date)
    }

    /// The entries that a reading at `place` is tested against, latest first.
    pub(super) fn before(&self, place: usize, subject: &Subject, rule: Rule) -> Vec<&Entry> {
        let mut earlier = Vec::new();
        for entry in self.entries[..place].iter().rev().filter(|it| it.subject == *subject) {
            earlier.extend((!entry.withdrawn).then_some(entry));
            if entry.restart || Some(earlier.len()) == rule.window {
                break;
            }
        }
        earlier
    }

    /// Where a reading belongs, and whether the entry there is of its own date.
    pub(super) fn place(
        &self,
        subject: &Subject,
        source: &Source,
        is_later: &dyn Fn(&str) -> bool,
    ) -> (usize, bool) {
        let find = |is_wanted: &dyn Fn(&Entry) -> bool| {
            self.entries.iter().position(is_wanted).filter(|_| !source.date.is_empty())
        };
        match find(&|entry| entry.source.date == source.date && entry.subject == *subject) {
            Some(own) => (own, true),
            None => (find(&|it| is_later(&it.source.date)).unwrap_or(self.entries.len()), false),
        }
    }

    /// Tests a reading that differs from the entry of its own date, at `place`. The dates after it
    /// count too, or a shift of them all would pass where there are too few before.
    pub(super) fn test_change(&self, place: usize, value: &Reading, rule: Rule) -> Verdict {
        let own = &self.entries[place];
        let mut stored =
            if own.restart { Vec::new() } else { self.before(place, &own.subject, rule) };
        let later = self.entries[place + 1..].iter().filter(|it| it.subject == own.subject);
        let later = later.take_while(|it| !it.restart).filter(|it| !it.withdrawn);
        stored.extend([own].into_iter().chain(later));
        stored.truncate(rule.window.unwrap_or(usize::MAX));
        let old = own.value.brief();
        match (test(value, &stored, rule), &own.value) {
            (Verdict::Tripped(problem), Reading::Number(_)) => {
                Verdict::Tripped(format!("was {old} and {problem}"))
            }
            (Verdict::Tripped(problem), _) => {
                Verdict::Tripped(format!("has changed and {problem}"))
            }
            (Verdict::TooEarly(_), _) => Verdict::Tripped(format!(
                "has changed from {old} to {}, and no other value says how far it may vary",
                value.brief()
            )),
            _ => Verdict::Differs(own.value.clone()),
        }
    }

    /// Tests a reading against the earlier ones, and adds it unless it trips or is there already.
    /// A value that counts gives way to another of its date only if that is accepted.
    /// `is_later` knows the dates that come after that of `source`.
    pub fn observe(
        &mut self,
        (subject, value): (Subject, Reading),
        source: &Source,
        is_later: &dyn Fn(&str) -> bool,
        rule: Rule,
        accepts: bool,
    ) -> Verdict {
        if let Some((at, number)) = value.numbers().iter().enumerate().find(|it| !it.1.is_finite())
        {
            let place = value.place(at);
            return Verdict::Unsound(format!("{place}is {number}, which cannot be accepted"));
        }
        let (place, has_own) = self.place(&subject, source, is_later);
        let own = has_own.then(|| &self.entries[place]);
        let is_unchanged = own.is_some_and(|own| own.value.is_same(&value));
        let replaced = own.filter(|_| !is_unchanged);
        if replaced.is_some_and(|own| !own.withdrawn) && !accepts {
            return self.test_change(place, &value, rule);
        }
        let restarts = own.is_some_and(|own| own.restart);
        let earlier = if restarts { Vec::new() } else { self.before(place, &subject, rule) };
        let is_rerun = |it: &&Entry| source.is_rerun_of(&it.source) && it.value.is_same(&value);
        if source.date.is_empty() && earlier.iter().any(is_rerun) {
            return if earlier.len() < 2 { Verdict::TooEarly(1) } else { Verdict::Passed };
        }
        let verdict = match test(&value, &earlier, rule) {
            Verdict::TooEarly(_) if is_unchanged => Verdict::Passed,
            Verdict::Tripped(_) if accepts => Verdict::Restarted,
            verdict => verdict,
        };
        let verdict = match (verdict, replaced) {
            (Verdict::Passed | Verdict::TooEarly(_), Some(own)) => {
                Verdict::Replaced(own.value.clone())
            }
            (verdict, _) => verdict,
        };
        let withdrawn = matches!(verdict, Verdict::Tripped(_));
        if withdrawn && !is_unchanged {
            return verdict;
        }
        let mut was = own.map(|own| own.was.clone()).unwrap_or_default();
        was.extend(replaced.map(|own| own.value.clone()));
        let entry = Entry {
            value: own.filter(|_| is_unchanged).map_or(value, |own| own.value.clone()),
            subject,
            source: source.clone(),
            was,
            restart: restarts || verdict == Verdict::Restarted,
            withdrawn,
        };
        if own != Some(&entry) {
            self.entries.splice(place..place + usize::from(has_own), [entry]);
            self.is_changed = true;
        }
        verdict
    }
}

/// The band of each of the reading's numbers, if enough of `earlier` have its shape.
pub(super) fn bands(reading: &Reading, earlier: &[&Entry], rule: Rule) -> Option<Vec<Band>> {
    let alike = earlier.iter().filter(|entry| entry.value.has_shape_of(reading));
    let numbers: Vec<_> = alike.map(|entry| entry.value.numbers()).collect();
    let bins = match reading {
        Reading::Number(_) => 1,
        Reading::List(bins) | Reading::Series { y: bins, .. } => bins.len(),
    };
    (numbers.len() >= 2).then(|| rule.bands(&numbers, bins))
}

pub(super) fn test(reading: &Reading, earlier: &[&Entry], rule: Rule) -> Verdict {
    if let Some(last) = earlier.first().filter(|last| !last.value.has_shape_of(reading)) {
        let (is, was) = (reading.shape(), last.value.shape());
        return Verdict::Tripped(format!("is {is}, but its history has {was}"));
    }
    let Some(bands) = bands(reading, earlier, rule) else {
        return Verdict::TooEarly(earlier.len());
    };
    let numbers = reading.numbers();
    let distance = |at: &usize| bands[*at].distance(numbers[*at]);
    let outside: Vec<_> = (0..numbers.len()).filter(|at| distance(at) > 1.0).collect();
    let Some(&at) = outside.iter().rev().max_by(|a, b| distance(a).total_cmp(&distance(b))) else {
        return Verdict::Passed;
    };
    let (band, number, place) = (bands[at], numbers[at], reading.place(at));
    let side = if number > band.mean { "high" } else { "low" };
    let others = match outside.len() {
        1 => String::new(),
        all => format!(" ({all} of its numbers are outside their ranges)"),
    };
    let (expected, count) = (expectation(band), earlier.len());
    Verdict::Tripped(format!(
        "{place}is {number}, too {side}: expected {expected} from {count} earlier values{others}"
    ))
}

/// The band's ends, with the digits that its width calls for.
fn expectation(band: Band) -> String {
    let (low, high) = band.ends();
    match band.half_width {
        0.0 => format!("exactly {}", band.mean),
        width => {
            let decimals = (3.0 - width.log10().floor()).max(0.0) as usize;
            format!("{low:.decimals$} to {high:.decimals$}")
        }
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`{}", escape_controls(&self.watch), Sheet::under(&self.setting))
    }
}
