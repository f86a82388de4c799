//! Why a draw rolled the context.

use rgp_format::sqtt::graphics::{ContextWrite, StateGroup};

/// A set of kinds of state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct StateGroups(u16);

impl StateGroups {
    fn insert(&mut self, group: StateGroup) {
        self.0 |= 1 << group as u16;
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = StateGroup> {
        StateGroup::ALL.iter().copied().filter(move |&group| self.0 & 1 << group as u16 != 0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// The writes to context registers between one draw and the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RollCause {
    pub(crate) writes: u32,
    /// The groups with a register written, changed or not.
    pub(crate) written: StateGroups,
    /// The groups with a register that got another value, or its first.
    changed: StateGroups,
    /// The groups with a register whose value before was lost.
    in_doubt: StateGroups,
}

impl RollCause {
    /// `follows_loss` says that the trace has lost tokens, so that an unknown value may be one that it did write.
    pub(super) fn add(&mut self, write: ContextWrite, follows_loss: bool) {
        self.writes = self.writes.saturating_add(1);
        self.written.insert(write.group);
        match write.changed {
            Some(false) => {}
            None if follows_loss => self.in_doubt.insert(write.group),
            Some(true) | None => self.changed.insert(write.group),
        }
    }

    /// The groups in which a value changed; `None` if that is not known of every group.
    pub(crate) fn changed(&self) -> Option<StateGroups> {
        let is_known = self.in_doubt.0 & !self.changed.0 == 0;
        is_known.then_some(self.changed)
    }

    /// Whether every write repeated the value that its register then held.
    pub(crate) fn is_redundant(&self) -> Option<bool> {
        if self.changed.is_empty() { self.in_doubt.is_empty().then_some(true) } else { Some(false) }
    }
}
