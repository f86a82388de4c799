//! The registers that a trace shows, under the names that AMD gives them.
//!
//! Addresses are in dwords. Names, addresses and fields are those of PAL's `gfx9_plus_merged_*.h` and
//! `gfx12_merged_*.h` (under `src/core/hw/gfxip`), and of Mesa's `src/amd/registers`, unless a comment says otherwise.

pub(crate) mod context;
pub(super) mod role;
pub(crate) mod shader;
pub(super) mod state_group;
