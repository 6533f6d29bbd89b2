//! The report: one HTML file that loads nothing else.

mod failures;
mod leaderboard;
mod lines;
mod links;
mod provenance;

use std::{io::Write, path::Path};

use anyhow::Result;
use maud::{DOCTYPE, Html, html};

use super::{
    figures::{Exhibit, Figure, Gallery},
    overview::{Overview, Section},
    text::{first_of, label},
};
use crate::results::wording::count;
use links::Links;

/// The browser enforces that the page asks the network for nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// Where a page and what it links to lie, all in one folder.
pub(super) struct Paths<'a> {
    pub page: &'a Path,
    pub figures: &'a Path,
    /// The CSV file with the same rows, if there is one.
    pub table: Option<&'a Path>,
}

pub(super) fn write(
    overview: &Overview,
    gallery: &Gallery,
    paths: &Paths,
    out: &mut dyn Write,
) -> Result<()> {
    let links = Links::list(overview.snapshot, &paths.page.with_file_name("runs"));
    let page = Page { overview, gallery, links: &links, paths };
    out.write_all(page.document().into_string().as_bytes())?;
    out.write_all(br#"<script type="application/json" id="lines">"#)?;
    lines::write(overview, &links, out)?;
    Ok(writeln!(out, "</script><script>{}</script>", include_str!("report.js"))?)
}

struct Page<'a> {
    overview: &'a Overview<'a>,
    gallery: &'a Gallery,
    links: &'a Links,
    paths: &'a Paths<'a>,
}

impl Page<'_> {
    /// All but the scripts, which follow it. HTML needs no tags around the head and the body.
    fn document(&self) -> Html {
        let Self { overview, gallery, .. } = self;
        let sections = || overview.sections.iter().zip(&gallery.exhibits).enumerate();
        let failures = failures::section(overview, self.links);
        html! {
            (DOCTYPE)
            (Html::from_already_escaped_const(r#"<html lang="en">"#))
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            meta name="viewport" content="width=device-width, initial-scale=1";
            link rel="icon" href="data:,";
            title { (label(&overview.title(), 200)) " · benchmark report" }
            style { (Html::from_already_escaped_const(include_str!("report.css"))) }
            nav {
                @if failures.is_some() { a href="#failures" { "Failures" } }
                @for (index, (section, _)) in sections() {
                    a href={ "#protocol-" (index) } { (label(heading(section), 40)) }
                }
                @if !gallery.histories.is_empty() { a href="#history" { "History" } }
                a href="#rows" { "All rows" }
                @if overview.has_runs() { a href="#provenance" { "Provenance" } }
                button #theme type="button" { "Light / dark" }
            }
            main {
                (self.header())
                @if let Some(failures) = failures { (failures) }
                @for (index, (section, exhibit)) in sections() {
                    section id={ "protocol-" (index) } { (self.protocol(section, exhibit)) }
                }
                @if !gallery.histories.is_empty() {
                    section #history { h2 { "History" } (self.figures(&gallery.histories)) }
                }
                (lines::section(overview, self.paths.table))
                @if overview.has_runs() { (provenance::section(overview.snapshot)) }
            }
        }
    }

    fn header(&self) -> Html {
        let Self { overview, gallery, .. } = self;
        let bounds = [
            first_of(gallery.exhibits.len(), overview.sections.len(), "protocol"),
            (gallery.left_out > 0).then(|| {
                format!("To stay quick, this page leaves out {}.", count(gallery.left_out, "chart"))
            }),
        ];
        html! {
            header {
                h1 { (label(&overview.title(), 200)) }
                p.facts {
                    span { (overview.size()) }
                    @for (status, cases) in &overview.statuses {
                        span.status.(status.as_str()) { (cases) " " (status.as_str()) }
                    }
                    @if overview.gated > 0 {
                        span.status.gate { (overview.gated) " tripped a gate" }
                    }
                    @if let Some(run) = overview.snapshot.runs.first() {
                        span { (provenance::started(run)) }
                        @if let Some(commit) = run.commit() { span { "commit " code { (commit) } } }
                    }
                }
                @for note in overview.notes.iter().chain(bounds.iter().flatten()) { p.note { (note) } }
            }
        }
    }

    fn protocol(&self, section: &Section, exhibit: &Exhibit) -> Html {
        let mut boards = section.boards.iter().zip(&exhibit.boards);
        html! {
            h2 { (heading(section)) }
            @if let Some((board, figures)) = boards.next() {
                (leaderboard::verdict(board))
                (leaderboard::tables(board))
                (self.figures(figures))
            } @else {
                p.aside { "This protocol declares no metric to minimize or maximize, so nothing is ranked." }
            }
            (self.figures(&exhibit.others))
            @for (board, figures) in boards {
                h3 { "By " (board.metric) }
                (leaderboard::verdict(board))
                @if !figures.is_empty() {
                    details {
                        summary { "Leaderboard and figures" }
                        (leaderboard::tables(board))
                        (self.figures(figures))
                    }
                }
            }
        }
    }

    fn figures(&self, figures: &[Figure]) -> Html {
        html! {
            @for run in figures.chunk_by(|a, b| a.is_folded == b.is_folded) {
                @let drawn = html! { div.figures { @for figure in run { (self.figure(figure)) } } };
                @if run[0].is_folded {
                    details { summary { (count(run.len(), "more figure")) } (drawn) }
                } @else {
                    (drawn)
                }
            }
        }
    }

    fn figure(&self, figure: &Figure) -> Html {
        html! {
            figure {
                (Html::from_already_escaped(figure.svg.clone()))
                figcaption {
                    strong { (figure.title) "." } " " (figure.caption) " "
                    a href=([links::beside(self.paths.figures), links::url(&figure.file_name)].join("/")) { "SVG" }
                }
            }
        }
    }
}

fn heading<'a>(section: &'a Section) -> &'a str {
    if section.label.is_empty() { "Results" } else { &section.label }
}
