use super::words::{self, FirstWord, ParsedMarker};
use super::{Marker, rocm};

/// Puts one queue's marker words together.
///
/// Markers begin on the even register and alternate, so a word on the wrong one shows a loss. A trace can also begin
/// inside a marker. Either way, a word that makes no sense costs a marker and no more.
#[derive(Clone, Debug, Default)]
pub struct Assembler {
    words: Vec<u32>,
    /// RADV's device-generated commands write every word of an event to the even register (`radv_dgc.c`).
    is_generated: bool,
    /// The words before were a whole marker of a known length, so the next one begins a marker.
    is_in_step: bool,
    /// After an unknown marker, its words are passed over without being counted as lost.
    in_unknown: bool,
    lost_words: u64,
    detector: rocm::Detector,
    rocm: Option<rocm::Packets>,
}

impl Assembler {
    /// Takes the next word, and gives the marker that it completes. `even` is from [`crate::sqtt::RegisterRole`].
    pub fn push(&mut self, even: bool, word: u32) -> Option<Marker> {
        if self.rocm.is_none()
            && let Some(packets) = self.detector.detect(even, word)
        {
            *self = Self { rocm: Some(packets), ..Self::default() };
        }
        if let Some(packets) = &mut self.rocm {
            return packets.push(even, word);
        }

        self.follow_registers(even, word);
        if self.words.is_empty() && !self.can_begin_marker(even, word) {
            self.is_in_step = false;
            self.lost_words += u64::from(!self.in_unknown);
            return None;
        }
        self.words.push(word);
        match words::parse(FirstWord(self.words[0]), &self.words[1..]) {
            ParsedMarker::Partial => None,
            ParsedMarker::Nonsense => {
                self.abandon();
                None
            }
            ParsedMarker::Whole(marker) => {
                self.finish(&marker);
                Some(marker)
            }
        }
    }

    /// Drops the words so far if the next one, on its register, cannot continue them.
    fn follow_registers(&mut self, even: bool, word: u32) {
        match self.words[..] {
            // A generated event's second word is always 0.
            [first] if even && word == 0 && FirstWord(first).is_event() => self.is_generated = true,
            // That 0 was the first word of a draw after all.
            [_, _] if self.is_generated && !even => {
                self.words.remove(0);
                self.lost_words += 1;
                self.is_generated = false;
            }
            _ => {}
        }
        let expects_even = self.is_generated || self.words.len().is_multiple_of(2);
        if even != expects_even {
            self.abandon();
        }
    }

    fn can_begin_marker(&self, even: bool, word: u32) -> bool {
        let word = FirstWord(word);
        even && if self.is_in_step { word.is_possible() } else { word.is_likely() }
    }

    fn finish(&mut self, marker: &Marker) {
        self.in_unknown = matches!(marker, Marker::Unknown(_));
        // A marker of one word is too easily matched by chance to prove anything.
        if self.words.len() > 1 {
            self.is_in_step = true;
            self.detector.rule_out();
        } else if self.in_unknown {
            self.is_in_step = false;
        }
        self.words.clear();
        self.is_generated = false;
    }

    /// Whether the next word should begin a marker.
    pub fn is_between_markers(&self) -> bool {
        self.words.is_empty()
    }

    /// Drops the marker being assembled, because tokens were lost.
    pub fn abandon(&mut self) {
        self.lost_words += self.words.len() as u64;
        self.words.clear();
        self.is_generated = false;
        self.is_in_step = false;
    }

    /// How many words belonged to no whole marker.
    pub fn lost_words(&self) -> u64 {
        self.lost_words
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::marker::{Call, EventMarker};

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
    fn an_absurd_label_is_not_waited_for() {
        assert_eq!(assemble(&mut Assembler::default(), &[0x2005, u32::MAX, 0x1005]), [Marker::Pop]);
    }

    #[test]
    fn the_rest_of_a_label_is_no_marker_wherever_it_is_cut() {
        for text in ["Shade Pass Lighting", "cascades 0 1 2 3 of sun", "größe 測定 一二三 étape", "a\tb\nlong g"]
        {
            let padded = [text.as_bytes(), &[0; 3]].concat();
            let words: Vec<_> = padded.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
            for cut in 0..words.len() {
                let mut assembler = Assembler::default();
                for (at, &word) in words.iter().enumerate().skip(cut) {
                    assert_eq!(assembler.push(at % 2 == 0, word), None, "{text} from word {cut}");
                }
                assert_eq!(assemble(&mut assembler, &[3, 1]).len(), 1, "{text} from word {cut}");
            }
        }
    }

    #[test]
    fn rocm_packets_are_read_without_their_magic_word() {
        let mut assembler = Assembler::default();
        let markers: Vec<_> = [5, 100, 1, 200].into_iter().filter_map(|word| assembler.push(false, word)).collect();
        assert_eq!(markers, [Marker::Realtime(1 << 32 | 200)]);
        assert_eq!(assembler.lost_words(), 0);
    }
}
