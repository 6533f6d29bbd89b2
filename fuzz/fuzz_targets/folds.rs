#![no_main]

use bench_core::data::{Folds, Table};

const HEADERS: [&[u8]; 3] =
    [b"fold\n", b"rowid,repeat,fold\n", b"fold,rowid,type\n0,0,TEST\n0,1,TRAIN\n"];
const ROWS: usize = 3;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for header in HEADERS {
        let table = Table::reader().parse("input", [header, bytes].concat());
        let Ok(folds) = table.and_then(|table| Folds::from_table(&table, ROWS)) else { continue };
        for split in folds.iter() {
            assert!(!split.train.is_empty() && !split.test.is_empty());
            assert!(split.train.iter().all(|row| *row < ROWS && !split.test.contains(row)));
            assert!(split.test.iter().all(|row| *row < ROWS));
        }
    }
});
