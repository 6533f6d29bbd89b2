//! The value of one cell of a results table.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

mod convert;
mod json;
mod stored;

/// The value of a metric, a parameter or any other cell of a results table.
///
/// Integers stay exact. Equality is that of a round trip: NaN equals NaN, and `0.0`, `-0.0`, `0`
/// and [`Missing`](Value::Missing) all differ.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// No value.
    #[default]
    Missing,
    /// True or false.
    Bool(bool),
    /// An exact integer.
    Int(i128),
    /// A float, which may be NaN or infinite.
    Float(f64),
    /// Text.
    Text(Arc<str>),
    /// A sequence.
    List(Vec<Value>),
    /// Named fields.
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// The number, if this is an integer or a float.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(n) => Some(n as f64),
            Self::Float(x) => Some(x),
            _ => None,
        }
    }

    /// The text, if this is text.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether there is no value.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Missing)
    }
}

/// Whether two numbers differ by no more than rounding noise: 1e-12 x max(1, |a|, |b|).
pub(crate) fn within_noise(a: f64, b: f64) -> bool {
    let gap = (a - b).abs();
    a == b || (gap.is_finite() && gap <= 1e-12 * a.abs().max(b.abs()).max(1.0))
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Missing, Self::Missing) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Missing => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Int(n) => n.hash(state),
            Self::Float(x) => (!x.is_nan()).then(|| x.to_bits()).hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(map) => map.hash(state),
        }
    }
}

/// Floats show every digit that they need to be read back; a missing value shows as nothing.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => Ok(()),
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(n) => n.fmt(f),
            Self::Float(x) => fmt::Debug::fmt(x, f),
            Self::Text(text) => text.fmt(f),
            Self::List(_) | Self::Map(_) => {
                serde_json::to_string(&self.plain_json()).map_err(|_| fmt::Error)?.fmt(f)
            }
        }
    }
}

/// So that `row["challenger"] == "knn"` reads as it should.
impl PartialEq<&str> for Value {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == Some(text)
    }
}

macro_rules! value_from {
    ($variant:ident: $($source:ty),* => |$value:ident| $convert:expr) => {$(
        impl From<$source> for Value {
            fn from($value: $source) -> Self {
                Self::$variant($convert)
            }
        }
    )*};
}

value_from!(Bool: bool => |flag| flag);
value_from!(Int: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize => |n| n as i128);
value_from!(Float: f32, f64 => |x| x as f64);
value_from!(Text: &str, String => |text| text.into());
value_from!(Text: Arc<str> => |text| text);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}
