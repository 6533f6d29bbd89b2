//! CSV, TSV and their relatives, as people really save them.

mod grid;
mod layout;
mod record;
mod rows;
mod scan;

use anyhow::{bail, ensure};

pub(super) use grid::Grid;
use layout::Layout;
use rows::Rows;
use scan::Separator;

use super::{
    TableReader,
    number::Mark,
    source::{excerpt, line_breaks},
    table::{Column, Contents, Storage},
};
use crate::Result;

pub(super) fn parse(text: String, options: &TableReader) -> Result<Contents> {
    let mut end = text.len();
    for _ in 0..options.skip_footer.unwrap_or(0).min(end) {
        end = text[..end].trim_end().rfind(['\n', '\r']).map_or(0, |at| at + 1);
    }
    let layout = Layout::find(&text[..end], options)?;
    let rows = Rows::read(&text[..end], &layout, options.keep_blank_rows == Some(true))?;
    if let (1, None, Some(blank)) = (layout.width, options.keep_blank_rows, rows.first_blank) {
        ensure!(
            rows.starts.last().is_none_or(|&last| last < blank),
            "line {} is empty, which in a single column could be a missing value or no row at all; \
             say which with `Table::reader().keep_blank_rows(true)` or `.keep_blank_rows(false)`",
            1 + line_breaks(&text.as_bytes()[..blank]),
        );
    }
    let grid = Grid::new(text, layout.separator, decimal_mark(options)?, rows);
    if options.skip_footer.is_none() {
        refuse_totals(&grid, layout.width)?;
    }
    let names = layout.names.unwrap_or_else(|| {
        let last = layout.width - 1;
        let trails = last > 0 && (0..grid.len()).all(|row| grid.cell(row, last).is_empty());
        (0..layout.width - usize::from(trails)).map(|position| position.to_string()).collect()
    });
    let columns = (0..names.len()).map(Column::Written).collect();
    Ok(Contents { names, columns, rows: grid.len(), storage: Storage::Grid(Box::new(grid)) })
}

fn separator(options: &TableReader) -> Result<Option<Separator>> {
    Ok(match options.separator {
        None => None,
        Some(' ') => Some(Separator::Spaces),
        Some(sign) if sign == '\t' || sign.is_ascii_punctuation() && !"\".+-".contains(sign) => {
            Some(Separator::Byte(sign as u8))
        }
        Some(other) => bail!("{other:?} cannot be a separator; use a tab, a space or punctuation"),
    })
}

fn decimal_mark(options: &TableReader) -> Result<Option<Mark>> {
    Ok(match options.decimal_mark {
        None => None,
        Some('.') => Some(Mark::Point),
        Some(',') => Some(Mark::Comma),
        Some(other) => bail!("{other:?} cannot be a decimal mark; use '.' or ','"),
    })
}

/// A spreadsheet's row of totals would pass for one more, very large, observation.
fn refuse_totals(grid: &Grid, width: usize) -> Result<()> {
    let Some(last @ 2..) = grid.len().checked_sub(1) else { return Ok(()) };
    let label = grid.cell(last, 0);
    let word = label.trim_end_matches(':').to_lowercase();
    let adds_up = |column| {
        grid.numbers(column).is_ok_and(|values| {
            let sum: f64 = values[..last].iter().filter(|value| !value.is_nan()).sum();
            (sum - values[last]).abs() < 1e-3 * sum.abs()
        })
    };
    ensure!(
        !(["total", "totals", "grand total", "sum"].contains(&&*word) && (1..width).any(adds_up)),
        "line {} ({}) holds the totals of the rows above it; leave it out with \
         `Table::reader().skip_footer(1)`, or keep it with `.skip_footer(0)`",
        grid.line(last),
        excerpt(&label),
    );
    Ok(())
}
