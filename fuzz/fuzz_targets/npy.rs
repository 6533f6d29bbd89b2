#![no_main]

use bench_core::{
    data::npy,
    ndarray::{Ix1, IxDyn},
};

libfuzzer_sys::fuzz_target!(|input: (&str, &str, bool, &[u8])| {
    let (descr, shape, by_columns, data) = input;
    let order = if by_columns { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape})}}\n");
    let length = (header.len() as u32).to_le_bytes();
    let framed = [b"\x93NUMPY\x02\0", &length[..], header.as_bytes(), data].concat();
    for file in [framed, [b"\x93NUMPY", data].concat()] {
        if let Ok(array) = npy::parse::<IxDyn>(&file) {
            assert!(array.is_standard_layout() && array.len() <= file.len());
            assert!(npy::parse::<Ix1>(&file).ok().is_none_or(|vector| vector.len() == array.len()));
        }
    }
});
