//! Makes events and regions of a trace's commands and labels.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::container::Api;
use rgp_format::marker::{Call, CallKind};

use super::event::{EventBuffer, EventDetail, EventKind, LabelRegion, TimelineEvent};
use super::recording::Recording;
use crate::decode::clock_lines::ClockReader;
use crate::decode::commands::{BarrierCommand, CommandBody, StartedBuffer, WorkCommand};
use crate::ids::{EventNumber, RegionId};
use crate::span::Span;
use crate::time::Ticks;

/// The bytes of all label paths together.
const MAX_PATH_BYTES: usize = 256 << 20;

/// The events and regions of a capture, with no waves yet.
pub(super) struct EventBuilder {
    pub(super) events: Vec<TimelineEvent>,
    pub(super) regions: Vec<LabelRegion>,
    api: Option<Api>,
    /// Each name is kept once.
    work_calls: HashMap<Call, Arc<str>>,
    barrier_calls: HashMap<&'static str, Arc<str>>,
    path_bytes: usize,
}

impl EventBuilder {
    pub(super) fn new(events: Vec<TimelineEvent>, api: Option<Api>) -> Self {
        Self {
            events,
            regions: Vec::new(),
            api,
            work_calls: HashMap::new(),
            barrier_calls: HashMap::new(),
            path_bytes: 0,
        }
    }

    /// Adds an event for each command, and gives the number of the first. The error is a limit passed.
    pub(super) fn add(&mut self, recording: &Recording) -> Result<EventNumber, String> {
        let first_event = EventNumber::next_in(&self.events);
        let first_region = self.add_regions(recording)?;
        let mut clock = recording.clock.reader();
        let buffers = buffers(recording);
        self.events.reserve(recording.trace.log.commands.len());
        for command in &recording.trace.log.commands {
            let issued = clock.time(command.issued);
            let event = match &command.body {
                CommandBody::Work(work) => self.work_event(work, issued),
                CommandBody::Barrier(barrier) => self.barrier_event(*barrier, issued, &mut clock),
            };
            self.events.push(TimelineEvent {
                queue: Some(command.queue),
                region: command.label.map(|label| first_region.plus(label.get())),
                label: command.name.clone(),
                parent: command.parent.map(|parent| first_event.plus(parent.get())),
                buffer: command.buffer.map(|buffer| buffers[buffer]),
                part: recording.part.0,
                ..event
            });
        }
        Ok(first_event)
    }

    fn add_regions(&mut self, recording: &Recording) -> Result<RegionId, String> {
        let first = RegionId::next_in(&self.regions);
        let mut clock = recording.clock.reader();
        for label in &recording.trace.log.labels {
            let parent = label.parent.map(|parent| first.plus(parent.get()));
            let outer = parent.map(|parent| &self.regions[parent]);
            let path = outer.map_or(label.name.clone(), |outer| format!("{}/{}", outer.path, label.name).into());
            self.path_bytes += path.len();
            if self.path_bytes > MAX_PATH_BYTES {
                let mib = MAX_PATH_BYTES >> 20;
                return Err(format!("its label paths pass {mib} MiB; shorten the labels or nest them less"));
            }
            let depth = outer.map_or(0, |outer| outer.depth + 1);
            let pushed = clock.time(label.pushed);
            self.regions.push(LabelRegion {
                path,
                name: label.name.clone(),
                parent,
                depth,
                queue: label.queue,
                pushed,
            });
        }
        Ok(first)
    }

    fn work_event(&mut self, work: &WorkCommand, issued: Ticks) -> TimelineEvent {
        let call = work.marker.map(|marker| marker.call);
        let call_kind = call.map_or(CallKind::Unknown, |call| call.kind(self.api));
        let kind = if work.draw.is_some() {
            Some(EventKind::Draw)
        } else if work.dispatch.is_some() {
            Some(EventKind::Dispatch)
        } else {
            match call_kind {
                CallKind::Draw | CallKind::Mesh => Some(EventKind::Draw),
                CallKind::Dispatch => Some(EventKind::Dispatch),
                _ => None,
            }
        };
        let call = call.map(|call| self.work_calls.entry(call).or_insert_with(|| call.name(self.api).into()).clone());
        TimelineEvent {
            kind,
            call,
            call_kind,
            ..TimelineEvent::new(Span::instant(issued), EventDetail::Work(work.clone()))
        }
    }

    fn barrier_event(&mut self, barrier: BarrierCommand, issued: Ticks, clock: &mut ClockReader) -> TimelineEvent {
        let name = barrier.reason.call(self.api);
        let call = name.map(|name| self.barrier_calls.entry(name).or_insert_with(|| name.into()).clone());
        let span = Span { start: issued, end: barrier.end.map_or(issued, |end| clock.time(end.time)) };
        TimelineEvent {
            kind: Some(EventKind::Barrier),
            call,
            ..TimelineEvent::new(span, EventDetail::Barrier(barrier))
        }
    }
}

fn buffers(recording: &Recording) -> Vec<EventBuffer> {
    let started = &recording.trace.log.buffers;
    let on_time_line = |buffer: &StartedBuffer| {
        let primary = buffer.primary.map_or(buffer, |primary| &started[primary]);
        EventBuffer { id: buffer.id, primary_id: primary.id, primary_start: recording.clock.time(primary.start) }
    };
    started.iter().map(on_time_line).collect()
}
