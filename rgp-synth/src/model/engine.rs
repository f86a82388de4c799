//! One shader engine: its launchers, the room in its units, and its trace buffer.

use std::collections::VecDeque;

use super::frame::Frame;
use crate::{Gfx, Lane, Pipe, Place, Resources, StreamBuilder};

#[derive(Clone, Copy, Debug)]
pub(super) enum Item {
    /// A dispatch begins, or has had its last wave launched.
    Begin {
        shader: usize,
    },
    End,
    /// The groups `next`, `next + step`... of a part.
    Groups {
        part: usize,
        next: u64,
        step: u64,
    },
    /// A pipeline event. It waits for the launcher upstream to have passed the same `serial`.
    Event {
        id: u8,
        serial: u64,
    },
}

/// Works through its items in order.
#[derive(Debug)]
pub(super) struct Launcher {
    pub(super) lane: Lane,
    pub(super) upstream: Option<usize>,
    /// Each with the time at which it gets here.
    pub(super) items: VecDeque<(u64, Item)>,
    pub(super) busy_until: u64,
    pub(super) passed: u64,
    /// The compute shader whose state the trace has seen.
    pub(super) shader: Option<usize>,
}

/// What a workgroup takes of its unit until its last wave ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shared {
    lds: u32,
    barriers: u32,
}

#[derive(Clone, Copy, Debug)]
struct Unit {
    /// Of each SIMD: a mask of the slots, and a number of registers.
    free_slots: [u32; 4],
    free_vgprs: [u32; 4],
    free: Shared,
}

#[derive(Debug)]
pub(super) struct Engine {
    /// The graphics stages in the order that events reach them, then the compute pipe.
    pub(super) launchers: Vec<Launcher>,
    /// When its launchers next look for work.
    pub(super) wake: Option<u64>,
    pub(super) vertex_waves: u32,
    pub(super) stream: StreamBuilder,
    /// The time of its clock 0, while it traces.
    pub(super) zero: Option<u64>,
    pub(super) losing: bool,
    /// Whether anything was left out after the trace began.
    pub(super) dropped: bool,
    gfx: Gfx,
    /// It misses this many clocks in 2^14, as real engines do not keep step.
    lag: u64,
    capacity: usize,
    units: Vec<Unit>,
    units_per_array: u8,
    next_unit: usize,
}

impl Engine {
    pub(super) fn new(frame: &Frame, index: u8) -> Self {
        let gfx = frame.gpu.gfx;
        let gfx9_stages = [Lane::CS, Lane::HS, Lane::GS, Lane::VS, Lane::PS];
        let stages = if gfx == Gfx::Gfx9 { &gfx9_stages[..] } else { &Lane::STAGES };
        let first_packer = stages.iter().take_while(|&&lane| lane != Lane::PS).count();
        let upstream = |at: usize| at.min(first_packer).checked_sub(1);
        let lanes = stages.iter().enumerate().map(|(at, &lane)| (lane, upstream(at)));
        let launchers = lanes
            .chain([(Lane::Compute(Pipe::COMPUTE), None)])
            .map(|(lane, upstream)| Launcher {
                lane,
                upstream,
                items: VecDeque::new(),
                busy_until: 0,
                passed: 0,
                shader: None,
            })
            .collect();
        let free = Shared { lds: 65536 * gfx.cus_per_unit(), barriers: 16 * gfx.cus_per_unit() };
        let unit = Unit { free_slots: [(1 << gfx.slots_per_simd()) - 1; 4], free_vgprs: [gfx.vgpr_file().0; 4], free };
        Self {
            launchers,
            wake: None,
            vertex_waves: 0,
            stream: StreamBuilder::new(gfx),
            zero: None,
            losing: false,
            dropped: false,
            gfx,
            lag: if gfx == Gfx::Gfx9 { 0 } else { 7 * u64::from(index) },
            capacity: frame.buffer_bytes,
            units: vec![unit; usize::from(frame.gpu.arrays * frame.gpu.units)],
            units_per_array: frame.gpu.units,
            next_unit: 0,
        }
    }

    /// Writes tokens at `now`, and says whether they reached the buffer.
    pub(super) fn trace(&mut self, now: u64, write: impl FnOnce(&mut StreamBuilder) -> &mut StreamBuilder) -> bool {
        let Some(zero) = self.zero else { return false };
        let kept = !self.losing && self.stream.size() < self.capacity && {
            let clocks = now - zero;
            write(self.stream.at(clocks - ((clocks * self.lag) >> 14))).size() < self.capacity
        };
        self.dropped |= !kept;
        kept
    }

    pub(super) fn finish(&mut self) -> Vec<u8> {
        let mut bytes = self.stream.finish();
        bytes.truncate(self.capacity);
        bytes
    }

    pub(super) fn slots(&self) -> u32 {
        self.units.len() as u32 * 4 * self.gfx.slots_per_simd()
    }

    fn vgprs(&self, needs: &Resources) -> u32 {
        needs.allocated_vgprs(self.gfx) * needs.vgpr_width(self.gfx)
    }

    /// Finds a unit for a workgroup of `waves`, in turn, and adds their places to `places`.
    pub(super) fn allocate(&mut self, needs: &Resources, waves: u32, places: &mut Vec<Place>) -> Option<Shared> {
        let vgprs = self.vgprs(needs);
        let shared =
            Shared { lds: needs.lds_bytes.next_multiple_of(self.gfx.lds_granule()), barriers: (waves > 1).into() };
        let room = |unit: &Unit, simd: usize| unit.free_slots[simd].count_ones().min(unit.free_vgprs[simd] / vgprs);
        let at = (self.next_unit..self.units.len()).chain(0..self.next_unit).find(|&at| {
            let unit = &self.units[at];
            let fits = unit.free.lds >= shared.lds && unit.free.barriers >= shared.barriers;
            fits && unit.free_slots != [0; 4] && (0..4).map(|simd| room(unit, simd)).sum::<u32>() >= waves
        })?;
        self.next_unit = (at + 1) % self.units.len();
        let unit = &mut self.units[at];
        unit.free.lds -= shared.lds;
        unit.free.barriers -= shared.barriers;
        for _ in 0..waves {
            let simd = (0..4).rev().max_by_key(|&simd| room(unit, simd)).expect("a unit has SIMDs");
            let slot = unit.free_slots[simd].trailing_zeros() as u8;
            unit.free_slots[simd] &= !(1 << slot);
            unit.free_vgprs[simd] -= vgprs;
            let array = at as u8 / self.units_per_array;
            let unit = at as u8 % self.units_per_array;
            places.push(Place { array, unit, simd: simd as u8, slot });
        }
        Some(shared)
    }

    fn unit_index(&self, place: Place) -> usize {
        usize::from(place.array * self.units_per_array + place.unit)
    }

    /// A number below [`Self::slots`] for each place.
    pub(super) fn slot_index(&self, place: Place) -> usize {
        (4 * self.unit_index(place) + usize::from(place.simd)) * self.gfx.slots_per_simd() as usize
            + usize::from(place.slot)
    }

    pub(super) fn release(&mut self, place: Place, needs: &Resources, shared: Shared) {
        let vgprs = self.vgprs(needs);
        let at = self.unit_index(place);
        let unit = &mut self.units[at];
        unit.free_slots[usize::from(place.simd)] |= 1 << place.slot;
        unit.free_vgprs[usize::from(place.simd)] += vgprs;
        unit.free.lds += shared.lds;
        unit.free.barriers += shared.barriers;
    }
}
