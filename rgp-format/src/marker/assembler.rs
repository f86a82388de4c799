use super::{BarrierActions, BarrierReason, Call, EventMarker, Marker, Transitions, rocm};

/// Puts one queue's marker words together.
#[derive(Clone, Debug, Default)]
pub struct Assembler {
    words: Vec<u32>,
    /// After an unknown marker, its words are passed over without being counted as lost.
    in_unknown: bool,
    lost_words: u64,
    rocm: Option<rocm::Packets>,
    opening: Opening,
}

/// How far the words have come that show whether a queue carries rocprofv3's packets.
#[derive(Clone, Copy, Debug, Default)]
enum Opening {
    #[default]
    NoWord,
    /// With whether it was on the even register.
    FirstWord(bool, u32),
    Past,
}

impl Assembler {
    /// The longest label that is kept. AMD's drivers stop at 4,096 bytes; Mesa has no limit.
    pub const MOST_LABEL_BYTES: u32 = 1 << 16;

    /// Takes the next word, and gives the marker that it completes. `even` is from [`Role`](crate::sqtt::Role).
    pub fn push(&mut self, even: bool, word: u32) -> Option<Marker> {
        self.look_for_packets(even, word);
        if let Some(packets) = &mut self.rocm {
            return packets.push(even, word);
        }
        // Markers begin on the even register and alternate, so a word on the wrong one shows a loss.
        if even != self.words.len().is_multiple_of(2) {
            self.abandon();
            if !even {
                self.lost_words += u64::from(!self.in_unknown);
                return None;
            }
        }
        if self.words.is_empty() && word == rocm::MAGIC {
            self.rocm = Some(rocm::Packets::default());
            return None;
        }
        self.words.push(word);
        let marker = parse(&self.words)?;
        self.words.clear();
        self.in_unknown = matches!(marker, Marker::Unknown(_));
        Some(marker)
    }

    fn look_for_packets(&mut self, even: bool, word: u32) {
        match self.opening {
            Opening::Past => {}
            Opening::NoWord => self.opening = Opening::FirstWord(even, word),
            Opening::FirstWord(first_even, first) => {
                self.opening = Opening::Past;
                if rocm::begins_packet((first_even, first), (even, word)) {
                    let mut packets = rocm::Packets::default();
                    packets.push(first_even, first);
                    *self = Self { rocm: Some(packets), opening: Opening::Past, ..Self::default() };
                }
            }
        }
    }

    /// Whether the next word should begin a marker.
    pub fn is_between_markers(&self) -> bool {
        self.words.is_empty()
    }

    /// Drops the marker being assembled, because tokens were lost.
    pub fn abandon(&mut self) {
        self.lost_words += self.words.len() as u64;
        self.words.clear();
    }

    /// How many words belonged to no whole marker.
    pub fn lost_words(&self) -> u64 {
        self.lost_words
    }
}

/// `None` until `words` is whole. The length comes from the kind: producers leave the header's own count at 0.
fn parse(words: &[u32]) -> Option<Marker> {
    let first = words[0];
    let buffer = first >> 7 & 0xF_FFFF;
    let event = |ids: u32, index, groups| {
        Marker::Event(EventMarker { call: Call(first >> 7 & 0xFF_FFFF), buffer: ids & 0xF_FFFF, index, groups })
    };
    Some(match (first & 15, &words[1..]) {
        (0, &[ids, index]) if first >> 31 == 0 => event(ids, index, None),
        (0, &[ids, index, x, y, z]) => event(ids, index, Some([x, y, z])),
        (1, [_, _, _]) => Marker::BufferStart(buffer),
        (2, [_, _]) => Marker::BufferEnd(buffer),
        (3, &[reason]) => Marker::BarrierStart(BarrierReason(reason)),
        (4, &[second]) => Marker::BarrierEnd(BarrierActions(u64::from(second) << 5 | u64::from(first >> 27))),
        (5, rest) => return user_event(first >> 12 & 0xFF, rest),
        (6, []) => Marker::ApiCall { call: buffer, returns: first >> 27 & 1 == 1 },
        (8, []) => Marker::Present,
        (9, [_]) => Marker::Transition(Transitions((first >> 7) as u8)),
        // Of the two layouts of a bind, bit 7 and the hash are common to both.
        (12, &[low, high]) => Marker::Bind { compute: first & 0x80 != 0, hash: u64::from(high) << 32 | u64::from(low) },
        (7 | 10 | 11 | 13.., _) => Marker::Unknown(first),
        _ => return None,
    })
}

fn user_event(kind: u32, rest: &[u32]) -> Option<Marker> {
    match (kind, rest) {
        (1, _) => Some(Marker::Pop),
        (4.., _) => Some(Marker::Unknown(kind << 12 | 5)),
        (_, &[length]) if length > Assembler::MOST_LABEL_BYTES => Some(Marker::Oversized(length)),
        (_, [length, text @ ..]) if text.len() == length.div_ceil(4) as usize => {
            // Some drivers count padding in the length, and radeonsi leaves garbage after a NUL.
            let bytes = text.iter().flat_map(|word| word.to_le_bytes()).take(*length as usize);
            let text = String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into_owned();
            Some(if kind == 2 { Marker::Push(text) } else { Marker::Name(text) })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assemble(assembler: &mut Assembler, words: &[u32]) -> Vec<Marker> {
        words.iter().enumerate().filter_map(|(at, &word)| assembler.push(at % 2 == 0, word)).collect()
    }

    #[test]
    fn a_dispatch_has_its_groups() {
        let markers = assemble(&mut Assembler::default(), &[0x8000_0300, 2, 7, 256, 3, 1]);
        assert_eq!(
            markers,
            [Marker::Event(EventMarker { call: Call(6), buffer: 2, index: 7, groups: Some([256, 3, 1]) })]
        );
    }

    #[test]
    fn labels_end_at_their_length_or_a_nul() {
        let word = |text: &[u8; 4]| u32::from_le_bytes(*text);
        for (words, text) in [
            (vec![0x2005, 5, word(b"Shad"), word(b"e???")], "Shade"),
            (vec![0x2005, 8, word(b"Shad"), word(b"e\0??")], "Shade"),
            (vec![0x2005, 4, word(b"a\xFFbc")], "a\u{FFFD}bc"),
            (vec![0x2005, 0], ""),
        ] {
            assert_eq!(assemble(&mut Assembler::default(), &words), [Marker::Push(text.into())]);
        }
    }

    #[test]
    fn a_lost_word_costs_only_its_marker() {
        let mut assembler = Assembler::default();
        assert_eq!(assemble(&mut assembler, &[0x8000_0300, 2, 7]), []);
        assert_eq!(assemble(&mut assembler, &[0x1005]), [Marker::Pop]);
        assert_eq!(assembler.lost_words(), 3);
    }

    #[test]
    fn packets_are_read_without_their_first_word() {
        let mut assembler = Assembler::default();
        let markers: Vec<_> = [5, 10, 7, 11].into_iter().filter_map(|word| assembler.push(false, word)).collect();
        assert_eq!((markers, assembler.lost_words()), (vec![Marker::Realtime(7 << 32 | 11)], 0));

        // The same first word as the length of a label whose start is missing.
        let mut assembler = Assembler::default();
        assert_eq!(assembler.push(false, 5), None);
        assert_eq!(assemble(&mut assembler, &[0x1005]), [Marker::Pop]);
    }

    #[test]
    fn an_absurd_label_is_not_waited_for() {
        assert_eq!(assemble(&mut Assembler::default(), &[0x2005, u32::MAX]), [Marker::Oversized(u32::MAX)]);
    }
}
