//! A query applied to a time line.

use rgp_format::Stage;
use rgp_format::code::{ShaderCode, short_name};
use rgp_format::sqtt::Queue;

use crate::error::{Error, ErrorKind};
use crate::ids::{EventNumber, RegionId};
use crate::query::{HashPrefix, Query, RegionPattern};
use crate::span::Span;
use crate::time::{Nanos, TickUnit, Ticks};
use crate::timeline::data::Timeline;
use crate::timeline::event::TimelineEvent;

/// The part of a capture that a query's filters keep. Filters choose rows; they do not cut an event's times.
pub(crate) struct Selection<'a> {
    pub(crate) timeline: &'a Timeline,
    pub(crate) window: Span,
    /// Whether each region matches the pattern or lies in one that does; `None` without a pattern.
    regions: Option<Vec<bool>>,
    /// Whether each event ran a kernel whose name matches; `None` without a pattern.
    kernels: Option<Vec<bool>>,
    /// Whether each queue matches, by its index; `None` without a pattern.
    queues: Option<[bool; Queue::COUNT]>,
    event: Option<EventNumber>,
    frame: Option<u64>,
    pipeline: Option<HashPrefix>,
    chooses_events: bool,
    is_filtered: bool,
    wants_ticks: bool,
}

impl<'a> Selection<'a> {
    /// `name` is the capture's, for messages.
    pub(crate) fn new(name: &str, timeline: &'a Timeline, query: &Query) -> Result<Self, Error> {
        let count = timeline.events.len();
        let refuse = |message: String| Err(Error::new(ErrorKind::Usage, name, message));
        if let Some(event) = query.event.filter(|&event| event as usize >= count) {
            return refuse(format!("there is no event {event}: the capture has {count}, numbered from 0"));
        }
        if timeline.clock_sync.unit == TickUnit::ShaderCycle && query.from_ns.or(query.to_ns).is_some() {
            return refuse("the capture has no clock, so it cannot be cut by time; filter by event".into());
        }
        let regions = query.region.as_deref().map(RegionPattern::new).map(|pattern| {
            let mut matches: Vec<bool> = Vec::with_capacity(timeline.regions.len());
            for region in &timeline.regions {
                matches.push(
                    region.parent.is_some_and(|parent| matches[parent]) || pattern.matches(&region.path, &region.name),
                );
            }
            matches
        });
        let bound = |ns: i64| Ticks(ns).clamp(Span::ALWAYS.start, Span::ALWAYS.end);
        let window = Span {
            start: query.from_ns.map_or(Span::ALWAYS.start, bound),
            end: query.to_ns.map_or(Span::ALWAYS.end, bound),
        };
        let kernels = query.kernel.as_deref().map(|pattern| match_kernels(timeline, &RegionPattern::new(pattern)));
        Ok(Self {
            timeline,
            window,
            regions,
            kernels,
            queues: query.queue.as_deref().map(|pattern| match_queues(timeline, &RegionPattern::new(pattern))),
            event: query.event.map(EventNumber::new),
            frame: query.frame,
            pipeline: query.pipeline.as_deref().map(HashPrefix::parse).transpose()?,
            chooses_events: query.chooses_events(),
            is_filtered: query.is_filtered(),
            wants_ticks: query.wants_ticks,
        })
    }

    /// What a `*_ns` column gets for a time: null if the capture has no clock, unless the query is [`Query::in_ticks`].
    #[inline]
    pub(crate) fn ns(&self, time: impl Into<Option<Ticks>>) -> Option<i64> {
        let time = time.into()?;
        if self.wants_ticks { Some(time.0) } else { self.timeline.clock_sync.unit.nanos(time).map(Nanos::get) }
    }

    pub(crate) fn is_filtered(&self) -> bool {
        self.is_filtered
    }

    /// Whether the filters name events, and not only times.
    pub(crate) fn names_events(&self) -> bool {
        self.regions.is_some() || self.chooses_events
    }

    /// Whether the filters keep a label with no event in it, which was pushed on `queue` in `frame`.
    pub(crate) fn keeps_empty_label(&self, queue: Queue, frame: Option<u64>) -> bool {
        let names_work = self.event.is_some() || self.kernels.is_some() || self.pipeline.is_some();
        !names_work && self.keeps_queue(Some(queue)) && self.keeps_frame(frame)
    }

    fn keeps_queue(&self, queue: Option<Queue>) -> bool {
        self.queues.is_none_or(|matches| queue.is_some_and(|queue| matches[queue.index()]))
    }

    fn keeps_frame(&self, frame: Option<u64>) -> bool {
        self.frame.is_none() || self.frame == frame
    }

    fn keeps_pipeline(&self, pipeline: Option<u64>) -> bool {
        self.pipeline.as_ref().is_none_or(|prefix| pipeline.is_some_and(|hash| prefix.matches(hash)))
    }

    pub(crate) fn keeps_region(&self, region: Option<RegionId>) -> bool {
        self.regions.as_ref().is_none_or(|matches| region.is_some_and(|region| matches[region]))
    }

    /// Whether it keeps an event, or with `None` the waves of none.
    pub(crate) fn keeps(&self, number: impl Into<Option<EventNumber>>) -> bool {
        let number = number.into();
        self.names(number) && number.is_none_or(|number| self.window.touches(self.timeline.events[number].span))
    }

    /// The same, whatever its time.
    pub(crate) fn names(&self, number: Option<EventNumber>) -> bool {
        let Some(number) = number else { return !self.names_events() };
        let event = &self.timeline.events[number];
        self.event.is_none_or(|only| only == number)
            && self.keeps_region(event.region)
            && self.kernels.as_ref().is_none_or(|matches| matches[number])
            && self.keeps_queue(event.queue)
            && self.keeps_frame(event.frame)
            && self.keeps_pipeline(event.pipeline)
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = (EventNumber, &'a TimelineEvent)> + Clone {
        self.timeline.numbered_events().filter(|&(number, _)| self.keeps(number))
    }

    /// Whether there is a pattern for kernels, and no event ran one that matches it.
    pub(crate) fn matches_no_kernel(&self) -> bool {
        self.kernels.as_ref().is_some_and(|matches| !matches.contains(&true))
    }

    /// Whether there is a pattern for queues, and none with an event matches it.
    pub(crate) fn matches_no_queue(&self) -> bool {
        self.queues.is_some_and(|matches| !matches.contains(&true))
    }

    /// Whether a frame is asked for, and no event lies in it.
    pub(crate) fn matches_no_frame(&self) -> bool {
        self.frame.is_some() && !self.timeline.events.iter().any(|event| self.keeps_frame(event.frame))
    }

    /// Whether a pipeline is asked for, and no event ran it.
    pub(crate) fn matches_no_pipeline(&self) -> bool {
        self.pipeline.is_some() && !self.timeline.events.iter().any(|event| self.keeps_pipeline(event.pipeline))
    }

    /// Whether there is a pattern for labels, and no label matches it.
    pub(crate) fn matches_no_label(&self) -> bool {
        self.regions.as_ref().is_some_and(|matches| !matches.contains(&true))
    }
}

pub(crate) fn has_matching_name(shader: &ShaderCode, pattern: &RegionPattern) -> bool {
    pattern.matches(shader.name(), &shader.short_name()) || pattern.matches(shader.symbol(), shader.symbol())
}

/// For each queue with an event, whether its name or its kind matches.
fn match_queues(timeline: &Timeline, pattern: &RegionPattern) -> [bool; Queue::COUNT] {
    let mut used = [None; Queue::COUNT];
    for queue in timeline.events.iter().filter_map(|event| event.queue) {
        used[queue.index()] = Some(queue);
    }
    let kind = |queue: Queue| if queue.is_compute() { "compute" } else { "graphics" };
    used.map(|queue| queue.is_some_and(|queue| pattern.matches(&queue.to_string(), kind(queue))))
}

/// For each event, whether the name of one of its shaders matches.
fn match_kernels(timeline: &Timeline, pattern: &RegionPattern) -> Vec<bool> {
    let mut by_shader = vec![None; timeline.code.shaders.len()];
    let mut shader_matches = |number: usize| {
        *by_shader[number].get_or_insert_with(|| has_matching_name(&timeline.code.shaders[number], pattern))
    };
    let event_matches = |event: &TimelineEvent| {
        // A dispatch has its kernel even if it launched no wave.
        let stages = event.stages.iter().map(|run| run.stage).chain([Stage::Cs]);
        let mut shaders = stages.filter_map(|stage| timeline.locate(event, stage)).peekable();
        if shaders.peek().is_some() {
            return shaders.any(|location| shader_matches(location.shader));
        }
        timeline.name_without_code(event).is_some_and(|name| pattern.matches(name, &short_name(name)))
    };
    timeline.events.iter().map(event_matches).collect()
}
