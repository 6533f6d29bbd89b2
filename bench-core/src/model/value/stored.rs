//! How a [`Value`] is written in journals and on a worker's channel.
//!
//! JSON holds most values as they are. The rest become an object with one key that names the
//! kind: `{"float":"NaN"}`, `{"int":"<more than 64 bits>"}`, `{"map":{...}}`.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, value::MapAccessDeserializer},
};

use super::Value;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Wrapped<'a> {
    Float(String),
    Int(String),
    Map(Cow<'a, BTreeMap<String, Value>>),
}

/// The form for binary formats, which cannot tell a value's kind without a tag.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Value")]
enum Tagged {
    Missing,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(std::sync::Arc<str>),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return Tagged::serialize(self, serializer);
        }
        match self {
            Self::Missing => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Int(n) => match (i64::try_from(*n), u64::try_from(*n)) {
                (Ok(n), _) => serializer.serialize_i64(n),
                (_, Ok(n)) => serializer.serialize_u64(n),
                _ => Wrapped::Int(n.to_string()).serialize(serializer),
            },
            Self::Float(x) if x.is_finite() => serializer.serialize_f64(*x),
            Self::Float(x) => Wrapped::Float(x.to_string()).serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => items.serialize(serializer),
            Self::Map(map) => Wrapped::Map(Cow::Borrowed(map)).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(ValueVisitor)
        } else {
            Tagged::deserialize(deserializer)
        }
    }
}

struct ValueVisitor;

macro_rules! visit_plain {
    ($($method:ident($source:ty)),*) => {$(
        fn $method<E>(self, value: $source) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a stored value")
    }

    visit_plain!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Missing)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Value::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Value, A::Error> {
        match Wrapped::deserialize(MapAccessDeserializer::new(map))? {
            Wrapped::Float(text) => text.parse().map(Value::Float).map_err(de::Error::custom),
            Wrapped::Int(text) => text.parse().map(Value::Int).map_err(de::Error::custom),
            Wrapped::Map(map) => Ok(Value::Map(map.into_owned())),
        }
    }
}
