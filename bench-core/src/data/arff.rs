//! Weka's ARFF, dense and sparse.

use std::borrow::Cow;

use anyhow::{Context, anyhow, bail, ensure};

use super::{
    number,
    source::{self, excerpt, listing},
    table::{Column, Contents, Dictionary, Storage},
};
use crate::Result;

/// Whether the text opens as an ARFF header does.
pub(super) fn is_arff(text: &str) -> bool {
    let keyword = lines(text).next().and_then(|(_, line)| line.split_whitespace().next());
    let is = |word: &str| keyword.is_some_and(|keyword| keyword.eq_ignore_ascii_case(word));
    is("@relation") || is("@attribute")
}

/// The numbered lines that are neither blank nor comments.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let lines =
        text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    (1..).zip(lines.map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

pub(super) fn parse(text: &str) -> Result<Contents> {
    let mut lines = lines(text);
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    loop {
        let (number, line) = lines.next().context("its header has no @data line")?;
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match &*keyword.to_ascii_lowercase() {
            "@relation" => {}
            "@attribute" => {
                let (name, column) = attribute(rest).with_context(|| format!("line {number}"))?;
                names.push(name);
                columns.push(column);
                source::check_shape(0, columns.len())?;
            }
            "@data" => break,
            _ => bail!("line {number}: expected @attribute or @data, not {}", excerpt(line)),
        }
    }
    ensure!(!columns.is_empty(), "it declares no @attribute");

    let rows = lines.clone().count();
    source::check_shape(rows, columns.len())?;
    columns.iter_mut().for_each(|column| fill_with_defaults(column, rows));
    let mut sheet = Sheet { names, columns };
    let mut numbers = Vec::with_capacity(rows);
    for (row, (number, line)) in lines.enumerate() {
        sheet.read_row(row, Cursor(line)).with_context(|| format!("line {number}"))?;
        numbers.push(number);
    }
    let Sheet { names, columns } = sheet;
    Ok(Contents { names, columns, rows, storage: Storage::Lines(numbers) })
}

fn attribute(declaration: &str) -> Result<(String, Column)> {
    let mut cursor = Cursor(declaration);
    let name = cursor.value(&[' ', '\t', '{'])?.context("the attribute has no name")?.into_owned();
    if cursor.eat('{') {
        let mut levels = Dictionary::default();
        while !cursor.eat('}') {
            ensure!(!cursor.0.is_empty(), "the values of {} lack their closing }}", excerpt(&name));
            if let Some(level) = cursor.value(&[',', '}'])? {
                levels.declare(&level);
            }
            cursor.eat(',');
        }
        return Ok((name, Column::Nominal(levels)));
    }
    let kind = cursor.value(&[' ', '\t', '['])?.unwrap_or_default();
    match &*kind.to_ascii_lowercase() {
        "numeric" | "real" | "integer" => Ok((name, Column::Numbers(Vec::new()))),
        "string" | "date" => Ok((name, Column::Text(Dictionary::default()))),
        _ => bail!(
            "{} has the type {}; use numeric, string, date or a list of values in braces",
            excerpt(&name),
            excerpt(&kind)
        ),
    }
}

/// What a sparse row leaves out is zero, or the first declared value.
fn fill_with_defaults(column: &mut Column, rows: usize) {
    match column {
        Column::Numbers(values) => *values = vec![0.0; rows],
        Column::Nominal(nominal) => nominal.codes = vec![nominal.levels.first().map(|_| 0); rows],
        Column::Text(text) => text.codes = vec![None; rows],
        Column::Written(_) => {}
    }
}

struct Sheet {
    names: Vec<String>,
    columns: Vec<Column>,
}

impl Sheet {
    fn read_row(&mut self, row: usize, mut cursor: Cursor) -> Result<()> {
        let width = self.columns.len();
        if cursor.eat('{') {
            let mut seen = Vec::new();
            while !cursor.eat('}') {
                ensure!(!cursor.0.is_empty(), "the sparse row lacks its closing }}");
                let index = cursor.value(&[' ', '\t', ',', '}'])?.unwrap_or_default();
                let at = index.parse().ok().filter(|&at| at < width).with_context(|| {
                    format!("{} is no attribute's index, from 0 to {}", excerpt(&index), width - 1)
                })?;
                self.set(row, at, cursor.value(&[',', '}'])?)?;
                seen.push(at);
                cursor.eat(',');
            }
            seen.sort_unstable();
            if let Some(pair) = seen.windows(2).find(|pair| pair[0] == pair[1]) {
                bail!("the sparse row gives index {} twice", pair[0]);
            }
        } else {
            let has_commas = cursor.0.contains(',') || width == 1;
            let ends: &[char] = if has_commas { &[','] } else { &[' ', '\t'] };
            for at in 0..width {
                let has_value =
                    at == 0 || if has_commas { cursor.eat(',') } else { !cursor.is_done() };
                ensure!(has_value, "the row has {at} values, but the header declares {width}");
                self.set(row, at, cursor.value(ends)?)?;
            }
        }
        cursor.eat(',');
        ensure!(!cursor.eat('{'), "the row has a weight in braces, which a table cannot hold");
        ensure!(
            cursor.is_done(),
            "the row goes on after the {width} values that the header declares: {}",
            excerpt(cursor.0)
        );
        Ok(())
    }

    fn set(&mut self, row: usize, at: usize, value: Option<Cow<str>>) -> Result<()> {
        let name = &self.names[at];
        let refuse =
            |value, why: &str| anyhow!("column {}: {} {why}", excerpt(name), excerpt(value));
        match (&mut self.columns[at], value.as_deref()) {
            (Column::Numbers(values), value) => {
                let value = value.unwrap_or_default();
                values[row] =
                    number::parse(value).ok_or_else(|| refuse(value, "is not a number"))?;
            }
            (Column::Nominal(nominal), Some(value)) => {
                nominal.codes[row] = Some(nominal.find(value).ok_or_else(|| {
                    refuse(value, &format!("is none of the declared {}", listing(&nominal.levels)))
                })?);
            }
            (Column::Text(text), Some(value)) => text.codes[row] = Some(text.declare(value)),
            (Column::Nominal(column) | Column::Text(column), None) => column.codes[row] = None,
            (Column::Written(_), _) => {}
        }
        Ok(())
    }
}

/// The unread part of a line.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn eat(&mut self, sign: char) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.strip_prefix(sign).inspect(|rest| self.0 = rest).is_some()
    }

    fn is_done(&self) -> bool {
        matches!(self.0.trim_ascii_start().as_bytes().first(), None | Some(b'%'))
    }

    /// A quoted value, or a bare one up to one of `ends` or a comment. `None` is a missing value: a
    /// bare `?`, or nothing.
    fn value(&mut self, ends: &[char]) -> Result<Option<Cow<'a, str>>> {
        if let Some(quote) = ['\'', '"'].into_iter().find(|&quote| self.eat(quote)) {
            return self.quoted(quote).map(|value| Some(value.into()));
        }
        let mut end = self.0.find(ends).unwrap_or(self.0.len());
        let bytes = &self.0.as_bytes()[..end];
        end = bytes.windows(2).position(|pair| matches!(pair, b" %" | b"\t%")).unwrap_or(end);
        let (value, rest) = self.0.split_at(end);
        self.0 = rest;
        Ok(Some(value.trim_ascii_end()).filter(|value| !matches!(*value, "" | "?")).map(Cow::from))
    }

    fn quoted(&mut self, quote: char) -> Result<String> {
        let (mut value, mut signs) = (String::new(), self.0.chars());
        while let Some(sign) = signs.next() {
            match sign {
                _ if sign == quote => {
                    self.0 = signs.as_str();
                    return Ok(value);
                }
                '\\' => match signs.next() {
                    Some('n') => value.push('\n'),
                    Some('r') => value.push('\r'),
                    Some('t') => value.push('\t'),
                    Some(escaped @ ('\\' | '\'' | '"' | '%')) => value.push(escaped),
                    other => value.extend([Some('\\'), other].into_iter().flatten()),
                },
                _ => value.push(sign),
            }
        }
        bail!("the quote before {} is never closed", excerpt(self.0))
    }
}
