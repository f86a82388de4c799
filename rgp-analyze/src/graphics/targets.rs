//! The images that passes draw to.

use std::collections::HashMap;

use rgp_format::sqtt::graphics::{BoundTarget, TargetFormat};

/// What tells one target from another. The layers of an image are one target, and its levels several.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TargetKey {
    address: (Option<u8>, u64),
    mip_level: u32,
    format: TargetFormat,
    size: (u32, u32),
}

impl TargetKey {
    pub(super) fn of(target: &BoundTarget) -> Self {
        Self {
            address: (target.address_high, target.address_low),
            mip_level: target.mip_level,
            format: target.format,
            size: (target.width, target.height),
        }
    }
}

/// The targets, numbered by first use.
#[derive(Default)]
pub(super) struct TargetList {
    /// Each as it was first bound, but compressed if it ever was.
    pub(super) targets: Vec<BoundTarget>,
    numbers: HashMap<TargetKey, u32>,
}

impl TargetList {
    /// Notes a use of a target, and gives its number.
    pub(super) fn add(&mut self, bound: BoundTarget) -> u32 {
        let number = *self.numbers.entry(TargetKey::of(&bound)).or_insert(self.targets.len() as u32);
        match self.targets.get_mut(number as usize) {
            Some(known) => {
                known.compressed = known.compressed.max(bound.compressed);
                known.samples = known.samples.or(bound.samples);
            }
            None => self.targets.push(bound),
        }
        number
    }
}
