//! The work that a driver does on the program's behalf, and what asked for it.

use super::data::Timeline;
use super::event::{EventKind, TimelineEvent};
use crate::ids::EventNumber;

impl Timeline {
    /// The barrier whose own work an event is.
    pub(crate) fn barrier_served_by(&self, event: &TimelineEvent) -> Option<EventNumber> {
        // The later draws of a multi-draw have the first as their parent.
        let parents = std::iter::successors(event.parent, |&parent| self.events[parent].parent);
        parents.take(2).find(|&parent| self.events[parent].kind == Some(EventKind::Barrier))
    }
}
