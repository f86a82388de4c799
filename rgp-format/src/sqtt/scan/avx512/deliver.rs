//! Adds a block's listed tokens to the findings: the waves as vectors, and the others one at a time.

use std::arch::x86_64::*;

use super::super::rules::ScanRules;
use super::super::waves::{TokenPrefix, WAVE_END, WAVE_START};
use super::super::{Findings, Found, Scanner};
use super::gather::ListedTokens;
use super::{WORDS, lengthen, load, store};
use crate::sqtt::shape::TokenType;

/// The listed tokens that are not for the wave list.
#[derive(Default)]
pub(super) struct OtherTokens {
    /// Among the listed ones.
    indices: Vec<u32>,
    positions: Vec<u32>,
    clocks: Vec<u32>,
    /// For each listed token, its delta if that is not in its note.
    deltas: Vec<u64>,
}

/// Where the listed tokens lie.
struct ListedBlock<'a> {
    rules: &'a ScanRules,
    bytes: &'a [u8],
    /// The nibble and the time at which it begins, and the number of waves before it.
    base: usize,
    origin: u64,
    first_wave: usize,
}

/// For a block from nibble `base` and the time `origin`. Gives the sum of the deltas that are in no note; `None`, and
/// adds nothing, if something is no token.
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub(super) fn deliver(
    scanner: &Scanner,
    base: usize,
    origin: u64,
    listed: &ListedTokens,
    others: &mut OtherTokens,
    findings: &mut Findings,
) -> Option<u64> {
    let has_wave_list = !scanner.rules.has_sequence();
    let count = find_others(listed, has_wave_list, others);
    let first_wave = findings.waves.len();
    findings.make_room(count);
    let room = &mut findings.found[findings.len..][..count];
    let block = ListedBlock { rules: scanner.rules, bytes: &scanner.stream[base / 2..], base, origin, first_wave };
    let (kept, time) = read_others(block, others, room)?;
    findings.len += kept;
    if count < listed.len {
        add_waves(listed, &others.deltas, origin, findings);
        findings.waves.set_len(first_wave + listed.len - count);
    }
    Some(time.wrapping_sub(origin))
}

/// Writes the others to `room`, and their deltas. Gives how many are worth keeping, and the origin after them.
#[inline(never)]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn read_others(block: ListedBlock, others: &mut OtherTokens, room: &mut [Found]) -> Option<(usize, u64)> {
    let ListedBlock { rules, bytes, base, mut origin, first_wave } = block;
    let [indices, positions, clocks] =
        [&others.indices, &others.positions, &others.clocks].map(|list| &list[..room.len()]);
    let deltas = &mut others.deltas[..];
    let mut kept = 0;
    for earlier in 0..indices.len() {
        let index = indices[earlier] as usize;
        let position = positions[earlier] as usize;
        let &[low, rest @ ..] = bytes.get(position / 2..position / 2 + 9)?.first_chunk::<9>()?;
        let shift = position % 2 * 4;
        let word = u64::from(low) >> shift | u64::from_le_bytes(rest) << (8 - shift);
        let rule = rules.listed_rule(word);
        let mut delta = rule.delta(word);
        if rule.needs_step {
            std::hint::cold_path();
            let shape = rules.shape(word);
            delta = (shape.kind != TokenType::Unassigned).then(|| shape.delta(word))?;
        }
        deltas[index] = delta;
        origin = origin.wrapping_add(delta);
        let cycles = origin.wrapping_add(clocks[earlier].into());
        // The next one overwrites a filler.
        room[kept] = Found { word, cycles, position: base + position, waves_before: first_wave + index - earlier };
        kept += usize::from(!rule.is_wave_or_filler(word));
    }
    Some((kept, origin))
}

#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn waves_among(words: __m512i) -> u16 {
    let has_prefix = |TokenPrefix { mask, bits }| {
        _mm512_cmpeq_epi32_mask(_mm512_and_si512(words, _mm512_set1_epi32(mask as i32)), _mm512_set1_epi32(bits as i32))
    };
    has_prefix(WAVE_START) | has_prefix(WAVE_END)
}

/// Lists the others, sets all deltas to 0, and gives the number of the others.
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn find_others(listed: &ListedTokens, has_wave_list: bool, others: &mut OtherTokens) -> usize {
    for list in [&mut others.indices, &mut others.positions, &mut others.clocks] {
        lengthen(list, listed.len + WORDS);
    }
    lengthen(&mut others.deltas, listed.len + WORDS);
    others.deltas[..listed.len].fill(0);
    let mut indices = load(&std::array::from_fn::<u32, WORDS, _>(|index| index as u32));
    let mut count = 0;
    for first in (0..listed.len).step_by(WORDS) {
        let waves = if has_wave_list { waves_among(load(&listed.words[first..])) } else { 0 };
        let wanted = _bzhi_u32((!waves).into(), (listed.len - first).min(WORDS) as u32) as u16;
        store(&mut others.indices[count..], _mm512_maskz_compress_epi32(wanted, indices));
        store(&mut others.positions[count..], _mm512_maskz_compress_epi32(wanted, load(&listed.positions[first..])));
        store(&mut others.clocks[count..], _mm512_maskz_compress_epi32(wanted, load(&listed.clocks[first..])));
        count += wanted.count_ones() as usize;
        indices = _mm512_add_epi32(indices, _mm512_set1_epi32(WORDS as i32));
    }
    count
}

/// Writes the waves after those of the findings. What follows them there is left from an earlier block.
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn add_waves(listed: &ListedTokens, deltas: &[u64], origin: u64, findings: &mut Findings) {
    let mut count = findings.waves.len();
    let (words, cycles) = findings.waves.with_room(listed.len + 2 * WORDS);
    let zero = _mm512_setzero_si512();
    let mut time = _mm512_set1_epi64(origin as i64);
    for first in (0..listed.len).step_by(WORDS) {
        let listed_words = load(&listed.words[first..]);
        let waves = waves_among(listed_words);
        store(&mut words[count..], _mm512_maskz_compress_epi32(waves, listed_words));
        let clocks = load(&listed.clocks[first..]);
        let halves = [_mm512_castsi512_si256(clocks), _mm512_extracti64x4_epi64::<1>(clocks)];
        for (half, waves) in waves.to_le_bytes().into_iter().enumerate() {
            let mut sums = load(&deltas[first + half * WORDS / 2..]);
            sums = _mm512_add_epi64(sums, _mm512_alignr_epi64::<7>(sums, zero));
            sums = _mm512_add_epi64(sums, _mm512_alignr_epi64::<6>(sums, zero));
            sums = _mm512_add_epi64(sums, _mm512_alignr_epi64::<4>(sums, zero));
            let times = _mm512_add_epi64(_mm512_add_epi64(time, sums), _mm512_cvtepu32_epi64(halves[half]));
            store(&mut cycles[count..], _mm512_maskz_compress_epi64(waves, times));
            count += waves.count_ones() as usize;
            time = _mm512_add_epi64(time, _mm512_permutexvar_epi64(_mm512_set1_epi64(7), sums));
        }
    }
}
