//! Packed binary numbers, as NumPy and MATLAB store them.

use anyhow::{Context, bail, ensure};
use ndarray::{ArrayD, ShapeBuilder};

use crate::Result;

/// How one number is stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Encoding {
    /// NumPy's letter: `f`, `i`, `u` or `b`.
    pub class: char,
    pub size: usize,
    pub big_endian: bool,
}

impl Encoding {
    /// The array that `bytes` hold, laid out row by row however they are.
    pub fn array(self, bytes: &[u8], shape: &[usize], by_columns: bool) -> Result<ArrayD<f64>> {
        let needed = shape.iter().try_fold(self.size, |size, &length| size.checked_mul(length));
        ensure!(
            needed == Some(bytes.len()),
            "it is cut short or damaged: {} bytes do not make an array of shape {shape:?}",
            bytes.len()
        );
        let array = ArrayD::from_shape_vec(shape.set_f(by_columns), self.values(bytes)?)
            .with_context(|| format!("no array can have the shape {shape:?}"))?;
        Ok(if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() })
    }

    pub fn values(self, bytes: &[u8]) -> Result<Vec<f64>> {
        Ok(match (self.class, self.size) {
            ('f', 8) => self.each(bytes, f64::from_le_bytes),
            ('f', 4) => self.each(bytes, |b| f32::from_le_bytes(b).into()),
            ('f', 2) => self.each(bytes, |b| half(u16::from_le_bytes(b))),
            ('i', 8) => exact(self.each(bytes, i64::from_le_bytes))?,
            ('i', 4) => self.each(bytes, |b| i32::from_le_bytes(b).into()),
            ('i', 2) => self.each(bytes, |b| i16::from_le_bytes(b).into()),
            ('i', 1) => self.each(bytes, |b| i8::from_le_bytes(b).into()),
            ('u', 8) => exact(self.each(bytes, u64::from_le_bytes))?,
            ('u', 4) => self.each(bytes, |b| u32::from_le_bytes(b).into()),
            ('u', 2) => self.each(bytes, |b| u16::from_le_bytes(b).into()),
            ('u' | 'b', 1) => self.each(bytes, |[byte]| byte.into()),
            (class, size) => bail!("its type, {class}{size}, is not supported; save it as float64"),
        })
    }

    fn each<const N: usize, T>(self, bytes: &[u8], from_le: impl Fn([u8; N]) -> T) -> Vec<T> {
        let convert = |&(mut element): &[u8; N]| {
            if self.big_endian {
                element.reverse();
            }
            from_le(element)
        };
        bytes.as_chunks().0.iter().map(convert).collect()
    }
}

fn exact(integers: Vec<impl Into<i128>>) -> Result<Vec<f64>> {
    let convert = |integer: i128| {
        ensure!(
            integer.abs() <= 1 << 53,
            "it holds {integer}, which is too large to be exact in f64"
        );
        Ok(integer as i64 as f64)
    };
    integers.into_iter().map(|integer| convert(integer.into())).collect()
}

/// IEEE 754's binary16.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => fraction * 2_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}
