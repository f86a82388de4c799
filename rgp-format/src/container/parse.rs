//! Little-endian fields at fixed offsets, which is what both containers are made of.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use nom::bytes::complete::take;
use nom::combinator::{opt, peek};
use nom::number::complete as number;
use nom::sequence::preceded;
use nom::{IResult, Parser};

pub(super) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

pub(super) use sealed::Field;

mod sealed {
    /// A value with a fixed layout. It bounds public types, but no other crate can name it.
    #[allow(unnameable_types, unreachable_pub)]
    pub trait Field<'a>: Sized {
        fn parse(input: &'a [u8]) -> nom::IResult<&'a [u8], Self, ()>;
    }
}

macro_rules! numbers {
    ($($type:ty => $parser:ident),*) => {$(
        impl<'a> Field<'a> for $type {
            fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
                number::$parser(input)
            }
        }
    )*};
}

numbers!(u8 => le_u8, u16 => le_u16, u32 => le_u32, u64 => le_u64, u128 => le_u128);
numbers!(i32 => le_i32, f32 => le_f32, f64 => le_f64);

/// A field that a later version appended: it is there if the bytes are.
impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        opt(T::parse).parse(input)
    }
}

impl<'a, T: Field<'a> + Copy + Default, const N: usize> Field<'a> for [T; N] {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let mut values = [T::default(); N];
        let (rest, ()) = nom::multi::fill(T::parse, &mut values).parse(input)?;
        Ok((rest, values))
    }
}

/// Parses the field that lies `offset` bytes in, and consumes nothing.
pub(super) fn field<'a, T: Field<'a>>(input: &'a [u8], offset: usize) -> Parsed<'a, T> {
    peek(preceded(take(offset.min(input.len())), T::parse)).parse(input)
}

/// The value that lies `offset` bytes in, if it fits.
pub(super) fn at<'a, T: Field<'a>>(input: &'a [u8], offset: usize) -> Option<T> {
    field(input, offset).ok().map(|(_, value)| value)
}

/// The one door from offsets and sizes that a file claims to its bytes.
pub(super) fn span(input: &[u8], offset: impl Into<u64>, len: impl Into<u64>) -> Option<&[u8]> {
    input.get(usize::try_from(offset.into()).ok()?..)?.get(..usize::try_from(len.into()).ok()?)
}

/// Splits `len` bytes off the front of `input`.
pub(super) fn split<'a>(input: &mut &'a [u8], len: impl Into<u64>) -> Option<&'a [u8]> {
    input.split_off(..usize::try_from(len.into()).ok()?)
}

/// Declares a struct as a table of `offset => field`, and parses it from that.
macro_rules! record {
    ($(
        $(#[$doc:meta])*
        pub struct $name:ident $(<$a:lifetime>)? {
            $($(#[$field_doc:meta])* $offset:literal => $field:ident: $type:ty,)*
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name $(<$a>)? {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl<'a> $crate::container::parse::Field<'a> for $name $(<$a>)? {
            fn parse(input: &'a [u8]) -> $crate::container::parse::Parsed<'a, Self> {
                Ok((input, Self { $($field: $crate::container::parse::field(input, $offset)?.1,)* }))
            }
        }
    )*};
}

pub(super) use record;

/// A field of `N` bytes whose text ends at the first NUL, or fills it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FixedText<'a, const N: usize>(&'a [u8]);

impl<'a, const N: usize> FixedText<'a, N> {
    /// The text's bytes, without the NUL.
    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// The text, with what is not UTF-8 replaced.
    pub fn to_str(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.0)
    }

    /// The trimmed text, unless there is none. Mesa leaves line feeds, and CPU names end in spaces.
    pub(super) fn stated(self) -> Option<String> {
        super::system::stated(self.to_str().trim().to_owned())
    }
}

impl<const N: usize> fmt::Debug for FixedText<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}

impl<'a, const N: usize> Field<'a> for FixedText<'a, N> {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        take(N).map(|field| Self(until_nul(field))).parse(input)
    }
}

pub(super) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// Equally spaced values in a file, parsed as they are visited.
#[derive(Clone, Copy, PartialEq)]
pub struct Array<'a, T> {
    bytes: &'a [u8],
    stride: usize,
    item: PhantomData<T>,
}

impl<'a, T: Field<'a>> Array<'a, T> {
    /// Splits `count` values, `stride` bytes apart, off the front of `input`.
    pub(super) fn split(input: &mut &'a [u8], count: u32, stride: u32) -> Option<Self> {
        let bytes = split(input, u64::from(count) * u64::from(stride))?;
        let fits = count == 0 || at::<T>(span(bytes, 0_u32, stride)?, 0).is_some();
        fits.then(|| Self { bytes, stride: stride.max(1) as usize, item: PhantomData })
    }

    /// `count` values from the start of `input`.
    pub(super) fn new(mut input: &'a [u8], count: u32, stride: u32) -> Option<Self> {
        Self::split(&mut input, count, stride)
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.stride
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The values, in order.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        self.bytes.chunks_exact(self.stride).map_while(|item| at(item, 0))
    }
}

impl<'a, T: Field<'a> + fmt::Debug> fmt::Debug for Array<'a, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
