//! The series that cases put in the bag: a figure for each name, with a panel for each dataset.

use std::collections::{HashMap, HashSet};

use super::{
    Drawing, Figure, PANELS_PER_FIGURE, Studio, Subject,
    curves::{Curve, summarise, thin},
};
use crate::{
    model::{Attachment, Outcome, Part, Row, Series, SeriesStyle, Status},
    report::{
        chart::{
            Scale, Style,
            plot::{Key, Mark, Panel, Plot},
        },
        overview::all_sheets,
        text::first_of,
    },
};

const MOST_PANELS: usize = 2 * PANELS_PER_FIGURE;
const MOST_LINES: usize = 20;
const MOST_DOTS: usize = 600;

/// Values by key, in the order of first appearance. It holds only the first keys, and counts all.
struct Bounded<K, V> {
    entries: Vec<(K, V)>,
    others: HashSet<K>,
}

impl<K, V> Default for Bounded<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), others: HashSet::new() }
    }
}

impl<K: Eq + std::hash::Hash, V: Default> Bounded<K, V> {
    fn entry(&mut self, key: K, most: usize) -> Option<&mut V> {
        match self.entries.iter().position(|entry| entry.0 == key) {
            Some(place) => Some(&mut self.entries[place].1),
            None if self.entries.len() < most => {
                Some(&mut self.entries.push_mut((key, V::default())).1)
            }
            None => {
                self.others.insert(key);
                None
            }
        }
    }

    fn total(&self) -> usize {
        self.entries.len() + self.others.len()
    }
}

/// The series of one name on one dataset.
#[derive(Default)]
struct Recorded<'a> {
    dataset: Option<&'a Part>,
    points: Option<&'a Series>,
    /// The replicates of each challenger, with the label of each one's protocol.
    lines: Bounded<String, Vec<(&'a str, &'a Series)>>,
    /// The lowest value of a convergence curve, by protocol label, since folds differ in it.
    lowest: HashMap<&'a str, f64>,
}

impl<'a> Recorded<'a> {
    fn add(&mut self, row: &'a Row, setting: &str, series: &'a Series) {
        self.dataset = row.case.dataset.as_deref();
        if series.style == SeriesStyle::Points {
            self.points.get_or_insert(series);
            return;
        }
        let protocol = &*row.case.protocol.label;
        if series.style == SeriesStyle::Convergence {
            let lowest = self.lowest.entry(protocol).or_insert(f64::INFINITY);
            *lowest = series.y.iter().copied().filter(|y| y.is_finite()).fold(*lowest, f64::min);
        }
        let challenger = row.case.challenger.as_ref().map(|part| part.pooled_label());
        let challenger = challenger.unwrap_or_default().into_owned() + setting;
        if let Some(replicates) = self.lines.entry(challenger, MOST_LINES) {
            replicates.push((protocol, series));
        }
    }

    fn converges(&self) -> bool {
        !self.lowest.is_empty()
    }

    /// Each challenger's replicates; for convergence, as gaps that a log axis can show.
    fn curves(&self) -> Vec<Vec<Curve>> {
        let curve = |&(protocol, series): &(&str, &Series)| {
            let lowest = self.lowest.get(protocol).copied().unwrap_or(0.0);
            let points = series.x.iter().zip(&series.y).map(|(&x, &y)| (x, y - lowest));
            let mut curve: Curve = points.filter(|point| point.0.is_finite()).collect();
            curve.sort_by(|a, b| a.0.total_cmp(&b.0));
            curve
        };
        let lines = self.lines.entries.iter();
        let mut curves: Vec<Vec<_>> =
            lines.map(|line| line.1.iter().map(curve).collect()).collect();
        if self.converges() {
            let noise = 1e-15 * self.lowest.values().fold(0.0, |most, y| y.abs().max(most));
            let gaps = curves.iter().flatten().flatten().map(|point| point.1);
            let floor = gaps.filter(|&gap| gap > noise).reduce(f64::min).unwrap_or(1.0) / 3.0;
            for (_, gap) in curves.iter_mut().flatten().flatten().filter(|point| point.1 < floor) {
                *gap = floor;
            }
        }
        curves
    }

    fn panel(&self, dataset: &str, subject: &Subject) -> Panel {
        let mut marks = Vec::new();
        if let Some(series) = self.points {
            let points = series.x.iter().copied().zip(series.y.iter().copied());
            let stride = series.x.len().div_ceil(MOST_DOTS).max(1);
            marks.push(Mark::Dots(points.step_by(stride).collect(), Style::DATA));
        }
        let scale = if self.converges() { Scale::Log } else { Scale::Linear };
        let mut lines = Vec::new();
        for ((challenger, _), replicates) in self.lines.entries.iter().zip(self.curves()) {
            let style = subject.line_style(challenger);
            let (line, band) = summarise(replicates, scale);
            marks.push(Mark::Band(band, style));
            lines.push(Mark::Line(thin(line, scale), style));
        }
        marks.extend(lines);
        Panel { title: dataset.to_owned(), scales: (scale, scale), marks, ..Panel::default() }
    }
}

pub(super) fn draw(studio: &mut Studio, subject: &Subject) -> Vec<Figure> {
    let mut names = Bounded::<&str, Bounded<&str, Recorded>>::default();
    for row in subject.section.rows() {
        let Outcome { status, base, settings, .. } = &row.outcome;
        // What a failed case has recorded is in no score, and must not set the best value here.
        if *status != Status::Passed || (base.attachments.is_empty() && settings.is_empty()) {
            continue;
        }
        for sheet in all_sheets(row) {
            for attachment in &sheet.attachments {
                if let Attachment::Series(series) = attachment
                    && let Some(datasets) = names.entry(&series.name, PANELS_PER_FIGURE)
                    && let Some(recorded) = datasets.entry(row.case.dataset_label(), MOST_PANELS)
                {
                    recorded.add(row, &sheet.setting_suffix(), series);
                }
            }
        }
    }
    studio.left_out += names.others.len();
    let mut figures = Vec::new();
    for (name, datasets) in &mut names.entries {
        datasets.entries.sort_by_cached_key(|(_, recorded)| {
            let pooled = recorded.dataset?.pooled_label();
            subject.datasets.iter().position(|dataset| **dataset == *pooled)
        });
        let file = [&subject.section.label[..], name, "series"];
        figures.extend(studio.figures(&file, &datasets.entries, |sheet| {
            let mut drawing = drawing(subject, name, sheet);
            drawing.caption.push(first_of(MOST_PANELS, datasets.total(), "dataset"));
            drawing
        }));
    }
    figures
}

fn drawing(subject: &Subject, name: &str, sheet: &[(&str, Recorded)]) -> Drawing {
    let all = || sheet.iter().map(|(_, recorded)| recorded);
    let lines = || all().flat_map(|recorded| &recorded.lines.entries);
    let most_dots = all().filter_map(|recorded| Some(recorded.points?.x.len())).max();
    let mut legend = Vec::from_iter(most_dots.map(|_| ("data".to_owned(), Key::Dot(Style::DATA))));
    let mut listed = HashSet::new();
    for (challenger, _) in lines().filter(|line| !line.0.is_empty() && listed.insert(&line.0)) {
        legend.push((challenger.clone(), Key::Line(subject.line_style(challenger))));
    }
    let converges = all().any(Recorded::converges);
    let y_title = if converges { format!("{name}: gap to the best") } else { name.to_owned() };
    let panels = sheet.iter().map(|(dataset, recorded)| recorded.panel(dataset, subject)).collect();
    let caption = vec![
        converges.then(|| {
            "Both axes are logarithmic, and the lowest level stands for the best value itself."
                .to_owned()
        }),
        lines().any(|line| line.1.len() > 1).then(|| {
            "A line is the median of its replicates, and its band is their range.".to_owned()
        }),
        most_dots.filter(|&dots| dots > MOST_DOTS).map(|dots| {
            format!("A panel shows an even sample of at most {MOST_DOTS} of up to {dots} points.")
        }),
        first_of(MOST_LINES, all().map(|r| r.lines.total()).max().unwrap_or(0), "challenger"),
    ];
    let plot = Plot { panels, y_title, legend, ..Plot::default() };
    Drawing { canvas: plot.draw(), title: format!("Series “{name}”"), caption }
}
