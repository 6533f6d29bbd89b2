//! A [`Value`] as the JSON that people and other tools expect, without loss.
//!
//! A map is a plain object. What JSON has no number for is an object with one key that names the
//! kind, as in journals: `{"float":"NaN"}`. Only a map that could be taken for such an object is
//! wrapped, in `{"map":{...}}`.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::Value;

/// Serializes a value in this form.
pub(crate) struct PlainJson<'a>(pub &'a Value);

struct Fields<'a>(&'a BTreeMap<String, Value>);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, PlainJson(value))))
    }
}

impl Serialize for PlainJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_kind = |key: &String| matches!(&**key, "float" | "int" | "map");
        match self.0 {
            Value::List(items) => serializer.collect_seq(items.iter().map(PlainJson)),
            Value::Map(map) if map.len() == 1 && map.keys().all(is_kind) => {
                serializer.collect_map([("map", Fields(map))])
            }
            Value::Map(map) => Fields(map).serialize(serializer),
            scalar => scalar.serialize(serializer),
        }
    }
}

impl Value {
    pub(crate) fn plain_json(&self) -> PlainJson<'_> {
        PlainJson(self)
    }

    pub(crate) fn from_plain_json(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(Self::from_json)
    }

    pub(crate) fn from_json(json: Json) -> Self {
        let fields = |map: serde_json::Map<_, _>| {
            Self::Map(map.into_iter().map(|(key, json)| (key, Self::from_json(json))).collect())
        };
        match json {
            Json::Null => Self::Missing,
            Json::Bool(flag) => flag.into(),
            Json::Number(n) => n.as_i128().map_or_else(|| n.as_f64().into(), Self::Int),
            Json::String(text) => text.into(),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from_json).collect()),
            Json::Object(mut map) if map.len() == 1 => {
                let wrapped = match map.iter_mut().next().map(|(key, json)| (&**key, json)) {
                    Some(("float", Json::String(text))) => text.parse().ok().map(Self::Float),
                    Some(("int", Json::String(text))) => text.parse().ok().map(Self::Int),
                    Some(("map", Json::Object(inner))) => Some(fields(std::mem::take(inner))),
                    _ => None,
                };
                wrapped.unwrap_or_else(|| fields(map))
            }
            Json::Object(map) => fields(map),
        }
    }
}
