//! The table of all rows: an empty frame, and the data that `report.js` pages through.
//!
//! The data is JSON: `{"columns": [...], "lines": [[column, value, column, value...]...]}`. A line
//! gives only the cells that differ from the line above. The last two columns are the row's links,
//! as pairs of text and address, and whether it comes from an older build.

use std::{fmt::Write as _, io::Write, path::Path, sync::Arc};

use anyhow::Result;
use maud::{Html, html};

use super::links::{self, Links};
use crate::{
    model::{Value, columns},
    report::{overview::Overview, text::excerpt},
    results::{Field, Layout},
};

/// Beyond these, a browser is slow to open the page. Failures may add a tenth.
const MOST_LINES: usize = 200_000;
const MOST_CELLS: usize = 6_000_000;
const MOST_CHARACTERS: usize = 300;

/// The page spells the test name as its parts, and says itself which timings not to trust.
const REDUNDANT: [&str; 3] = ["case", columns::TABLE, columns::TIMINGS];
/// What another tool's table does not tell.
const OF_RUNS: [&str; 6] = ["repeat", "seed", "duration_ms", "run", "commit", "optimized"];

pub(super) fn section(overview: &Overview, table: Option<&Path>) -> Html {
    html! {
        section #rows {
            h2 { "All rows" }
            div.controls {
                input #filter type="search" placeholder="Filter by any text" aria-label="Filter";
                select #status aria-label="Status" {
                    option value="" { "any status" }
                    @for (status, _) in &overview.statuses { option { (status.as_str()) } }
                }
                label { input #every-column type="checkbox"; " every column" }
                span #shown role="status" {}
                button #previous type="button" { "Previous" }
                button #next type="button" { "Next" }
            }
            div.scroll { table #table { thead {} tbody {} } }
            p.aside {
                noscript { "This table needs JavaScript. " }
                span #bound {}
                "Failures and gate findings come first. Choose a heading to sort, and point at a number for all its digits."
                @if let Some(table) = table {
                    " The whole table is in " a href=(links::beside(table)) { "the CSV file" } "."
                }
            }
        }
    }
}

pub(super) fn write(overview: &Overview, links: &Links, out: &mut dyn Write) -> Result<()> {
    let layout = Layout::of(overview.snapshot);
    let is_kept = |name: &str| {
        !REDUNDANT.contains(&name) && (overview.has_runs() || !OF_RUNS.contains(&name))
    };
    let kept: Vec<_> = (0..layout.names().len()).filter(|&i| is_kept(&layout.names()[i])).collect();
    let mut json = Json(String::from(r#"{"columns":["#));
    for &index in &kept {
        json.text(&layout.names()[index]);
        json.0.push(',');
    }
    json.0.push_str(r#""links","older build"],"lines":["#);

    let most = MOST_LINES.min(MOST_CELLS / kept.len());
    let newest = overview.snapshot.runs.first().map(|run| &run.build.fingerprint);
    let mut above: Vec<_> = kept.iter().map(|_| Above::Value(Value::Missing)).collect();
    let (mut total, mut written) = (0, 0);
    let (mut had_links, mut run) = (false, std::ptr::null());
    layout.for_each_line(|row, sheet, fields| {
        total += 1;
        let is_urgent = || !row.outcome.status.is_ok() || sheet.gate.is_some();
        if written >= most && !(written < most + most / 10 && is_urgent()) {
            return Ok(());
        }
        written += 1;
        json.0.push('[');
        for (column, above) in above.iter_mut().enumerate() {
            if above.update(fields[kept[column]]) {
                write!(json.0, "{column},")?;
                json.field(fields[kept[column]])?;
                json.0.push(',');
            }
        }
        let links = links.of(row, sheet);
        if std::mem::replace(&mut had_links, !links.is_empty()) || had_links {
            write!(json.0, "{},[", kept.len())?;
            for text in links.iter().flat_map(|(text, address)| [*text, address]) {
                json.text(text);
                json.0.push(',');
            }
            json.close("],");
        }
        if std::mem::replace(&mut run, Arc::as_ptr(&row.run)) != run {
            let is_older = newest.is_some_and(|newest| *newest != row.run.build.fingerprint);
            write!(json.0, "{},{is_older},", kept.len() + 1)?;
        }
        json.close("],");
        if json.0.len() > 1 << 16 {
            // The comma stays, for `close` to remove after the last line.
            out.write_all(json.0.drain(..json.0.len() - 1).as_str().as_bytes())?;
        }
        Ok(())
    })?;
    json.close("]");
    Ok(write!(out, r#"{},"total":{total}}}"#, json.0)?)
}

/// The cell in the line above.
enum Above {
    Text(String),
    Value(Value),
}

impl Above {
    /// Takes the next line's cell, and says whether it differs.
    fn update(&mut self, field: Field) -> bool {
        match (&mut *self, field) {
            (Self::Text(old), Field::Text(new)) if old.as_str() == new => return false,
            (Self::Value(old), Field::Value(new)) if *old == *new => return false,
            (Self::Text(old), Field::Text(new)) => {
                old.clear();
                old.push_str(new);
            }
            (_, Field::Text(new)) => *self = Self::Text(new.to_owned()),
            (_, Field::Value(new)) => *self = Self::Value(new.clone()),
        }
        true
    }
}

/// JSON that is safe inside a `script` element.
struct Json(String);

impl Json {
    fn text(&mut self, text: &str) {
        let mut rest = text.as_bytes();
        while let [b' ' | b'!' | b'#'..=b';' | b'='..=b'[' | b']'.., others @ ..] = rest {
            rest = others;
        }
        if rest.is_empty() {
            self.0.push('"');
            self.0.push_str(text);
            self.0.push('"');
        } else {
            self.0 += &serde_json::Value::from(text).to_string().replace('<', "\\u003c");
        }
    }

    /// A number that JSON or JavaScript cannot hold is a list of one text.
    fn field(&mut self, field: Field) -> std::fmt::Result {
        match field {
            Field::Text(text) if text.len() <= MOST_CHARACTERS => self.text(text),
            Field::Text(text) => self.text(&excerpt(text, MOST_CHARACTERS)),
            Field::Value(Value::Missing) => self.0.push_str("null"),
            Field::Value(Value::Float(x)) if x.is_finite() => write!(self.0, "{x:?}")?,
            Field::Value(Value::Int(n)) if n.unsigned_abs() < 1 << 53 => write!(self.0, "{n}")?,
            Field::Value(x @ (Value::Float(_) | Value::Int(_))) => write!(self.0, r#"["{x}"]"#)?,
            Field::Value(other) => self.field(Field::Text(&other.to_string()))?,
        }
        Ok(())
    }

    /// Ends a list, in place of the comma after its last item.
    fn close(&mut self, end: &str) {
        if let [.., b','] = self.0.as_bytes() {
            self.0.pop();
        }
        self.0.push_str(end);
    }
}
