//! Delimited text as people really save it.

use std::fs;

use bench_core::{
    data::{Kind, Table},
    ndarray::array,
};

use crate::support::{assert_fails, assert_same, gzip, parse};

const NAN: f64 = f64::NAN;

#[test]
fn every_way_to_save_a_table_gives_the_same_numbers() {
    for text in [
        "x,y\n1.5,-2\n30,0.25\n",
        "x,y\r\n1.5,-2\r\n30,0.25",
        "x,y\r1.5,-2\r30,0.25\r",
        "\u{feff}x,y\n1.5,-2\n30,0.25\n",
        "x;y\n1,5;-2\n30;0,25\n",
        "x;y\n1.5;-2\n30;0.25\n",
        "x\ty\n1,5\t-2\n30\t0,25\n",
        "x|y\n1.5|-2\n30|0.25\n",
        "  x     y\n  1.5e0  -2.0E+00\n 30 \t .25 \n",
        "\"x\", \"y\"\n\"1,5\", \"\u{2212}2\"\n\"30\" ,\"0,25\"\n",
        " X , Y \n 1.5 , -2 \n+30,0.25\n",
        "\n\nx,y\n\n1.5,-2\n  \n,\n30,0.25\n,\n\n",
        "x,y,\n1.5,-2,\n30,0.25,\n",
        "x,y\n1.5,-2,\n30,0.25,\n",
        ",x,y\n0,1.5,-2\n7,30,0.25\n",
        ",Unnamed: 0.1,Unnamed: 0,x,y\n0,0,0,1.5,-2\n1,1,1,30,0.25\n",
        "Unnamed: 0,x,y\n0,1.5,-2\n1,30,0.25\n",
        "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 30 0.25\n",
        "Measurements of 2024\n\nx,y\n1.5,-2\n30,0.25\n",
        "Measurements,\n,\nx,y\n1.5,-2\n30,0.25\n",
        "Measurements, second try\nx;y\n1,5;-2\n30;0,25\n",
        "\"Best\" run\nx,y\n1.5,-2\n30,0.25\n",
        "sep=;\nx;y\n1,5;-2\n30;0,25\n",
        "# made by hand, twice\nx,y\n1.5,-2\n30,0.25\n",
        "# x y\n1.5 -2\n30 0.25\n",
        "# x,y\n1.5,-2\n30,0.25\n",
    ] {
        let table = parse(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
        let expected = array![[1.5, -2.0], [30.0, 0.25]];
        assert_eq!(table.matrix(["x", "y"]).ok(), Some(expected), "{text:?}: {table:?}");
        assert_eq!(table.names().len(), 2, "{text:?}");
    }
}

#[test]
fn a_byte_order_mark_decides_the_encoding() {
    let utf16: Vec<_> = "\u{feff}é\tb\n1\t2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse(utf16).unwrap().numbers("é").unwrap(), array![1.0]);
    assert_fails(parse(b"a,b\n1,caf\xe9\n"), &["line 2", "UTF-8"]);
}

#[test]
fn files_without_a_header_lose_no_row() {
    for text in
        ["0,tcp,181,normal.\n0,udp,239,smurf.\n", " 1 2 181 4\n 1 5 239 4", "?,a,181\n1,b,239"]
    {
        assert_eq!(parse(text).unwrap().numbers(2).unwrap(), array![181.0, 239.0], "{text:?}");
    }
    assert_eq!(parse("  1.5e+00\n  2.5e+00\n").unwrap().numbers(0).unwrap(), array![1.5, 2.5]);
    assert_eq!(parse("1,2,\n3,4,\n").unwrap().names(), ["0", "1"]);
    let named = Table::reader().names(["a", "b"]).parse("file", "u,v\nw,z\n").unwrap();
    assert_eq!(named.text("b").unwrap(), ["v", "z"]);
    assert_fails(Table::reader().names(["a"]).parse("file", "1,2\n"), &["2 columns", "gives 1"]);
}

#[test]
fn rows_that_look_like_a_header_are_kept() {
    for (text, rows) in [
        ("name,score\nann,\nbob,NA\ncy,1\n", 3),
        ("a,b,c\nx,,\nu,v,w\n", 2),
        (",x\nfoo,bar\nbaz,qux\n", 2),
        ("name\nAnn Lee\nBo Chan\n", 2),
        ("#,x\n1,2\n", 1),
        ("a,b\n#1,2\n#3,4\n", 2),
        ("#1,2\n#3,4\n", 2),
        (",0,1\n0,0.5,0.25\n", 1),
        ("x,y,2020\n1,2,3\n", 1),
        ("x,y\n", 0),
    ] {
        assert_eq!(parse(text).unwrap().len(), rows, "{text:?}");
    }
}

#[test]
fn missing_values_are_nan_and_keep_their_rows() {
    let table = parse("x,y\nNA,1\n?,2\nNaN,3\n,4\n\"\",5\n0,6\n").unwrap();
    assert_same(table.numbers_vec("x").unwrap(), [NAN, NAN, NAN, NAN, NAN, 0.0]);
    assert_eq!(table.categories("x").unwrap().codes, [None, None, None, None, None, Some(0)]);
    assert_fails(table.labels("x"), &["line 2", "missing label"]);
    assert_same(parse("x\n1\n\"\"\n2\n").unwrap().numbers_vec("x").unwrap(), [1.0, NAN, 2.0]);
    let kept = Table::reader().keep_blank_rows(true).parse("file", "x,y\n1,2\n,\n\n").unwrap();
    assert_same(kept.numbers_vec("y").unwrap(), [2.0, NAN]);
}

#[test]
fn late_text_is_found_and_placed() {
    let table = parse(format!("id,note\n{}2,\"a\nb\"\n", "1,\n".repeat(10_000))).unwrap();
    assert_eq!(table.kind("note").unwrap(), Kind::Text);
    assert_fails(table.numbers("note"), &["file, line 10002, column \"note\"", "not a number"]);
}

#[test]
fn labels_are_compared_as_text_and_sorted_by_size() {
    let labels = parse("x,class\n0,10\n0,1\n0,2\n0,01\n").unwrap().labels("class").unwrap();
    assert_eq!(labels.names, ["01", "1", "2", "10"]);
    assert_eq!(labels.codes, [3, 1, 2, 0]);
}

#[test]
fn a_misspelt_label_does_not_become_a_class() {
    let table = parse("word,letter\nSetosa,a\nother,A\nsetosa.,a\n").unwrap();
    assert_fails(table.labels("word"), &["line 4", "another spelling of \"Setosa\""]);
    assert_eq!(table.categories("word").unwrap().names.len(), 3);
    assert_eq!(table.labels("letter").unwrap().names, ["A", "a"]);
}

#[test]
fn integers_are_exact() {
    let table = parse("id,x\n9007199254740993,1.0\n-4,2.5\n").unwrap();
    assert_eq!(table.integers("id").unwrap(), [9_007_199_254_740_993, -4]);
    assert_fails(table.integers("x"), &["line 3", "whole number"]);
}

#[test]
fn one_hot_encodes_categories_but_not_typing_errors() {
    let table = parse("x,colour,typo\n1,red,1\n2,blue,2\n3,NA,3o\n").unwrap();
    let expected = array![[1.0, 0.0, 1.0], [2.0, 1.0, 0.0], [3.0, 0.0, 0.0]];
    assert_eq!(table.one_hot(table.except(["typo"]).unwrap()).unwrap(), expected);
    assert_fails(table.one_hot(["typo"]), &["line 4", "\"3o\""]);
}

#[test]
fn a_sign_that_could_group_thousands_is_never_guessed() {
    let x = |text: &str| parse(text).unwrap().numbers_vec("x");
    for text in [
        "x,y\n\"1,234\",1\n",
        "x\ty\n1,234\t1\n",
        "x;y\n1,234;0.5\n",
        "x;y\n1.234;0,5\n",
        "x;y\n1.234,5;1\n",
        "x;y\n1.234;1\n1,5;1\n",
    ] {
        assert_fails(x(text), &["column \"x\"", "decimal_mark"]);
    }
    assert_eq!(x("x;y\n1,234;1\n").unwrap(), [1.234]);
    assert_eq!(x("x\ty\n1,234\t0,5\n").unwrap(), [1.234]);
    assert_eq!(x("x\n1,5\n2,25\n").unwrap(), [1.5, 2.25]);
    let told = |mark| Table::reader().decimal_mark(mark).parse("file", "x;y\n1.234;1\n1,234;1\n");
    assert_eq!(told(',').unwrap().numbers_vec("x").unwrap(), [1234.0, 1.234]);
    assert_eq!(told('.').unwrap().numbers_vec("x").unwrap(), [1.234, 1234.0]);
}

#[test]
fn doubtful_files_are_refused_with_the_cause() {
    for (text, words) in [
        ("", &["no table"][..]),
        ("a,b\n1,2\n3\n4,5\n", &["line 3", "has 1 cell", "line 1 has 2"]),
        ("a,b\r\n1,2\r\n3,4,5\r\n", &["line 3", "has 3 cells"]),
        ("a,b\nx,y,z\nu,v,w\n", &["line 2", "has 3 cells"]),
        ("a,b\n1,\"open\n2,x\n3,y\n", &["line 2", "quote"]),
        ("a,b\n1,\"open\n2,\"x\"\n", &["line 2", "quote"]),
        ("Title\n1,2,3\n4,5,6\n", &["skip_lines"]),
        ("0,1,2\n0.5,0.1,0.2\n", &["header(true)"]),
        ("dataset,2019,2020\niris,0.5,0.7\n", &["header(true)"]),
        ("1,#DIV/0!,3.5\n2,0.5,4\n", &["header(true)"]),
        ("x\n1\n\n2\n", &["line 3", "keep_blank_rows"]),
        ("city,n\na,1\nb,2\nTotal,3\n", &["line 4", "skip_footer(1)"]),
        ("PK\x03\x04", &["workbook"]),
    ] {
        assert_fails(parse(text), words);
    }
    assert_fails(parse("a,".repeat(1_000_001)), &["limit of 1000000 columns"]);
    let trimmed = Table::reader().skip_footer(1).parse("file", "city,n\na,1\nb,2\nTotal,3\n\n");
    assert_eq!(trimmed.unwrap().len(), 2);
}

#[test]
fn a_wrong_name_gets_the_right_ones() {
    let table = parse("Sepal Width,x,x,X_\n1,2,3,4\n").unwrap();
    assert_eq!(table.numbers("sepal_width").unwrap(), array![1.0]);
    assert_fails(table.numbers("y"), &["no column \"y\"", "\"Sepal Width\""]);
    assert_fails(table.numbers("x"), &["several", "[1, 2]"]);
    assert_fails(table.numbers(4), &["no column 4"]);
    assert_fails(parse("By,me\n\nx,y\n1,2\n").unwrap().numbers("x"), &["skip_lines(2)"]);
}

#[test]
fn gzip_is_read_whole_and_a_bomb_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let read = |bytes: &[u8]| {
        fs::write(folder.path().join("data.gz"), bytes).unwrap();
        Table::read(folder.path().join("data.gz"))
    };
    let members = [gzip(b"x,y\n1,2\n"), gzip(b"3,4\n")].concat();
    assert_eq!(read(&members).unwrap().numbers("y").unwrap(), array![2.0, 4.0]);
    assert_fails(read(&members[..members.len() - 9]), &["data.gz", "decompress"]);
    assert_fails(read(&gzip(&[b'0'; 1 << 20]).repeat(20_000)), &["data.gz", "limit of 250 times"]);
    assert_fails(Table::read("absent.csv"), &["cannot read absent.csv"]);
}

#[test]
fn threads_agree_on_rows_that_span_lines() {
    let note = "9,9\n".repeat(5_000);
    for padding in 0..2 {
        let rows: String = (0..121 + padding).map(|row| format!("{row},\"{note}\"\n")).collect();
        let table = parse(format!("id,note\n{rows}")).unwrap();
        assert_eq!(table.integers("id").unwrap(), Vec::from_iter(0..121 + padding));
    }
    let rows: String = (0..200_000).map(|row| format!("{row},{row}\n")).collect();
    let table = parse(format!("a,b\n{rows}200000,oops\n")).unwrap();
    assert_eq!(table.integers("a").unwrap(), Vec::from_iter(0..=200_000));
    assert_fails(table.numbers("b"), &["line 200002"]);
    assert_fails(parse(format!("a,b\n{rows}1\n")), &["line 200002"]);
}

#[test]
fn a_first_row_that_could_be_either_is_neither_lost_nor_taken_for_data() {
    for text in [
        "a,NA\nb,1\nc,2\n",
        "country,2019,2020,2021\nFrance,5,6,7\n",
        "dataset,10,100,1000\niris,0.5,0.7,0.9\n",
    ] {
        let error = parse(text).unwrap_err();
        assert!(format!("{error:#}").contains("could be column names or data"), "{text:?}");
    }
    let spaced = parse("1,5 2,5\n3,25 4,75\n").unwrap();
    assert_eq!(spaced.numbers(0).unwrap(), array![1.5, 3.25]);

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "# x,y\n1,2\n3,4\n").unwrap();
    let commented = Table::reader().header(true).read(&file).unwrap();
    assert_eq!(commented.numbers("x").unwrap(), array![1.0, 3.0]);
}
