//! A comparison as people read it.

use std::{collections::BTreeMap, fmt};

use super::{Comparison, Move};
use crate::results::{Results, format::Markup, group::quantile, records::Builder, wording::count};

impl Comparison {
    /// Whether the tables agree in all but their timings.
    pub fn is_unchanged(&self) -> bool {
        self.moved.is_empty() && self.new.is_empty() && self.vanished.is_empty()
    }

    /// One sentence that counts the differences.
    pub fn summary(&self) -> String {
        let judged = |better| self.moved.iter().filter(|m| m.better == Some(better)).count();
        let moved = match (self.moved.len(), judged(true), judged(false)) {
            (0, ..) => "no value moved".to_owned(),
            (all, 0, 0) => format!("{} moved", count(all, "value")),
            (all, up, down) => format!("{} moved ({up} better, {down} worse)", count(all, "value")),
        };
        let (matched, new, vanished) =
            (count(self.matched, "row"), self.new.len(), self.vanished.len());
        format!("{matched} in both tables: {moved}; {new} new, {vanished} vanished.")
    }

    /// The differences as a table with the columns `row`, `column`, `old`, `new` and `change`, which
    /// is `better`, `worse`, `changed`, `new` or `vanished`. Timings are left out.
    pub fn changes(&self) -> Results {
        let mut table = Builder::default();
        for name in ["row", "column", "old", "new", "change"] {
            table.column(name);
        }
        for Move { row, column, old, new, better, .. } in &self.moved {
            table.set("row", row.as_str().into());
            table.set("column", column.as_str().into());
            table.set("old", old.clone());
            table.set("new", new.clone());
            let change = better.map_or("changed", |better| if better { "better" } else { "worse" });
            table.set("change", change.into());
            table.end_row();
        }
        for (rows, change) in [(&self.new, "new"), (&self.vanished, "vanished")] {
            for row in rows {
                table.set("row", row.as_str().into());
                table.set("change", change.into());
                table.end_row();
            }
        }
        table.finish()
    }

    /// What `Display` shows, in Markdown.
    pub fn to_markdown(&self) -> String {
        self.render(Markup::Markdown)
    }

    fn render(&self, markup: Markup) -> String {
        const MOST_LINES: usize = 200;
        let (changes, mut text) = (self.changes(), String::new());
        if !changes.is_empty() {
            text += &markup.table(&changes.filter(|row| row.index < MOST_LINES));
            text += "\n";
        }
        if changes.len() > MOST_LINES {
            text += &format!("These are the first {MOST_LINES} of {} changes.\n\n", changes.len());
        }
        if let Some(ratios) = self.timing_ratios() {
            text +=
                &format!("Timings, new over old (median and range): {}.\n\n", markup.text(&ratios));
        }
        text + &self.summary() + "\n"
    }

    fn timing_ratios(&self) -> Option<String> {
        let mut ratios = BTreeMap::<_, Vec<f64>>::new();
        for Move { column, old, new, .. } in &self.timings {
            let ratio = old.as_f64().zip(new.as_f64()).map(|(old, new)| new / old);
            if let Some(ratio) = ratio.filter(|ratio| ratio.is_finite()) {
                ratios.entry(column).or_default().push(ratio);
            }
        }
        let median = |(column, mut ratios): (_, Vec<_>)| {
            let [least, median, most] = [0.0, 0.5, 1.0].map(|at| quantile(&mut ratios, at));
            format!("{column} {median:.2}x ({least:.2} to {most:.2})")
        };
        ratios.into_iter().map(median).reduce(|list, next| list + ", " + &next)
    }
}

/// The changes as a table, then the timings and the summary.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Markup::Terminal))
    }
}
