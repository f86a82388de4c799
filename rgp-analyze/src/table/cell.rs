//! How the fields of a row go into columns and come back.

use std::fmt;
use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, PrimitiveBuilder, StringBuilder, StringDictionaryBuilder, UInt8Builder};
use arrow_array::types::{Float64Type, Int64Type, UInt8Type, UInt32Type};
use arrow_array::{ArrayRef, DictionaryArray, StringArray};

use super::{Cells, Type, Value};

/// A type that a field of a row can have.
pub(crate) trait Cell: Sized {
    const TYPE: Type;
    type Builder;

    fn builder(rows: usize) -> Self::Builder;
    fn push(builder: &mut Self::Builder, value: Option<Self>);
    fn finish(builder: Self::Builder) -> ArrayRef;
    /// `None` if the cell holds no such value.
    fn read(cells: &Cells, row: usize) -> Option<Self>;

    /// A whole column.
    fn array(values: impl IntoIterator<Item = Self>) -> ArrayRef {
        let values = values.into_iter();
        let mut builder = Self::builder(values.size_hint().0);
        values.for_each(|value| Self::push(&mut builder, Some(value)));
        Self::finish(builder)
    }
}

impl<T: Cell> Cell for Option<T> {
    const TYPE: Type = T::TYPE;
    type Builder = T::Builder;

    fn builder(rows: usize) -> Self::Builder {
        T::builder(rows)
    }

    #[inline]
    fn push(builder: &mut Self::Builder, value: Option<Self>) {
        T::push(builder, value.flatten());
    }

    fn finish(builder: Self::Builder) -> ArrayRef {
        T::finish(builder)
    }

    fn read(cells: &Cells, row: usize) -> Option<Self> {
        Some(T::read(cells, row))
    }
}

/// `$store` turns a value into what the builder takes, and `$read` reads one back.
macro_rules! cell {
    ($rust:ty, $kind:ident, $builder:ty = $new:expr, $store:expr, $read:expr) => {
        impl Cell for $rust {
            const TYPE: Type = Type::$kind;
            type Builder = $builder;

            fn builder(rows: usize) -> Self::Builder {
                $new(rows)
            }

            #[inline]
            fn push(builder: &mut Self::Builder, value: Option<Self>) {
                builder.append_option(value.and_then($store));
            }

            fn finish(mut builder: Self::Builder) -> ArrayRef {
                Arc::new(builder.finish())
            }

            fn read(cells: &Cells, row: usize) -> Option<Self> {
                $read(cells, row)
            }
        }
    };
}

type Names = StringDictionaryBuilder<UInt32Type>;

fn names(rows: usize) -> Names {
    Names::with_capacity(rows, 0, 0)
}

fn integer<T: TryFrom<i64>>(cells: &Cells, row: usize) -> Option<T> {
    let Value::Int(value) = cells.get(row) else { return None };
    value.try_into().ok()
}

pub(super) fn text<'a>(cells: &Cells<'a>, row: usize) -> Option<&'a str> {
    let Value::Text(text) = cells.get(row) else { return None };
    Some(text)
}

cell!(u8, U8, PrimitiveBuilder<UInt8Type> = PrimitiveBuilder::with_capacity, Some, integer);
cell!(u32, U32, PrimitiveBuilder<UInt32Type> = PrimitiveBuilder::with_capacity, Some, integer);
cell!(i64, I64, PrimitiveBuilder<Int64Type> = PrimitiveBuilder::with_capacity, Some, integer);
cell!(
    u64,
    I64,
    PrimitiveBuilder<Int64Type> = PrimitiveBuilder::with_capacity,
    |value| Some(value.min(i64::MAX as u64) as i64),
    integer
);
cell!(
    f64,
    F64,
    PrimitiveBuilder<Float64Type> = PrimitiveBuilder::with_capacity,
    |value| value.is_finite().then_some(value),
    |cells: &Cells, row| cells.get(row).as_f64()
);
cell!(bool, Bool, BooleanBuilder = BooleanBuilder::with_capacity, Some, |cells: &Cells, row| match cells.get(row) {
    Value::Bool(value) => Some(value),
    _ => None,
});
cell!(String, Text, StringBuilder = |rows| StringBuilder::with_capacity(rows, 0), Some, |cells, row| {
    text(cells, row).map(str::to_owned)
});
cell!(Arc<str>, Name, Names = names, Some, Cells::shared);
cell!(Hash, Name, Names = names, |hash| Some(hash.to_string()), |cells, row| {
    u64::from_str_radix(text(cells, row)?.strip_prefix("0x")?, 16).ok().map(Hash)
});

/// A 64-bit hash. Tables show it as `0x` and 16 digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash(pub u64);

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An enum whose values are words in a table. [`words!`] implements it.
pub(crate) trait Word: Copy + PartialEq + 'static {
    const VALUES: &'static [Self];
    const WORDS: &'static [&'static str];
}

impl<T: Word> Cell for T {
    const TYPE: Type = Type::Enum(T::WORDS);
    type Builder = UInt8Builder;

    fn builder(rows: usize) -> Self::Builder {
        UInt8Builder::with_capacity(rows)
    }

    #[inline]
    fn push(builder: &mut Self::Builder, value: Option<Self>) {
        builder
            .append_option(value.and_then(|value| T::VALUES.iter().position(|&one| one == value)).map(|key| key as u8));
    }

    fn finish(mut builder: Self::Builder) -> ArrayRef {
        Arc::new(DictionaryArray::new(builder.finish(), Arc::new(StringArray::from_iter_values(T::WORDS))))
    }

    fn read(cells: &Cells, row: usize) -> Option<Self> {
        let word = text(cells, row)?;
        T::WORDS.iter().position(|&one| one == word).map(|key| T::VALUES[key])
    }
}

/// Declares an enum for a column, or makes one of an enum that has a `const fn name`.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// The word in tables.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        $crate::table::words!($name: &[$($name::$variant),+]);
    };
    ($name:ty: $values:expr) => {
        impl $crate::table::Word for $name {
            const VALUES: &'static [Self] = $values;
            const WORDS: &'static [&'static str] = &{
                let values: &[$name] = $values;
                let mut words = [""; <$name as $crate::table::Word>::VALUES.len()];
                let mut index = 0;
                while index < words.len() {
                    words[index] = values[index].name();
                    index += 1;
                }
                words
            };
        }
    };
}
pub(crate) use words;

words!(rgp_format::Stage: rgp_format::Stage::ALL);
words!(rgp_format::occupancy::Limiter: rgp_format::occupancy::Limiter::ALL);
