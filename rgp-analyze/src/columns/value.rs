//! Reading the cells of any column.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

/// The value in one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// The capture does not say.
    Null,
    /// A truth value.
    Bool(bool),
    /// An integer of any width.
    Int(i64),
    /// A mean or a ratio.
    Float(f64),
    /// Text, a name or a word of an enum.
    Text(&'a str),
}

impl Value<'_> {
    /// The value, if it is a number.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// Orders two values of one column, with nulls last either way.
    pub(super) fn compare(self, other: Self, descending: bool) -> Ordering {
        let order = match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(&b),
            (Self::Int(a), Self::Int(b)) => a.cmp(&b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(&b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => return (self == Self::Null).cmp(&(other == Self::Null)),
        };
        if descending { order.reverse() } else { order }
    }
}

pub(super) enum CellData<'a> {
    Absent,
    Bool(&'a BooleanArray),
    U8(&'a [u8]),
    U32(&'a [u32]),
    I64(&'a [i64]),
    F64(&'a [f64]),
    Enum(&'a [u8], &'a StringArray),
    Name(&'a [u32], &'a StringArray),
    Text(&'a StringArray),
}

/// One array, with its type looked up once.
#[doc(hidden)]
pub struct Cells<'a> {
    pub(super) data: CellData<'a>,
    nulls: Option<&'a NullBuffer>,
    shared_names: OnceCell<Vec<Arc<str>>>,
}

impl<'a> Cells<'a> {
    /// Without an array, every cell is null.
    pub(super) fn new(array: Option<&'a dyn Array>) -> Self {
        use arrow_array::types::*;
        let data = array.map_or(CellData::Absent, |array| match array.data_type() {
            DataType::Boolean => CellData::Bool(array.as_boolean()),
            DataType::UInt8 => CellData::U8(array.as_primitive::<UInt8Type>().values()),
            DataType::UInt32 => CellData::U32(array.as_primitive::<UInt32Type>().values()),
            DataType::Int64 => CellData::I64(array.as_primitive::<Int64Type>().values()),
            DataType::Float64 => CellData::F64(array.as_primitive::<Float64Type>().values()),
            DataType::Utf8 => CellData::Text(array.as_string()),
            _ => match (array.as_dictionary_opt::<UInt8Type>(), array.as_dictionary_opt::<UInt32Type>()) {
                (Some(words), _) => CellData::Enum(words.keys().values(), words.values().as_string()),
                (_, Some(names)) => CellData::Name(names.keys().values(), names.values().as_string()),
                _ => CellData::Absent,
            },
        });
        let nulls = array.and_then(|array| array.nulls()).filter(|nulls| nulls.null_count() > 0);
        Self { data, nulls, shared_names: OnceCell::new() }
    }

    #[inline]
    pub(super) fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Value<'a> {
        if self.is_null(row) {
            return Value::Null;
        }
        match self.data {
            CellData::Absent => Value::Null,
            CellData::Bool(values) => Value::Bool(values.value(row)),
            CellData::U8(values) => Value::Int(values[row].into()),
            CellData::U32(values) => Value::Int(values[row].into()),
            CellData::I64(values) => Value::Int(values[row]),
            CellData::F64(values) => Value::Float(values[row]),
            CellData::Enum(keys, words) => Value::Text(words.value(keys[row].into())),
            CellData::Name(keys, names) => Value::Text(names.value(keys[row] as usize)),
            CellData::Text(texts) => Value::Text(texts.value(row)),
        }
    }

    /// Text that the rows with the same name share. A slice of a table keeps all of that table's names, and making them
    /// for each slice would take quadratic time.
    pub(super) fn shared(&self, row: usize) -> Option<Arc<str>> {
        match (&self.data, self.get(row)) {
            (CellData::Name(keys, names), Value::Text(_)) if names.len() <= keys.len() => {
                let all = || names.iter().map(|name| name.unwrap_or_default().into()).collect();
                Some(self.shared_names.get_or_init(all)[keys[row] as usize].clone())
            }
            (_, Value::Text(text)) => Some(text.into()),
            _ => None,
        }
    }
}
