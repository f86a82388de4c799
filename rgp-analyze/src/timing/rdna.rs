//! What RDNA's instruction tokens mean for the walk, in one look-up each.

use std::sync::{Arc, Mutex};

use rgp_format::Gfx;
use rgp_format::isa::Op;
use rgp_format::isa::fields::{FieldReader, Fields};
use rgp_format::sqtt::Header;

use super::execution::Execution;
use crate::code::token_kinds::TokenKinds;
use crate::parallel::lock;

/// Whose instruction a token is, and what it says of it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct TokenMeaning {
    /// Past all slots if the token has no [`Fields`].
    pub(crate) slot: u16,
    /// The executions that it adds to its slot: 1, or 0 for a WAVE_READY and for the tokens that name no wave.
    pub(crate) executions: u8,
    /// The stalls that it tells of: 1 for a wait and for a WAVE_READY, or else 0.
    pub(crate) stalls: u8,
    /// The cycles and above them the kind, as an [`Execution`] has them.
    cycles_and_kind: u32,
}

impl TokenMeaning {
    /// The slot of the tokens that name no wave.
    const SPARE: u16 = 63;
    /// Of a token that has no [`Fields`].
    const OTHER: Self = Self { slot: u16::MAX, executions: 0, stalls: 0, cycles_and_kind: 0 };

    pub(crate) fn of(fields: Fields, header: Header) -> Self {
        let slot = fields.slot as u16 % 32;
        if fields.code == Fields::READY {
            return Self { slot, stalls: 1, ..Self::OTHER };
        }
        let (cycles, kind) = match Op::table(header.gfx()).get(fields.code) {
            // The bound leaves room for a second pass.
            Some(&op) => {
                (op.cycles(header.double_cycles(), header.double_derate()).clamp(1, 1 << 14), TokenKinds::of(op))
            }
            None => (1, if fields.code == Fields::VALU { TokenKinds::VECTOR } else { TokenKinds::IMMEDIATE }),
        };
        let names_wave = kind != TokenKinds::NONE;
        let cycles = if fields.two_pass { 2 * cycles } else { cycles };
        Self {
            slot: if names_wave { slot } else { Self::SPARE },
            executions: names_wave.into(),
            stalls: kind.is_wait().into(),
            cycles_and_kind: cycles | u32::from(kind.bits()) << 16,
        }
    }

    #[inline(always)]
    pub(crate) fn cycles(self) -> u16 {
        self.cycles_and_kind as u16
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> TokenKinds {
        TokenKinds::from_bits((self.cycles_and_kind >> 16) as u16)
    }

    /// The instruction, if it was not held up.
    #[inline(always)]
    pub(crate) fn execution(&self, time: u64) -> Execution {
        bytemuck::cast([time, u64::from(self.cycles_and_kind) << 32])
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
