//! The stretches of time that the rows of `counters` are about.

use std::sync::Arc;

use super::samples::{Intervals, Stretch};
use crate::ids::EventNumber;
use crate::selection::Selection;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::timeline::event::TimelineEvent;
use crate::timeline::file::TimelineFile;
use crate::units::ratio;

/// A sample, the capture, an event or a region.
#[derive(Default)]
pub(crate) struct Group {
    pub(crate) event: Option<EventNumber>,
    pub(crate) region: Option<Arc<str>>,
    pub(crate) end: Option<Ticks>,
    pub(crate) duration: Option<Ticks>,
    pub(crate) stretches: Vec<Stretch>,
    pub(crate) samples: u64,
    /// For work: its attributed time, and the busy time of its samples.
    own_time: Option<(Ticks, Ticks)>,
    pub(crate) is_approximate: bool,
}

impl Group {
    pub(crate) fn own_share(&self) -> Option<f64> {
        self.own_time.and_then(|(own, busy)| ratio(own, busy))
    }

    /// With the samples of a later file. Stretches are places in one file, so it has none.
    pub(super) fn then(self, later: Self) -> Self {
        Self {
            end: later.end,
            duration: self.duration.zip(later.duration).map(|(a, b)| a + b),
            samples: self.samples + later.samples,
            own_time: self.own_time.zip(later.own_time).map(|(a, b)| (a.0 + b.0, a.1 + b.1)),
            is_approximate: self.is_approximate || later.is_approximate,
            ..Self::default()
        }
    }
}

/// A region with work.
pub(crate) struct RegionSpan {
    pub(crate) path: Arc<str>,
    pub(crate) span: Span,
    pub(crate) attributed: Ticks,
    pub(crate) is_doubtful: bool,
}

/// Makes the groups of one file's samples that the filters keep.
pub(crate) struct Grouper<'a> {
    selection: &'a Selection<'a>,
    file: &'a TimelineFile,
    samples: usize,
    /// `None` if the timestamps' rate is unknown. Their lengths hold even if they are not [`placed`](Self::placed).
    intervals: Option<Intervals>,
}

impl<'a> Grouper<'a> {
    pub(crate) fn new(selection: &'a Selection<'a>, file: &'a TimelineFile, timestamps: &[u64]) -> Self {
        let ends: Option<Vec<_>> = timestamps.iter().map(|&timestamp| file.clock_sync.gpu_time(timestamp)).collect();
        Self { selection, file, samples: timestamps.len(), intervals: ends.and_then(|ends| Intervals::new(&ends)) }
    }

    /// The intervals, if they are on the waves' time line.
    pub(crate) fn placed(&self) -> Option<&Intervals> {
        self.intervals.as_ref().filter(|_| self.file.clock_sync.has_gpu_times)
    }

    fn kept_events(&self) -> impl Iterator<Item = (EventNumber, &'a TimelineEvent)> + Clone {
        let kept = self.file.event_numbers().filter(|&number| self.selection.keeps(number));
        kept.map(|number| (number, &self.selection.timeline.events[number]))
    }

    /// When the selected events ran.
    pub(crate) fn worked(&self) -> Spans {
        self.kept_events().filter_map(|(_, event)| event.worked()).collect()
    }

    /// The samples that count in [`capture`](Self::capture), each whole.
    pub(crate) fn samples(&self) -> Vec<Group> {
        let worked = self.selection.names_events().then(|| self.worked());
        let is_kept = |&sample: &usize| match self.placed().map(|placed| placed.span(sample..sample + 1)) {
            Some(span) => {
                self.selection.window.touches(span)
                    && worked.as_ref().is_none_or(|worked| worked.covers(span) > Ticks::ZERO)
            }
            None => !self.selection.is_filtered(),
        };
        (0..self.samples).filter(is_kept).map(|sample| self.whole(sample..sample + 1)).collect()
    }

    pub(crate) fn capture(&self) -> Option<Group> {
        let events = self.kept_events().map(|(_, event)| event);
        if self.selection.names_events() {
            let attributed = events.clone().map(|event| event.activity.attributed).sum();
            self.of_work(self.worked().iter(), attributed, events.into_iter().any(is_doubtful))
        } else if self.selection.is_filtered() {
            self.over([self.selection.window.within(self.placed()?.hull())].into_iter())
        } else {
            Some(self.whole(0..self.samples))
        }
    }

    pub(crate) fn events(&self) -> Vec<Group> {
        let group = |(number, event): (EventNumber, &TimelineEvent)| {
            let group = self.of_work([event.worked()?].into_iter(), event.activity.attributed, is_doubtful(event))?;
            Some(Group { event: Some(number), region: self.selection.timeline.region_path(event), ..group })
        };
        self.kept_events().filter_map(group).collect()
    }

    pub(crate) fn regions(&self, regions: impl Iterator<Item = RegionSpan>) -> Vec<Group> {
        let group = |region: RegionSpan| {
            let group = self.of_work([region.span].into_iter(), region.attributed, region.is_doubtful)?;
            Some(Group { region: Some(region.path), ..group })
        };
        regions.filter_map(group).collect()
    }

    fn whole(&self, samples: std::ops::Range<usize>) -> Group {
        Group {
            end: self.placed().map(|placed| placed.span(samples.clone()).end),
            duration: self.intervals.as_ref().map(|intervals| intervals.span(samples.clone()).len()),
            samples: samples.len() as u64,
            stretches: vec![Stretch::whole(samples)],
            ..Group::default()
        }
    }

    /// `spans` are in order and apart. `None` if nothing was sampled in them.
    fn over(&self, spans: impl Iterator<Item = Span>) -> Option<Group> {
        let placed = self.placed()?;
        let mut group = Group::default();
        let mut counted = 0;
        for span in spans {
            let sampled = span.within(placed.hull());
            // Sampling stops with the trace, up to an interval after the last sample.
            group.is_approximate |= sampled.len() < span.len() - Ticks(span.len().0 / 100);
            let Some(stretch) = placed.stretch(span) else { continue };
            let touched = stretch.touched();
            group.samples += (touched.end - touched.start.max(counted)) as u64;
            counted = touched.end;
            group.end = Some(sampled.end);
            *group.duration.get_or_insert_default() += sampled.len();
            group.stretches.push(stretch);
        }
        (group.samples > 0).then_some(group)
    }

    fn of_work(
        &self,
        spans: impl Iterator<Item = Span> + Clone,
        attributed: Ticks,
        is_doubtful: bool,
    ) -> Option<Group> {
        let group = self.over(spans.clone())?;
        let placed = self.placed()?;
        let seen: Spans = group.stretches.iter().map(|stretch| placed.span(stretch.touched())).chain(spans).collect();
        let busy: Ticks = seen.iter().map(|span| self.selection.timeline.busy.covers(span)).sum();
        let own_time = Some((attributed.min(busy), busy));
        Some(Group { own_time, is_approximate: group.is_approximate || is_doubtful, ..group })
    }
}

fn is_doubtful(event: &TimelineEvent) -> bool {
    event.is_approximate || !event.is_complete
}
