//! Seeded damage to our own captures: the quick, repeatable kin of the fuzzers.

use proptest::prelude::*;
use proptest::sample::Index;
use rgp_synth::{Frame, Gfx};

use crate::built::seeded;

fn damaged(mut bytes: Vec<u8>, edits: &[(Index, u64, u8)]) -> Vec<u8> {
    for &(at, value, kind) in edits {
        let at = at.index(bytes.len());
        let len = bytes.len();
        match kind % 4 {
            0 => bytes[at] ^= 1 << (value % 8),
            1 => bytes[at..len.min(at + 4)].fill([0, 0xFF][value as usize % 2]),
            2 => bytes[at..].iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new),
            _ => bytes.copy_within(at..len.min(at + 64), value as usize % (len - 64)),
        }
    }
    bytes
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn damaged_captures_never_panic_and_still_add_up(
        gfx in prop::sample::select(&Gfx::ALL[..]),
        seed in 0..8u64,
        in_rdf: bool,
        edits in prop::collection::vec(any::<(Index, u64, u8)>(), 1..12),
    ) {
        let built = Frame::random_on(gfx, seed).run().0;
        let bytes = damaged(if in_rdf { built.rdf(false) } else { built.legacy() }, &edits);
        rgp_tests::read_container(&bytes);
        rgp_tests::read_code(&bytes);
        rgp_tests::analyse(&bytes);
        rgp_tests::decode_stream(&damaged(built.streams[0].clone(), &edits));
    }
}
