//! Rows as the user's own types, and transforms of them.

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Groups, Results, Row,
    names::Names,
    transform::{Invertible, Transform},
};
use crate::{Result, model::Value};

/// Builds a table from rows that need not all have the same columns.
#[derive(Default)]
pub(super) struct Builder {
    names: Names,
    columns: Vec<Vec<Value>>,
    rows: usize,
}

impl Builder {
    /// Adds a column, if it is new, and gives its position.
    pub fn column(&mut self, name: &str) -> usize {
        let at = self.names.id(name);
        self.columns.resize_with(self.names.len(), Vec::new);
        at
    }

    /// Sets a cell of the row in the making.
    pub fn set(&mut self, name: &str, value: Value) {
        let at = self.column(name);
        self.columns[at].resize(self.rows, Value::Missing);
        self.columns[at].push(value);
    }

    pub fn end_row(&mut self) {
        self.rows += 1;
    }

    pub fn finish(self) -> Results {
        let pad = |mut column: Vec<_>| {
            column.resize(self.rows, Value::Missing);
            column.into()
        };
        let columns = self.columns.into_iter().map(pad).collect();
        Results { names: self.names.list().to_vec(), columns, origin: None }
    }
}

impl Results {
    /// A table with one row for each struct or map, and a column for each field.
    pub fn from_records(records: impl IntoIterator<Item: Serialize>) -> Result<Self> {
        let mut builder = Builder::default();
        for record in records {
            for (name, value) in Value::fields_of(&record)? {
                builder.set(&name, value);
            }
            builder.end_row();
        }
        Ok(builder.finish())
    }

    /// Each row as a struct, whose fields name the columns that it wants.
    pub fn records<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.rows().map(Row::deserialize).collect()
    }

    /// The table that a transform of one record to one makes of each row.
    pub fn map<T>(&self, transform: &T) -> Result<Self>
    where
        T: Transform<Input: DeserializeOwned, Output: Serialize>,
    {
        let records = self.rows().map(|row| transform.apply(&row.deserialize()?));
        Self::from_records(records.collect::<Result<Vec<_>>>()?)
    }

    /// The table that a transform of many records to many makes of all the rows.
    pub fn transform<I: DeserializeOwned, O: Serialize>(
        &self,
        transform: &impl Transform<Input = Vec<I>, Output = Vec<O>>,
    ) -> Result<Self> {
        Self::from_records(transform.apply(&self.records()?)?)
    }

    /// The table from which [`transform`](Self::transform) made this one.
    pub fn invert<I: Serialize, O: DeserializeOwned>(
        &self,
        transform: &impl Invertible<Input = Vec<I>, Output = Vec<O>>,
    ) -> Result<Self> {
        Self::from_records(transform.invert(&self.records()?)?)
    }
}

impl Groups<'_> {
    /// A table with one row for each group: its keys, then the fields of what a transform of many
    /// records to one makes of its rows.
    pub fn reduce<I: DeserializeOwned, O: Serialize>(
        &self,
        transform: &impl Transform<Input = Vec<I>, Output = O>,
    ) -> Result<Results> {
        let records = self.tables().map(|group| transform.apply(&group.records()?));
        let Results { names, columns, .. } =
            Results::from_records(records.collect::<Result<Vec<_>>>()?)?;
        Results::assemble(self.key_columns().into_iter().chain(names.into_iter().zip(columns)))
    }
}

impl Row<'_> {
    /// The value that went through `transform` into this column.
    pub fn restore<T>(self, column: &str, transform: &T) -> Result<T::Input>
    where
        T: Invertible<Output: DeserializeOwned>,
    {
        transform.invert(&self.get(column)?)
    }
}
