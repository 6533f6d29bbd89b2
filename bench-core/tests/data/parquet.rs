//! Parquet files.

use crate::support::{assert_fails, parse};

#[test]
fn a_file_that_cannot_be_read_gets_the_cause() {
    let cause = if cfg!(feature = "parquet") { "Parquet" } else { "features = [\"parquet\"]" };
    assert_fails(parse("PAR1\0 and no more"), &[cause]);
}

#[test]
#[cfg(feature = "parquet")]
#[ignore = "needs Python with pandas, pyarrow and polars"]
fn what_pandas_and_polars_write_loads() {
    use crate::support::{assert_same, python};

    let folder = tempfile::tempdir().unwrap();
    python(
        &folder,
        "import pandas as pd, polars as pl
frame = pd.DataFrame(dict(
    x=[1.5, None, 3], id=[1, 2 ** 53 + 1, -3], flag=[True, False, True], name=['NA', None, '01'],
    kind=pd.Categorical(['b', 'a', 'b']), nested=[[1], [], [2, 3]], void=[None] * 3,
    time=pd.to_datetime(['2020-01-02 03:04:05'] * 3).as_unit('ns')), index=[7, 3, 4])
frame.to_parquet('pandas.parquet', row_group_size=2)
frame.to_parquet('gzip.parquet', compression='gzip')
pl.from_pandas(frame).write_parquet('polars.parquet')",
    );
    for name in ["pandas.parquet", "gzip.parquet", "polars.parquet"] {
        let table = bench_core::data::Table::read(folder.path().join(name)).unwrap();
        assert_eq!(table.names(), ["x", "id", "flag", "name", "kind", "nested", "void", "time"]);
        assert_same(table.numbers_vec("x").unwrap(), [1.5, f64::NAN, 3.0]);
        assert_same(table.numbers_vec("void").unwrap(), [f64::NAN; 3]);
        assert_eq!(table.integers("id").unwrap(), [1, (1 << 53) + 1, -3]);
        assert_eq!(table.labels("flag").unwrap().codes, [1, 0, 1]);
        assert_eq!(table.categories("name").unwrap().codes, [Some(1), None, Some(0)]);
        assert_eq!(table.text("kind").unwrap(), ["b", "a", "b"]);
        assert_eq!(table.text("nested").unwrap(), ["[1]", "[]", "[2, 3]"]);
        assert_eq!(table.text("time").unwrap()[0], "2020-01-02 03:04:05.000000 +00:00");
        assert_fails(table.numbers("kind"), &[name, "row 1, column \"kind\""]);
    }
}
