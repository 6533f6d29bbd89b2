//! Chooses a file's format, and carries the options for delimited text.

use std::path::Path;

use anyhow::{bail, ensure};

use super::{Contents, Table};
use crate::{
    Result,
    data::{
        arff,
        arrays::MAT_MAGIC,
        delimited, npy,
        source::{self, ZIP_MAGIC},
    },
};

/// Reads a [`Table`] from delimited text whose layout is ambiguous, or is not found by itself.
/// Whatever you leave unset is detected.
///
/// ```no_run
/// # use bench_core::data::Table;
/// let table = Table::reader().skip_lines(60).names(["y", "x"]).read("Norris.dat")?;
/// # Ok::<(), bench_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableReader {
    pub(in crate::data) separator: Option<char>,
    pub(in crate::data) decimal_mark: Option<char>,
    pub(in crate::data) header: Option<bool>,
    pub(in crate::data) skip_lines: Option<usize>,
    pub(in crate::data) skip_footer: Option<usize>,
    pub(in crate::data) keep_blank_rows: Option<bool>,
    names: Option<Vec<String>>,
}

impl TableReader {
    /// What stands between cells. `' '` means any run of spaces and tabs.
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// `'.'` or `','`. The other one may then group thousands, as in `1,234.5`.
    pub fn decimal_mark(self, mark: char) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// Whether the first row names the columns. If not, they are called `"0"`, `"1"` and so on.
    pub fn header(self, present: bool) -> Self {
        Self { header: Some(present), ..self }
    }

    /// How many lines stand above the table.
    pub fn skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: Some(lines), ..self }
    }

    /// How many lines that are not blank stand below the table.
    pub fn skip_footer(self, lines: usize) -> Self {
        Self { skip_footer: Some(lines), ..self }
    }

    /// Whether a row whose cells are all empty is a row of missing values, and not just a gap.
    pub fn keep_blank_rows(self, keep: bool) -> Self {
        Self { keep_blank_rows: Some(keep), ..self }
    }

    /// Names for all the columns of a file without a header. To replace the names that a file has,
    /// also say `header(true)`.
    pub fn names(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        let names = Some(names.into_iter().map(Into::into).collect());
        Self { names, header: self.header.or(Some(false)), ..self }
    }

    /// Reads the file, and records it as an input of the running case.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        source::load(path, |bytes| self.parse(&path.display().to_string(), bytes))
    }

    /// Reads a file's content from memory, such as `include_bytes!` gives. Errors call it `name`.
    pub fn parse(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<Table> {
        let mut contents = self.contents(bytes.into())?;
        if let Some(names) = &self.names {
            let (given, found) = (names.len(), contents.names.len());
            ensure!(given == found, "it has {found} columns, but `names` gives {given}");
            contents.names.clone_from(names);
        }
        Ok(Table::new(name, contents))
    }

    fn contents(&self, bytes: Vec<u8>) -> Result<Contents> {
        let starts = |magic| bytes.starts_with(magic);
        if starts(b"PAR1") && bytes.contains(&0) {
            return with_feature!("parquet", crate::data::parquet::parse(bytes));
        }
        if starts(npy::MAGIC) || starts(MAT_MAGIC) && bytes.contains(&0) {
            bail!("it holds arrays, not a table; read it with `Arrays::read`");
        }
        if starts(ZIP_MAGIC) || starts(b"\xd0\xcf\x11\xe0") {
            bail!(
                "it is a workbook or a zip archive; save a sheet as CSV, unpack an archive, or read \
                 an .npz file with `Arrays::read`"
            );
        }
        let text = source::decode(bytes)?;
        if arff::is_arff(&text) { arff::parse(&text) } else { delimited::parse(text, self) }
    }
}
