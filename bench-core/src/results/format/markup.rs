//! Tables for people: in a terminal, in Markdown and in LaTeX.

use std::fmt;

use console::{Alignment, measure_text_width, pad_str};

use crate::{
    model::{Value, escape_controls},
    results::Results,
};

/// A way to set a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Markup {
    Terminal,
    Markdown,
    Latex,
}

/// Cells that are already marked up.
pub(super) struct Grid {
    pub header: Vec<String>,
    pub right_aligned: Vec<bool>,
    pub rows: Vec<Vec<String>>,
    /// A last row, set apart.
    pub footer: Option<Vec<String>>,
}

impl Grid {
    /// A grid whose first `labels` columns are aligned left, and the others right.
    pub fn new(header: &[impl ToString], labels: usize, rows: Vec<Vec<String>>) -> Self {
        let right_aligned = (0..header.len()).map(|column| column >= labels).collect();
        Self {
            header: header.iter().map(ToString::to_string).collect(),
            right_aligned,
            rows,
            footer: None,
        }
    }
}

impl Markup {
    /// `text`, such that it shows as it is.
    pub(crate) fn text(self, text: &str) -> String {
        let text = escape_controls(text);
        let mut marked = String::with_capacity(text.len());
        for letter in text.chars() {
            match self {
                Self::Markdown if "\\`*_[]<>|&~$#@".contains(letter) => {
                    marked.extend(['\\', letter])
                }
                Self::Latex => push_latex(&mut marked, letter),
                _ => marked.push(letter),
            }
        }
        marked
    }

    /// A number as Rust prints it.
    pub(super) fn number(self, number: &str) -> String {
        match (self, number.split_once('e')) {
            (Self::Latex, Some((digits, power))) => format!("{digits}\\times10^{{{power}}}"),
            (Self::Latex, None) => number.replace("inf", "\\infty").replace("NaN", "\\mathrm{NaN}"),
            _ => number.to_owned(),
        }
    }

    /// A [`number`](Self::number), or several, as a cell.
    pub(super) fn quantity(self, numbers: &str, bold: bool) -> String {
        match (self, bold) {
            (Self::Latex, true) => format!("{{\\boldmath${numbers}$}}"),
            (Self::Latex, false) => format!("${numbers}$"),
            (Self::Markdown, true) => format!("**{numbers}**"),
            _ => numbers.to_owned(),
        }
    }

    pub(super) fn render(self, grid: Grid) -> String {
        let Grid { header, right_aligned, rows, footer } = grid;
        let alignments =
            |left, right| right_aligned.iter().map(move |&r| if r { right } else { left });
        match self {
            _ if header.is_empty() => String::new(),
            Self::Terminal => {
                let lines: Vec<_> = [header].into_iter().chain(rows).chain(footer).collect();
                let width =
                    |at: usize| lines.iter().map(|cells| measure_text_width(&cells[at])).max();
                let widths = (0..right_aligned.len()).filter_map(width);
                let columns: Vec<_> = widths.zip(alignments("l", "r")).collect();
                let line = |cells: &Vec<String>| {
                    let padded = cells.iter().zip(&columns).map(|(cell, &(width, side))| {
                        pad_str(
                            cell,
                            width,
                            if side == "r" { Alignment::Right } else { Alignment::Left },
                            None,
                        )
                    });
                    padded.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
                };
                lines.iter().map(line).collect()
            }
            Self::Markdown => {
                let rule = alignments(":--", "--:").map(String::from).collect();
                let lines = [header, rule].into_iter().chain(rows).chain(footer);
                lines.map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
            }
            Self::Latex => {
                let line = |cells: &Vec<String>| cells.join(" & ") + " \\\\\n";
                format!(
                    "\\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n{}{}\\bottomrule\n\
                     \\end{{tabular}}\n",
                    alignments("l", "r").collect::<String>(),
                    line(&header),
                    rows.iter().map(line).collect::<String>(),
                    footer.map_or(String::new(), |cells| format!("\\midrule\n{}", line(&cells))),
                )
            }
        }
    }

    /// All of a table, with every digit of its numbers.
    pub(crate) fn table(self, table: &Results) -> String {
        let cell = |(_, value): (_, &Value)| match value.as_f64() {
            Some(_) => self.quantity(&self.number(&value.to_string()), false),
            None => self.text(&value.to_string()),
        };
        let is_numeric = |values: &[Value]| values.iter().any(|value| value.as_f64().is_some());
        self.render(Grid {
            header: table.names().map(|name| self.text(name)).collect(),
            right_aligned: table.columns.iter().map(|values| is_numeric(values)).collect(),
            rows: table.rows().map(|row| row.cells().map(cell).collect()).collect(),
            footer: None,
        })
    }
}

/// The letters beyond ASCII that pdfLaTeX sets with no package.
const LATEX_LETTERS: &str = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ\
                             ĆćČčĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž°±µ×–—‘’“”…";
const GREEK: &str = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi \
                     mathit{o} pi rho varsigma sigma tau upsilon varphi chi psi omega";

fn push_latex(out: &mut String, letter: char) {
    match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => out.extend(['\\', letter]),
        '\\' => out.push_str("\\textbackslash{}"),
        '~' => out.push_str("\\textasciitilde{}"),
        '^' => out.push_str("\\textasciicircum{}"),
        '<' => out.push_str("\\textless{}"),
        '>' => out.push_str("\\textgreater{}"),
        '|' => out.push_str("\\textbar{}"),
        '"' => out.push_str("\\texttt{\\char34}"),
        '`' => out.push_str("\\textasciigrave{}"),
        // At the start of a row, these would be arguments of the command before.
        '[' | '*' => out.extend(['{', letter, '}']),
        '-' | '\'' if out.ends_with(letter) => out.extend(['{', '}', letter]),
        'α'..='ω' => {
            let name = GREEK.split(' ').nth(letter as usize - 'α' as usize);
            out.extend(["$\\", name.unwrap_or_default(), "$"]);
        }
        _ if letter.is_ascii() || LATEX_LETTERS.contains(letter) => out.push(letter),
        // XeLaTeX and LuaLaTeX take any letter; pdfLaTeX would stop at it.
        _ => {
            let code = letter as u32;
            out.push_str(&format!(
                "\\ifdefined\\Umathchar{{{letter}}}\\else{{[U+{code:04X}]}}\\fi{{}}"
            ));
        }
    }
}

impl Results {
    /// The table in Markdown. [`Leaderboard::to_markdown`](crate::results::Leaderboard::to_markdown)
    /// gives a rounded one with the best in bold.
    pub fn to_markdown(&self) -> String {
        Markup::Markdown.table(self)
    }

    /// The table as a LaTeX `tabular`, which needs the booktabs package.
    pub fn to_latex(&self) -> String {
        Markup::Latex.table(self)
    }
}

/// Aligned columns for a terminal, with control characters spelt out.
impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Markup::Terminal.table(self))
    }
}
