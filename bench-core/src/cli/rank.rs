//! `rank`: the leaderboards of a table.

use std::process::ExitCode;

use anyhow::{bail, ensure};

use super::{
    print,
    source::{Input, noted},
};
use crate::{
    Result,
    results::{Leaderboard, Markup, leaderboards},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// `json` gives one object, or a list of them where there are several leaderboards
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Only the leaderboards of this metric
    #[arg(long)]
    metric: Option<String>,
    /// Only the leaderboards of this protocol, by its label
    #[arg(long)]
    protocol: Option<String>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Latex,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (source, schema) = args.input.find()?;
    let is_wanted = |board: &Leaderboard| {
        args.metric.as_ref().is_none_or(|metric| *metric == board.metric)
            && args.protocol.as_ref().is_none_or(|protocol| *protocol == board.protocol)
    };
    let all = leaderboards(&noted(source.snapshot(&schema, false)?));
    ensure!(
        !all.is_empty(),
        "there is nothing to rank: the table has no rows, or its protocols declare no metric, which \
         --maximize or --minimize can name"
    );
    let (boards, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_wanted);
    let titles = || others.iter().map(Leaderboard::title).collect::<Vec<_>>().join("; ");
    if boards.is_empty() {
        let is_undeclared = |name: &&str| others.iter().all(|board| board.metric != *name);
        let advice = args.metric.as_deref().filter(is_undeclared).map(|name| {
            let name = shlex::try_quote(name).unwrap_or_default();
            format!("\nto rank by another column, pass `--minimize {name}` or `--maximize {name}`")
        });
        bail!(
            "there is no such leaderboard; there are: {}{}",
            titles(),
            advice.unwrap_or_default()
        );
    }
    print(match (args.format, &boards[..]) {
        (Format::Json, [only]) => serde_json::to_string_pretty(only)?,
        (Format::Json, _) => serde_json::to_string_pretty(&boards)?,
        (Format::Text, _) => render(&boards, Markup::Terminal),
        (Format::Markdown, _) => render(&boards, Markup::Markdown),
        (Format::Latex, _) => render(&boards, Markup::Latex),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Each board under its title.
pub(super) fn render(boards: &[Leaderboard], markup: Markup) -> String {
    let section = |board: &Leaderboard| {
        let title = Markup::Terminal.text(&board.title());
        match markup {
            Markup::Terminal => format!("{title}\n\n{board}"),
            Markup::Markdown => format!("### {}\n\n{}", markup.text(&title), board.to_markdown()),
            Markup::Latex => format!("% {title}\n{}", board.to_latex()),
        }
    };
    boards.iter().map(section).collect::<Vec<_>>().join("\n")
}
