//! Between a [`Value`] and the user's own types, through serde.
//!
//! The shape is that of JSON (a struct is a map, a variant with data is a map with one key), but
//! NaN, the infinities and 128-bit integers are kept.

use anyhow::{Context, bail, ensure};
use serde::{
    Deserializer, Serialize,
    de::{
        self, DeserializeOwned, IntoDeserializer, Visitor,
        value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use serde_content::{Data, Number, Value as Content};

use super::Value;
use crate::Result;

/// A map takes two levels in a journal, whose reader stops at 128.
const MAX_DEPTH: usize = 48;

impl Value {
    /// Converts anything serializable, nested up to 48 levels deep. A map's keys must be text,
    /// numbers, booleans or variants without data.
    pub fn from_serialize(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        convert(content_of(value)?, 0)
    }

    /// The fields of a struct or a map, in their own order.
    pub(crate) fn fields_of(record: &impl Serialize) -> Result<Vec<(String, Self)>> {
        let content = match content_of(record)? {
            Content::Struct(item) => untagged(item.data),
            other => other,
        };
        let Content::Map(entries) = content else {
            bail!("a row must be a struct or a map, whose fields name its columns");
        };
        convert_entries(entries, 0).collect()
    }

    /// Restores a value that [`from_serialize`](Self::from_serialize) converted.
    pub fn deserialize_into<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(T::deserialize(Reader(self))?)
    }
}

fn content_of(value: &(impl Serialize + ?Sized)) -> Result<Content<'static>> {
    Ok(serde_content::Serializer::new().human_readable().serialize(value)?)
}

fn convert_entries<'a>(
    entries: Vec<(Content<'a>, Content<'a>)>,
    depth: usize,
) -> impl Iterator<Item = Result<(String, Value)>> {
    entries.into_iter().map(move |(key, value)| match convert(key, depth)? {
        Value::Missing | Value::List(_) | Value::Map(_) => {
            bail!("a map's keys must be text or numbers: store a list of pairs instead")
        }
        key => Ok((key.to_string(), convert(value, depth)?)),
    })
}

fn convert(content: Content, depth: usize) -> Result<Value> {
    ensure!(
        depth <= MAX_DEPTH,
        "the value is nested more than {MAX_DEPTH} levels deep: flatten it, or save it as a file"
    );
    Ok(match content {
        Content::Unit | Content::Option(None) => Value::Missing,
        Content::Bool(flag) => flag.into(),
        Content::Number(number) => convert_number(number)?,
        Content::Char(letter) => letter.to_string().into(),
        Content::String(text) => (*text).into(),
        Content::Bytes(bytes) => Value::List(bytes.iter().map(|&byte| byte.into()).collect()),
        Content::Option(Some(inner)) => convert(*inner, depth)?,
        Content::Seq(items) | Content::Tuple(items) => {
            let items = items.into_iter().map(|item| convert(item, depth + 1));
            Value::List(items.collect::<Result<_>>()?)
        }
        Content::Map(entries) => {
            Value::Map(convert_entries(entries, depth + 1).collect::<Result<_>>()?)
        }
        Content::Struct(item) => convert(untagged(item.data), depth)?,
        Content::Enum(item) if item.data == Data::Unit => (*item.variant).into(),
        Content::Enum(item) => {
            Value::Map([(item.variant.into(), convert(untagged(item.data), depth + 1)?)].into())
        }
    })
}

fn untagged(data: Data) -> Content {
    match data {
        Data::Unit => Content::Unit,
        Data::NewType { value } => value,
        Data::Tuple { values } => Content::Seq(values),
        Data::Struct { fields } => {
            Content::Map(fields.into_iter().map(|(key, v)| (Content::String(key), v)).collect())
        }
    }
}

fn convert_number(number: Number) -> Result<Value> {
    macro_rules! convert {
        ($($variant:ident)*) => {
            match number {
                $(Number::$variant(n) => Ok(n.into()),)*
                Number::U128(n) => i128::try_from(n).map(Value::Int).ok().with_context(|| {
                    format!("{n} is too large for an integer cell: store it as text")
                }),
                _ => bail!("{number:?} is a kind of number that a cell cannot hold"),
            }
        };
    }
    convert!(I8 I16 I32 I64 I128 U8 U16 U32 U64 F32 F64)
}

/// Deserializes from a value.
struct Reader<'a>(&'a Value);

/// Deserializes from a map's key, which is text even where it stands for a number.
struct Key<'a>(&'a str);

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Missing => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Int(n) => match (u64::try_from(*n), i64::try_from(*n)) {
                (Ok(n), _) => visitor.visit_u64(n),
                (_, Ok(n)) => visitor.visit_i64(n),
                _ => visitor.visit_i128(*n),
            },
            Value::Float(x) => visitor.visit_f64(*x),
            Value::Text(text) => visitor.visit_borrowed_str(text),
            Value::List(items) => {
                SeqDeserializer::new(items.iter().map(Reader)).deserialize_any(visitor)
            }
            Value::Map(map) => {
                MapDeserializer::new(map.iter().map(|(key, value)| (Key(key), Reader(value))))
                    .deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_missing() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.0 {
            Value::Text(variant) => visitor.visit_enum((**variant).into_deserializer()),
            Value::Map(map) if map.len() == 1 => {
                let entry = map.iter().map(|(key, value)| (Key(key), Reader(value)));
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entry)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

macro_rules! parse_key {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.0.parse().map_err(de::Error::custom)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.0)
    }

    parse_key! {
        deserialize_bool visit_bool deserialize_f32 visit_f32 deserialize_f64 visit_f64
        deserialize_i8 visit_i8 deserialize_i16 visit_i16 deserialize_i32 visit_i32
        deserialize_i64 visit_i64 deserialize_i128 visit_i128
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_u128 visit_u128
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}

macro_rules! is_own_deserializer {
    ($($name:ident)*) => {$(
        impl<'de> IntoDeserializer<'de> for $name<'de> {
            type Deserializer = Self;

            fn into_deserializer(self) -> Self {
                self
            }
        }
    )*};
}

is_own_deserializer!(Reader Key);
