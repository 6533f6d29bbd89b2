//! The summary that ends a run: plain text of bounded height and width.

mod tradeoff;

use std::collections::HashSet;

use console::{Alignment, Term, measure_text_width, pad_str};

use super::{
    front::Tradeoff,
    overview::{Overview, Section, UNOPTIMISED, by_standing, is_marked, place},
    text::{self, first_of, label, numbers},
};
use crate::{
    model::{Row, Sheet, Status, escape_controls},
    results::{Leaderboard, wording::count},
};

/// The most lines of a table.
const HEIGHT: usize = 16;
/// The most protocols, sentences on further metrics, and notes.
const MOST: usize = 6;
const NAME_LIMIT: usize = 40;
const GUTTER: &str = "  ";

pub(super) fn summary(overview: &Overview) -> String {
    let width = Term::stdout().size_checked().map_or(100, |(_, width)| width.clamp(60, 160).into());
    let mut paragraphs = Vec::new();
    // Without challengers nothing is ranked, so a protocol's variants share one table.
    let groups: Vec<_> = (overview.sections)
        .chunk_by(|a, b| {
            let [a, b] = [a, b].map(|section| &section.first().case);
            a.challenger.is_none() && a.protocol.name == b.protocol.name
        })
        .collect();
    for group in groups.iter().take(MOST) {
        let joined = (group.len() > 1).then(|| Section::join(group));
        let section = joined.as_ref().unwrap_or(&group[0]);
        let primary = section.boards.first().filter(|board| !board.challengers.is_empty());
        let case = &section.first().case;
        let primary = primary.filter(|_| case.challenger.is_some() && case.dataset.is_some());
        let tradeoffs =
            if case.challenger.is_some() { Tradeoff::all_of(section) } else { Vec::new() };
        let tradeoffs = &tradeoffs[..tradeoffs.len().min(MOST)];
        // A metric that is traded off says little alone.
        let is_traded = tradeoffs.iter().flat_map(|it| it.boards).any(|board| board.primary);
        match primary {
            Some(_) if is_traded => {}
            Some(board) => paragraphs.push(scores(board, width)),
            None => paragraphs.push(lines(section, width)),
        }
        paragraphs.extend(tradeoffs.iter().map(|it| tradeoff::points(it, width)));
        if let Some(board) = section.boards.first().filter(|_| case.challenger.is_some()) {
            let first = if is_traded { verdict(board) } else { standings(board) };
            let further = section.boards.iter().skip(1).take(MOST).map(verdict);
            paragraphs.push(first + &further.collect::<String>());
        }
    }
    paragraphs.extend(first_of(MOST, groups.len(), "protocol").map(|note| note + "\n"));
    paragraphs.push(totals(overview));
    paragraphs.join("\n")
}

fn totals(overview: &Overview) -> String {
    let mut text = format!("{}: {}", escape_controls(&overview.title()), overview.size());
    for (status, cases) in &overview.statuses {
        text += &format!(", {} {status}", crate::results::wording::thousands(*cases));
    }
    if overview.gated > 0 {
        text += &format!("; {} tripped a gate", overview.gated);
    }
    text.push('\n');
    let unshown = first_of(MOST, overview.notes.len(), "note");
    for note in overview.notes.iter().take(MOST).chain(&unshown) {
        text += &format!("note: {}\n", escape_controls(note));
    }
    text
}

fn heading(board: &Leaderboard) -> String {
    let remark = match board {
        Leaderboard { unoptimized: true, .. } => format!(" ({UNOPTIMISED})"),
        _ if board.standings.len() > 1 => " (* best)".to_owned(),
        _ => String::new(),
    };
    format!("{}{remark}\n", escape_controls(&board.title()))
}

/// A dataset on each line and a challenger in each column, best first. Columns that do not fit
/// continue below, while the table is short.
fn scores(board: &Leaderboard, width: usize) -> String {
    let (challengers, datasets) = (board.challengers.len(), board.datasets.len());
    let shown = if datasets <= 2 * HEIGHT { datasets } else { HEIGHT / 2 };
    let written = text::scores(board);
    let column = |&challenger: &usize| {
        let cell = |dataset| {
            let mark = if is_marked(board, challenger, dataset) { "*" } else { " " };
            written(challenger, dataset) + mark
        };
        Column::right(&format!("{} ", board.challengers[challenger]), (0..shown).map(cell))
    };
    let most_blocks = if shown < datasets { 1 } else { (2 * HEIGHT / (shown + 2)).max(1) };
    let (order, mut blocks, mut done) = (by_standing(board), Vec::new(), 0);
    while done < challengers && blocks.len() < most_blocks {
        let names =
            Column::left("dataset", board.datasets[..shown].iter().map(|name| name.to_string()));
        let (block, fitted) = table(names, order[done..].iter().map(column), width);
        blocks.push(block);
        done += fitted;
    }
    let bounds = [first_of(done, challengers, "challenger"), first_of(shown, datasets, "dataset")];
    heading(board) + &blocks.join("\n") + &remarks(bounds)
}

/// A line for each row, with what it recorded: for a protocol that has no grid of scores.
fn lines(section: &Section, width: usize) -> String {
    let all = || section.rows().flat_map(|row| row.outcome.sheets().map(move |sheet| (row, sheet)));
    let shown: Vec<_> = all().take(HEIGHT).collect();
    let declared = section.boards.iter().map(|board| &board.metric[..]);
    let recorded = section.columns(100, |_| true);
    let (mut names, mut has_timing) = (Vec::new(), false);
    for name in declared.chain(recorded).chain(section.is_timed().then_some("duration_ms")) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let column = |name: &&str| {
        let cell = |&(row, sheet): &(&Row, &Sheet)| {
            let metric =
                row.outcome.metric(sheet, name).filter(|_| row.outcome.status != Status::NotRun);
            let (value, is_timing) = metric.unwrap_or_default();
            has_timing |= is_timing;
            value.as_f64()
        };
        let values: Vec<_> = shown.iter().map(cell).collect();
        let number = numbers(values.iter().copied().flatten());
        Column::right(name, values.iter().map(|value| value.map_or_else(String::new, number)))
    };
    let cases =
        Column::left("case", shown.iter().map(|&(row, sheet)| line_name(section, row, sheet)));
    let statuses =
        Column::left("status", shown.iter().map(|(row, _)| row.outcome.status.to_string()));
    let (table, fitted) =
        table(cases, [statuses].into_iter().chain(names.iter().map(column)), width);
    let notes = [
        first_of(shown.len(), all().count(), "row"),
        first_of(fitted - 1, names.len(), "column"),
        (has_timing && section.is_unoptimised())
            .then(|| format!("Timings are from an {UNOPTIMISED}.")),
    ];
    format!("{}\n{table}{}", escape_controls(&section.label), remarks(notes))
}

/// The test name with the row's setting, and without the protocol unless that is needed.
fn line_name(section: &Section, row: &Row, sheet: &Sheet) -> String {
    let name = row.case.name() + &sheet.setting_suffix();
    let prefix = format!("{}::", section.label);
    name.strip_prefix(&prefix).unwrap_or(&name).to_owned()
}

fn standings(board: &Leaderboard) -> String {
    let total = board.standings.len();
    if total < 2 {
        return verdict(board);
    }
    let shown = &board.standings[..total.min(HEIGHT)];
    let interval = |challenger| match board.interval(challenger) {
        Some((low, high)) => format!("{low:.2} to {high:.2}"),
        None => String::new(),
    };
    let failures = |n| if n == 0 { String::new() } else { count(n, "dataset") };
    let mut columns = vec![
        Column::left("challenger", shown.iter().map(|s| s.name.to_string())),
        Column::right("mean rank", shown.iter().map(|s| format!("{:.2}", s.mean_rank))),
        Column::right("95% interval", shown.iter().map(|s| interval(s.challenger))),
        Column::right("wins", shown.iter().map(|s| s.wins.to_string())),
        Column::right("ties", shown.iter().map(|s| s.ties.to_string())),
        Column::right("losses", shown.iter().map(|s| s.losses.to_string())),
        Column::right("no result on", shown.iter().map(|s| failures(s.failures))),
    ];
    columns.retain(|column| column.cells[1..].iter().any(|cell| !cell.is_empty()));
    let places = Column::right("#", shown.iter().map(|s| place(board, s.mean_rank).to_string()));
    let (table, _) = table(places, columns.into_iter(), usize::MAX);
    table + &remarks([first_of(HEIGHT, total, "challenger")]) + &verdict(board)
}

fn verdict(board: &Leaderboard) -> String {
    format!("{}\n", escape_controls(&board.verdict()))
}

fn remarks(notes: impl IntoIterator<Item = Option<String>>) -> String {
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    if notes.is_empty() { String::new() } else { format!("{GUTTER}{}\n", notes.join(" ")) }
}

struct Column {
    /// The header first.
    cells: Vec<String>,
    alignment: Alignment,
    width: usize,
}

impl Column {
    fn left(header: &str, cells: impl Iterator<Item = String>) -> Self {
        let whole: Vec<_> = [header.to_owned()].into_iter().chain(cells).collect();
        let cut =
            |limit| -> Vec<_> { whole.iter().map(|it| label(it, limit).into_owned()).collect() };
        let distinct = |cells: &[String]| cells.iter().collect::<HashSet<_>>().len();
        // Names that differ only in their middle keep more of it.
        let cells = Some(cut(NAME_LIMIT)).filter(|cells| distinct(cells) == distinct(&whole));
        let cells = cells.unwrap_or_else(|| cut(3 * NAME_LIMIT));
        let width = cells.iter().map(|cell| measure_text_width(cell)).max().unwrap_or(0);
        Self { cells, alignment: Alignment::Left, width }
    }

    fn right(header: &str, cells: impl Iterator<Item = String>) -> Self {
        Self { alignment: Alignment::Right, ..Self::left(header, cells) }
    }
}

/// Sets `first` and as many of `others` as fit in `width`, at least one, and says how many did.
fn table(first: Column, others: impl Iterator<Item = Column>, width: usize) -> (String, usize) {
    let mut used = GUTTER.len() + first.width;
    let mut columns = vec![first];
    for column in others {
        used += GUTTER.len() + column.width;
        if used > width && columns.len() > 1 {
            break;
        }
        columns.push(column);
    }
    let line = |index: usize| {
        let cell = |column: &Column| {
            [GUTTER, &pad_str(&column.cells[index], column.width, column.alignment, None)].concat()
        };
        format!("{}\n", columns.iter().map(cell).collect::<String>().trim_end())
    };
    ((0..columns[0].cells.len()).map(line).collect(), columns.len() - 1)
}
