//! The tokens that waves give as they execute.

use super::{StreamBuilder, field};
use crate::{Gfx, Place};

impl StreamBuilder {
    /// A traced wave issues an instruction: RDNA's op, or gfx9's type after an ISSUE token.
    pub fn inst(&mut self, wave: Place, op: u8) -> &mut Self {
        let Place { slot, simd, .. } = wave;
        match self.gfx {
            Gfx::Gfx9 => {
                self.issue(wave, 2).gfx9_token(10 | field(slot, 5, 4) | field(simd, 9, 2) | field(op, 11, 5), 16)
            }
            Gfx::Gfx12 => self.token(0x2 | field(slot, 7, 5) | field(op, 12, 8), 20, 3, 3),
            _ => self.token(0x2 | field(slot, 8, 5) | field(op, 13, 7), 20, 4, 3),
        }
    }

    fn issue(&mut self, wave: Place, state: u8) -> &mut Self {
        self.gfx9_token(13 | field(wave.simd, 5, 2) | field(state, 8 + 2 * u32::from(wave.slot), 2), 32)
    }

    /// A traced wave issues a plain vector instruction.
    pub fn valu(&mut self, wave: Place) -> &mut Self {
        if self.is_gfx9() { self.inst(wave, 5) } else { self.token(0x3 | field(wave.slot, 7, 5), 12, 3, 3) }
    }

    /// A traced wave finishes an instruction that needs no unit, such as a wait.
    pub fn immed(&mut self, wave: Place) -> &mut Self {
        if self.is_gfx9() { self.issue(wave, 3) } else { self.token(0xD | field(wave.slot, 7, 5), 12, 4, 3) }
    }

    fn slot_mask(&mut self, prefix: u128, slots: u32) -> &mut Self {
        let width = if self.gfx == Gfx::Gfx10_1 { 20 } else { 16 };
        self.token(prefix | field(slots, 8, width), 8 + width, 5, 3)
    }

    /// RDNA: [`Self::immed`] for each slot of the mask.
    pub fn immed_mask(&mut self, slots: u32) -> &mut Self {
        self.slot_mask(0x04, slots)
    }

    /// A traced wave could issue but is held back.
    pub fn wave_ready(&mut self, wave: Place) -> &mut Self {
        if self.is_gfx9() { self.issue(wave, 1) } else { self.slot_mask(0x14, 1 << wave.slot) }
    }

    /// The target, in bytes, of a traced wave's indirect jump.
    pub fn new_pc(&mut self, wave: Place, pc: u64) -> &mut Self {
        match self.gfx {
            Gfx::Gfx9 => {
                self.gfx9_token(11 | field(wave.slot, 5, 4) | field(wave.simd, 9, 2) | field(pc / 4, 16, 48), 64)
            }
            Gfx::Gfx12 => self.token(0x21 | field(wave.slot, 11, 5) | field(pc / 4, 16, 55), 72, 8, 3),
            _ => self.token(0x21 | field(wave.slot, 11, 5) | field(pc / 4, 16, 46), 64, 8, 3),
        }
    }

    /// A wave runs `s_ttracedata`.
    pub fn shader_data(&mut self, wave: Place, value: u32) -> &mut Self {
        match self.gfx {
            Gfx::Gfx9 => self.gfx9_token(12 | self.place(wave, 5) | field(value, 16, 32), 48),
            Gfx::Gfx12 => self.token(0x06 | self.place(wave, 10) | field(value, 22, 32), 56, 7, 3),
            _ => self.token(0x06 | self.place(wave, 8) | field(value, 20, 32), 52, 5, 3),
        }
    }
}
