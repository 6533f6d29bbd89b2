//! Parquet: a plain type for each column, and in the file's metadata what that type cannot say.

use std::{collections::BTreeMap, fs::File, path::Path, sync::Arc};

use anyhow::{Context, bail};
use parquet::{
    basic::{Compression, ConvertedType, Repetition, Type as Physical},
    data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type},
    file::{
        metadata::KeyValue,
        properties::WriterProperties,
        reader::{FileReader, SerializedFileReader},
        writer::{SerializedColumnWriter, SerializedFileWriter},
    },
    record::Field,
    schema::types::Type,
};
use serde::{Deserialize, Serialize};

use super::cell;
use crate::{Result, model::Value, results::Results};

const METADATA_KEY: &str = "bench_core";

/// What restores the columns that mix kinds of value.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Mixed {
    /// Text columns whose cells are spelt as in CSV.
    spelt: Vec<String>,
    /// The integers in columns of doubles, by row.
    integers: BTreeMap<String, Vec<(usize, Value)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Double,
    Bool,
    Signed,
    Unsigned,
    Text,
    Spelt,
}

impl Kind {
    fn of(values: &[Value]) -> Self {
        let all = |fits: fn(&Value) -> bool| values.iter().all(|v| v.is_missing() || fits(v));
        if all(|value| matches!(value, Value::Float(_))) {
            Self::Double
        } else if all(|value| matches!(value, Value::Bool(_))) {
            Self::Bool
        } else if all(|value| integer(value).is_some_and(|n| i64::try_from(n).is_ok())) {
            Self::Signed
        } else if all(|value| integer(value).is_some_and(|n| u64::try_from(n).is_ok())) {
            Self::Unsigned
        } else if all(|value| value.as_f64().is_some()) {
            Self::Double
        } else if all(|value| value.as_str().is_some()) {
            Self::Text
        } else {
            Self::Spelt
        }
    }

    fn field(self, name: &str) -> Result<Arc<Type>> {
        let (physical, converted) = match self {
            Self::Double => (Physical::DOUBLE, ConvertedType::NONE),
            Self::Bool => (Physical::BOOLEAN, ConvertedType::NONE),
            Self::Signed => (Physical::INT64, ConvertedType::NONE),
            Self::Unsigned => (Physical::INT64, ConvertedType::UINT_64),
            Self::Text | Self::Spelt => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
        };
        let field = Type::primitive_type_builder(name, physical).with_converted_type(converted);
        Ok(field.with_repetition(Repetition::OPTIONAL).build()?.into())
    }

    fn write(self, values: &[Value], out: &mut SerializedColumnWriter) -> Result<()> {
        let text = |text: String| Some(ByteArray::from(text.into_bytes()));
        match self {
            Self::Double => write::<DoubleType>(values, out, Value::as_f64),
            Self::Bool => write::<BoolType>(values, out, |v| Some(*v == Value::Bool(true))),
            // Parquet keeps an unsigned integer as the signed one with the same bits.
            Self::Signed | Self::Unsigned => {
                write::<Int64Type>(values, out, |value| Some(integer(value)? as i64))
            }
            Self::Text => write::<ByteArrayType>(values, out, |value| text(value.to_string())),
            Self::Spelt => write::<ByteArrayType>(values, out, |value| text(cell::spell(value))),
        }
    }
}

fn integer(value: &Value) -> Option<i128> {
    if let Value::Int(n) = value { Some(*n) } else { None }
}

fn write<T: DataType>(
    values: &[Value],
    out: &mut SerializedColumnWriter,
    convert: impl Fn(&Value) -> Option<T::T>,
) -> Result<()> {
    let levels: Vec<_> = values.iter().map(|value| i16::from(!value.is_missing())).collect();
    let present: Vec<_> = values.iter().filter(|v| !v.is_missing()).filter_map(convert).collect();
    out.typed::<T>().write_batch(&present, Some(&levels), None)?;
    Ok(())
}

pub(super) fn encode(table: &Results) -> Result<Vec<u8>> {
    let (mut mixed, mut fields, mut kinds) = (Mixed::default(), Vec::new(), Vec::new());
    for (name, values) in table.names().zip(&table.columns) {
        let kind = Kind::of(values);
        if kind == Kind::Spelt {
            mixed.spelt.push(name.to_owned());
        } else if kind == Kind::Double {
            let integers = values.iter().cloned().enumerate().filter(|(_, v)| integer(v).is_some());
            mixed.integers.insert(name.to_owned(), integers.collect());
        }
        fields.push(kind.field(name)?);
        kinds.push(kind);
    }
    mixed.integers.retain(|_, integers| !integers.is_empty());
    let metadata = KeyValue::new(METADATA_KEY.to_owned(), serde_json::to_string(&mixed)?);
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(Some(vec![metadata]));
    let schema = Type::group_type_builder("results").with_fields(fields).build()?;
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())?;
    let mut group = file.next_row_group()?;
    for (kind, values) in kinds.into_iter().zip(&table.columns) {
        let mut column = group.next_column()?.context("the schema lacks a column")?;
        kind.write(values, &mut column)?;
        column.close()?;
    }
    group.close()?;
    Ok(file.into_inner()?)
}

pub(super) fn read(path: &Path) -> Result<Results> {
    let file = SerializedFileReader::new(File::open(path)?)?;
    let about = file.metadata().file_metadata();
    let own = about.key_value_metadata().into_iter().flatten().find(|kv| kv.key == METADATA_KEY);
    let mixed = own.and_then(|entry| entry.value.as_deref()).unwrap_or("{}");
    let mixed: Mixed = serde_json::from_str(mixed)?;
    let fields = about.schema().get_fields().iter();
    let mut columns: Vec<_> = fields.map(|field| (field.name(), Vec::new())).collect();
    for row in file.get_row_iter(None)? {
        for ((name, values), (_, field)) in columns.iter_mut().zip(row?.get_column_iter()) {
            values.push(value_of(field).with_context(|| format!("in column {name:?}"))?);
        }
    }
    for (name, values) in &mut columns {
        if mixed.spelt.iter().any(|spelt| spelt == name) {
            for value in values.iter_mut() {
                *value = value.as_str().map(|text| cell::parse(text, false)).into();
            }
        }
        // Another program may have changed the rows and kept the metadata.
        for (row, exact) in mixed.integers.get(*name).into_iter().flatten() {
            if let Some(value) = values.get_mut(*row).filter(|v| v.as_f64() == exact.as_f64()) {
                *value = exact.clone();
            }
        }
    }
    Results::from_columns(columns)
}

fn value_of(field: &Field) -> Result<Value> {
    macro_rules! plain {
        ($($variant:ident)*) => {
            match field {
                $(Field::$variant(value) => return Ok((*value).into()),)*
                _ => {}
            }
        };
    }
    plain!(Bool Byte Short Int Long UByte UShort UInt ULong Float Double);
    Ok(match field {
        Field::Null => Value::Missing,
        Field::Str(text) => text.as_str().into(),
        Field::Float16(x) => x.to_f64().into(),
        Field::Decimal(_) => field.to_string().parse::<f64>()?.into(),
        Field::ListInternal(list) => {
            Value::List(list.elements().iter().map(value_of).collect::<Result<_>>()?)
        }
        Field::Group(fields) => {
            let entry = |(name, field): (&String, _)| Ok((name.clone(), value_of(field)?));
            Value::Map(fields.get_column_iter().map(entry).collect::<Result<_>>()?)
        }
        Field::Bytes(_) => bail!("raw bytes cannot be a cell; save them as text"),
        other => other.to_string().into(),
    })
}
