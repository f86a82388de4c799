//! What RDNA's instruction tokens mean for the walk, in one look-up each.

use std::sync::{Arc, Mutex};

use rgp_format::Gfx;
use rgp_format::isa::Op;
use rgp_format::isa::fields::{FieldReader, Fields};
use rgp_format::sqtt::Header;

use super::beat::Kinds;
use crate::parallel::lock;

/// Whose instruction a token is, and what it says of it.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub(super) struct Meaning {
    pub(super) cycles: u16,
    pub(super) kind: Kinds,
    pub(super) slot: u8,
    pub(super) is_wait: bool,
    /// False for a token that is not one of the three that report one instruction.
    pub(super) is_issue: bool,
}

impl Meaning {
    /// The slot of the tokens that name no wave.
    pub(super) const SPARE: u8 = 63;

    pub(super) fn of(fields: Fields, header: Header) -> Self {
        let (cycles, kind) = match Op::table(header.gfx()).get(fields.code) {
            // The bound leaves room for a second pass.
            Some(&op) => (op.cycles(header.double_cycles(), header.double_derate()).clamp(1, 1 << 14), Kinds::of(op)),
            None => (1, if fields.code == Fields::VALU { Kinds::VECTOR } else { Kinds::IMMEDIATE }),
        };
        let slot = if kind == Kinds::NONE { Self::SPARE } else { fields.slot as u8 % 32 };
        Self {
            cycles: (cycles as u16) << u8::from(fields.two_pass),
            kind,
            slot,
            is_wait: kind.is_wait(),
            is_issue: true,
        }
    }
}

/// By [`FieldReader::index`].
type Meanings = [Meaning; FieldReader::INDICES];

/// The table for a stream. The last one made is kept, since a batch of captures mostly comes from one GPU.
pub(super) fn meanings(header: Header) -> Arc<Meanings> {
    type Key = (Gfx, u32, u32);
    static LAST: Mutex<Option<(Key, Arc<Meanings>)>> = Mutex::new(None);
    let key = (header.gfx(), header.double_cycles(), header.double_derate());
    if let Some((_, table)) = lock(&LAST).as_ref().filter(|(known, _)| *known == key) {
        return table.clone();
    }
    let other = Meaning { cycles: 0, kind: Kinds::NONE, slot: Meaning::SPARE, is_wait: false, is_issue: false };
    let table = Arc::new(std::array::from_fn(|index| {
        FieldReader::fields(index).map_or(other, |fields| Meaning::of(fields, header))
    }));
    *lock(&LAST) = Some((key, Arc::clone(&table)));
    table
}
