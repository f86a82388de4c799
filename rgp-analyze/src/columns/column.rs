//! What is declared about a column.

use std::borrow::Cow;
use std::collections::HashMap;

use arrow_schema::{DataType, Field};

/// A column's declaration. The command, Python, every export and the reference page derive from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    name: Cow<'static, str>,
    kind: Type,
    unit: Option<Unit>,
    description: Cow<'static, str>,
}

/// The type of a column's values. Any value can be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// True or false.
    Bool,
    /// A small number that names a place in the hardware.
    U8,
    /// A row number of another table.
    U32,
    /// A count, size, address or time. It is signed, so that differences do not wrap.
    I64,
    /// A mean or a ratio.
    F64,
    /// One of these words.
    Enum(&'static [&'static str]),
    /// Text that repeats from row to row, stored once.
    Name,
    /// Any other text.
    Text,
}

/// What a number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Nanoseconds.
    Ns,
    /// Shader clocks.
    Cycles,
    /// Bytes.
    Bytes,
    /// Bytes per second.
    BytesPerSecond,
    /// Hertz.
    Hz,
    /// A fraction from 0 to 1.
    Share,
    /// A relative change: 0.1 is a tenth more.
    Change,
    /// A GPU address, or an offset in code. People read it in hex.
    Address,
}

impl Unit {
    const ALL: [Self; 8] =
        [Self::Ns, Self::Cycles, Self::Bytes, Self::BytesPerSecond, Self::Hz, Self::Share, Self::Change, Self::Address];

    /// The unit's name, such as `ns`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ns => "ns",
            Self::Cycles => "cycles",
            Self::Bytes => "bytes",
            Self::BytesPerSecond => "bytes/s",
            Self::Hz => "Hz",
            Self::Share => "share",
            Self::Change => "change",
            Self::Address => "address",
        }
    }
}

impl Type {
    /// The type's name in the reference, such as `i64`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::U32 => "u32",
            Self::I64 => "i64",
            Self::F64 => "f64",
            Self::Enum(_) => "enum",
            Self::Name => "name",
            Self::Text => "text",
        }
    }

    fn arrow(self) -> DataType {
        match self {
            Self::Bool => DataType::Boolean,
            Self::U8 => DataType::UInt8,
            Self::U32 => DataType::UInt32,
            Self::I64 => DataType::Int64,
            Self::F64 => DataType::Float64,
            Self::Enum(_) => DataType::Dictionary(DataType::UInt8.into(), DataType::Utf8.into()),
            Self::Name => DataType::Dictionary(DataType::UInt32.into(), DataType::Utf8.into()),
            Self::Text => DataType::Utf8,
        }
    }
}

impl Column {
    pub(crate) const fn declared(
        name: &'static str,
        kind: Type,
        unit: Option<Unit>,
        description: &'static str,
    ) -> Self {
        Self { name: Cow::Borrowed(name), kind, unit, description: Cow::Borrowed(description.trim_ascii()) }
    }

    /// A column that is known only at run time, such as one for each counter.
    pub(crate) fn new(name: impl Into<String>, kind: Type, unit: Option<Unit>, description: impl Into<String>) -> Self {
        Self { name: name.into().into(), kind, unit, description: description.into().into() }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its values.
    pub fn kind(&self) -> Type {
        self.kind
    }

    /// What its numbers count.
    pub fn unit(&self) -> Option<Unit> {
        self.unit
    }

    /// What it means.
    pub fn description(&self) -> &str {
        &self.description
    }

    pub(super) fn to_field(&self) -> Field {
        let mut metadata = HashMap::from([("description".to_owned(), self.description.to_string())]);
        if let Some(unit) = self.unit {
            metadata.insert("unit".to_owned(), unit.name().to_owned());
        }
        Field::new(self.name(), self.kind.arrow(), true).with_metadata(metadata)
    }

    /// `None` for a type that no table has.
    pub(super) fn from_field(field: &Field) -> Option<Self> {
        let kinds = [Type::Bool, Type::U8, Type::U32, Type::I64, Type::F64, Type::Enum(&[]), Type::Name, Type::Text];
        let kind = kinds.into_iter().find(|kind| kind.arrow() == *field.data_type())?;
        let stated = |key: &str| field.metadata().get(key).map_or("", String::as_str);
        let unit = Unit::ALL.into_iter().find(|unit| unit.name() == stated("unit"));
        Some(Self::new(field.name(), kind, unit, stated("description")))
    }
}
