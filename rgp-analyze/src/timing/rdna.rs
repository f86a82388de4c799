//! What RDNA's instruction tokens mean for the walk, in one look-up each.

use std::sync::{Arc, Mutex};

use rgp_format::Gfx;
use rgp_format::isa::Op;
use rgp_format::isa::fields::{FieldReader, Fields};
use rgp_format::sqtt::Header;

use super::execution::Execution;
use crate::code::token_kinds::TokenKinds;
use crate::parallel::lock;

/// Whose instruction a token is, and what it says of it. From the low end: the slot, three flags, and from bit 32
/// the cycles and the kind, where an [`Execution`] has them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TokenMeaning(u64);

impl TokenMeaning {
    /// The slot of the tokens that name no wave.
    const SPARE: u64 = 63;
    const IS_OTHER: u64 = 1 << 7;
    const EXECUTES: u64 = 1 << 8;
    const SETS_STALL: u64 = 1 << 16;
    /// Of a token that has no [`Fields`].
    const OTHER: Self = Self(Self::SPARE | Self::IS_OTHER);

    pub(crate) fn of(fields: Fields, header: Header) -> Self {
        if fields.code == Fields::READY {
            return Self((fields.slot as u64 % 32) | Self::SETS_STALL);
        }
        let (cycles, kind) = match Op::table(header.gfx()).get(fields.code) {
            // The bound leaves room for a second pass.
            Some(&op) => {
                (op.cycles(header.double_cycles(), header.double_derate()).clamp(1, 1 << 14), TokenKinds::of(op))
            }
            None => (1, if fields.code == Fields::VALU { TokenKinds::VECTOR } else { TokenKinds::IMMEDIATE }),
        };
        let slot = if kind == TokenKinds::NONE { Self::SPARE } else { (fields.slot as u64 % 32) | Self::EXECUTES };
        let cycles = u64::from(cycles) * if fields.two_pass { 2 } else { 1 };
        let flag = if kind.is_wait() { Self::SETS_STALL } else { 0 };
        Self(slot | flag | cycles << 32 | u64::from(kind.bits()) << 48)
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        (self.0 & Self::SPARE) as usize
    }

    /// Past all slots if the token has no [`Fields`].
    #[inline(always)]
    pub(crate) fn plain_slot(self) -> usize {
        (self.0 as u8).into()
    }

    /// The executions that it adds to its slot: 1, or 0 for a WAVE_READY and for the tokens that name no wave.
    #[inline(always)]
    pub(crate) fn executions(self) -> usize {
        usize::from(self.0 & Self::EXECUTES != 0)
    }

    /// The stalls that it tells of: 1 for a wait and for a WAVE_READY, or else 0.
    #[inline(always)]
    pub(crate) fn stalls(self) -> usize {
        usize::from(self.0 & Self::SETS_STALL != 0)
    }

    #[inline(always)]
    pub(crate) fn cycles(self) -> u16 {
        (self.0 >> 32) as u16
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> TokenKinds {
        TokenKinds::from_bits((self.0 >> 48) as u16)
    }

    /// The instruction, if it was not held up.
    #[inline(always)]
    pub(crate) fn execution(self, time: u64) -> Execution {
        bytemuck::cast([time, self.0 >> 32 << 32])
    }
}

/// By [`FieldReader::index`].
pub(crate) type TokenMeanings = [TokenMeaning; FieldReader::INDICES];

/// The table for a stream. The last one made is kept, since a batch of captures mostly comes from one GPU.
pub(crate) fn meanings(header: Header) -> Arc<TokenMeanings> {
    type MeaningsKey = (Gfx, u32, u32);
    static LAST: Mutex<Option<(MeaningsKey, Arc<TokenMeanings>)>> = Mutex::new(None);
    let key = (header.gfx(), header.double_cycles(), header.double_derate());
    if let Some((_, table)) = lock(&LAST).as_ref().filter(|(known, _)| *known == key) {
        return table.clone();
    }

    let table = Arc::new(std::array::from_fn(|index| {
        FieldReader::fields(index).map_or(TokenMeaning::OTHER, |fields| TokenMeaning::of(fields, header))
    }));
    *lock(&LAST) = Some((key, Arc::clone(&table)));
    table
}
