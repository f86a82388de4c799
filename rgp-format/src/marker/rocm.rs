//! The packets that rocprofv3 writes to the marker registers instead of markers.

use super::Marker;
use crate::container::LoaderEvent;

/// The first word of such a trace. With 32 engines traced, only every fourth has it.
const MAGIC: u32 = 0x434F_5200;

const CODE_OBJECT: u32 = 4;
const REALTIME: u32 = 5;
const CLOCK_RATE: u32 = 6;

/// Watches a queue's first words for signs that they are packets.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Detector {
    /// The word before, and whether it went to the even register.
    previous: Option<(bool, u32)>,
    is_ruled_out: bool,
}

impl Detector {
    /// The packets so far, if `word` is the magic one or a payload. A payload follows its header on the same register,
    /// where a marker would change to the other.
    pub(super) fn detect(&mut self, even: bool, word: u32) -> Option<Packets> {
        if self.is_ruled_out {
            return None;
        }
        let mut packets = Packets::default();
        if even && word == MAGIC {
            return Some(packets);
        }
        let (was_even, header) = self.previous.replace((even, word))?;
        let is_header = if even { header & !0xF00 == CODE_OBJECT } else { header == REALTIME };
        if !is_header || was_even != even {
            return None;
        }
        packets.push(even, header);
        Some(packets)
    }

    /// The queue has written a marker.
    pub(super) fn rule_out(&mut self) {
        self.is_ruled_out = true;
    }
}

/// A packet is a header word, with the opcode in bits 7:0 and a subtype in 11:8, and then its payload.
#[derive(Clone, Debug, Default)]
pub(super) struct Packets {
    /// The packet being read on each of the two registers.
    words: [Vec<u32>; 2],
    /// The fields of the code object being described, by subtype.
    fields: [u32; 16],
}

impl Packets {
    pub(super) fn push(&mut self, even: bool, word: u32) -> Option<Marker> {
        let words = &mut self.words[usize::from(even)];
        words.push(word);
        let header = words[0];
        let subtype = header as usize >> 8 & 15;
        let marker = match (header & 0xFF, &words[1..]) {
            (CODE_OBJECT, []) | (REALTIME, [] | [_] | [_, _]) => return None,
            (CODE_OBJECT, &[commit]) if subtype == 0 => Some(loader_event(&self.fields, commit)),
            (CODE_OBJECT, &[value]) => {
                self.fields[subtype] = value;
                None
            }
            // The low half is read again after the high one, and may have wrapped in between.
            (REALTIME, &[low, high, later]) => {
                Some(Marker::Realtime(join(later, high.wrapping_add((later < low).into()))))
            }
            (CLOCK_RATE, []) if subtype == 0 => Some(Marker::RealtimeRate(u64::from(header >> 12) * 1000)),
            _ => None,
        };
        words.clear();
        marker
    }
}

fn loader_event(fields: &[u32; 16], commit: u32) -> Marker {
    let id = match commit >> 2 {
        0 => join(fields[5], fields[6]),
        id => id.into(),
    };
    Marker::Loader(LoaderEvent {
        unload: commit & 1 == 1,
        address: join(fields[2], fields[3]),
        hash: id.into(),
        cpu_time: 0,
    })
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
