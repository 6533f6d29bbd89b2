//! Parquet files as tables.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, anyhow, ensure};
use bytes::Bytes;
use parquet::{
    basic::{LogicalType, TimeUnit},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    file::reader::{FileReader, SerializedFileReader},
    record::Field,
    schema::types::{ColumnDescPtr, Type, TypePtr},
};

use super::{
    number::FIRST_INEXACT,
    source::{self, excerpt},
    table::{Column, Contents, Dictionary, Storage},
    threads,
};
use crate::Result;

const BATCH: usize = 8192;
const PANDAS_INDEX: &str = "__index_level_0__";

pub(super) fn parse(bytes: Vec<u8>) -> Result<Contents> {
    // The parquet crate panics at some kinds of damage.
    catch_unwind(AssertUnwindSafe(|| read(bytes)))
        .unwrap_or_else(|_| Err(anyhow!("it is damaged, or uses a rare Parquet type")))
}

fn read(bytes: Vec<u8>) -> Result<Contents> {
    let size = bytes.len() as u64;
    let file = SerializedFileReader::new(Bytes::from(bytes))?;
    let schema = file.metadata().file_metadata().schema_descr();
    let rows = usize::try_from(file.metadata().file_metadata().num_rows())?;
    source::check_shape(rows, schema.num_columns())?;
    let chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    let expanded = chunks.map(|chunk| chunk.uncompressed_size().max(chunk.num_values()));
    let expanded = expanded.fold(0, i64::saturating_add).unsigned_abs();
    source::check_size(expanded)?;
    source::check_growth(size, expanded)?;

    // The first leaf of each field stands for it.
    let mut leaves = Vec::from_iter(0..schema.num_columns());
    leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
    let read_field = |&leaf: &usize| {
        let (root, descriptor) = (schema.get_column_root(leaf), &schema.columns()[leaf]);
        let mut builder = Builder::Numbers(Vec::with_capacity(rows));
        if root.is_primitive() && descriptor.max_rep_level() == 0 {
            read_flat(&file, leaf, descriptor, &mut builder)
        } else {
            read_nested(&file, schema.get_column_root_ptr(leaf), &mut builder)
        }
        .with_context(|| format!("column {}", excerpt(root.name())))?;
        ensure!(builder.len() == rows, "column {} is damaged", excerpt(root.name()));
        Ok((root.name(), builder))
    };
    let share = leaves.len().div_ceil(threads::count_for(expanded as usize)).max(1);
    let read =
        threads::map(leaves.chunks(share), |some| Vec::from_iter(some.iter().map(read_field)));
    let mut named = read.into_iter().flatten().collect::<Result<Vec<_>>>()?;
    named.sort_by_key(|(name, _)| *name != PANDAS_INDEX);
    let column = |(name, builder): (&str, Builder)| {
        (if name == PANDAS_INDEX { String::new() } else { name.to_owned() }, builder.finish())
    };
    let (names, columns) = named.into_iter().map(column).unzip();
    Ok(Contents { names, columns, rows, storage: Storage::Lines(Vec::new()) })
}

fn read_flat(
    file: &dyn FileReader,
    leaf: usize,
    of: &ColumnDescPtr,
    into: &mut Builder,
) -> Result<()> {
    use ColumnReader::*;
    for group in 0..file.num_row_groups() {
        match file.get_row_group(group)?.get_column_reader(leaf)? {
            BoolColumnReader(r) => into.drain(r, of, |v| Ok(Field::Bool(v))),
            Int32ColumnReader(r) => into.drain(r, of, |v| Ok(Field::convert_int32(of, v))),
            Int64ColumnReader(r) => into.drain(r, of, |v| Ok(convert_int64(of, v))),
            Int96ColumnReader(r) => into.drain(r, of, |v| Ok(Field::convert_int96(of, v))),
            FloatColumnReader(r) => into.drain(r, of, |v| Ok(Field::Float(v))),
            DoubleColumnReader(r) => into.drain(r, of, |v| Ok(Field::Double(v))),
            ByteArrayColumnReader(r) => {
                into.drain(r, of, |v| Ok(Field::convert_byte_array(of, v)?))
            }
            FixedLenByteArrayColumnReader(r) => {
                into.drain(r, of, |v| Ok(Field::convert_byte_array(of, v.into())?))
            }
        }?;
    }
    Ok(())
}

/// The crate's own conversion misses timestamps that have only a logical type.
fn convert_int64(of: &ColumnDescPtr, value: i64) -> Field {
    match of.logical_type_ref() {
        Some(LogicalType::Timestamp(timestamp)) => match timestamp.unit {
            TimeUnit::MILLIS => Field::TimestampMillis(value),
            TimeUnit::MICROS => Field::TimestampMicros(value),
            TimeUnit::NANOS => Field::TimestampMicros(value.div_euclid(1000)),
        },
        _ => Field::convert_int64(of, value),
    }
}

/// Lists, maps and structs become text, so that they do not keep the other columns from loading.
fn read_nested(file: &dyn FileReader, field: TypePtr, into: &mut Builder) -> Result<()> {
    let name = file.metadata().file_metadata().schema().name();
    let projection = Type::group_type_builder(name).with_fields(vec![field]).build()?;
    for row in file.get_row_iter(Some(projection))? {
        row?.into_columns().into_iter().for_each(|(_, field)| into.push(field));
    }
    Ok(())
}

/// Numbers until a value comes that no `f64` holds; text from then on.
enum Builder {
    Numbers(Vec<f64>),
    Text(Dictionary),
}

impl Builder {
    fn drain<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        of: &ColumnDescPtr,
        convert: impl Fn(T::T) -> Result<Field>,
    ) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        loop {
            let (rows, ..) = reader.read_records(BATCH, Some(&mut levels), None, &mut values)?;
            if rows == 0 {
                return Ok(());
            }
            // A column that cannot hold nulls has no levels.
            levels.resize(rows, 0);
            let mut present = values.drain(..);
            for level in levels.drain(..) {
                let value = if level == of.max_def_level() { present.next() } else { None };
                self.push(value.map_or(Ok(Field::Null), &convert)?);
            }
        }
    }

    #[inline]
    fn push(&mut self, field: Field) {
        match (&mut *self, exact_number(&field)) {
            (Self::Numbers(values), Some(value)) => values.push(value),
            _ => self.push_text(field),
        }
    }

    fn push_text(&mut self, field: Field) {
        match self {
            Self::Numbers(values) => {
                let mut text = Dictionary::default();
                for value in values {
                    text.push((!value.is_nan()).then(|| value.to_string()).as_deref());
                }
                *self = Self::Text(text);
                self.push_text(field);
            }
            Self::Text(text) => match field {
                Field::Null => text.push(None),
                Field::Str(value) => text.push(Some(&value)),
                other => text.push(Some(&other.to_string())),
            },
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Text(text) => text.codes.len(),
        }
    }

    fn finish(self) -> Column {
        match self {
            Self::Numbers(values) => Column::Numbers(values),
            Self::Text(text) => Column::Text(text),
        }
    }
}

#[inline]
fn exact_number(field: &Field) -> Option<f64> {
    let exact = |value: f64| (value.abs() < FIRST_INEXACT).then_some(value);
    Some(match *field {
        Field::Null => f64::NAN,
        Field::Bool(value) => value.into(),
        Field::Byte(value) => value.into(),
        Field::Short(value) => value.into(),
        Field::Int(value) => value.into(),
        Field::Long(value) => exact(value as f64)?,
        Field::UByte(value) => value.into(),
        Field::UShort(value) => value.into(),
        Field::UInt(value) => value.into(),
        Field::ULong(value) => exact(value as f64)?,
        Field::Float16(value) => value.into(),
        Field::Float(value) => value.into(),
        Field::Double(value) => value,
        Field::Decimal(_) => field.to_string().parse().ok()?,
        _ => return None,
    })
}
