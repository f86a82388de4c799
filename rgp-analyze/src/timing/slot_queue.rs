//! The executions that each wave slot has gathered, and the fast way for instruction tokens to get there.

use std::hint::select_unpredictable;
use std::sync::Arc;

use rgp_format::Gfx;
use rgp_format::isa::fields::FieldReader;
use rgp_format::sqtt::Header;
use rgp_format::sqtt::scan::Kernel;

use super::execution::Execution;
use super::rdna::{TokenMeanings, meanings};
use crate::code::token_kinds::TokenKinds;

/// RDNA's 32 slots and a spare for the tokens that name no wave, or 16 for each SIMD of a gfx9 CU.
pub(crate) const SLOTS: usize = 64;
/// The executions of a wave that are walked at a time. Waves advance together, so queues a power of two apart would compete
/// for the same sets of the cache.
const BATCH: usize = 4096 + 20;

/// The executions of the wave in one slot. Few instructions are held up, so only those cost more than being appended.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct SlotQueue {
    executions: Vec<Execution>,
    /// When the wave began.
    began: u64,
    /// The index of an execution that does not know yet that it was ready before it issued, and since when it was.
    ready: Option<(usize, u64)>,
}

impl SlotQueue {
    pub(crate) fn begin(&mut self, time: u64) {
        self.began = time;
        self.ready = None;
        self.executions.reserve_exact(BATCH);
    }

    /// Whether it is time to walk the executions.
    pub(crate) fn is_full(&self) -> bool {
        self.executions.len() >= BATCH
    }

    /// Adds an execution that is complete.
    pub(crate) fn push(&mut self, execution: Execution) {
        self.settle();
        self.ready = None;
        self.executions.push(execution);
    }

    /// Adds the execution of an RDNA token. A wait is held from the end of the instruction before it.
    #[inline(always)]
    pub(crate) fn issue(&mut self, time: u64, cycles: u16, kind: TokenKinds) {
        let start = if kind.is_wait() { self.executions.last().map_or(self.began, |last| last.end()) } else { time };
        self.executions.push(Execution::new(start, time, cycles, kind));
    }

    /// A token that `is_late` tells of the clock before its own, and so belongs before that clock's instructions.
    #[inline(always)]
    fn ready(&mut self, time: u64, is_late: bool) {
        self.settle();
        let has_issued = is_late && self.executions.last().is_some_and(|last| last.time == time);
        self.ready = Some((self.executions.len() - usize::from(has_issued), time.saturating_sub(is_late.into())));
    }

    #[inline(always)]
    fn settle(&mut self) {
        if let Some((execution, since)) =
            self.ready.and_then(|(index, since)| Some((self.executions.get_mut(index)?, since)))
        {
            let stall = Execution::new(since, execution.time, 0, execution.kind).stall;
            execution.stall = select_unpredictable(execution.kind.is_wait(), execution.stall, stall);
            self.ready = None;
        }
    }

    pub(crate) fn kinds(&self) -> impl ExactSizeIterator<Item = TokenKinds> {
        self.executions.iter().map(|execution| execution.kind)
    }

    /// Hands the executions to `take`, which removes some from the front.
    pub(crate) fn drain(&mut self, take: impl FnOnce(&mut Vec<Execution>)) {
        self.settle();
        take(&mut self.executions);
        self.ready = self.ready.map(|(_, since)| (self.executions.len(), since));
    }
}

/// Takes a WAVE_READY token.
#[inline(always)]
pub(crate) fn ready(queues: &mut [SlotQueue; SLOTS], gfx: Gfx, mask: u32, time: u64) {
    let is_late = gfx.properties().ready_token_is_late;
    slots_of(mask).for_each(|slot| queues[slot % 32].ready(time, is_late));
}

/// The set bits of a mask.
#[inline(always)]
pub(crate) fn slots_of(mask: u32) -> impl Iterator<Item = usize> {
    let rest = |mask: u32| (mask != 0).then_some(mask);
    std::iter::successors(rest(mask), move |mask| rest(mask & (mask - 1))).map(|mask| mask.trailing_zeros() as usize)
}

/// Does what [`WaveSlots::feed`](super::slots::WaveSlots::feed) would for the commonest tokens of a scan's sequence.
pub(crate) struct TokenSorter<'a> {
    gfx: Gfx,
    kernel: Kernel,
    reader: FieldReader,
    table: Arc<TokenMeanings>,
    words: &'a [u32],
    clocks: &'a [u32],
    /// Into `table`, for each word and one more.
    indices: [u32; TokenSorter::MAX_TOKENS + 1],
}

impl<'a> TokenSorter<'a> {
    /// The tokens that it holds at a time.
    pub(crate) const MAX_TOKENS: usize = 1024;

    pub(crate) fn new(header: Header, kernel: Kernel) -> Self {
        let gfx = header.gfx();
        let reader = FieldReader::new(gfx);
        Self { gfx, kernel, reader, table: meanings(header), words: &[], clocks: &[], indices: [0; _] }
    }

    pub(crate) fn load(&mut self, words: &'a [u32], clocks: &'a [u32]) {
        let reader = self.reader;
        let indices = &mut self.indices;
        self.kernel.run(
            #[inline(always)]
            move || indices.iter_mut().zip(words).for_each(|(index, &word)| *index = reader.index(word)),
        );
        self.words = words;
        self.clocks = clocks;
    }

    /// Takes tokens from `next`, whose clocks count from `origin`. It stops at an unusual one, or one whose queue must be
    /// walked or grow, and gives its index.
    #[inline(never)]
    pub(crate) fn sort(&self, queues: &mut [SlotQueue; SLOTS], mut next: usize, origin: u64) -> usize {
        loop {
            next += append(queues, &self.table, &self.indices[next..], &self.clocks[next..], origin);
            let Some(&word) = self.words.get(next) else { return next };
            let time = origin.wrapping_add(self.clocks[next].into());
            let meaning = self.table[self.indices[next] as usize];
            let queue = &mut queues[meaning.slot() % SLOTS];
            match self.reader.ready(word) {
                Some(mask) => ready(queues, self.gfx, mask, time),
                None if meaning.kind().is_wait() && !queue.is_full() => {
                    queue.issue(time, meaning.cycles(), meaning.kind());
                }
                None => return next,
            }
            next += 1;
        }
    }
}

/// Takes the tokens that need no more than being appended, and gives their number.
///
/// Many processors hold a load back until the addresses of all earlier stores are known. So each meaning is loaded one
/// turn early.
#[inline(always)]
fn append(
    queues: &mut [SlotQueue; SLOTS],
    table: &TokenMeanings,
    indices: &[u32],
    clocks: &[u32],
    origin: u64,
) -> usize {
    let mut meaning = table[indices[0] as usize];
    let later = &indices[1..=clocks.len()];
    for (taken, (&clock, &index)) in clocks.iter().zip(later).enumerate() {
        let next = table[index as usize];
        let Some(SlotQueue { executions, .. }) = queues.get_mut(meaning.plain_slot()) else { return taken };
        if executions.len() == executions.capacity() {
            return taken;
        }
        executions.push(meaning.execution(origin.wrapping_add(clock.into())));
        meaning = next;
    }
    clocks.len()
}
