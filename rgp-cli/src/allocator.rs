//! The command's allocator.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::RangeInclusive;

use mimalloc::MiMalloc;

/// mimalloc, but for blocks of medium size on Linux.
///
/// A small capture's tables are thousands of allocations, and glibc's allocator took a third of `ingest`'s time. But each
/// thread of mimalloc sets half a MiB aside for each medium size, and huge pages make all of that resident. Growing lists
/// pass through most of those sizes, which added 40 % to the memory of `summary`.
pub(crate) struct Allocator;

const MEDIUM_BYTES: RangeInclusive<usize> = (8 << 10) + 1..=256 << 10;

#[inline(always)]
fn is_for_system(size: usize) -> bool {
    cfg!(target_os = "linux") && MEDIUM_BYTES.contains(&size)
}

// SAFETY: every call goes on to one of two allocators, with the caller's guarantees. The choice depends only on the size,
// which the caller must repeat, so a block always returns to the one that made it.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { if is_for_system(layout.size()) { System.alloc(layout) } else { MiMalloc.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe {
            if is_for_system(layout.size()) { System.alloc_zeroed(layout) } else { MiMalloc.alloc_zeroed(layout) }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            if is_for_system(layout.size()) { System.dealloc(block, layout) } else { MiMalloc.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as above. The caller vouches that the new size makes a layout, and two live blocks do not overlap.
        unsafe {
            if is_for_system(layout.size()) == is_for_system(new_size) {
                let owner: &dyn GlobalAlloc = if is_for_system(new_size) { &System } else { &MiMalloc };
                return owner.realloc(block, layout, new_size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
