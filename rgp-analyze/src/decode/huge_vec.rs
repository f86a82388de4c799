use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::MmapMut;
use rgp_format::container::SpoolFile;

/// A list that may grow large. Fresh memory is expensive, at a page fault for every 4 KiB, so on Linux a large list moves
/// to huge pages.
pub(crate) struct HugeVec<T> {
    memory: Memory<T>,
    len: usize,
    /// It will never hold more than this, as far as is known.
    max_len: usize,
}

enum Memory<T> {
    Heap(Vec<T>),
    Mapped(MmapMut),
    Spooled(Arc<SpoolFile>, Range<usize>),
}

/// Hands out the lists that were written to a file, in their order.
pub(crate) struct SpooledLists {
    file: Arc<SpoolFile>,
    offset: usize,
}

impl SpooledLists {
    pub(crate) fn new(file: Arc<SpoolFile>) -> Self {
        Self { file, offset: 0 }
    }

    /// The copy of `list`, which is the next in the file.
    pub(crate) fn copy_of<T>(&mut self, list: &HugeVec<T>) -> HugeVec<T> {
        let bytes = self.offset..self.offset + list.len * size_of::<T>();
        self.offset = bytes.end;
        HugeVec { memory: Memory::Spooled(self.file.clone(), bytes), len: list.len, max_len: 0 }
    }
}

impl<T> Default for HugeVec<T> {
    fn default() -> Self {
        Self { memory: Memory::Heap(Vec::new()), len: 0, max_len: 0 }
    }
}

/// A huge page is worth its 2 MiB only to a list that has outgrown this, and may grow far larger.
const SMALL_BYTES: usize = 512 << 10;

impl<T: Pod> HugeVec<T> {
    /// Bounds the items to come. Only address space is spent on that, and a wrong bound only costs speed.
    pub(crate) fn expect_at_most(&mut self, more: usize) {
        self.max_len = self.len + more;
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        self.room()[0] = item;
        self.len += 1;
    }

    /// Room for at least one more item. [`keep`](Self::keep) adds what was written there.
    #[inline(always)]
    pub(crate) fn room(&mut self) -> &mut [T] {
        if self.len == self.slots().len() {
            self.grow();
        }
        let len = self.len;
        &mut self.slots()[len..]
    }

    #[inline(always)]
    pub(crate) fn keep(&mut self, count: usize) {
        self.len += count;
    }

    pub(crate) fn remove_first(&mut self, count: usize) {
        let len = self.len;
        self.slots().copy_within(count..len, 0);
        self.len -= count;
    }

    /// Frees the room, for a list that has become short.
    pub(crate) fn shrink(&mut self) {
        self.memory = Memory::Heap(self.to_vec());
    }

    #[inline(always)]
    fn slots(&mut self) -> &mut [T] {
        match &mut self.memory {
            Memory::Heap(items) => items,
            Memory::Mapped(map) => bytemuck::cast_slice_mut(map),
            Memory::Spooled(..) => unreachable!("only a list that is complete is spooled"),
        }
    }

    #[cold]
    fn grow(&mut self) {
        let is_large = self.len * size_of::<T>() >= SMALL_BYTES && self.max_len > 8 * self.len;
        if is_large && let Some(mut map) = huge_pages(self.max_len * size_of::<T>()) {
            bytemuck::cast_slice_mut(&mut map)[..self.len].copy_from_slice(self);
            self.memory = Memory::Mapped(map);
            return;
        }
        match &mut self.memory {
            Memory::Heap(items) => items.resize(self.len + (self.len / 4).max(64), T::zeroed()),
            Memory::Mapped(_) | Memory::Spooled(..) => {
                let mut items = self.to_vec();
                items.push(T::zeroed());
                self.memory = Memory::Heap(items);
            }
        }
    }
}

impl<T: Pod> Deref for HugeVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.memory {
            Memory::Heap(items) => &items[..self.len],
            Memory::Mapped(map) => &bytemuck::cast_slice(map)[..self.len],
            Memory::Spooled(file, bytes) => bytemuck::cast_slice(&file.bytes()[bytes.clone()]),
        }
    }
}

#[cfg(target_os = "linux")]
fn huge_pages(bytes: usize) -> Option<MmapMut> {
    let map = memmap2::MmapOptions::new().len(bytes.next_multiple_of(2 << 20)).no_reserve_swap().map_anon().ok()?;
    map.advise(memmap2::Advice::HugePage).ok()?;
    Some(map)
}

#[cfg(not(target_os = "linux"))]
fn huge_pages(_: usize) -> Option<MmapMut> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_survive_the_move_to_a_mapping_and_back() {
        let mut store = HugeVec::default();
        // The bound is too low, so the mapping overflows in the end.
        store.expect_at_most(700_000);
        (0..1_000_000u64).for_each(|item| store.push(item));
        assert!(store.iter().copied().eq(0..1_000_000));
    }
}
