//! The executions that each wave slot has gathered, and the fast way for instruction tokens to get there.

use std::cell::RefCell;
use std::hint::select_unpredictable;
use std::sync::Arc;

use rgp_format::Gfx;
use rgp_format::isa::fields::{FieldReader, Fields};
use rgp_format::sqtt::Header;
use rgp_format::sqtt::scan::ScanKernel;

use super::execution::Execution;
use super::rdna::{TokenMeaning, TokenMeanings, meanings};
use crate::code::token_kinds::TokenKinds;

/// RDNA's 32 slots and a spare for the tokens that name no wave, or 16 for each SIMD of a gfx9 CU.
pub(crate) const SLOTS: usize = 64;
/// The executions of a wave that are walked at a time. Waves advance together, so queues a power of two apart would compete
/// for the same sets of the cache.
const BATCH: usize = 4096 + 20;
/// A wave that outgrows this borrows the room for a batch.
const OWN_ROOM: usize = 128 + 4;

thread_local! {
    /// Few of the slots hold a long wave at any time. The room that was last given back is still in the cache.
    static SPARE_ROOMS: RefCell<Vec<Vec<Execution>>> = const { RefCell::new(Vec::new()) };
}

/// The executions of the wave in one slot. Few instructions are held up, so only those cost more than being appended.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct SlotQueue {
    /// Only the first `len` are executions: the rest is room, which any token may write to.
    room: Vec<Execution>,
    len: usize,
    /// When the wave began.
    began: u64,
    /// The index of an execution that does not know yet that it was ready before it issued, and since when it was.
    ready: Option<(usize, u64)>,
    /// Its own room, while it has borrowed one.
    own_room: Vec<Execution>,
}

impl SlotQueue {
    pub(crate) fn begin(&mut self, time: u64) {
        self.began = time;
        self.ready = None;
    }

    /// Whether it is time to walk the executions.
    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.len >= BATCH
    }

    #[inline(always)]
    fn executions(&self) -> &[Execution] {
        &self.room[..self.len]
    }

    #[inline(always)]
    fn append(&mut self, execution: Execution) {
        if self.len == self.room.len() {
            self.grow();
        }
        self.room[self.len] = execution;
        self.len += 1;
    }

    /// The room stops at a batch, so that running out of it is the only thing that the fast way must look out for.
    #[cold]
    fn grow(&mut self) {
        if self.len != OWN_ROOM {
            return self.room.resize(OWN_ROOM.max(self.len + 1), Execution::default());
        }
        let mut borrowed = SPARE_ROOMS.with_borrow_mut(Vec::pop).unwrap_or_default();
        borrowed.resize(BATCH, Execution::default());
        borrowed[..OWN_ROOM].copy_from_slice(&self.room);
        self.own_room = std::mem::replace(&mut self.room, borrowed);
    }

    /// Gives back a borrowed room. Call it once all executions are drained.
    pub(crate) fn end(&mut self) {
        if !self.own_room.is_empty() {
            let borrowed = std::mem::replace(&mut self.room, std::mem::take(&mut self.own_room));
            SPARE_ROOMS.with_borrow_mut(|spare| spare.push(borrowed));
        }
    }

    /// Adds an execution that is complete.
    #[inline(always)]
    pub(crate) fn push(&mut self, execution: Execution) {
        if self.ready.is_some() {
            self.settle();
            self.ready = None;
        }
        self.append(execution);
    }

    /// Adds the execution of an RDNA token. A wait is held from the end of the instruction before it.
    #[inline(always)]
    pub(crate) fn issue(&mut self, time: u64, cycles: u16, kind: TokenKinds) {
        let start = if kind.is_wait() { self.executions().last().map_or(self.began, |last| last.end()) } else { time };
        self.append(Execution::new(start, time, cycles, kind));
    }

    /// A token that `is_late` tells of the clock before its own, and so belongs before that clock's instructions.
    #[inline(always)]
    fn ready(&mut self, time: u64, is_late: bool) {
        self.settle();
        let has_issued = is_late && self.executions().last().is_some_and(|last| last.time == time);
        self.ready = Some((self.len - usize::from(has_issued), time.saturating_sub(is_late.into())));
    }

    /// Does what is left of [`issue`](Self::issue) for a wait, or else of [`ready`](Self::ready), for a token that came when
    /// there were `index` executions. It has no branch on which it is.
    #[inline(always)]
    fn set_stall(&mut self, index: usize, is_wait: bool, time: u64, is_late: bool) {
        if self.ready.is_some() {
            self.settle();
        }
        let before = self.room.get(index.wrapping_sub(1));
        let end_before = before.map_or(self.began, |before| before.end());
        let has_issued = !is_wait & is_late & before.is_some_and(|before| before.time == time);
        let since = select_unpredictable(is_wait, end_before, time.saturating_sub(is_late.into()));
        let index = index - usize::from(has_issued);
        if index >= self.len {
            self.ready = Some((index, since));
            return;
        }
        let execution = &mut self.room[index];
        let stall = Execution::new(since, execution.time, 0, execution.kind).stall;
        execution.stall = select_unpredictable(is_wait | !execution.kind.is_wait(), stall, execution.stall);
    }

    #[inline(always)]
    fn settle(&mut self) {
        if let Some((index, since)) = self.ready.filter(|&(index, _)| index < self.len) {
            let execution = &mut self.room[index];
            let stall = Execution::new(since, execution.time, 0, execution.kind).stall;
            execution.stall = select_unpredictable(execution.kind.is_wait(), execution.stall, stall);
            self.ready = None;
        }
    }

    pub(crate) fn kinds(&self) -> impl ExactSizeIterator<Item = TokenKinds> {
        self.executions().iter().map(|execution| execution.kind)
    }

    /// Hands the executions to `take`, and removes as many from the front as it says.
    pub(crate) fn drain(&mut self, take: impl FnOnce(&mut [Execution]) -> usize) {
        self.settle();
        let taken = take(&mut self.room[..self.len]);
        self.room.copy_within(taken..self.len, 0);
        self.len -= taken;
        self.ready = self.ready.map(|(_, since)| (self.len, since));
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
    kernel: ScanKernel,
    reader: FieldReader,
    table: Arc<TokenMeanings>,
    /// What a mask of immediate instructions says of each.
    immediate: TokenMeaning,
    words: &'a [u32],
    clocks: &'a [u32],
    /// Into `table`, for each word.
    indices: [u32; TokenSorter::MAX_TOKENS],
    stalls: [StallToken; TokenSorter::MAX_TOKENS],
}

impl<'a> TokenSorter<'a> {
    /// The tokens that it holds at a time.
    pub(crate) const MAX_TOKENS: usize = 1024;

    pub(crate) fn new(header: Header, kernel: ScanKernel) -> Self {
        let gfx = header.gfx();
        let reader = FieldReader::new(gfx);
        let immediate = TokenMeaning::of(Fields { slot: 0, code: Fields::IMMEDIATE, two_pass: false }, header);
        Self {
            gfx,
            kernel,
            reader,
            table: meanings(header),
            immediate,
            words: &[],
            clocks: &[],
            indices: [0; _],
            stalls: [StallToken::default(); _],
        }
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
    pub(crate) fn sort(&mut self, queues: &mut [SlotQueue; SLOTS], mut next: usize, origin: u64) -> usize {
        loop {
            next = self.append(queues, next, origin);
            let Some(&word) = self.words.get(next) else { return next };
            let time = origin.wrapping_add(self.clocks[next].into());
            if let Some(mask) = self.reader.ready(word) {
                ready(queues, self.gfx, mask, time);
            } else if let Some(mask) = self.reader.immediates(word)
                && !slots_of(mask).any(|slot| queues[slot].is_full())
            {
                let wait = self.immediate;
                slots_of(mask).for_each(|slot| queues[slot].issue(time, wait.cycles(), wait.kind()));
            } else {
                return next;
            }
            next += 1;
        }
    }

    /// Takes the tokens from `first` that each tell of one wave, and gives the index of the one after them.
    #[inline(always)]
    fn append(&mut self, queues: &mut [SlotQueue; SLOTS], first: usize, origin: u64) -> usize {
        let clocks = &self.clocks[first..];
        let indices = &self.indices[first..][..clocks.len()];
        let (taken, stalls) = append(queues, &self.table, indices, clocks, origin, &mut self.stalls);
        if stalls > 0 {
            let is_late = self.gfx.properties().ready_token_is_late;
            set_stalls(queues, &self.table, indices, clocks, origin, &self.stalls[..stalls], is_late);
        }
        first + taken
    }
}

/// An appended token that tells of a stall: its index, and above 16 bits the executions that its slot had before it. One
/// word takes one store.
#[derive(Clone, Copy, Default)]
struct StallToken(u32);

/// Gives the number of tokens taken, and of `stalls` among them.
///
/// Tokens come in no order that a processor could predict. So all are written to their slot's room, and the few that tell of
/// a stall are listed for a loop of their own. Each loop is a function, so that its state fits the registers.
#[inline(never)]
fn append(
    queues: &mut [SlotQueue; SLOTS],
    table: &TokenMeanings,
    indices: &[u32],
    clocks: &[u32],
    origin: u64,
    stalls: &mut [StallToken; TokenSorter::MAX_TOKENS],
) -> (usize, usize) {
    let mut count = 0;
    for (token, (&clock, &index)) in clocks.iter().zip(indices).enumerate() {
        let meaning = &table[index as usize];
        let Some(queue) = queues.get_mut(usize::from(meaning.slot)) else { return (token, count) };
        let len = queue.len;
        let Some(room) = queue.room.get_mut(len) else { return (token, count) };
        queue.len = len + usize::from(meaning.executions);
        *room = meaning.execution(origin.wrapping_add(clock.into()));
        stalls[count % TokenSorter::MAX_TOKENS] = StallToken((token | len << 16) as u32);
        count += usize::from(meaning.stalls);
    }
    (clocks.len(), count)
}

#[inline(never)]
fn set_stalls(
    queues: &mut [SlotQueue; SLOTS],
    table: &TokenMeanings,
    indices: &[u32],
    clocks: &[u32],
    origin: u64,
    stalls: &[StallToken],
    is_late: bool,
) {
    let indices = &indices[..clocks.len()];
    for stall in stalls {
        let [token, index] = [stall.0 as u16, (stall.0 >> 16) as u16].map(usize::from);
        let meaning = &table[indices[token] as usize];
        let time = origin.wrapping_add(clocks[token].into());
        queues[usize::from(meaning.slot) % SLOTS].set_stall(index, meaning.executions > 0, time, is_late);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stalls_that_are_set_later_are_those_set_at_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for is_late in [false, true] {
            let mut plain = SlotQueue::default();
            let mut fast = SlotQueue::default();
            let mut stalls = Vec::new();
            let mut time = 0;
            for turn in (0..3000).rev() {
                time += random.u64(..3);
                let index = fast.len;
                match random.choice([Some(TokenKinds::VECTOR), Some(TokenKinds::IMMEDIATE), None]).unwrap() {
                    Some(kind) => {
                        plain.issue(time, 1, kind);
                        fast.append(Execution::new(time, time, 1, kind));
                        stalls.extend(kind.is_wait().then_some((index, true, time)));
                    }
                    None => {
                        plain.ready(time, is_late);
                        stalls.push((index, false, time));
                    }
                }
                if turn % 7 == 0 {
                    stalls.drain(..).for_each(|(index, is_wait, time)| fast.set_stall(index, is_wait, time, is_late));
                }
            }
            let [plain, fast] = [plain, fast].map(|mut queue| {
                queue.settle();
                queue.executions().iter().map(|execution| execution.stall).collect::<Vec<_>>()
            });
            assert_eq!(plain, fast);
        }
    }
}
