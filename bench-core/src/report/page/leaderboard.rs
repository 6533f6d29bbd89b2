//! A board's verdict, standings and tests.

use maud::{Html, html};

use crate::{
    report::{
        overview::place,
        text::{better, first_of, number},
    },
    results::{Leaderboard, Standing},
};

const MOST_STANDINGS: usize = 100;
/// The pairwise tests cost a sort of the datasets for each pair, so larger boards go without.
const MOST_PAIRS: usize = 66;
const MOST_DIFFERENCES: usize = 10_000;

pub(super) fn verdict(board: &Leaderboard) -> Html {
    html! { p.verdict { (board.verdict()) } }
}

pub(super) fn tables(board: &Leaderboard) -> Html {
    let standings = &board.standings;
    let has_failures = standings.iter().any(|standing| standing.failures > 0);
    html! {
        @if standings.len() > 1 {
            div.scroll {
                table.leaderboard {
                    thead { tr {
                        th.number { "#" }
                        th { "Challenger" }
                        th.number { "Mean rank" }
                        th colspan="2" { "95% interval" }
                        @for name in ["Wins", "Ties", "Losses"] { th.number { (name) } }
                        @if has_failures { th.number { "No result" } }
                    } }
                    tbody {
                        @for standing in standings.iter().take(MOST_STANDINGS) {
                            (line(board, standing, has_failures))
                        }
                    }
                }
            }
            p.aside {
                "Ranked by " (board.metric) " (" (better(board.direction)) "). "
                "Wins, ties and losses count each rival on each dataset. "
                @if has_failures { "A challenger ranks last on the datasets where it has no result. " }
                @if let Some(bound) = first_of(MOST_STANDINGS, standings.len(), "challenger") { (bound) }
            }
            (tests(board))
        }
    }
}

fn line(board: &Leaderboard, standing: &Standing, has_failures: bool) -> Html {
    let interval = board.interval(standing.challenger);
    let percent = |rank: f64| 100.0 * (rank - 1.0) / (board.standings.len() - 1) as f64;
    let (low, high) = interval.unwrap_or((standing.mean_rank, standing.mean_rank));
    let [low, mean, high] = [low, standing.mean_rank, high].map(percent);
    let place = place(board, standing.mean_rank);
    html! {
        tr.first[place == 1 && standing.wins > 0] {
            td.number { (place) }
            td { (&*standing.name) }
            td.number { (format!("{:.2}", standing.mean_rank)) }
            td { @if let Some((low, high)) = interval { (format!("{low:.2} to {high:.2}")) } }
            td { div.interval style=(format!("--low:{low:.1}%;--mean:{mean:.1}%;--high:{high:.1}%")) {} }
            @for times in [standing.wins, standing.ties, standing.losses] { td.number { (times) } }
            @if has_failures { td.number { (standing.failures) } }
        }
    }
}

fn tests(board: &Leaderboard) -> Html {
    let challengers = board.standings.len();
    let pairs = challengers * (challengers - 1) / 2;
    html! {
        @if let Some(friedman) = board.friedman {
            details {
                summary { "Statistical tests" }
                // For two challengers, the verdict rests on Wilcoxon's test alone.
                @if challengers > 2 { p {
                    "Friedman χ² = " (number(friedman.chi2)) ", p = " (number(friedman.p)) ". "
                    "Iman-Davenport F = " (number(friedman.f)) ", p = " (number(friedman.f_p)) "."
                } }
                @if pairs <= MOST_PAIRS && pairs * board.ranked.len() <= MOST_DIFFERENCES {
                    (pairwise(board))
                } @else {
                    p.aside { "For the pairwise tests of a table this large, run " code { "cargo bench-results rank --format json" } "." }
                }
            }
        }
    }
}

fn pairwise(board: &Leaderboard) -> Html {
    html! {
        div.scroll {
            table {
                thead { tr {
                    th { "Challenger" }
                    th { "Rival" }
                    @for name in ["Wins", "Ties", "Losses", "Wilcoxon p", "Holm p"] { th.number { (name) } }
                } }
                tbody {
                    @for pair in board.pairs() {
                        tr {
                            @for side in [pair.a, pair.b] { td { (&*board.challengers[side]) } }
                            @for times in [pair.wins, pair.ties, pair.losses] { td.number { (times) } }
                            @for p in [pair.p, pair.holm_p] { td.number { (number(p)) } }
                        }
                    }
                }
            }
        }
    }
}
