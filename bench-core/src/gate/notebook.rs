//! The numbers that the tagged cells of an executed Jupyter notebook printed.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::Path,
};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use super::history::{Reading, Source, Subject};
use crate::Result;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cell {
    id: Option<String>,
    metadata: Metadata,
    source: Text,
    outputs: Vec<Output>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    tags: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "output_type", rename_all = "snake_case")]
enum Output {
    Stream {
        name: String,
        text: Text,
    },
    #[serde(alias = "display_data")]
    ExecuteResult {
        data: serde_json::Map<String, serde_json::Value>,
    },
    Error {
        ename: String,
        evalue: String,
    },
}

/// nbformat allows a text to be split into its lines.
#[derive(Deserialize)]
#[serde(untagged)]
enum Text {
    Whole(String),
    Lines(Vec<String>),
}

impl Default for Text {
    fn default() -> Self {
        Self::Lines(Vec::new())
    }
}

impl Text {
    fn joined(&self) -> String {
        match self {
            Self::Whole(text) => text.clone(),
            Self::Lines(lines) => lines.concat(),
        }
    }
}

/// What a notebook gives to be watched.
pub(crate) struct Printed {
    pub readings: Vec<(Subject, Reading)>,
    /// Its code stands for the code, and all that the tagged cells printed for the input.
    pub source: Source,
}

/// Reads the cells that have the tag `tag` or `tag:NAME`.
pub(crate) fn read(path: &Path, tag: &str) -> Result<Printed> {
    let file = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {file}"))?;
    let Notebook { cells } = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{file} is not a Jupyter notebook in format 4"))?;
    let (mut readings, mut names) = (Vec::new(), HashSet::new());
    for (cell, number) in cells.iter().zip(1..) {
        let place = || format!("{file}, cell {number}");
        let printed = cell.printed().with_context(place)?;
        let Some(own_name) = cell.name_under(tag) else { continue };
        let found = labelled_numbers(&printed).with_context(place)?;
        ensure!(!found.is_empty(), "{} printed no number; execute the notebook first", place());
        for (label, numbers) in found {
            let name = match (own_name, &*label) {
                ("", "") => format!("cell {}", cell.id.clone().unwrap_or(number.to_string())),
                (name, "") | ("", name) => name.to_owned(),
                (name, label) => format!("{name}: {label}"),
            };
            ensure!(
                names.insert(name.clone()),
                "{} prints `{name}` again; print another label, or tag the cell `{tag}:NAME`",
                place()
            );
            let reading = match numbers[..] {
                [number] => Reading::Number(number),
                _ => Reading::List(numbers),
            };
            readings.push((Subject { watch: name, setting: String::new() }, reading));
        }
    }
    ensure!(!readings.is_empty(), "{file} has no cell with the tag `{tag}`; add it, or use --tag");
    let code: Vec<_> = cells.iter().map(|cell| cell.source.joined()).collect();
    let source = Source {
        code: Source::hash(code.iter().map(String::as_str)),
        input: Source::hash([&*serde_json::to_string(&readings)?]),
        ..Source::default()
    };
    Ok(Printed { readings, source })
}

impl Cell {
    /// `None` without the tag, and empty if the tag gives no name.
    fn name_under(&self, tag: &str) -> Option<&str> {
        let rests = self.metadata.tags.iter().filter_map(|own| own.strip_prefix(tag));
        rests.filter_map(|rest| rest.strip_prefix(':').or(rest.is_empty().then_some(""))).max()
    }

    /// Its standard output and plain results. After an error, later outputs may be an earlier run's.
    fn printed(&self) -> Result<String> {
        let may_raise = self.metadata.tags.iter().any(|tag| tag == "raises-exception");
        let mut printed = String::new();
        for output in &self.outputs {
            match output {
                Output::Stream { name, text } if name == "stdout" => printed += &text.joined(),
                // The plain form of a figure gives its size.
                Output::ExecuteResult { data }
                    if !data.keys().any(|it| it.starts_with("image/")) =>
                {
                    let text = data.get("text/plain").map(Text::deserialize).transpose()?;
                    printed += &format!("\n{}\n", text.unwrap_or_default().joined());
                }
                Output::Error { ename, evalue } if !may_raise => {
                    bail!("it raised {ename}: {evalue}; mend it and execute the notebook again")
                }
                _ => {}
            }
        }
        Ok(printed)
    }
}

/// The numbers in a text, each under the words before it on its line. Those that have none go with
/// the number before them, as in an array, and a label that comes again gathers a list.
fn labelled_numbers(text: &str) -> Result<Vec<(String, Vec<f64>)>> {
    let is_separator = |c: char| c.is_whitespace() || "()[]{},;='\"".contains(c);
    let (mut found, mut depth) = (Vec::<(String, Vec<f64>)>::new(), 0_usize);
    let (mut places, mut current) = (HashMap::new(), 0);
    for line in text.lines() {
        let (mut words, mut rest) = (Vec::new(), line);
        for piece in line.split_inclusive(is_separator) {
            rest = &rest[piece.len()..];
            let token = piece.trim_end_matches(is_separator);
            // As in `fold 2: 0.93`, and in the quartiles of pandas's `describe`.
            let is_row_name = piece.len() + rest.len() == line.len() && rest.starts_with(' ');
            let index = token.strip_suffix(|c| c == ':' || (c == '%' && is_row_name));
            if index.is_some_and(|index| index.parse::<u32>().is_ok()) {
                words.push(token.trim_end_matches(':'));
                continue;
            }
            // `loss:0.5` has two parts, and `12:30:00` is no number.
            let (word, token) = match token.split_once(':') {
                Some((word, token)) if !starts_with_digit(word) => (word, token),
                _ => ("", token.trim_end_matches(':')),
            };
            words.extend(word.contains(char::is_alphabetic).then_some(word));
            if let Some(number) = number(token) {
                ensure!(
                    !(depth == 0 && piece.ends_with(',') && starts_with_digit(rest)),
                    "the comma in `{}` could join digits or part numbers; print plain numbers",
                    line.trim()
                );
                if !words.is_empty() || found.is_empty() {
                    let label = std::mem::take(&mut words).join(" ");
                    current = *places.entry(label).or_insert_with_key(|label| {
                        found.push((label.clone(), Vec::new()));
                        found.len() - 1
                    });
                }
                found[current].1.push(number);
            } else if token.contains(char::is_alphabetic) && !starts_with_digit(token) {
                // `np.float64(` and `array(` only wrap a value.
                let is_wrapper =
                    piece.ends_with('(') && WRAPPERS.iter().any(|it| token.starts_with(it));
                words.extend((!is_wrapper).then_some(token));
            }
            depth += usize::from(piece.ends_with(['[', '(', '{']));
            depth = depth.saturating_sub(usize::from(piece.ends_with([']', ')', '}'])));
        }
    }
    Ok(found)
}

const WRAPPERS: [&str; 4] = ["np.", "array", "tensor", "Decimal"];

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// A number, with or without a unit or a full stop after it.
fn number(token: &str) -> Option<f64> {
    let bare = token.trim_end_matches(|c: char| c.is_alphabetic() || matches!(c, '%' | '.'));
    token.parse().or_else(|_| bare.trim_start_matches(['$', '€', '£']).parse()).ok()
}

#[cfg(test)]
mod tests {
    use super::labelled_numbers;

    #[test]
    fn numbers_are_found_as_python_prints_them() {
        for (printed, expected) in [
            ("0.93", r#"[("", [0.93])]"#),
            ("np.float64(0.93)", r#"[("", [0.93])]"#),
            (
                "test accuracy: 93.5%\nf1=0.5, loss:1e-3",
                r#"[("test accuracy", [93.5]), ("f1", [0.5]), ("loss", [0.001])]"#,
            ),
            ("{'a': np.float64(-1.5), 'b': nan}", r#"[("a", [-1.5]), ("b", [NaN])]"#),
            ("array([1., 2.,\n       3.], dtype=float32)", r#"[("", [1.0, 2.0, 3.0])]"#),
            (
                "age       0.01\nincome    0.20\ndtype: float64",
                r#"[("age", [0.01]), ("income", [0.2])]"#,
            ),
            ("2027-01-02 12:30:00 rows 120 took 3.5s.", r#"[("rows", [120.0]), ("took", [3.5])]"#),
            (
                "fold 0: auc=0.5\nfold 1: auc=0.6",
                r#"[("fold 0 auc", [0.5]), ("fold 1 auc", [0.6])]"#,
            ),
            ("loss 3 acc 0.1\nloss 2 acc 0.4", r#"[("loss", [3.0, 2.0]), ("acc", [0.1, 0.4])]"#),
            ("min   -2.5\n25%   -0.5\n93%", r#"[("min", [-2.5]), ("25%", [-0.5, 93.0])]"#),
            ("bins [1,2]", r#"[("bins", [1.0, 2.0])]"#),
        ] {
            assert_eq!(format!("{:?}", labelled_numbers(printed).unwrap()), expected);
        }
    }

    #[test]
    fn a_comma_between_digits_is_not_guessed_at() {
        assert!(labelled_numbers("rows: 1,234").unwrap_err().to_string().contains("comma"));
    }
}
