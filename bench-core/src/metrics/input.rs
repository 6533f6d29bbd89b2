//! What metrics accept, and the checks that they share.

use anyhow::{bail, ensure};

use crate::Result;

/// A float, an integer or a `bool`, or a reference to one.
pub trait Number {
    /// The nearest `f64`; `true` is 1.
    fn to_f64(&self) -> f64;
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Number for $type {
            #[inline]
            fn to_f64(&self) -> f64 {
                *self as f64
            }
        }
    )*};
}
numbers!(f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl Number for bool {
    #[inline]
    fn to_f64(&self) -> f64 {
        u8::from(*self).into()
    }
}

impl<T: Number> Number for &T {
    fn to_f64(&self) -> f64 {
        T::to_f64(self)
    }
}

/// Visits both sides in step, and checks that they are equally long and not empty.
pub(super) fn for_each_pair<A, B>(
    metric: &str,
    truth: impl IntoIterator<Item = A>,
    predicted: impl IntoIterator<Item = B>,
    mut visit: impl FnMut(usize, A, B) -> Result<()>,
) -> Result<()> {
    let (mut truth, mut predicted) = (truth.into_iter().fuse(), predicted.into_iter().fuse());
    let mut index = 0;
    loop {
        match (truth.next(), predicted.next()) {
            (Some(a), Some(b)) => visit(index, a, b)?,
            (None, None) if index == 0 => bail!("{metric} is undefined for no rows"),
            (None, None) => return Ok(()),
            (a, b) => bail!(
                "{metric} needs one prediction for each true value, but got {} true values and {} \
                 predictions",
                index + a.into_iter().chain(truth).count(),
                index + b.into_iter().chain(predicted).count(),
            ),
        }
        index += 1;
    }
}

pub(super) fn finite(metric: &str, what: &str, index: usize, value: impl Number) -> Result<f64> {
    let value = value.to_f64();
    ensure!(value.is_finite(), "{metric} is undefined: the {what} at index {index} is {value}");
    Ok(value)
}

/// Reads the labels of a two-class problem.
#[derive(Default)]
pub(super) struct BinaryLabels {
    negative: Option<f64>,
}

impl BinaryLabels {
    #[inline]
    pub fn is_positive(&mut self, metric: &str, index: usize, label: f64) -> Result<bool> {
        if label == 1.0 {
            return Ok(true);
        }
        ensure!(
            (label == 0.0 || label == -1.0) && *self.negative.get_or_insert(label) == label,
            "{metric} needs two classes (false and true, 0 and 1, or -1 and 1), but the true label \
             at index {index} is {label}; pass the truth first, and map it to booleans"
        );
        Ok(false)
    }
}
