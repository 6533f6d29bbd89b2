//! `export`: a table in another format.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};

use super::{
    rank,
    show::Selection,
    source::{Input, Source, noted},
    tell, write_out,
};
use crate::{
    Result,
    model::columns,
    results::{
        Format, Leaderboard, Markup, Results, Schema, Update, leaderboards,
        wording::{count, list},
    },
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
    let whole = source.results(&schema)?;
    if let Some(path) = &args.update {
        let updated = update(path, &whole, &args.selection, &schema);
        updated.with_context(|| format!("cannot update {}", path.display()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let format = match (args.format, &args.output) {
        (Some(format), _) => format,
        (None, Some(path)) => Format::of(path)?,
        (None, None) => Format::Csv,
    };
    let markup = match format {
        Format::Markdown => Some(Markup::Markdown),
        Format::Latex => Some(Markup::Latex),
        _ => None,
    };
    let has_boards = || source.is_stored() || whole.has_metrics(&schema);
    let boards = match markup.filter(|_| args.selection.is_everything() && has_boards()) {
        Some(markup) => rank::render(&boards_of(&source, &schema)?, markup),
        None => String::new(),
    };
    let table = match args.output.is_some() && markup.is_none() {
        true => for_file(&whole, &args.selection)?,
        false => args.selection.of(&whole)?,
    };
    let write = |out: &mut dyn Write| match &*boards {
        "" => table.write(format, out),
        boards => Ok(out.write_all(boards.as_bytes())?),
    };
    match &args.output {
        Some(path) => crate::os::replace_with(path, write)?,
        None => write_out(write)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The chosen part, which still says which table it is of, so that no update mixes two.
fn for_file(whole: &Results, selection: &Selection) -> Result<Results> {
    let (rows, chosen) = (selection.rows_of(whole)?, selection.of(whole)?);
    let is_lost = |name: &&str| *name == columns::TABLE && chosen.column(name).is_err();
    rows.select(chosen.names().chain(rows.names().filter(is_lost)))
}

/// The boards that `rank` prints. The notes on stored rows have been passed on with the table.
fn boards_of(source: &Source, schema: &Schema) -> Result<Vec<Leaderboard>> {
    let snapshot = source.snapshot(schema, false)?;
    Ok(leaderboards(&if matches!(source, Source::File(_)) { noted(snapshot) } else { snapshot }))
}

fn update(path: &Path, whole: &Results, selection: &Selection, schema: &Schema) -> Result<()> {
    let (file, note) = (path.display(), |text: String| tell("note", &text));
    ensure!(!schema.is_wide(), "--update needs a row for each value, so leave out --wide");
    if !path.try_exists()? {
        let table = for_file(whole, selection)?;
        table.save(path)?;
        note(format!("there was no {file}, so it is new, with {}", count(table.len(), "row")));
        return Ok(());
    }
    let committed = schema.read_labels(path)?;
    let Update { mut table, outdated, dropped, cleared } =
        committed.update_from(&selection.rows_of(whole)?, whole, schema)?;
    let chosen = selection.of(whole)?;
    let is_kept = |name: &&str| committed.names().chain(chosen.names()).any(|it| it == *name);
    table = table.select(table.names().filter(is_kept))?;

    if outdated > 0 {
        note(format!("left out {} from an earlier run than {file} has", count(outdated, "row")));
    }
    if !dropped.is_empty() {
        let (rows, names) = (count(dropped.len(), "row"), list(&dropped));
        note(format!("dropped {rows} of settings that the rerun did not reach: {names}"));
    }
    if !cleared.is_empty() {
        note(format!("the rerun rows have no {}, so those cells are empty now", list(&cleared)));
    }
    let unknown = committed.cases_unknown_to(whole);
    if !unknown.is_empty() {
        let (cases, names) = (count(unknown.len(), "case"), list(&unknown));
        note(format!("kept {cases} that the suite lacks; delete any that is gone: {names}"));
    }
    if table == committed {
        note(format!("{file} is unchanged"));
        return Ok(());
    }
    schema.save_labels(&table, path)?;
    note(format!("updated {file}, which has {}", count(table.len(), "row")));
    Ok(())
}
