#![no_main]

use bench_core::data::Table;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let readers = [
        Table::reader(),
        Table::reader().header(false).separator(' ').keep_blank_rows(true),
        Table::reader().header(true).decimal_mark(',').skip_lines(1).skip_footer(1),
    ];
    for table in readers.iter().flat_map(|reader| reader.parse("input", bytes)) {
        bench_core_fuzz::check_table(&table);
    }
});
