//! What instruction timing keeps between tables.

use std::sync::{Arc, Mutex, OnceLock};

use super::second_pass::SecondPass;
use super::sinks::listing::{ListingGroup, Timing, TimingDetail};
use crate::code::function::Function;
use crate::error::Error;
use crate::parallel::lock;
use crate::query::Query;
use crate::selection::Selection;

#[derive(Default)]
pub(crate) struct TimingCache {
    pub(crate) functions: OnceLock<Box<[OnceLock<Arc<Function>>]>>,
    /// The timing of all events, by [`ListingGroup`] and [`TimingDetail`].
    whole: [[OnceLock<Arc<Timing>>; 5]; 2],
    /// That of the last query with filters, since a view or a rule asks several tables of one event in a row.
    filtered: Mutex<Option<FilteredTiming>>,
}

struct FilteredTiming {
    filters: Query,
    group: ListingGroup,
    detail: TimingDetail,
    timing: Arc<Timing>,
}

impl TimingDetail {
    /// Whether a timing of this detail has all that `wanted` gives.
    fn includes(self, wanted: Self) -> bool {
        match wanted {
            Self::Coverage => true,
            Self::Lives => self != Self::Coverage,
            _ => self == wanted || self == Self::Everything,
        }
    }
}

impl TimingCache {
    /// A timing of all events that has at least this detail.
    pub(crate) fn find(&self, group: ListingGroup, detail: TimingDetail) -> Option<&Arc<Timing>> {
        let of_group = &self.whole[group as usize];
        match detail {
            TimingDetail::Coverage => self.whole.as_flattened().iter().find_map(OnceLock::get),
            TimingDetail::Lives => of_group[TimingDetail::Lives as usize..].iter().find_map(OnceLock::get),
            _ => of_group[detail as usize].get().or(of_group[TimingDetail::Everything as usize].get()),
        }
    }
}

/// The timing of at least the selected events. That of the whole capture is kept, since several tables are views of it.
pub(crate) fn timing(
    pass: SecondPass,
    query: &Query,
    selection: &Selection,
    group: ListingGroup,
    detail: TimingDetail,
) -> Result<Arc<Timing>, Error> {
    // Events that have been merged cannot be filtered.
    if (group == ListingGroup::Event || !selection.is_filtered())
        && let Some(timing) = pass.cache.find(group, detail)
    {
        return Ok(timing.clone());
    }
    let filters = query.filters();
    if let Some(last) = &*lock(&pass.cache.filtered)
        && (&last.filters, last.group) == (&filters, group)
        && last.detail.includes(detail)
    {
        return Ok(last.timing.clone());
    }
    let plan = pass.plan(|event| selection.keeps(event));
    let timing = Arc::new(Timing::new(pass, &plan, group, detail)?);
    if selection.is_filtered() {
        *lock(&pass.cache.filtered) = Some(FilteredTiming { filters, group, detail, timing: timing.clone() });
        return Ok(timing);
    }
    Ok(pass.cache.whole[group as usize][detail as usize].get_or_init(|| timing).clone())
}
