//! The causes, and an amount for each.

use std::ops::{Index, IndexMut};

use crate::named_enum::{NamedEnum, named_enum};

named_enum! {
    /// Why wave slots were filled or empty. Empty ones go to the first of these that holds.
    LedgerCause {
        /// The event's waves filled them.
        Running = "running",
        /// The time lies between two files of a run.
        Untraced = "untraced",
        /// No wave ran, and no command buffer did.
        NoWork = "no_work",
        /// No wave ran while the barrier was open, or only its own work did.
        Barrier = "barrier",
        /// The event had more waves to start, and its registers or LDS kept them out.
        Limit = "limit",
        /// The barrier held its queue while the last waves before it ran out.
        Drain = "drain",
        /// The event had more waves to start, and they came no faster.
        Launch = "launch",
        /// The draw is likely to have waited for a free context.
        ContextRoll = "context_roll",
        /// Anything else before the event started.
        Gap = "gap",
    }
}

/// An amount for each cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ByCause<T>(pub(super) [T; LedgerCause::VALUES.len()]);

impl<T: Copy> ByCause<T> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (LedgerCause, T)> {
        LedgerCause::VALUES.iter().copied().zip(self.0)
    }
}

impl<T> Index<LedgerCause> for ByCause<T> {
    type Output = T;

    #[inline]
    fn index(&self, cause: LedgerCause) -> &T {
        &self.0[cause as usize]
    }
}

impl<T> IndexMut<LedgerCause> for ByCause<T> {
    #[inline]
    fn index_mut(&mut self, cause: LedgerCause) -> &mut T {
        &mut self.0[cause as usize]
    }
}
