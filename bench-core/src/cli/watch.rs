//! `watch`: test what a notebook printed against what it printed before.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::SystemTime,
};

use anyhow::ensure;

use super::print;
use crate::{
    Result,
    gate::{Log, Rule, Source, Verdict, notebook},
    model::BASELINES_FOLDER,
    os,
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// An executed Jupyter notebook
    notebook: PathBuf,
    /// The tag of the cells to read; a cell with `TAG:NAME` gives its numbers that name
    #[arg(long, default_value = "watch")]
    tag: String,
    /// The name of the history, for notebooks that are saved under a new name each time
    /// [default: the notebook's]
    #[arg(long)]
    name: Option<String>,
    /// What this execution is of, such as `2027-W03`; a date has one value, which only --accept replaces
    #[arg(long)]
    date: Option<String>,
    /// Start each history that trips again from this value
    #[arg(long)]
    accept: bool,
    /// The folder of the history [default: baselines/notebooks beside the notebook]
    #[arg(long, value_name = "DIR", env = "BENCH_HISTORY")]
    history: Option<PathBuf>,
    /// How many standard deviations a value may lie from its mean
    #[arg(long, value_name = "K", env = "BENCH_WATCH_SIGMAS", default_value_t = Rule::default().sigmas)]
    watch_sigmas: f64,
    /// Do not widen the band of a short history
    #[arg(long, env = "BENCH_WATCH_PLAIN", value_parser = clap::builder::BoolishValueParser::new())]
    watch_plain: bool,
    /// Test a value against only this many of its latest values
    #[arg(long, value_name = "N", env = "BENCH_WATCH_WINDOW")]
    watch_window: Option<usize>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let rule =
        Rule { sigmas: args.watch_sigmas, is_plain: args.watch_plain, window: args.watch_window };
    ensure!(rule.sigmas.is_finite() && rule.sigmas > 0.0, "--watch-sigmas: give a number above 0");
    ensure!(rule.window.is_none_or(|window| window >= 2), "--watch-window: give at least 2");
    let notebook::Printed { readings, source } = notebook::read(&args.notebook, &args.tag)?;
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let source = args.date.as_deref().map_or(Source { time, ..source }, Source::dated);

    let mut log = Log::at(history_path(&args)?);
    let verdicts = log.update(|log| {
        let observe = |reading: (_, _)| {
            let name = format!("{}", reading.0);
            (name, log.observe(reading, &source, &|_| false, rule, args.accept))
        };
        readings.into_iter().map(observe).collect::<Vec<_>>()
    })?;
    for (name, verdict) in &verdicts {
        let mark = if verdict.fails() { "FAILED" } else { "ok" };
        print(format!("{mark:<6} {name} {}", verdict.remark().unwrap_or_default()))?;
    }
    print(format!("history: {}", log.path().display()))?;
    let has_tripped = verdicts.iter().any(|(_, verdict)| verdict.fails());
    let is_sound = !verdicts.iter().any(|(_, verdict)| matches!(verdict, Verdict::Unsound(_)));
    if has_tripped && is_sound {
        let words = std::env::args_os().skip_while(|word| word != "watch");
        let words: Vec<_> =
            words.map(|word| os::quote(&word.to_string_lossy()).to_string()).collect();
        print(format!(
            "if that is right, accept it: cargo bench-results {} --accept",
            words.join(" ")
        ))?;
    }
    Ok(ExitCode::from(u8::from(has_tripped)))
}

fn history_path(args: &Args) -> Result<PathBuf> {
    let own = args.notebook.file_stem().unwrap_or_default().to_string_lossy();
    let name = args.name.as_deref().unwrap_or(&own);
    ensure!(
        Path::new(name).file_name().is_some_and(|it| it == name),
        "--name: give a plain file name"
    );
    let beside = || args.notebook.with_file_name(BASELINES_FOLDER).join("notebooks");
    Ok(args.history.clone().unwrap_or_else(beside).join(format!("{name}.jsonl")))
}
