use std::ops::Deref;

use bytemuck::Pod;
use memmap2::MmapMut;

/// A list that may grow large. Fresh memory is dear, at a page fault for every 4 KiB, so on Linux a large list moves
/// to huge pages.
pub(crate) struct Store<T> {
    /// The newest items, or all while the list is small.
    recent: Vec<T>,
    /// The mapping, and the number of items in it.
    settled: Option<(MmapMut, usize)>,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { recent: Vec::new(), settled: None }
    }
}

const SMALL_BYTES: usize = 96 << 10;

impl<T: Pod> Store<T> {
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        self.recent.push(item);
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.recent.reserve_exact(more);
    }

    pub(crate) fn len(&self) -> usize {
        self.recent.len() + self.settled.as_ref().map_or(0, |(_, len)| *len)
    }

    /// Makes the items pushed so far readable. `most_to_come` bounds the later ones; only address space is spent on it.
    pub(crate) fn settle(&mut self, most_to_come: usize) {
        if self.settled.is_none() && size_of_val(&self.recent[..]) > SMALL_BYTES && most_to_come > 8 * self.recent.len()
        {
            self.settled = huge_pages((self.recent.len() + most_to_come) * size_of::<T>()).map(|map| (map, 0));
        }
        let Some((map, len)) = &mut self.settled else { return };
        let items: &mut [T] = bytemuck::cast_slice_mut(map);
        match items.get_mut(*len..*len + self.recent.len()) {
            Some(room) => {
                room.copy_from_slice(&self.recent);
                *len += self.recent.len();
                self.recent.clear();
            }
            None => (self.recent, self.settled) = ([&items[..*len], &self.recent].concat(), None),
        }
    }
}

impl<T: Pod> Deref for Store<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.settled.as_ref().map_or(&self.recent, |(map, len)| &bytemuck::cast_slice(map)[..*len])
    }
}

#[cfg(target_os = "linux")]
fn huge_pages(bytes: usize) -> Option<MmapMut> {
    let map = memmap2::MmapOptions::new().len(bytes.next_multiple_of(2 << 20)).no_reserve_swap().map_anon().ok()?;
    map.advise(memmap2::Advice::HugePage).ok().map(|()| map)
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
        let mut store = Store::default();
        for item in 0..600_000u64 {
            store.push(item);
            if item % 20_000 == 19_999 {
                // The bound is too low, so the mapping overflows in the end.
                store.settle(200_000);
                assert!(store.iter().copied().eq(0..=item));
            }
        }
    }
}
