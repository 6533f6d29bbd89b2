//! Finds a column by name or position.

use anyhow::{anyhow, bail, ensure};

use super::Table;
use crate::{
    Result,
    data::source::{excerpt, listing},
};

/// A column's name, or its position from 0.
///
/// A name that no column has exactly also finds the one column that differs from it only in letter
/// case, spaces, `_` and `-`.
pub trait ColumnKey {
    /// The column's position in `table`.
    fn position(&self, table: &Table) -> Result<usize>;
}

impl ColumnKey for usize {
    fn position(&self, table: &Table) -> Result<usize> {
        let (name, width) = (&table.name, table.names().len());
        ensure!(*self < width, "{name} has no column {self}: it has {width}, counted from 0");
        Ok(*self)
    }
}

impl ColumnKey for str {
    fn position(&self, table: &Table) -> Result<usize> {
        let positions = table.positions.get(self).cloned().unwrap_or_else(|| {
            let names = table.contents.names.iter().enumerate();
            names.filter(|(_, name)| resembles(name, self)).map(|(position, _)| position).collect()
        });
        match positions[..] {
            [position] => Ok(position),
            [] => Err(anyhow!(
                "{} has no column {}; its columns are {}{}",
                table.name,
                excerpt(self),
                listing(table.names()),
                header_hint(table, self).unwrap_or_default(),
            )),
            _ => bail!(
                "{} has several columns called {}, at positions {positions:?}; rename one, or ask \
                 by position",
                table.name,
                excerpt(self),
            ),
        }
    }
}

impl ColumnKey for String {
    fn position(&self, table: &Table) -> Result<usize> {
        self.as_str().position(table)
    }
}

impl<T: ColumnKey + ?Sized> ColumnKey for &T {
    fn position(&self, table: &Table) -> Result<usize> {
        T::position(self, table)
    }
}

/// Whether two names differ at most in letter case, spaces, `_` and `-`.
pub(crate) fn resembles(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        let is_gap = |sign: char| sign.is_whitespace() || sign == '_' || sign == '-';
        name.chars().filter(move |&sign| !is_gap(sign)).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// Advice for a file whose real header was read as one of the first rows.
fn header_hint(table: &Table, name: &str) -> Option<String> {
    let holds_name =
        |&row: &usize| (0..table.names().len()).any(|at| resembles(&table.cell(row, at), name));
    let line =
        table.line((0..table.len().min(20)).find(holds_name).filter(|_| !name.is_empty())?)?;
    Some(format!(
        ". Line {line} holds that name: if it is the header, use \
         `Table::reader().skip_lines({}).header(true)`",
        line - 1
    ))
}
