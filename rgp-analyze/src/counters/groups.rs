//! The stretches of time that the rows of `counters` are about.

use std::sync::Arc;

use super::samples::{Intervals, Stretch};
use crate::analysis::events::Event;
use crate::span::{Span, Spans};
use crate::tables::{Region, Selection, ratio};

/// A sample, the capture, an event or a region.
#[derive(Default)]
pub(super) struct Group {
    pub(super) event: Option<u32>,
    pub(super) region: Option<Arc<str>>,
    pub(super) end_ns: Option<i64>,
    pub(super) duration_ns: Option<i64>,
    pub(super) stretches: Vec<Stretch>,
    pub(super) samples: u64,
    pub(super) own_share: Option<f64>,
    pub(super) is_approximate: bool,
}

/// Makes the groups that the filters keep.
pub(super) struct Grouper<'a> {
    selection: &'a Selection<'a>,
    samples: usize,
    /// `None` if the timestamps' rate is unknown. Their lengths hold even if they are not [`placed`](Self::placed).
    intervals: Option<Intervals>,
}

impl<'a> Grouper<'a> {
    pub(super) fn new(selection: &'a Selection<'a>, timestamps: &[u64]) -> Self {
        let ends: Option<Vec<_>> = timestamps.iter().map(|&ticks| selection.analysis.timeline.gpu_ns(ticks)).collect();
        Self { selection, samples: timestamps.len(), intervals: ends.and_then(|ends| Intervals::new(&ends)) }
    }

    /// The intervals, if they are on the waves' time line.
    pub(super) fn placed(&self) -> Option<&Intervals> {
        self.intervals.as_ref().filter(|_| self.selection.analysis.timeline.has_gpu_times)
    }

    /// When the selected events ran.
    fn worked(&self) -> Spans {
        self.selection.events().filter_map(|(_, event)| event.worked()).collect()
    }

    /// The samples that count in [`capture`](Self::capture), each whole.
    pub(super) fn samples(&self) -> Vec<Group> {
        let worked = self.selection.names_events().then(|| self.worked());
        let is_kept = |&sample: &usize| match self.placed().map(|placed| placed.span(sample..sample + 1)) {
            Some(span) => {
                self.selection.window.touches(span) && worked.as_ref().is_none_or(|worked| worked.covers(span) > 0)
            }
            None => !self.selection.is_filtered(),
        };
        (0..self.samples).filter(is_kept).map(|sample| self.whole(sample..sample + 1)).collect()
    }

    pub(super) fn capture(&self) -> Option<Group> {
        let events = self.selection.events().map(|(_, event)| event);
        if self.selection.names_events() {
            let attributed_ns = events.clone().map(|event| event.activity.attributed_ns).sum();
            self.of_work(self.worked().iter(), attributed_ns, events.into_iter().any(is_doubtful))
        } else if self.selection.is_filtered() {
            self.over([self.selection.window.within(self.placed()?.hull())].into_iter())
        } else {
            Some(self.whole(0..self.samples))
        }
    }

    pub(super) fn events(&self) -> Vec<Group> {
        let group = |(number, event): (u32, &Event)| {
            let group =
                self.of_work([event.worked()?].into_iter(), event.activity.attributed_ns, is_doubtful(event))?;
            Some(Group { event: Some(number), region: self.selection.analysis.region_path(event), ..group })
        };
        self.selection.events().filter_map(group).collect()
    }

    pub(super) fn regions(&self, regions: impl Iterator<Item = Region>) -> Vec<Group> {
        let group = |region: Region| {
            let span = Span { start: region.start_ns?, end: region.end_ns? };
            let group =
                self.of_work([span].into_iter(), region.attributed_ns?, region.approximate || !region.complete)?;
            Some(Group { region: Some(region.region), ..group })
        };
        regions.filter_map(group).collect()
    }

    fn whole(&self, samples: std::ops::Range<usize>) -> Group {
        Group {
            end_ns: self.placed().map(|placed| placed.span(samples.clone()).end),
            duration_ns: self.intervals.as_ref().map(|intervals| intervals.span(samples.clone()).len()),
            samples: samples.len() as u64,
            stretches: vec![Stretch::whole(samples)],
            ..Group::default()
        }
    }

    /// `spans` are in order and apart. `None` if nothing was sampled in them.
    fn over(&self, spans: impl Iterator<Item = Span>) -> Option<Group> {
        let (placed, mut group, mut counted) = (self.placed()?, Group::default(), 0);
        for span in spans {
            let sampled = span.within(placed.hull());
            // Sampling stops with the trace, up to an interval after the last sample.
            group.is_approximate |= sampled.len() < span.len() - span.len() / 100;
            let Some(stretch) = placed.stretch(span) else { continue };
            let touched = stretch.touched();
            group.samples += (touched.end - touched.start.max(counted)) as u64;
            counted = touched.end;
            group.end_ns = Some(sampled.end);
            *group.duration_ns.get_or_insert(0) += sampled.len();
            group.stretches.push(stretch);
        }
        (group.samples > 0).then_some(group)
    }

    fn of_work(
        &self,
        spans: impl Iterator<Item = Span> + Clone,
        attributed_ns: i64,
        is_doubtful: bool,
    ) -> Option<Group> {
        let (group, placed) = (self.over(spans.clone())?, self.placed()?);
        let seen: Spans = group.stretches.iter().map(|stretch| placed.span(stretch.touched())).chain(spans).collect();
        let busy_ns: i64 = seen.iter().map(|span| self.selection.analysis.busy.covers(span)).sum();
        let own_share = ratio(attributed_ns.min(busy_ns), busy_ns);
        Some(Group { own_share, is_approximate: group.is_approximate || is_doubtful, ..group })
    }
}

fn is_doubtful(event: &Event) -> bool {
    event.is_approximate || !event.is_complete
}
