//! ARFF files.

use bench_core::data::Kind;

use crate::support::{assert_fails, assert_same, parse};

const HEADER: &str = "% about\n@RELATION r\n@attribute 'the x' REAL\n\
                      @attribute class{b, 'a, c','?'}\n@attribute note string % why\n@data\n";

#[test]
fn dense_and_sparse_rows_mix() {
    let rows = "1.5, 'a, c', 'it\\'s\\n' % so\n\n?,?,?\r\n{0 2, 2 50%}\n{1 '?'}\n{}\n3 b x\n";
    let table = parse(format!("{HEADER}{rows}")).unwrap();
    assert_same(table.numbers_vec("the x").unwrap(), [1.5, f64::NAN, 2.0, 0.0, 0.0, 3.0]);
    let class = table.categories("class").unwrap();
    assert_eq!(class.names, ["b", "a, c", "?"]);
    assert_eq!(class.codes, [Some(1), None, Some(0), Some(2), Some(0), Some(0)]);
    assert_eq!(table.text("note").unwrap(), ["it's\n", "", "50%", "", "", "x"]);
    assert_eq!(table.kind("class").unwrap(), Kind::Categorical);
    assert_fails(table.numbers("class"), &["line 7", "column \"class\""]);
}

#[test]
fn a_bad_row_is_named() {
    for (row, cause) in [
        ("x,b,n", "column \"the x\": \"x\" is not a number"),
        ("1,z,n", "none of the declared"),
        ("1,b", "has 2 values"),
        ("1,b,n,extra", "goes on after"),
        ("1,b,n,{5}", "weight"),
        ("1,b,'open", "never closed"),
        ("{3 1}", "no attribute's index"),
        ("{0 1, 0 2}", "twice"),
        ("{0 1", "closing"),
    ] {
        assert_fails(parse(format!("{HEADER}1,b,n\n{row}\n")), &["line 8", cause]);
    }
    assert_fails(parse("@relation r\n@attribute a relational\n"), &["line 2", "\"relational\""]);
    assert_fails(parse("@relation r\n@attribute a real\n"), &["no @data"]);
}

#[test]
fn a_small_sparse_file_cannot_claim_all_memory() {
    let text = format!("{}@data\n{}", "@attribute a real\n".repeat(50_000), "{}\n".repeat(50_000));
    assert_fails(parse(text), &["limit", "cells"]);
}

#[test]
fn a_rounded_number_does_not_pass_for_an_exact_one() {
    let table = parse("@attribute id integer\n@data\n9007199254740993\n").unwrap();
    assert_fails(table.integers("id"), &["line 3", "too large to be exact"]);
}
