//! What the waves of each cohort add up to on the time line.

use super::data::Timeline;
use super::recording::Recording;
use crate::parallel;
use crate::time::Ticks;

#[derive(Clone, Copy, Debug)]
pub(crate) struct CohortSums {
    /// The sum of its waves' lifetimes: all their ends, less all their starts.
    pub(crate) lifetime: Ticks,
    /// When its last wave started; [`Ticks::MIN`] if none did in the trace.
    pub(crate) last_start: Ticks,
}

impl Timeline {
    /// By recording and cohort. The first use goes through all edges.
    pub(crate) fn cohort_sums(&self) -> &[Vec<CohortSums>] {
        if let Some(sums) = self.cohort_sums.get() {
            return sums;
        }
        // Not within `get_or_init`, whose lock must not be held across parallel work.
        let sums = parallel::map(self.recordings.iter().collect(), self.has_many_edges(), Recording::sum_cohorts);
        self.cohort_sums.get_or_init(|| sums)
    }
}

impl Recording {
    fn sum_cohorts(&self) -> Vec<CohortSums> {
        let mut all = vec![CohortSums { lifetime: Ticks::ZERO, last_start: Ticks::MIN }; self.owners.len()];
        self.for_each_edge(|time, edge| {
            let sums = &mut all[edge.cohort()];
            let signed = if edge.change().rises() { -time.0 } else { time.0 };
            sums.lifetime = Ticks(sums.lifetime.0.wrapping_add(signed));
            sums.last_start = std::hint::select_unpredictable(edge.change().is_new_wave(), time, sums.last_start);
        });
        all
    }
}
