//! The numbers of things in their lists. Each indexes a list directly, and takes four bytes in an `Option` too.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

macro_rules! id {
    ($(#[doc = $doc:literal])+ $name:ident) => {
        $(#[doc = $doc])+
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(NonZeroU32);

        #[allow(dead_code, reason = "not every kind of id needs every method")]
        impl $name {
            /// The limits on a capture keep every list far below `u32::MAX`.
            #[inline(always)]
            pub(crate) const fn new(number: u32) -> Self {
                Self(NonZeroU32::MIN.saturating_add(number))
            }

            #[inline(always)]
            pub(crate) const fn from_index(index: usize) -> Self {
                Self::new(index as u32)
            }

            /// The id that the next item of `list` gets.
            pub(crate) const fn next_in<T>(list: &[T]) -> Self {
                Self::from_index(list.len())
            }

            /// The items of `list` with their ids.
            pub(crate) fn enumerate<T>(list: &[T]) -> impl DoubleEndedIterator<Item = (Self, &T)> + Clone {
                list.iter().enumerate().map(|(index, item)| (Self::from_index(index), item))
            }

            /// The number, from 0, as tables show it.
            #[inline(always)]
            pub(crate) const fn get(self) -> u32 {
                self.0.get() - 1
            }

            #[inline(always)]
            pub(crate) const fn index(self) -> usize {
                self.get() as usize
            }

            /// The id that lies `count` places further on.
            pub(crate) const fn plus(self, count: u32) -> Self {
                Self(self.0.saturating_add(count))
            }

            /// An optional id as it lies in memory, for packing into a key: 0 for none, and else one above its number.
            #[inline(always)]
            pub(crate) const fn pack(id: Option<Self>) -> u32 {
                match id {
                    Some(id) => id.0.get(),
                    None => 0,
                }
            }

            #[inline(always)]
            pub(crate) fn unpack(bits: u32) -> Option<Self> {
                NonZeroU32::new(bits).map(Self)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.get())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.get().fmt(f)
            }
        }

        id!(@index $name, [T]);
        id!(@index $name, Vec<T>);
    };
    (@index $name:ident, $list:ty) => {
        impl<T> Index<$name> for $list {
            type Output = T;

            #[inline(always)]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for $list {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

id! {
    /// A draw, dispatch or barrier among those of the capture.
    EventNumber
}
id! {
    /// A label among those of the capture.
    RegionId
}
id! {
    /// A shader among those of the capture's code.
    ShaderId
}
id! {
    /// A draw, dispatch or barrier among those of one trace.
    CommandId
}
id! {
    /// A label among those of one trace.
    LabelId
}
id! {
    /// A command buffer among those that one trace saw start.
    BufferId
}
id! {
    /// A cohort of waves among those of one trace.
    CohortId
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_optional_id_is_four_bytes_and_survives_packing() {
        assert_eq!(size_of::<Option<EventNumber>>(), 4);
        for id in [None, Some(EventNumber::new(0)), Some(EventNumber::new(7))] {
            assert_eq!(EventNumber::unpack(EventNumber::pack(id)), id);
        }
    }
}
