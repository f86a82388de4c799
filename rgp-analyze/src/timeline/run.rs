//! Lays the time lines of a run's files one after another, as one.

use rgp_format::code::CodeJoiner;
use rgp_format::container::Container;
use rgp_format::diagnostic::DiagnosticCode;

use super::data::Timeline;
use super::event::{LabelRegion, TimelineEvent};
use super::file::TimelineFile;
use super::recording::Recording;
use super::run_checks::{FileOrigin, RunChecks};
use super::run_queues::{self, FileQueues};
use super::run_spool::RunSpool;
use crate::decode::clock_lines::MAX_TICKS;
use crate::diagnostics::Diagnostics;
use crate::ids::{EventNumber, RegionId, ShaderId};
use crate::span::Span;
use crate::time::{TickUnit, Ticks};

/// The events of one run. With this many, their table fits in 4 GB.
pub(crate) const MAX_RUN_EVENTS: usize = 2_000_000;

/// Why the files cannot be one capture.
pub(crate) enum RunRefusal {
    Mixed(String),
    Limit(String),
}

#[derive(Default)]
pub(crate) struct RunBuilder {
    max_events: usize,
    /// All but what the fields below collect.
    timeline: Option<Timeline>,
    code: CodeJoiner,
    busy: Vec<Span>,
    queues: Vec<FileQueues>,
    checks: RunChecks,
    spool: RunSpool,
    /// The files that their clocks did not place.
    unplaced_files: u64,
}

/// What a file's times and numbers are moved by.
#[derive(Clone, Copy)]
struct FileOffsets {
    file: u32,
    time: Ticks,
    events: u32,
    regions: u32,
    submits: u32,
    frames: u64,
}

impl RunBuilder {
    pub(crate) fn new(max_events: usize) -> Self {
        Self { max_events, ..Self::default() }
    }

    /// Notes a file that could not be read.
    pub(crate) fn add_lost(&mut self, message: String) {
        self.checks.add_lost(message);
    }

    /// Adds the time line of the input's file number `input`.
    pub(crate) fn add(&mut self, input: usize, origin: FileOrigin, mut file: Timeline) -> Result<(), RunRefusal> {
        let code = self.code.add(&std::mem::take(&mut file.code));
        let diagnostics = std::mem::take(&mut file.diagnostics);
        self.checks.add(origin, &code.shaders, &diagnostics).map_err(RunRefusal::Mixed)?;

        if file.container == Container::IntelMeasure {
            // A log numbers its frames itself, and its last one ends with it.
            let last_frame = file.events.iter().filter_map(|event| event.frame).max();
            file.presented_frames = last_frame.map_or(0, |frame| frame.saturating_add(1));
        }
        let offsets = self.offsets_of(&file)?;
        for event in &mut file.events {
            offsets.move_event(event);
            event.vertex_shader = event.vertex_shader.map(|shader| ShaderId::from_index(code.shaders[shader]));
        }
        for region in &mut file.regions {
            offsets.move_region(region);
        }
        for recording in &mut file.recordings {
            offsets.move_recording(recording);
        }
        let own = &mut file.files[0];
        offsets.move_file(own);
        own.input = input;
        own.address_space = code.address_space;
        self.busy.extend(file.busy.iter().map(|span| span.delayed(offsets.time)));
        self.queues.push(FileQueues {
            queues: std::mem::take(&mut file.queues),
            delay: offsets.time,
            traced: own.span,
        });

        let run = match &mut self.timeline {
            Some(run) => {
                run.append(file);
                run
            }
            None => self.timeline.insert(file),
        };
        self.spool.take_over(&mut run.recordings);
        Ok(())
    }

    fn offsets_of(&mut self, file: &Timeline) -> Result<FileOffsets, RunRefusal> {
        let Some(run) = &self.timeline else {
            return Ok(FileOffsets { file: 0, time: Ticks::ZERO, events: 0, regions: 0, submits: 0, frames: 0 });
        };
        if run.events.len() + file.events.len() > self.max_events {
            return Err(RunRefusal::Limit(format!("it has more than {} events, which is the limit", self.max_events)));
        }
        let last = &run.files[run.files.len() - 1];
        let next = &file.files[0];
        let end_to_end = last.span.end - next.span.start;
        let is_in_reach = |delay: Ticks| delay < Ticks(MAX_TICKS) - next.span.end;
        let calibrated = calibrated_delay(last, next).filter(|&delay| delay >= end_to_end && is_in_reach(delay));
        if !is_in_reach(end_to_end) {
            return Err(RunRefusal::Limit("its files traced more than three days, which is the limit".into()));
        }
        self.unplaced_files += u64::from(calibrated.is_none());
        Ok(FileOffsets {
            file: run.files.len() as u32,
            time: calibrated.unwrap_or(end_to_end),
            events: run.events.len() as u32,
            regions: run.regions.len() as u32,
            submits: last.submits.end,
            frames: run.presented_frames,
        })
    }

    /// `None` if no file was added.
    pub(crate) fn finish(self) -> Option<Timeline> {
        let mut run = self.timeline?;
        run.code = self.code.finish();
        run.busy = self.busy.into_iter().collect();
        let gaps = run.files.windows(2).map(|pair| Span { start: pair[0].span.end, end: pair[1].span.start });
        run.untraced = gaps.filter(|gap| !gap.is_instant()).collect();
        run.queues = run_queues::join(&self.queues);
        run.diagnostics = self.checks.finish();
        report_unplaced(self.unplaced_files, &mut run.diagnostics);
        Some(run)
    }
}

/// Where the CPU's clock puts the zero of `next`. The GPU's clock would not do: it can stop while the GPU sleeps.
fn calibrated_delay(last: &TimelineFile, next: &TimelineFile) -> Option<Ticks> {
    if last.clock_sync.unit != TickUnit::Nanosecond || next.clock_sync.unit != TickUnit::Nanosecond {
        return None;
    }
    next.clock_sync.cpu_origin_ns()?.checked_sub(last.clock_sync.cpu_origin_ns()?).map(Ticks)
}

fn report_unplaced(files: u64, diagnostics: &mut Diagnostics) {
    let message = "Files of the run have no clock calibration, or by it would overlap the one before or lie days after it. \
                   They are laid end to end, so `untraced_ns` lacks the time between them.";
    diagnostics.add(DiagnosticCode::FilesEndToEnd, None, files, message);
}

impl Timeline {
    /// Takes over a file whose times and numbers have been moved.
    fn append(&mut self, file: Self) {
        // No `..`, so that a new field cannot be forgotten here.
        let Self {
            container: _,
            gfx,
            clock_sync,
            files,
            untraced: _,
            recordings,
            events,
            regions,
            busy: _,
            wave_time,
            cohort_sums: _,
            stray_waves,
            stray_activity,
            queues: _,
            presented_frames,
            code: _,
            hardware,
            engines,
            wave_slots,
            estimated_wave_slots,
            diagnostics: _,
        } = file;
        // A file without tokens has no say in what a tick is.
        if !recordings.is_empty() {
            self.clock_sync.unit = clock_sync.unit;
        }
        self.clock_sync.has_gpu_times &= clock_sync.has_gpu_times;
        self.gfx = self.gfx.or(gfx);
        self.files.extend(files);
        self.recordings.extend(recordings);
        self.events.extend(events);
        self.regions.extend(regions);
        self.wave_time += wave_time;
        self.stray_waves += stray_waves;
        self.stray_activity = self.stray_activity.then(stray_activity);
        self.presented_frames = self.presented_frames.saturating_add(presented_frames);
        self.hardware = self.hardware.or(hardware);
        self.engines.extend(engines);
        self.wave_slots = self.wave_slots.max(wave_slots);
        self.estimated_wave_slots = self.estimated_wave_slots.max(estimated_wave_slots);
    }
}

impl FileOffsets {
    fn event(self, number: EventNumber) -> EventNumber {
        number.plus(self.events)
    }

    fn region(self, region: Option<RegionId>) -> Option<RegionId> {
        region.map(|region| region.plus(self.regions))
    }

    fn move_event(self, event: &mut TimelineEvent) {
        event.file = self.file;
        event.region = self.region(event.region);
        event.parent = event.parent.map(|parent| self.event(parent));
        event.issued += self.time;
        event.span = event.span.delayed(self.time);
        for run in &mut event.stages {
            run.span = run.span.delayed(self.time);
        }
        event.submit = event.submit.map(|submit| submit.saturating_add(self.submits));
        event.frame = event.frame.map(|frame| frame.saturating_add(self.frames));
    }

    fn move_region(self, region: &mut LabelRegion) {
        region.parent = self.region(region.parent);
        region.pushed += self.time;
    }

    fn move_recording(self, recording: &mut Recording) {
        recording.file = self.file as usize;
        recording.clock.delay(self.time);
        for event in recording.owners.iter_mut().flatten() {
            *event = self.event(*event);
        }
        recording.events = self.event(recording.events.start)..self.event(recording.events.end);
    }

    fn move_file(self, file: &mut TimelineFile) {
        file.span = file.span.delayed(self.time);
        file.events = self.event(file.events.start)..self.event(file.events.end);
        file.submits = self.submits..file.submits.end.saturating_add(self.submits);
        file.clock_sync.delay(self.time);
    }
}
