//! What the fuzz targets share.

use bench_core::data::Table;

/// A table that loads must give all its rows in every form.
pub fn check_table(table: &Table) {
    for column in 0..table.names().len() {
        assert_eq!(table.text(column).unwrap().len(), table.len());
        assert_eq!(table.categories(column).unwrap().codes.len(), table.len());
        let lengths = [
            table.numbers(column).map(|numbers| numbers.len()),
            table.integers(column).map(|integers| integers.len()),
            table.labels(column).map(|labels| labels.codes.len()),
            table.one_hot([column]).map(|matrix| matrix.nrows()),
        ];
        assert!(lengths.into_iter().flatten().all(|length| length == table.len()));
    }
    assert_eq!(table.has("x"), table.text("x").is_ok());
}
