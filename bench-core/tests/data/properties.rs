//! Seeded random tables, written out and read back.

use bench_core::data::Table;
use fastrand::Rng;

use crate::support::{assert_same, damaged, parse};

fn random_text(rng: &mut Rng) -> String {
    let signs = ['a', 'é', '1', ',', ';', '\t', '"', '\'', '\n', '\r', ' ', '%', '{', '\\', '#'];
    let middle: String = (0..rng.usize(..6)).map(|_| rng.choice(signs).unwrap()).collect();
    format!("<{middle}>")
}

fn random_number(rng: &mut Rng) -> f64 {
    match rng.u8(..5) {
        0 => f64::NAN,
        1 => rng.i16(..).into(),
        2 => f64::from_bits(rng.u64(..)),
        _ => rng.f64() - 0.5,
    }
}

fn random_rows(rng: &mut Rng) -> (Vec<f64>, Vec<String>) {
    (0..rng.usize(1..12)).map(|_| (random_number(rng), random_text(rng))).unzip()
}

/// Whatever loads must give every row in every form, without a panic.
fn assert_survives_damage(bytes: &[u8], rng: &mut Rng) {
    for table in (0..10).filter_map(|_| parse(damaged(bytes, rng)).ok()) {
        for column in 0..table.names().len() {
            assert_eq!(table.text(column).unwrap().len(), table.len());
            assert_eq!(table.categories(column).unwrap().codes.len(), table.len());
            assert!(table.numbers(column).ok().is_none_or(|numbers| numbers.len() == table.len()));
        }
    }
}

#[test]
fn what_the_csv_crate_writes_is_read_back() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        let (numbers, texts) = random_rows(&mut rng);
        let ends = [csv::Terminator::CRLF, csv::Terminator::Any(b'\n')];
        let mut writer = csv::WriterBuilder::new()
            .delimiter(*rng.choice(b",;\t|").unwrap())
            .terminator(rng.choice(ends).unwrap())
            .quote_style(rng.choice([csv::QuoteStyle::Always, csv::QuoteStyle::Necessary]).unwrap())
            .from_writer(Vec::new());
        let mark = if rng.bool() { "," } else { "." };
        writer.write_record(["x", "note"]).unwrap();
        for (number, text) in numbers.iter().zip(&texts) {
            writer.write_record([&format!("{number:?}").replace('.', mark), text]).unwrap();
        }
        let bytes = writer.into_inner().unwrap();
        let shown = String::from_utf8_lossy(&bytes);
        let table = parse(&bytes[..]).unwrap_or_else(|error| panic!("{shown:?}: {error:#}"));
        assert_eq!(table.text("note").ok(), Some(texts), "{shown:?}");
        assert_same(table.numbers_vec("x").unwrap(), numbers);
        assert_survives_damage(&bytes, &mut rng);
    }
}

#[test]
fn a_matrix_of_numbers_keeps_every_row_with_or_without_a_header() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..1000 {
        let (width, separator) = (rng.usize(1..5), rng.choice([",", ";", "\t", "  "]).unwrap());
        let mut row = || (0..width).map(|_| random_number(&mut rng)).collect::<Vec<_>>();
        let rows = [row(), row(), row()];
        let line = |row: &Vec<f64>| row.iter().map(|x| format!("{x:e}")).collect::<Vec<_>>();
        let mut lines: Vec<_> = rows.iter().map(|row| line(row).join(separator)).collect();
        if rng.bool() {
            lines.insert(0, ["a", "b", "c", "d"][..width].join(separator));
        }
        let table = Table::reader().parse("file", lines.join("\n")).unwrap();
        assert_same((table.matrix_vec(0..width).ok(), &lines), (Some(rows), &lines));
    }
}

#[test]
fn arff_rows_are_read_back_dense_or_sparse() {
    let mut rng = Rng::with_seed(5);
    let quote = |text: &String| format!("'{}'", text.escape_debug());
    for _ in 0..500 {
        let (numbers, texts) = random_rows(&mut rng);
        let levels = texts.iter().map(quote).collect::<Vec<_>>().join(",");
        let mut file =
            format!("@relation r\n@attribute x real\n@attribute c {{{levels}}}\n@data\n");
        for (number, text) in numbers.iter().zip(&texts) {
            let number = if number.is_nan() { "?".into() } else { format!("{number:?}") };
            file += &match rng.bool() {
                true if *text == texts[0] => format!("{{0 {number}}}\n"),
                true => format!("{{0 {number}, 1 {}}}\n", quote(text)),
                false => format!("{number},{}\n", quote(text)),
            };
        }
        let table = parse(&*file).unwrap();
        assert_eq!(table.text("c").unwrap(), texts);
        assert_same(table.numbers_vec("x").unwrap(), numbers);
        assert_survives_damage(file.as_bytes(), &mut rng);
    }
}
