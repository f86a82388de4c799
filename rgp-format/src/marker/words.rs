//! The layout of each marker's words, as in the drivers' `sqtt_rgp_annotations.h` and `ac_sqtt.h`.

use super::{BarrierActions, BarrierReason, BindMarker, Call, EventMarker, Marker, Transitions};

/// The longest label that is kept. AMD's drivers stop at 4,096 bytes; Mesa has no limit.
pub const MAX_LABEL_BYTES: u32 = 1 << 16;
/// A greater length is text or a hash that was mistaken for a length.
const MAX_PLAUSIBLE_LABEL_BYTES: u32 = 1 << 24;

const EVENT: u32 = 0;
const BUFFER_START: u32 = 1;
const BUFFER_END: u32 = 2;
const BARRIER_START: u32 = 3;
const BARRIER_END: u32 = 4;
const USER_EVENT: u32 = 5;
const API_CALL: u32 = 6;
const PRESENT: u32 = 8;
const TRANSITION: u32 = 9;
const BIND: u32 = 12;

/// The kinds of user event. Kind 0 marks a point, which is read like an object's name.
const POP: u32 = 1;
const PUSH: u32 = 2;
const OBJECT_NAME: u32 = 3;

pub(super) const BUFFER_ID_MASK: u32 = 0xF_FFFF;

/// The word that a marker begins with.
#[derive(Clone, Copy)]
pub(super) struct FirstWord(pub(super) u32);

impl FirstWord {
    fn identifier(self) -> u32 {
        self.0 & 15
    }

    fn user_event_kind(self) -> u32 {
        self.0 >> 12 & 0xFF
    }

    /// The words that it says follow. Every public writer leaves this at 0, whatever follows.
    fn declared_words(self) -> usize {
        let mask = if self.identifier() == USER_EVENT { 0xFF } else { 7 };
        self.0 as usize >> 4 & mask
    }

    fn has_public_layout(self) -> bool {
        match self.identifier() {
            USER_EVENT => self.user_event_kind() <= OBJECT_NAME,
            EVENT..=API_CALL | PRESENT | TRANSITION | BIND => true,
            _ => false,
        }
    }

    pub(super) fn is_event(self) -> bool {
        self.identifier() == EVENT
    }

    /// Whether any writer could have begun a marker with it.
    pub(super) fn is_possible(self) -> bool {
        self.identifier() != USER_EVENT || self.0 >> 20 == 0
    }

    /// Whether it is more likely a marker's beginning than a word from inside one, such as a label's text.
    pub(super) fn is_likely(self) -> bool {
        let is_text = self.0.to_le_bytes().iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace());
        let has_odd_count = self.has_public_layout() && self.declared_words() > 0;
        self.is_possible() && !is_text && !has_odd_count
    }
}

/// What the words so far amount to.
pub(super) enum ParsedMarker {
    Whole(Marker),
    Partial,
    Nonsense,
}

pub(super) fn parse(first: FirstWord, rest: &[u32]) -> ParsedMarker {
    if !first.has_public_layout() {
        let is_whole = rest.len() == first.declared_words();
        return if is_whole { ParsedMarker::Whole(Marker::Unknown(first.0)) } else { ParsedMarker::Partial };
    }
    let word = first.0;
    let id = word >> 7 & BUFFER_ID_MASK;
    let event = |ids: u32, index, groups| {
        Marker::Event(EventMarker { call: Call(word >> 7 & 0xFF_FFFF), buffer: ids & BUFFER_ID_MASK, index, groups })
    };
    let has_groups = word >> 31 == 1;
    ParsedMarker::Whole(match (first.identifier(), rest) {
        (EVENT, &[ids, index]) if !has_groups => event(ids, index, None),
        (EVENT, &[ids, index, x, y, z]) => event(ids, index, Some([x, y, z])),
        (BUFFER_START, [_, _, _]) => Marker::BufferStart(id),
        (BUFFER_END, [_, _]) => Marker::BufferEnd(id),
        (BARRIER_START, &[reason]) => Marker::BarrierStart(BarrierReason(reason)),
        (BARRIER_END, &[second]) => Marker::BarrierEnd(BarrierActions(u64::from(second) << 5 | u64::from(word >> 27))),
        (USER_EVENT, []) if first.user_event_kind() == POP => Marker::Pop,
        (USER_EVENT, [length, text @ ..]) => return label(first.user_event_kind(), *length, text),
        (API_CALL, []) => Marker::ApiCall { call: id, returns: word >> 27 & 1 == 1 },
        (PRESENT, []) => Marker::Present,
        (TRANSITION, [_]) => Marker::Transition(Transitions((word >> 7) as u8)),
        (BIND, &[low, high]) => Marker::Bind(BindMarker { word, hash: u64::from(high) << 32 | u64::from(low) }),
        _ => return ParsedMarker::Partial,
    })
}

fn label(kind: u32, length: u32, text: &[u32]) -> ParsedMarker {
    if length > MAX_PLAUSIBLE_LABEL_BYTES {
        return ParsedMarker::Nonsense;
    }
    // Only text that really comes passes the limit, since a misread word can claim any length.
    if size_of_val(text) > MAX_LABEL_BYTES as usize {
        return ParsedMarker::Whole(Marker::Oversized(length));
    }
    if size_of_val(text) < length as usize {
        return ParsedMarker::Partial;
    }
    // Some drivers count padding in the length, and radeonsi leaves garbage after a NUL.
    let bytes = text.iter().flat_map(|word| word.to_le_bytes()).take(length as usize);
    let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
    let text = String::from_utf8_lossy(&bytes).into_owned();
    ParsedMarker::Whole(if kind == PUSH { Marker::Push(text) } else { Marker::Name(text) })
}
