//! Round trips, and text that stays text.

use bench_core::{
    Value,
    results::{Format, Results, Schema},
};
use fastrand::Rng;

use crate::support::{AWKWARD, Scratch, special_numbers};

const EXTENSIONS: &[&str] = &[
    "csv",
    "json",
    "jsonl",
    #[cfg(feature = "parquet")]
    "parquet",
];

fn assert_round_trips(table: &Results) {
    let scratch = Scratch::new();
    for extension in EXTENSIONS {
        let path = scratch.path(&format!("table.{extension}"));
        table.save(&path).unwrap();
        let saved = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let read = Results::read(&path).unwrap_or_else(|error| panic!("{error:#}\n{saved}"));
        assert_eq!(read, *table, "through {extension}:\n{saved}");
    }
}

fn any_value(rng: &mut Rng, kind: u8) -> Value {
    let inner = |rng: &mut Rng| {
        let kind = rng.u8(..7);
        any_value(rng, kind)
    };
    match kind {
        0 => rng.choice(special_numbers()).unwrap(),
        1 => f64::from_bits(rng.u64(..)).into(),
        2 => rng.i64(..).into(),
        3 => rng.bool().into(),
        4 => (*rng.choice(AWKWARD).unwrap()).into(),
        5 => Value::List((0..rng.u8(..3)).map(|_| inner(rng)).collect()),
        6 => {
            let key = |rng: &mut Rng| rng.choice(["float", "int", "map", "x"]).unwrap().to_owned();
            Value::Map((0..rng.u8(..3)).map(|_| (key(rng), inner(rng))).collect())
        }
        _ => inner(rng),
    }
}

#[test]
fn special_numbers_stay_distinct() {
    let numbers = special_numbers();
    assert_round_trips(&Results::from_columns([("x", numbers.clone())]).unwrap());
    for number in numbers {
        assert_round_trips(&Results::from_columns([("x", vec![number, Value::Missing])]).unwrap());
    }
}

#[test]
fn awkward_text_stays_text_in_any_column() {
    for text in AWKWARD {
        let cells = || vec![Value::from(*text); 2];
        assert_round_trips(&Results::from_columns([("message", cells()), ("x", cells())]).unwrap());
        assert_round_trips(
            &Results::from_columns([(text.trim(), cells()), ("y", cells())]).unwrap(),
        );
    }
}

#[test]
fn random_tables_round_trip() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let rows = rng.usize(1..8);
        let columns = (0..rng.usize(1..6)).map(|column| {
            let kind = rng.u8(..8);
            let cell = |_| if rng.u8(..5) == 0 { Value::Missing } else { any_value(rng, kind) };
            (format!("c{column}"), (0..rows).map(cell).collect())
        });
        assert_round_trips(&Results::from_columns(columns).unwrap());
    }
}

fn awkward_table() -> Results {
    let names: Vec<Value> = AWKWARD[2..].iter().map(|&text| text.into()).collect();
    let values = special_numbers().into_iter().cycle().take(names.len()).collect();
    let dataset = vec!["[a]_%".into(); names.len()];
    Results::from_columns([("challenger", names), ("dataset", dataset), ("a_%", values)]).unwrap()
}

#[test]
fn no_cell_is_a_formula() {
    let mut saved = Vec::new();
    awkward_table().select(["challenger"]).unwrap().write(Format::Csv, &mut saved).unwrap();
    for line in String::from_utf8(saved).unwrap().lines() {
        assert!(!line.trim_start_matches(['"', ' ']).starts_with(['=', '+', '-', '@']), "{line}");
    }
}

#[test]
fn markdown_and_the_terminal_show_text_as_text() {
    let table = awkward_table();
    let markdown = table.to_markdown();
    assert_eq!(markdown.lines().count(), table.len() + 2);
    assert!(markdown.lines().all(|line| line.replace("\\|", "").matches('|').count() == 4));
    assert!(markdown.contains("| \\<script\\> |") && markdown.contains("| a\\_b |"));
    for shown in [markdown, table.to_string(), table.to_latex()] {
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    }
}

#[test]
fn a_paper_table_has_the_best_in_bold_and_the_deviation() {
    let table = crate::support::csv(
        "dataset,challenger,fold,auc\n\
         iris,k_nn,0,0.9\niris,k_nn,1,0.8\niris,svm,0,0.7\niris,svm,1,\n",
    );
    let board = table.rank(&Schema::new().maximize("auc")).unwrap().remove(0);
    assert!(board.to_markdown().starts_with(
        "| auc | k\\_nn | svm |\n| :-- | --: | --: |\n| iris | **0.8500 ± 0.0707** | failed |\n\
         | Mean rank | **1.00** | 2.00 |\n"
    ));
    assert!(board.to_latex().contains("iris & {\\boldmath$0.8500 \\pm 0.0707$} & failed \\\\\n"));
}

#[test]
#[ignore = "needs pdflatex"]
fn latex_compiles() {
    let (scratch, table) = (Scratch::new(), awkward_table());
    let turned = Schema::new().challenger("dataset").dataset("challenger");
    let boards = [Schema::new(), turned].map(|schema| table.rank(&schema.minimize("a_%")).unwrap());
    let tables = [table.to_latex(), boards[0][0].to_latex(), boards[1][0].to_latex()].join("\n");
    let preamble = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}";
    scratch.write("paper.tex", format!("{preamble}\n{tables}\\end{{document}}\n"));
    scratch.tool("pdflatex", &["-interaction=nonstopmode", "-halt-on-error", "paper.tex"]);
    assert!(scratch.path("paper.pdf").exists());
}

#[test]
#[ignore = "needs Python with pandas, polars and pyarrow"]
fn pandas_and_polars_get_the_column_types() {
    let table = Results::from_columns([
        ("dataset", vec!["a,b".into(), "é".into(), "c".into()]),
        ("count", vec![1.into(), 2.into(), 3.into()]),
        ("big", vec![(1u64 << 63).into(), 2.into(), 3.into()]),
        ("loss", vec![0.5.into(), Value::Missing, 2.0.into()]),
        ("odd", vec![f64::NAN.into(), f64::INFINITY.into(), f64::NEG_INFINITY.into()]),
        ("flag", vec![true.into(), false.into(), true.into()]),
    ]);
    let (scratch, table) = (Scratch::new(), table.unwrap());
    for extension in EXTENSIONS {
        table.save(scratch.path(&format!("table.{extension}"))).unwrap();
        scratch.tool("python3", &["-c", include_str!("dataframes.py"), extension]);
        for library in ["pandas", "polars"] {
            let read = Results::read(scratch.path(&format!("{library}.{extension}"))).unwrap();
            assert_eq!(read, table.select(["dataset", "count", "loss", "flag"]).unwrap());
        }
    }
}

#[test]
fn pythons_bare_nan_is_read() {
    let text = "{\"a\": NaN, \"b\": \"NaN here\"}\n{\"a\": -Infinity}\n";
    let table = Results::read(Scratch::new().write("t.jsonl", text)).unwrap();
    assert_eq!(table.column("a").unwrap(), [f64::NAN, f64::NEG_INFINITY].map(Value::from));
    assert_eq!(table.column("b").unwrap(), ["NaN here".into(), Value::Missing]);
}

#[test]
fn damaged_json_is_refused() {
    let scratch = Scratch::new();
    for text in ["[{\"a\":1},", "{\"a\":1} x", "[1]", &"[".repeat(10_000), "{\"a\":{\"0\":1}}"] {
        let error = Results::read(scratch.write("t.json", text)).unwrap_err();
        assert!(error.to_string().contains("t.json"), "{error}");
    }
}

#[test]
#[cfg(not(feature = "parquet"))]
fn without_parquet_the_error_names_the_feature_and_the_file_stays() {
    let scratch = Scratch::new();
    let error = awkward_table().save(scratch.write("t.parquet", "earlier")).unwrap_err();
    assert!(format!("{error:#}").contains("`parquet` feature"));
    assert_eq!(scratch.read("t.parquet"), "earlier");
}
