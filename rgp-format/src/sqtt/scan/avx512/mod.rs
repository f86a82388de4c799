//! The kernel for AVX-512 with byte permutes. They look a token up by its whole first byte, so it assumes no lengths
//! and needs no [`follow`](super::follow).
//!
//! [`notes`] finds where the tokens of a block begin, [`gather`] brings the wanted ones together, and [`deliver`] adds
//! them to the findings.

#![allow(unsafe_code)]

mod deliver;
mod gather;
mod notes;

use std::arch::x86_64::__m512i;
use std::ops::Range;
use std::sync::LazyLock;

pub(super) use notes::NoteTables;

use super::avx2::Avx2;
use super::vector::cast;
use super::{Cursor, Findings, Scanner};

/// Proof that the processor has the instructions used here.
#[derive(Clone, Copy)]
pub(super) struct Avx512(());

/// The kernel's buffers.
#[derive(Default)]
pub(super) struct Avx512Buffers {
    notes: Vec<u8>,
    listed: gather::ListedTokens,
    others: deliver::OtherTokens,
}

impl Avx512 {
    #[inline]
    pub(super) fn detect() -> Option<Self> {
        static HAS_ALL: LazyLock<bool> = LazyLock::new(|| {
            Avx2::detect().is_some()
                && is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512vbmi")
                && is_x86_feature_detected!("avx512vbmi2")
        });
        HAS_ALL.then_some(Self(()))
    }

    /// Runs `work`, compiled for those instructions. That reaches only as far as `work` is inlined.
    #[inline(always)]
    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: an `Avx512` exists only if `detect` found these features.
        unsafe { run(work) }
    }

    /// Moves `cursor`, which is in the first byte of `block`, past the tokens that begin there. If one of them is
    /// unassigned it does nothing, and the plain steps report that.
    pub(super) fn scan(self, scanner: &Scanner, block: Range<usize>, cursor: &mut Cursor, findings: &mut Findings) {
        let mut buffers = std::mem::take(&mut findings.buffers.avx512);
        // SAFETY: as above.
        unsafe { scan(scanner, block, cursor, &mut buffers, findings) };
        findings.buffers.avx512 = buffers;
    }
}

#[inline(never)]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn run<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn scan(
    scanner: &Scanner,
    block: Range<usize>,
    cursor: &mut Cursor,
    buffers: &mut Avx512Buffers,
    findings: &mut Findings,
) {
    let Avx512Buffers { notes, listed, others } = buffers;
    let bytes = &scanner.stream[block.start..];
    let next_position = notes::write(scanner.rules.note_tables(), bytes, block.len(), cursor.position % 2, notes);
    let notes = &notes[..block.len() + VECTOR_BYTES];

    let sequence_len = findings.sequence.len();
    if scanner.rules.has_sequence() {
        let clock = cursor.cycles.wrapping_sub(findings.lag) as u32;
        gather::sequence(bytes, notes, clock, &mut findings.sequence);
    }
    let totals = gather::listed(bytes, notes, listed);
    let Some(own_deltas) = deliver::deliver(scanner, 2 * block.start, cursor.cycles, listed, others, findings) else {
        return findings.sequence.truncate(sequence_len);
    };
    findings.lag = findings.lag.wrapping_add(own_deltas);
    findings.may_have_instructions |= totals.has_instructions;
    cursor.cycles = cursor.cycles.wrapping_add(own_deltas).wrapping_add(totals.cycles.into());
    cursor.position = 2 * block.start + next_position;
}

const VECTOR_BYTES: usize = 64;
/// The 32-bit numbers in a vector.
const WORDS: usize = VECTOR_BYTES / 4;

/// The vector at the start of `values`, which are integers.
#[inline(always)]
fn load<T: Integer>(values: &[T]) -> __m512i {
    let values = &values[..VECTOR_BYTES / size_of::<T>()];
    // SAFETY: these are 64 bytes, and all bits are valid for a vector.
    unsafe { values.as_ptr().cast::<__m512i>().read_unaligned() }
}

/// Writes a vector to the start of `values`.
#[inline(always)]
fn store<T: Integer>(values: &mut [T], vector: __m512i) {
    let values = &mut values[..VECTOR_BYTES / size_of::<T>()];
    // SAFETY: these are 64 bytes, and all bits are valid for an integer.
    unsafe { values.as_mut_ptr().cast::<__m512i>().write_unaligned(vector) }
}

/// A vector whose bytes are a function of their index.
#[inline(always)]
fn bytes_of(byte: impl Fn(u8) -> u8) -> __m512i {
    cast!(std::array::from_fn::<u8, VECTOR_BYTES, _>(|index| byte(index as u8)))
}

trait Integer: Copy {}
impl Integer for u8 {}
impl Integer for u32 {}
impl Integer for u64 {}

/// Makes `list` at least so long.
#[inline(always)]
fn lengthen<T: Integer + Default>(list: &mut Vec<T>, len: usize) {
    if list.len() < len {
        list.resize(len, T::default());
    }
}
