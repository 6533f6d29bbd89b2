//! `export`: a table in another format.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;

use super::{rank, show::Selection, source::Input, tell, write_out};
use crate::{
    Result,
    results::{Format, Markup, Results, Schema, wording::count},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Markdown and LaTeX give the leaderboards, with the best in bold, unless rows or columns are
    /// chosen [default: by the file's extension, or else csv]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Replace the rerun rows of this table, and keep all its others
    #[arg(long, value_name = "FILE", conflicts_with_all = ["output", "format"])]
    update: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (source, schema) = args.input.find()?;
    let table = args.selection.of(&source, &schema)?;
    if let Some(path) = &args.update {
        return update(path, &table).map(|()| ExitCode::SUCCESS);
    }
    let format = match (args.format, &args.output) {
        (Some(format), _) => format,
        (None, Some(path)) => Format::of(path)?,
        (None, None) => Format::Csv,
    };
    let as_leaderboards = args.selection.is_everything() && table.has_metrics(&schema);
    let write = |out: &mut dyn Write| match format {
        Format::Markdown if as_leaderboards => write_boards(&table, &schema, Markup::Markdown, out),
        Format::Latex if as_leaderboards => write_boards(&table, &schema, Markup::Latex, out),
        _ => table.write(format, out),
    };
    match &args.output {
        Some(path) => crate::os::replace_with(path, write)?,
        None => write_out(write)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn write_boards(of: &Results, schema: &Schema, markup: Markup, out: &mut dyn Write) -> Result<()> {
    let declared = of.leaderboards().ok().filter(|_| schema.is_default());
    let boards = declared.map_or_else(|| of.rank(schema), Ok)?;
    Ok(out.write_all(rank::render(&boards, markup).as_bytes())?)
}

fn update(path: &Path, newer: &Results) -> Result<()> {
    if !path.try_exists()? {
        return newer.save(path);
    }
    let committed = Results::read(path)?;
    let updated =
        committed.update(newer).with_context(|| format!("cannot update {}", path.display()))?;
    if updated == committed {
        tell("note", &format!("{} is up to date", path.display()));
        return Ok(());
    }
    updated.save(path)?;
    tell("note", &format!("updated {}, which has {}", path.display(), count(updated.len(), "row")));
    Ok(())
}
