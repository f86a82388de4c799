//! The values of the context registers.

use crate::Gfx;
use crate::sqtt::Register;
use crate::sqtt::registers::context::{
    CONTEXT_REGISTER_COUNT, ContextField, ContextLayout, FIRST_CONTEXT_REGISTER, PRIM_TYPE, VGT_PRIMITIVE_TYPE,
};
use crate::sqtt::registers::state_group::StateGroup;

/// The context registers of one graphics pipe, as its commands have set them.
///
/// The hardware keeps several banks of them, but each new bank starts as a copy of the last, so one value for each
/// register is enough. Values last from one command buffer into the next.
#[derive(Clone, Debug)]
pub struct ContextRegisters {
    pub(super) layout: &'static ContextLayout,
    values: Box<[Option<u32>; CONTEXT_REGISTER_COUNT]>,
    pub(super) primitive_type: Option<u32>,
    knows_any: bool,
}

/// What a write did to a context register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContextWrite {
    /// The kind of state that the register holds.
    pub group: StateGroup,
    /// It gave the register another value; `None` if the value before is not known.
    pub changed: Option<bool>,
}

impl ContextRegisters {
    /// Registers of which nothing is known yet; `None` before gfx10, whose layout is not known.
    pub fn new(gfx: Gfx) -> Option<Self> {
        let layout = gfx.properties().context_registers?;
        Some(Self { layout, values: Box::new([None; _]), primitive_type: None, knows_any: false })
    }

    /// Applies a write, and says what it did if it went to a context register.
    #[inline]
    pub fn write(&mut self, write: Register) -> Option<ContextWrite> {
        if write.address == VGT_PRIMITIVE_TYPE {
            self.primitive_type = Some(PRIM_TYPE.of(write.value));
        }
        let index = usize::from(write.address.wrapping_sub(FIRST_CONTEXT_REGISTER));
        let before = self.values.get_mut(index)?.replace(write.value);
        self.knows_any = true;
        Some(ContextWrite { group: self.layout.groups[index], changed: before.map(|before| before != write.value) })
    }

    /// Call it when tokens were lost or dropped: they may have written anything.
    pub fn forget(&mut self) {
        self.primitive_type = None;
        // A damaged stream can be nothing but losses.
        if self.knows_any {
            self.values.fill(None);
            self.knows_any = false;
        }
    }

    /// A field's value. `slot` matters only where there is a register for each colour slot.
    pub(super) fn get(&self, field: ContextField, slot: usize) -> Option<u32> {
        Some(field.bits.of(self.values[field.register.index(slot)]?))
    }

    pub(super) fn is_set(&self, field: ContextField, slot: usize) -> Option<bool> {
        Some(self.get(field, slot)? != 0)
    }
}
