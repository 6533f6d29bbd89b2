#![no_main]

use bench_core::{data::Arrays, ndarray::IxDyn};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for version in ["\0\x01IM", "\x01\0MI"] {
        let header = format!("{:124}{version}", "MATLAB 5.0 MAT-file");
        let Ok(arrays) = Arrays::parse("input", &[header.as_bytes(), bytes].concat()) else {
            continue;
        };
        for array in arrays.names().into_iter().flat_map(|name| arrays.array::<IxDyn>(name)) {
            assert!(array.is_standard_layout());
        }
    }
});
