//! How the fields of a row go into columns and come back.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, StringBuilder};
use arrow_array::types::{Float64Type, Int64Type, UInt8Type, UInt32Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, DictionaryArray, PrimitiveArray};
use arrow_buffer::NullBufferBuilder;

use super::{Cells, Type, Value};
use crate::named_enum::NamedEnum;

/// A type that a field of a row can have.
pub(crate) trait Cell: Sized {
    const TYPE: Type;
    type Builder;

    fn builder(rows: usize) -> Self::Builder;
    fn push(builder: &mut Self::Builder, value: Option<Self>);
    fn finish(builder: Self::Builder) -> ArrayRef;
    /// `None` if the cell holds no such value.
    fn read(cells: &Cells, row: usize) -> Option<Self>;

    /// Whether [`read`](Self::read) gives this very value back.
    fn is_kept_exactly(&self) -> bool {
        true
    }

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

    fn is_kept_exactly(&self) -> bool {
        self.as_ref().is_none_or(T::is_kept_exactly)
    }
}

/// `$store` turns a value into what the builder takes, and `$read` reads one back. `$is_exact` is for a `$store` that
/// changes some values.
macro_rules! cell {
    ($rust:ty, $kind:ident, $builder:ty = $new:expr, $store:expr, $read:expr $(, $is_exact:expr)?) => {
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

            $(fn is_kept_exactly(&self) -> bool {
                $is_exact(*self)
            })?
        }
    };
}

/// Builds a column of numbers. It notes only the runs of nulls, so that a value costs one store.
pub(crate) struct NumbersBuilder<T: ArrowPrimitiveType> {
    values: Vec<T::Native>,
    nulls: Vec<Range<usize>>,
}

impl<T: ArrowPrimitiveType> NumbersBuilder<T> {
    fn new(rows: usize) -> Self {
        Self { values: Vec::with_capacity(rows), nulls: Vec::new() }
    }

    #[inline(always)]
    fn append_option(&mut self, value: Option<T::Native>) {
        let row = self.values.len();
        if value.is_none() {
            match self.nulls.last_mut() {
                Some(run) if run.end == row => run.end += 1,
                _ => self.nulls.push(row..row + 1),
            }
        }
        self.values.push(value.unwrap_or_default());
    }

    fn finish(&mut self) -> PrimitiveArray<T> {
        let mut valid = NullBufferBuilder::new(self.values.len());
        for run in self.nulls.drain(..) {
            valid.append_n_non_nulls(run.start - valid.len());
            valid.append_n_nulls(run.len());
        }
        valid.append_n_non_nulls(self.values.len() - valid.len());
        PrimitiveArray::new(std::mem::take(&mut self.values).into(), valid.finish())
    }
}

/// Builds a column of names, each stored once.
pub(crate) struct NamesBuilder {
    keys: NumbersBuilder<UInt32Type>,
    texts: StringBuilder,
    by_text: HashMap<Arc<str>, u32>,
    /// Rows mostly share their names' memory, so an address finds the key without a look at the text.
    by_address: Vec<Option<(Arc<str>, u32)>>,
}

impl NamesBuilder {
    fn new(rows: usize) -> Self {
        // A count of 0 may stand for any number.
        let by_address = vec![None; if rows == 0 { 16 } else { rows.min(4096).next_power_of_two() }];
        Self {
            keys: NumbersBuilder::new(rows),
            texts: StringBuilder::with_capacity(rows.min(16), 0),
            by_text: HashMap::new(),
            by_address,
        }
    }

    #[inline(always)]
    fn append_option(&mut self, name: Option<Arc<str>>) {
        let key = name.map(|name| self.key(name));
        self.keys.append_option(key);
    }

    fn key(&mut self, name: Arc<str>) -> u32 {
        let index = name.as_ptr().addr() >> 4 & (self.by_address.len() - 1);
        match &self.by_address[index] {
            Some((known, key)) if Arc::ptr_eq(known, &name) => *key,
            _ => {
                let next = self.by_text.len() as u32;
                let key = *self.by_text.entry(name.clone()).or_insert(next);
                if key == next {
                    self.texts.append_value(&name);
                }
                self.by_address[index] = Some((name, key));
                key
            }
        }
    }

    fn finish(&mut self) -> DictionaryArray<UInt32Type> {
        DictionaryArray::new(self.keys.finish(), Arc::new(self.texts.finish()))
    }
}

fn integer<T: TryFrom<i64>>(cells: &Cells, row: usize) -> Option<T> {
    let Value::Int(value) = cells.get(row) else { return None };
    value.try_into().ok()
}

pub(super) fn text<'a>(cells: &Cells<'a>, row: usize) -> Option<&'a str> {
    let Value::Text(text) = cells.get(row) else { return None };
    Some(text)
}

cell!(u8, U8, NumbersBuilder<UInt8Type> = NumbersBuilder::new, Some, integer);
cell!(u32, U32, NumbersBuilder<UInt32Type> = NumbersBuilder::new, Some, integer);
cell!(i64, I64, NumbersBuilder<Int64Type> = NumbersBuilder::new, Some, integer);
cell!(
    u64,
    I64,
    NumbersBuilder<Int64Type> = NumbersBuilder::new,
    |value| Some(value.min(i64::MAX as u64) as i64),
    integer,
    |value| value <= i64::MAX as u64
);
cell!(
    f64,
    F64,
    NumbersBuilder<Float64Type> = NumbersBuilder::new,
    |value| value.is_finite().then_some(value),
    |cells: &Cells, row| cells.get(row).as_f64(),
    f64::is_finite
);
cell!(bool, Bool, BooleanBuilder = BooleanBuilder::with_capacity, Some, |cells: &Cells, row| match cells.get(row) {
    Value::Bool(value) => Some(value),
    _ => None,
});
cell!(String, Text, StringBuilder = |rows| StringBuilder::with_capacity(rows, 0), Some, |cells, row| {
    text(cells, row).map(str::to_owned)
});
cell!(Arc<str>, Name, NamesBuilder = NamesBuilder::new, Some, Cells::shared);
cell!(Hash, Name, NamesBuilder = NamesBuilder::new, |hash| Some(hash.to_string().into()), |cells, row| {
    Hash::parse(text(cells, row)?)
});

/// A 64-bit hash. Tables show it as `0x` and 16 digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash(pub u64);

impl Hash {
    /// `0x` and its first 8 digits, which [`Query::pipeline`](crate::Query::pipeline) takes.
    pub fn short(self) -> String {
        format!("{:#010x}", self.0 >> 32)
    }

    /// Reads one as tables show it.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text.strip_prefix("0x")?, 16).ok().map(Self)
    }
}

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

impl<T: NamedEnum> Cell for T {
    const TYPE: Type = Type::Enum(T::WORDS);
    type Builder = NumbersBuilder<UInt8Type>;

    fn builder(rows: usize) -> Self::Builder {
        NumbersBuilder::new(rows)
    }

    #[inline]
    fn push(builder: &mut Self::Builder, value: Option<Self>) {
        builder
            .append_option(value.and_then(|value| T::VALUES.iter().position(|&one| one == value)).map(|key| key as u8));
    }

    fn finish(mut builder: Self::Builder) -> ArrayRef {
        Arc::new(DictionaryArray::new(builder.finish(), T::dictionary()))
    }

    fn read(cells: &Cells, row: usize) -> Option<Self> {
        let word = text(cells, row)?;
        T::WORDS.iter().position(|&one| one == word).map(|key| T::VALUES[key])
    }
}
