//! Joins the commands of all parts of a capture with their waves, which makes events and regions.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::container::Api;
use rgp_format::marker::{Call, CallKind};

use super::attribute::{Reference, attribute};
use super::data::NO_EVENT;
use super::event::{Detail, Event, EventKind, Region, StageRun};
use super::recording::Recording;
use super::{damage, task_shaders, trace_end};
use crate::decode::commands::{Barrier, Body, Command, Log, Work};
use crate::diagnostics::Diagnostics;
use crate::span::Span;

/// The bytes of all label paths together.
const MAX_PATH_BYTES: usize = 256 << 20;

/// Gathers the events of a capture, part by part.
#[derive(Default)]
pub(super) struct Gathered {
    pub(super) events: Vec<Event>,
    pub(super) regions: Vec<Region>,
    /// The spans and numbers of the waves that belong to no event.
    pub(super) strays: Vec<(Span, u64)>,
    call_names: HashMap<Result<Call, &'static str>, Arc<str>>,
    path_bytes: usize,
}

impl Gathered {
    /// Adds the events that all engines of `part` saw, and sets the recordings' owners. The error is a limit passed.
    pub(super) fn add(
        &mut self,
        part: &mut [Recording],
        evidence: &damage::Evidence,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), String> {
        let first_event = self.events.len() as u32;
        let rank = |recording: &Recording| {
            let trace = &recording.trace;
            (
                trace.losses.is_empty() && trace.counts.stopped_from.is_some(),
                trace.log.commands.len(),
                trace.losses.is_empty(),
                recording.is_measured,
            )
        };
        let leader = (0..part.len()).rev().max_by_key(|&index| rank(&part[index])).unwrap_or(0);
        self.add_commands(&part[leader], evidence.profile.api.as_ref().map(|info| info.api))?;
        part[leader].events = first_event..self.events.len() as u32;
        report_markers(&part[leader].trace.log, diagnostics);

        let reference = Reference::new(&part[leader]);
        let pairs: Vec<_> = part.iter().map(|recording| reference.pair_with(recording)).collect();
        let verdicts = attribute(part, diagnostics);
        for ((recording, pairs), verdicts) in part.iter_mut().zip(&pairs).zip(verdicts) {
            let (mut starts, mut ends) = (recording.clock.reader(), recording.clock.reader());
            let mut owners = Vec::with_capacity(verdicts.len());
            for (cohort, verdict) in recording.trace.cohorts.iter().zip(verdicts) {
                let span = Span { start: starts.ns(cohort.first_start), end: ends.ns(cohort.last_end) };
                let owner =
                    verdict.command.and_then(|command| pairs[command as usize]).map(|command| first_event + command);
                owners.push(owner.unwrap_or(NO_EVENT));
                let (Some(owner), Some(stage)) = (owner, cohort.launcher.stage()) else {
                    self.strays.push((span, cohort.waves.into()));
                    continue;
                };
                let event = &mut self.events[owner as usize];
                event.add(StageRun {
                    stage,
                    wave_size: cohort.wave_size,
                    span,
                    waves: cohort.waves.into(),
                    threads: cohort.threads,
                });
                event.is_approximate |= verdict.is_approximate;
                event.is_complete &= !cohort.cut;
                if recording.is_measured {
                    event.clocked.0 = event.clocked.0.saturating_add(cohort.last_end - cohort.first_start);
                    event.clocked.1 = event.clocked.1.saturating_add(span.len() as u64);
                }
            }
            recording.owners = owners;
        }
        let events = &mut self.events[first_event as usize..];
        // A wave that went to the wrong draw is missing from another, which may have been given none.
        let is_draw = |event: &Event| event.kind == Some(EventKind::Draw) && event.is_complete;
        if part.iter().all(|recording| recording.trace.losses.is_empty())
            && events.iter().any(|event| is_draw(event) && event.is_approximate)
        {
            events
                .iter_mut()
                .filter(|event| is_draw(event) && event.stages.is_empty())
                .for_each(|event| event.is_approximate = true);
        }
        // Where neither an initiator nor the call says what an event is, its waves do.
        for event in events.iter_mut().filter(|event| event.kind.is_none()) {
            event.kind = event
                .stages
                .first()
                .map(|run| if run.stage == Stage::Cs { EventKind::Dispatch } else { EventKind::Draw });
        }
        task_shaders::link(events, first_event);
        let others = trace_end::OtherEngines::of(part, events);
        for (recording, pairs) in part.iter().zip(&pairs) {
            damage::assess(recording, pairs, events, others, evidence, diagnostics);
        }
        trace_end::mark_work_cut_by_stop(part, &pairs, events, first_event, evidence, diagnostics);
        Ok(())
    }

    fn add_commands(&mut self, recording: &Recording, api: Option<Api>) -> Result<(), String> {
        let (first_event, first_region) = (self.events.len() as u32, self.regions.len() as u32);
        let mut clock = recording.clock.reader();
        for label in &recording.trace.log.labels {
            let parent = label.parent.map(|parent| first_region + parent);
            let outer = parent.map(|parent| &self.regions[parent as usize]);
            let path = outer.map_or(label.name.clone(), |outer| format!("{}/{}", outer.path, label.name).into());
            self.path_bytes += path.len();
            if self.path_bytes > MAX_PATH_BYTES {
                return Err(format!(
                    "its label paths pass {} MiB; shorten the labels or nest them less",
                    MAX_PATH_BYTES >> 20
                ));
            }
            let depth = outer.map_or(0, |outer| outer.depth + 1);
            self.regions.push(Region {
                path,
                name: label.name.clone(),
                parent,
                depth,
                queue: label.queue,
                pushed: clock.ns(label.pushed),
            });
        }
        self.events.reserve(recording.trace.log.commands.len());
        for Command { queue, issued, label, name, parent, body } in &recording.trace.log.commands {
            let issued = clock.ns(*issued);
            let event = match body {
                Body::Work(work) => self.work_event(work, issued, api),
                Body::Barrier(barrier) => Event {
                    kind: Some(EventKind::Barrier),
                    call: barrier
                        .reason
                        .call(api)
                        .map(|name| self.call_names.entry(Err(name)).or_insert_with(|| name.into()).clone()),
                    ..Event::new(
                        Span { start: issued, end: barrier.end.map_or(issued, |end| clock.ns(end.time)) },
                        Detail::Barrier(*barrier),
                    )
                },
            };
            self.events.push(Event {
                queue: Some(*queue),
                region: label.map(|label| first_region + label),
                label: name.clone(),
                parent: parent.map(|parent| first_event + parent),
                part: recording.part.0,
                ..event
            });
        }
        Ok(())
    }

    fn work_event(&mut self, work: &Work, issued: i64, api: Option<Api>) -> Event {
        let call = work.marker.map(|marker| marker.call);
        let call_kind = call.map_or(CallKind::Unknown, |call| call.kind(api));
        let kind = match (work.draw, work.dispatch, call_kind) {
            (Some(_), ..) | (None, None, CallKind::Draw | CallKind::Mesh) => Some(EventKind::Draw),
            (_, Some(_), _) | (.., CallKind::Dispatch) => Some(EventKind::Dispatch),
            _ => None,
        };
        let call = call.map(|call| self.call_names.entry(Ok(call)).or_insert_with(|| call.name(api).into()).clone());
        Event { kind, call, call_kind, ..Event::new(Span::instant(issued), Detail::Work(work.clone())) }
    }
}

fn report_markers(log: &Log, diagnostics: &mut Diagnostics) {
    let message =
        "Labels ended that began before the trace, so the region paths before those ends lack their outer parts.";
    diagnostics.info("label_end_without_begin", None, log.stray_pops, message);
    let open = log.labels.iter().filter(|label| !label.popped).count() as u64;
    diagnostics.info(
        "label_without_end",
        None,
        open,
        "Labels were still open when the trace ended. Each holds all later work of its queue.",
    );
    let is_open = |command: &&Command| matches!(command.body, Body::Barrier(Barrier { end: None, .. }));
    let open = log.commands.iter().filter(is_open).count() as u64;
    diagnostics.info(
        "barrier_without_end",
        None,
        open,
        "The trace does not have the end of a barrier, so its duration is null.",
    );
    diagnostics.warning(
        "unknown_markers",
        None,
        log.unknown_markers,
        "Markers of a kind with no public layout were passed over.",
    );
    let message = "Marker words belonged to no whole marker, so an event's call or a label may be missing.";
    diagnostics.warning("broken_markers", None, log.lost_marker_words, message);
}
