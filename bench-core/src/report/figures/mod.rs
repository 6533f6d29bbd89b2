//! Chooses the figures of a report, and keeps their number and size within bounds.

mod curves;
mod history;
mod scores;
mod series;
mod time;
mod tradeoff;
mod variants;

use std::{collections::HashSet, sync::Arc};

use super::{
    History,
    chart::{Canvas, Style},
    overview::{Overview, Section, UNOPTIMISED},
    text::better,
};
use crate::{
    model::{Cell, CellKind, file_stem},
    results::{Leaderboard, scoreboard},
};
use variants::Variants;

/// The most protocols that the page presents one by one.
pub(super) const MOST_SECTIONS: usize = 50;
/// The most figures, and the bytes after which no other is begun. Histories have the same again.
const BUDGET: (usize, usize) = (120, 3_000_000);
const PANELS_PER_FIGURE: usize = 12;
/// The most steps, and the most metrics of a protocol that declares none.
const MOST_COLUMNS: usize = 8;

pub(super) struct Figure {
    pub file_name: String,
    pub title: String,
    pub caption: String,
    pub svg: String,
    /// Whether the page shows it only on request: it continues another, or is of less interest.
    pub is_folded: bool,
}

impl Figure {
    /// How our file of this name begins. A copy that the user keeps under another name does not.
    pub fn signature(file_name: &str) -> String {
        format!("<svg data-bench-figure=\"{file_name}\"")
    }
}

/// A figure before it has a file.
struct Drawing {
    canvas: Canvas,
    title: String,
    /// Sentences, of which some may not apply.
    caption: Vec<Option<String>>,
}

/// The figures of one section.
#[derive(Default)]
pub(super) struct Exhibit {
    /// For each of the section's boards.
    pub boards: Vec<Vec<Figure>>,
    pub others: Vec<Figure>,
}

pub(super) struct Gallery {
    /// For each of the first sections.
    pub exhibits: Vec<Exhibit>,
    pub histories: Vec<Figure>,
    /// How many charts were over a limit.
    pub left_out: usize,
}

impl Gallery {
    pub fn draw(overview: &Overview, histories: &[History]) -> Self {
        let sections = &overview.sections[..overview.sections.len().min(MOST_SECTIONS)];
        let mut studio = Studio { room: BUDGET, left_out: 0, stems: HashSet::new() };
        // Half of the budget is shared out, so that the first sections cannot take it all.
        let share = |all: usize| all / (2 * sections.len().max(1));
        let (figures, bytes) = (share(BUDGET.0), share(BUDGET.1));
        studio.room = (BUDGET.0 - figures * sections.len(), BUDGET.1 - bytes * sections.len());
        let exhibit = |section: &Section| {
            studio.room = (studio.room.0 + figures, studio.room.1 + bytes);
            studio.exhibit(section, &|name| scoreboard(overview.snapshot, section.rows(), name))
        };
        let exhibits = sections.iter().map(exhibit).collect();
        studio.room = BUDGET;
        let histories = history::draw(&mut studio, histories);
        Self { exhibits, histories, left_out: studio.left_out }
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        let exhibits = self.exhibits.iter();
        exhibits.flat_map(|e| e.boards.iter().flatten().chain(&e.others)).chain(&self.histories)
    }
}

/// What the figures of one section are drawn from.
struct Subject<'a> {
    section: &'a Section<'a>,
    /// Every challenger and setting that passed anywhere, in the order of the plan.
    challengers: &'a [Arc<str>],
    datasets: &'a [Arc<str>],
    variants: Variants<'a>,
}

impl Subject<'_> {
    fn style(&self, challenger: &str) -> Style {
        self.variants.style(challenger)
    }

    /// For a line that only its style names, so that each setting needs its own.
    fn line_style(&self, challenger: &str) -> Style {
        let variants = &self.variants.list;
        if variants.iter().any(|variant| variant.label == challenger) {
            return self.style(challenger);
        }
        let place = self.challengers.iter().position(|name| **name == *challenger);
        Style::nth(variants.len() + place.unwrap_or(0))
    }
}

/// What an axis measures, with all that a figure must say when it is seen without its caption.
fn quantity(subject: &Subject, board: &Leaderboard) -> String {
    let direction = (!subject.section.boards.is_empty()).then(|| better(board.direction));
    let remarks: Vec<_> =
        direction.into_iter().chain(board.unoptimized.then_some(UNOPTIMISED)).collect();
    if remarks.is_empty() {
        board.metric.clone()
    } else {
        format!("{} ({})", board.metric, remarks.join("; "))
    }
}

/// Makes the figures, within the budget and under distinct names.
struct Studio {
    /// What remains of the budget.
    room: (usize, usize),
    left_out: usize,
    stems: HashSet<String>,
}

impl Studio {
    /// `scores` gives those in a column that is not ranked.
    fn exhibit(&mut self, section: &Section, scores: &dyn Fn(&str) -> Leaderboard) -> Exhibit {
        let durations = scores("duration_ms");
        let Leaderboard { challengers, datasets, .. } = &durations;
        let subject = &Subject { section, challengers, datasets, variants: Variants::of(section) };
        let mut exhibit = Exhibit::default();
        exhibit
            .boards
            .extend(section.boards.iter().map(|board| scores::draw(self, subject, board)));
        if section.boards.is_empty() {
            for name in self.columns(section, |cell| cell.kind != CellKind::Step) {
                exhibit.others.extend(scores::bars(self, subject, &scores(name)));
            }
        }
        exhibit.others.extend(series::draw(self, subject));
        exhibit.others.extend(tradeoff::draw(self, subject));
        if section.is_timed() {
            let names = self.columns(section, time::is_time);
            let columns: Vec<_> = names.into_iter().map(scores).collect();
            exhibit.others.extend(time::draw(self, subject, &durations, &columns));
        }
        exhibit
    }

    /// The first columns of some kinds. The next few count as left out.
    fn columns<'a>(&mut self, section: &Section<'a>, wanted: fn(&Cell) -> bool) -> Vec<&'a str> {
        let mut names = section.columns(100, wanted);
        self.left_out += names.len().saturating_sub(MOST_COLUMNS);
        names.truncate(MOST_COLUMNS);
        names
    }

    /// Makes a figure if the budget allows. The parts of `name` make its file's name.
    fn figure(&mut self, name: &[&str], draw: impl FnOnce() -> Drawing) -> Option<Figure> {
        let (figures, bytes) = self.room;
        if figures == 0 || bytes == 0 {
            self.left_out += 1;
            return None;
        }
        let Drawing { canvas, title, caption } = draw();
        let file_name = self.stem(name) + ".svg";
        let svg = canvas.into_svg(&Figure::signature(&file_name), &title);
        self.room = (figures - 1, bytes.saturating_sub(svg.len()));
        let caption = caption.into_iter().flatten().collect::<Vec<_>>().join(" ");
        Some(Figure { file_name, title, caption, svg, is_folded: false })
    }

    /// Spreads panels over as many figures as they need. All but the first are folded.
    fn figures<P>(
        &mut self,
        name: &[&str],
        panels: &[P],
        draw: impl Fn(&[P]) -> Drawing,
    ) -> Vec<Figure> {
        let sheets = panels.chunks(PANELS_PER_FIGURE);
        let total = sheets.len();
        let sheet = |(index, panels): (usize, &[P])| {
            let number = if index == 0 { String::new() } else { (index + 1).to_string() };
            let mut figure = self.figure(&[name, &[&number]].concat(), || draw(panels))?;
            if total > 1 {
                figure.title += &format!(" ({} of {total})", index + 1);
            }
            Some(Figure { is_folded: index > 0, ..figure })
        };
        sheets.enumerate().filter_map(sheet).collect()
    }

    /// A plain name stays as it is, so that a paper can refer to the file.
    fn stem(&mut self, name: &[&str]) -> String {
        let parts: Vec<_> = name.iter().copied().filter(|part| !part.is_empty()).collect();
        let mut stem = parts.join("-");
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-=".contains(c);
        if stem.len() > 120 || !stem.chars().all(is_plain) {
            stem = file_stem(&stem);
        }
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        candidates.find(|stem| self.stems.insert(stem.to_lowercase())).unwrap_or_default()
    }
}
