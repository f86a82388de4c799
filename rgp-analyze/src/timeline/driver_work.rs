//! The work that a driver does on the program's behalf, and what asked for it.

use rgp_format::marker::CallKind;

use super::data::Timeline;
use super::event::{EventKind, TimelineEvent};
use super::pipelines::BUILD_LABEL;
use crate::ids::{EventNumber, RegionId};

/// What a program asked for, where the shaders and the grid are the driver's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DriverTask {
    /// A barrier's layout transition.
    Transition,
    /// An acceleration structure.
    Build,
    /// A clear or a fill.
    Clear,
    /// A copy, a resolve or anything else.
    Other,
}

impl Timeline {
    /// The barrier whose own work an event is.
    pub(crate) fn barrier_served_by(&self, event: &TimelineEvent) -> Option<EventNumber> {
        // The later draws of a multi-draw have the first as their parent.
        let parents = std::iter::successors(event.parent, |&parent| self.events[parent].parent);
        parents.take(2).find(|&parent| self.events[parent].kind == Some(EventKind::Barrier))
    }

    /// The label that RADV put around the build of which an event is a step.
    pub(crate) fn build_label(&self, event: &TimelineEvent) -> Option<RegionId> {
        let mut regions = std::iter::successors(event.region, |&region| self.regions[region].parent);
        regions.find(|&region| self.regions[region].name.starts_with(BUILD_LABEL))
    }

    /// `None` for the program's own draws and dispatches, and where the capture does not say.
    pub(crate) fn driver_task(&self, event: &TimelineEvent) -> Option<DriverTask> {
        event.work()?;
        if self.barrier_served_by(event).is_some() {
            return Some(DriverTask::Transition);
        }
        // RADV's radix sort inside a build goes through `vkCmdDispatch`, so only the label tells.
        let call = event.call.as_deref().unwrap_or_default();
        if call.contains(BUILD_LABEL) || self.build_label(event).is_some() {
            return Some(DriverTask::Build);
        }
        if matches!(event.call_kind, CallKind::Draw | CallKind::Mesh | CallKind::Dispatch | CallKind::Unknown) {
            return None;
        }
        let is_clear = ["Clear", "clear", "Fill"].iter().any(|word| call.contains(word));
        Some(if is_clear { DriverTask::Clear } else { DriverTask::Other })
    }
}
