//! No damage may cause a panic, or counters that break their own contract.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rgp_format::container::{Source, legacy};

use crate::build::{Rdf, gzip, zip};
use crate::{counters, intel};

fn seeds() -> Vec<Vec<u8>> {
    let derived = counters::legacy_derived(128, [80.0, 0.0], &[("Requests", [5.0, 0.0]), ("Hits", [4.0, 0.0])]);
    let raw = counters::legacy_raw((2, 0), &[(38, 0x3, [9, 9]), (38, 0x2B, [1, 2])]);
    vec![
        gzip(&raw),
        zip(&[("a", &raw)]),
        derived,
        raw,
        counters::rdf_raw(),
        Rdf::whole(true).finish(),
        intel::log().into(),
    ]
}

fn read_everything(bytes: Vec<u8>) {
    for chunk in legacy::LegacyFile::parse(&bytes).iter().flat_map(legacy::LegacyFile::chunks).flatten() {
        assert!(chunk.parse().map_or_else(|error| error.offset == chunk.offset, |_| true));
    }
    let Ok(source) = Source::from_bytes("mutant", bytes) else { return };
    if let Ok(profile) = source.profile() {
        assert!(profile.streams.is_sorted_by_key(|stream| (stream.part, stream.engine)));
    }
    for chunk in source.chunks().unwrap_or_default().into_iter().rev().take(2) {
        assert!(source.chunk_bytes(&chunk).err().is_none_or(|error| error.file() == "mutant"));
    }
    for counters in [source.counters(), source.raw_counters()].into_iter().flatten().flatten() {
        for counter in &counters.counters {
            assert_eq!(counter.values.len(), counters.timestamps.len());
            let overall = counter.over((0..counter.values.len()).map(|sample| (sample, 1.0)));
            assert!(counter.unit != "percent" || overall.is_none_or(|value| (0.0..=100.0).contains(&value)));
        }
    }
}

#[test]
fn no_extreme_word_at_any_place_causes_a_panic() {
    for seed in seeds() {
        // Words among zeros are padding, or text.
        let in_use = |&at: &usize| seed[at - 4..at + 4].iter().any(|&byte| byte != 0);
        for at in (8..seed.len() - 4).step_by(4).filter(in_use) {
            for byte in [0, 0xFF].into_iter().filter(|&byte| seed[at..at + 4] != [byte; 4]) {
                let mut bytes = seed.clone();
                bytes[at..at + 4].fill(byte);
                read_everything(bytes);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_scattered_damage_causes_a_panic(mut bytes in select(seeds()), edits in prop::collection::vec(any::<(Index, u8)>(), 1..12)) {
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        read_everything(bytes);
    }
}
