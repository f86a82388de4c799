//! Passes: runs of draws to the same targets.

use rgp_format::sqtt::graphics::BoundTargets;

use super::targets::{TargetKey, TargetList};
use crate::ids::{EventNumber, RegionId};
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::event::TimelineEvent;

/// A run of the program's draws with the same targets in the same slots.
pub(crate) struct DrawRun {
    /// Its draws, in order. There is at least one.
    pub(crate) events: Vec<EventNumber>,
    /// The numbers of its colour targets, in slot order.
    pub(crate) color_targets: Vec<u32>,
    pub(crate) depth_target: Option<u32>,
    /// Those of its targets, or without any, those rasterised.
    pub(crate) samples: Option<u32>,
    /// Tokens were lost where it ends, so it may have had more draws.
    pub(crate) is_cut: bool,
}

impl DrawRun {
    pub(super) fn new(bound: &BoundTargets, rasterised_samples: Option<u32>, list: &mut TargetList) -> Self {
        let has_targets = bound.slots().any(|slot| slot.is_some());
        let stored_samples = bound.slots().filter_map(|slot| slot?.samples).max();
        Self {
            events: Vec::new(),
            color_targets: bound.color.iter().flatten().map(|&target| list.add(target)).collect(),
            depth_target: bound.depth.map(|target| list.add(target)),
            samples: if has_targets { stored_samples } else { rasterised_samples },
            is_cut: false,
        }
    }

    /// The numbers of its targets, colour before depth.
    pub(crate) fn targets(&self) -> impl Iterator<Item = u32> + Clone {
        self.color_targets.iter().copied().chain(self.depth_target)
    }

    pub(crate) fn draws<'a>(&self, timeline: &'a Timeline) -> impl Iterator<Item = &'a TimelineEvent> + Clone {
        self.events.iter().map(|&number| &timeline.events[number])
    }

    /// From its first wave to its last; `None` without waves.
    pub(crate) fn worked(&self, timeline: &Timeline) -> Option<Span> {
        self.draws(timeline).filter_map(TimelineEvent::worked).reduce(Span::hull)
    }

    pub(crate) fn attributed(&self, timeline: &Timeline) -> Ticks {
        self.draws(timeline).map(|draw| draw.activity.attributed).sum()
    }

    /// The region with the longest path that all its draws share.
    pub(crate) fn region(&self, timeline: &Timeline) -> Option<RegionId> {
        let mut regions = self.draws(timeline).map(|draw| draw.region);
        let mut shared = regions.next()??;
        for region in regions {
            shared = shared_region(timeline, shared, region?)?;
        }
        Some(shared)
    }
}

/// The innermost region around `first` whose path `second` lies in too. Two pushes of one label have the same path.
fn shared_region(timeline: &Timeline, mut first: RegionId, mut second: RegionId) -> Option<RegionId> {
    while first != second {
        let one = &timeline.regions[first];
        let other = &timeline.regions[second];
        if one.depth == other.depth && one.path == other.path {
            break;
        }
        if one.depth >= other.depth {
            first = one.parent?;
        }
        if other.depth >= one.depth {
            second = other.parent?;
        }
    }
    Some(first)
}

/// Whether draws to these two sets of targets belong to one pass. Another first layer begins another.
pub(super) fn is_same_pass(before: &BoundTargets, now: &BoundTargets) -> bool {
    let key = |slot: Option<_>| slot.map(|target| (TargetKey::of(&target), target.first_layer));
    before.slots().map(key).eq(now.slots().map(key))
}
