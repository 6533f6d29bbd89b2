#![no_main]

use bench_core::data::Table;

const HEADERS: [&[u8]; 2] = [
    b"@relation r\n@attribute ",
    b"@relation r\n@attribute x real\n@attribute c {a,b}\n@attribute s string\n@data\n",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for header in HEADERS {
        if let Ok(table) = Table::reader().parse("input", [header, bytes].concat()) {
            bench_core_fuzz::check_table(&table);
        }
    }
});
