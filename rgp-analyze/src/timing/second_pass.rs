//! Reads the streams a second time, now for their instruction tokens, on all threads.
//!
//! A task takes a stretch of time on every engine. It owns the waves that start there, and reads on until they end.

use std::collections::BTreeMap;

use rgp_format::Gfx;
use rgp_format::container::Stream;
use rgp_format::sqtt::scan::{Cursor, Findings, GcnScanner, ScanKernel, Scanner, Select};
use rgp_format::sqtt::{StreamToken, TokenKind, Tokens};

use super::cache::TimingCache;
use super::plan::{PlanSegment, TimingPlan};
use super::sink::Sink;
use super::slots::WaveSlots;
use crate::code::function::Functions;
use crate::error::{Error, ErrorKind};
use crate::ids::EventNumber;
use crate::monitor::Monitor;
use crate::parallel;
use crate::source::input::CaptureInput;
use crate::timeline::data::Timeline;
use crate::timeline::recording::Recording;

/// Bytes scanned at a time: few enough for their findings to stay in the cache.
const CHUNK_BYTES: usize = Scanner::SHORT_STRIDE;
/// Below this many bytes, starting threads costs more than it saves.
const MIN_PARALLEL_BYTES: usize = 1 << 20;
/// Each task leaves a few events to be merged, but short ones keep all threads busy to the end.
const SEGMENTS_PER_TASK: usize = 32;
const MIN_TASKS_PER_THREAD: usize = 4;
const MAX_TASKS_PER_THREAD: usize = 16;

/// What the tables of instructions are made from.
#[derive(Clone, Copy)]
pub(crate) struct SecondPass<'a> {
    input: &'a CaptureInput,
    monitor: &'a Monitor,
    pub(crate) cache: &'a TimingCache,
    pub(crate) timeline: &'a Timeline,
    pub(crate) functions: Functions<'a>,
    pub(crate) kernel: Option<ScanKernel>,
}

impl<'a> SecondPass<'a> {
    pub(crate) fn new(
        input: &'a CaptureInput,
        timeline: &'a Timeline,
        kernel: Option<ScanKernel>,
        monitor: &'a Monitor,
        cache: &'a TimingCache,
    ) -> Self {
        let code = &timeline.code;
        let undecoded = || (0..code.shaders.len() + code.functions.len()).map(|_| Default::default()).collect();
        let decoded = cache.functions.get_or_init(undecoded);
        // A capture that names no generation has no tokens either.
        let functions = Functions { code, gfx: timeline.gfx.unwrap_or(Gfx::Gfx12), decoded };
        Self { input, monitor, cache, timeline, functions, kernel }
    }

    pub(crate) fn error(self, kind: ErrorKind, message: String) -> Error {
        Error::new(kind, &self.input.name, message)
    }

    pub(crate) fn plan(self, keeps: impl Fn(EventNumber) -> bool) -> TimingPlan {
        TimingPlan::new(self.timeline, keeps, |recording| self.scanner(recording, &[]).is_some())
    }

    pub(crate) fn is_large(self) -> bool {
        let traces = self.timeline.recordings.iter().map(|recording| &recording.trace);
        traces.map(|trace| (trace.end - trace.checkpoints[0].position) / 2).sum::<usize>() >= MIN_PARALLEL_BYTES
    }

    pub(crate) fn threads(self) -> usize {
        parallel::threads(self.is_large())
    }

    /// Runs `work` on the streams of one of the time line's files, which a run opens again for it.
    fn with_streams<T>(self, file: usize, work: impl FnOnce(&[Stream]) -> T) -> Result<T, Error> {
        let result = self.input.read(self.timeline.files[file].input, |open| Ok(work(&open.profile()?.streams)))?;
        self.monitor.check(&self.input.name).map(|()| result)
    }

    /// Runs `work` on the bytes of a recording's stream.
    pub(crate) fn with_stream<T>(self, recording: &Recording, work: impl FnOnce(&[u8]) -> T) -> Result<T, Error> {
        self.with_streams(recording.file, |streams| work(&streams[recording.stream].bytes))
    }

    fn scanner<'s>(self, recording: &Recording, stream: &'s [u8]) -> Option<Scanner<'s>> {
        Scanner::new(stream, recording.trace.header, Select::Instructions, self.kernel?)
    }

    /// All tokens of a recording, from the plain decoder. They stop short if the work is interrupted.
    pub(crate) fn tokens(self, recording: &Recording, stream: &'a [u8]) -> impl Iterator<Item = StreamToken> + use<'a> {
        let trace = &recording.trace;
        let bytes = &stream[trace.checkpoints[0].position / 2..stream.len().min(trace.end / 2 + 1)];
        let end = (trace.end - trace.checkpoints[0].position) as u64;
        let tokens = Tokens::new(bytes, Some(trace.header.gfx())).map_while(Result::ok);
        tokens.take_while(move |token| token.position < end && !self.monitor.is_interrupted())
    }

    /// Hands `visit` a recording's tokens in order, leaving out most that tell of waves and instructions.
    pub(crate) fn read_structure(self, recording: &Recording, visit: &mut dyn FnMut(TokenKind)) -> Result<(), Error> {
        self.with_stream(recording, |stream| self.scan_structure(recording, stream, visit))
    }

    fn scan_structure(self, recording: &Recording, stream: &'a [u8], visit: &mut dyn FnMut(TokenKind)) {
        let trace = &recording.trace;
        if let Some(mut scanner) = self.kernel.and(GcnScanner::new(stream, trace.header, Select::Structure)) {
            while !scanner.has_ended() && !self.monitor.is_interrupted() {
                scanner.scan(CHUNK_BYTES, |_, kind| visit(kind));
            }
            return;
        }
        let Some(scanner) =
            self.kernel.and_then(|kernel| Scanner::new(stream, trace.header, Select::Structure, kernel))
        else {
            return self.tokens(recording, stream).for_each(|token| visit(token.kind));
        };
        let mut cursor = Cursor { position: trace.checkpoints[0].position, cycles: 0 };
        let end = trace.end / 2;
        Findings::with(|findings| {
            while cursor.position < 2 * end && !self.monitor.is_interrupted() {
                let chunk_end = end.min(cursor.position / 2 + CHUNK_BYTES);
                let result = scanner.scan(&mut cursor, chunk_end, findings);
                for found in findings.as_slice() {
                    visit(scanner.interpret(found));
                }
                // The first pass has reported a token that cannot be framed, and ended the trace there.
                if result.is_err() {
                    break;
                }
            }
        });
    }

    /// Walks the plan's waves. Each task has a sink of its own, which `finish` takes.
    pub(crate) fn read<S: Sink, T: Send>(
        self,
        plan: &TimingPlan,
        new_sink: impl Fn() -> S + Sync,
        finish: impl Fn(S) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let threads = self.threads();
        self.monitor.begin(plan.segments.len() as u64);
        let per_thread =
            (plan.segments.len() / (threads * SEGMENTS_PER_TASK)).clamp(MIN_TASKS_PER_THREAD, MAX_TASKS_PER_THREAD);
        let tasks = if threads == 1 { 1 } else { threads * per_thread };
        let tasks = plan.segments.chunks(plan.segments.len().div_ceil(tasks).max(1)).collect();
        let results = parallel::map(tasks, self.is_large(), |segments| {
            let mut sink = new_sink();
            self.read_task(plan, segments, &mut sink)?;
            Ok(finish(sink))
        });
        self.monitor.check(&self.input.name)?;
        results.into_iter().collect()
    }

    fn read_task(self, plan: &'a TimingPlan, segments: &[PlanSegment], sink: &mut dyn Sink) -> Result<(), Error> {
        let file_of = |segment: &PlanSegment| self.timeline.recordings[segment.recording].file;
        for of_file in segments.chunk_by(|a, b| file_of(a) == file_of(b)) {
            if !of_file.iter().any(|segment| plan.wants(segment)) {
                self.monitor.advance(of_file.len() as u64);
                continue;
            }
            self.with_streams(file_of(&of_file[0]), |streams| {
                Findings::with(|findings| self.read_segments(plan, streams, of_file, findings, sink))
            })?;
        }
        Ok(())
    }

    fn read_segments(
        self,
        plan: &'a TimingPlan,
        streams: &'a [Stream],
        segments: &[PlanSegment],
        findings: &mut Findings,
        sink: &mut dyn Sink,
    ) {
        let mut readers = BTreeMap::new();
        for segment in segments {
            let recording = &self.timeline.recordings[segment.recording];
            let new_slots =
                || Box::new(WaveSlots::new(plan, self.functions, segment.recording, recording.trace.header));
            if !plan.wants(segment) && !readers.contains_key(&segment.recording) {
                self.monitor.advance(1);
                continue;
            }
            let stream = &streams[recording.stream].bytes;
            match self.scanner(recording, stream) {
                Some(scanner) => {
                    let reader = readers.entry(segment.recording).or_insert_with(|| RecordingReader {
                        pass: self,
                        recording,
                        scanner,
                        slots: new_slots(),
                        cursor: None,
                    });
                    reader.read_segment(segment, findings, sink);
                    if segment.is_last
                        && let Some(reader) = readers.remove(&segment.recording)
                    {
                        reader.finish(findings, sink);
                    }
                }
                None => {
                    let mut slots = new_slots();
                    slots.starts = segment.starts.clone();
                    self.read_whole(recording, stream, &mut slots, sink);
                    slots.close_all(sink);
                }
            }
            self.monitor.advance(1);
        }
        readers.into_values().for_each(|reader| reader.finish(findings, sink));
    }

    /// Reads a recording that is not cut into segments.
    fn read_whole(self, recording: &Recording, stream: &'a [u8], slots: &mut WaveSlots, sink: &mut dyn Sink) {
        let scanner = GcnScanner::new(stream, recording.trace.header, Select::Instructions);
        let Some((mut scanner, kernel)) = scanner.zip(self.kernel) else {
            return self.tokens(recording, stream).for_each(|token| slots.feed(token.cycles, token.kind, sink));
        };
        while !scanner.has_ended() && !self.monitor.is_interrupted() {
            kernel.run(
                #[inline(always)]
                || slots.feed_gcn_scan(&mut scanner, CHUNK_BYTES, sink),
            );
        }
    }
}

/// One task's way through one RDNA recording.
struct RecordingReader<'a> {
    pass: SecondPass<'a>,
    recording: &'a Recording,
    scanner: Scanner<'a>,
    slots: Box<WaveSlots<'a>>,
    /// `None` after a stretch was skipped.
    cursor: Option<Cursor>,
}

impl RecordingReader<'_> {
    fn read_segment(&mut self, segment: &PlanSegment, findings: &mut Findings, sink: &mut dyn Sink) {
        let checkpoints = &self.recording.trace.checkpoints;
        if self.cursor.is_none() {
            let checkpoint = checkpoints[segment.checkpoint];
            self.cursor = Some(Cursor { position: checkpoint.position, cycles: checkpoint.cycles.0 });
            self.slots.starts.start = segment.starts.start;
        }
        self.slots.starts.end = segment.starts.end;
        self.read_until(
            checkpoints.get(segment.checkpoint + 1).map_or(usize::MAX, |next| next.position),
            findings,
            sink,
        );
    }

    fn finish(mut self, findings: &mut Findings, sink: &mut dyn Sink) {
        self.read_until(usize::MAX, findings, sink);
        self.slots.close_all(sink);
    }

    /// Reads up to the byte of nibble `end`, unless there is nothing left to follow before then.
    fn read_until(&mut self, end: usize, findings: &mut Findings, sink: &mut dyn Sink) {
        let end = end.min(self.recording.trace.end + 1) / 2;
        while let Some(cursor) = self.cursor.as_mut().filter(|cursor| cursor.position < 2 * end) {
            if !self.slots.is_busy() || self.pass.monitor.is_interrupted() {
                self.cursor = None;
                return;
            }
            let chunk_end = end.min(cursor.position / 2 + CHUNK_BYTES);
            let origin = cursor.cycles;
            // The first pass has reported a token that cannot be framed, and ended the trace there.
            if self.scanner.scan(cursor, chunk_end, findings).is_err() {
                cursor.position = usize::MAX;
            }
            self.slots.feed_scan(&self.scanner, findings, origin, sink);
        }
    }
}
