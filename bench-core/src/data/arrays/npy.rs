//! NumPy's `.npy` files, which hold one array each.
//!
//! ```
//! use bench_core::{data::npy, ndarray::{Array2, array}};
//!
//! let path = std::env::temp_dir().join(format!("example-{}.npy", std::process::id()));
//! npy::write(&path, &array![[1, 2], [3, 4]])?;
//! let matrix: Array2<f64> = npy::read(&path)?;
//! assert_eq!(matrix, array![[1.0, 2.0], [3.0, 4.0]]);
//! # std::fs::remove_file(path)?;
//! # Ok::<(), bench_core::Error>(())
//! ```

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use anyhow::{Context, bail, ensure};
use ndarray::{Array, ArrayD, ArrayView, AsArray, Dimension};

use super::{element::Encoding, with_dimension};
use crate::{
    Result,
    data::source::{self, excerpt},
};

pub(in crate::data) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_DIMENSIONS: usize = 64;

/// Reads an array of floats, integers or booleans, and records the file as an input of the running
/// case. A matrix of one row or one column also serves as a vector.
pub fn read<D: Dimension>(path: impl AsRef<Path>) -> Result<Array<f64, D>> {
    source::load(path.as_ref(), |bytes| parse(&bytes))
}

/// As [`read`], from memory.
pub fn parse<D: Dimension>(bytes: &[u8]) -> Result<Array<f64, D>> {
    with_dimension(decode(bytes)?)
}

fn decode(bytes: &[u8]) -> Result<ArrayD<f64>> {
    let (length, rest) = match *bytes.strip_prefix(MAGIC).context("it is not a .npy file")? {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => bail!("it is cut short, or its .npy version is newer than 3"),
    };
    let (header, data) = rest.split_at_checked(length as usize).context("it is cut short")?;
    let header = String::from_utf8_lossy(header).replace('"', "'");
    let damaged = || format!("its header is damaged: {}", excerpt(&header));
    let entry = |key: &str| {
        let value = header.split_once(key)?.1.trim_start().strip_prefix(':')?;
        Some(value.trim_start())
    };
    let descr = entry("'descr'").with_context(damaged)?;
    let encoding = encoding(descr).with_context(|| {
        format!(
            "it holds {}, not plain numbers; save it with `.astype(float)`",
            excerpt(descr.split(", 'fortran_order'").next().unwrap_or(descr))
        )
    })?;
    let by_columns = entry("'fortran_order'").with_context(damaged)?.starts_with("True");
    let shape = entry("'shape'").and_then(shape).with_context(damaged)?;
    ensure!(shape.len() <= MAX_DIMENSIONS, "it has more than {MAX_DIMENSIONS} dimensions");
    encoding.array(data, &shape, by_columns)
}

/// From text that starts like `'<f8'`.
fn encoding(descr: &str) -> Option<Encoding> {
    let mut signs = descr.strip_prefix('\'')?.split_once('\'')?.0.chars();
    let big_endian = match signs.next()? {
        '>' => true,
        '<' | '|' => false,
        _ => return None,
    };
    let class = signs.next().filter(|class| "fiub".contains(*class))?;
    Some(Encoding { class, size: signs.as_str().parse().ok()?, big_endian })
}

/// From text that starts like `(3, 4)`, `(3,)` or Python 2's `(3L, 4L)`.
fn shape(tuple: &str) -> Option<Vec<usize>> {
    let lengths = tuple.strip_prefix('(')?.split_once(')')?.0.trim().split_terminator(',');
    lengths.map(|length| length.trim().trim_end_matches('L').parse().ok()).collect()
}

/// Writes an array, a view, a vector or a slice, keeping its element type.
pub fn write<'a, T: Element + 'a, D: Dimension>(
    path: impl AsRef<Path>,
    array: impl AsArray<'a, T, D>,
) -> Result<()> {
    let path = path.as_ref();
    File::create(path)
        .and_then(|file| encode(&array.into(), BufWriter::with_capacity(1 << 16, file)))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn encode<T: Element, D: Dimension>(
    array: &ArrayView<T, D>,
    mut out: impl Write,
) -> io::Result<()> {
    let shape: String = array.shape().iter().map(|length| format!("{length},")).collect();
    let header = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({shape})}}", T::DESCR);
    // The data starts at a multiple of 64 bytes.
    let prefix = MAGIC.len() + 4;
    let length = (prefix + header.len() + 1).next_multiple_of(64) - prefix;
    out.write_all(MAGIC)?;
    out.write_all(&[1, 0])?;
    out.write_all(&u16::try_from(length).map_err(io::Error::other)?.to_le_bytes())?;
    writeln!(out, "{header:width$}", width = length - 1)?;
    array.iter().try_for_each(|element| out.write_all(element.bytes().as_ref()))?;
    out.flush()
}

/// A type that [`write()`] can store: a float, an integer or a `bool`.
pub trait Element: Copy {
    /// NumPy's name for it.
    const DESCR: &str;

    /// Its stored form.
    fn bytes(self) -> impl AsRef<[u8]>;
}

macro_rules! elements {
    ($($type:ty as $stored:ty = $descr:literal),*) => {$(
        impl Element for $type {
            const DESCR: &str = $descr;

            #[inline]
            fn bytes(self) -> impl AsRef<[u8]> {
                (self as $stored).to_le_bytes()
            }
        }
    )*};
}
elements! {
    f64 as f64 = "<f8", f32 as f32 = "<f4", bool as u8 = "|b1",
    i64 as i64 = "<i8", i32 as i32 = "<i4", i16 as i16 = "<i2", i8 as i8 = "|i1",
    u64 as u64 = "<u8", u32 as u32 = "<u4", u16 as u16 = "<u2", u8 as u8 = "|u1",
    // Signed, as NumPy's own indices and labels are.
    usize as i64 = "<i8", isize as i64 = "<i8"
}
