//! Feeds each stream to its trackers, on all threads.
//!
//! A stream is cut into segments. Any thread may scan one, from a guessed start, but the findings reach the tracker in
//! order, and only after the guess has been compared with where the segment before really ended. So even a capture
//! with one engine keeps several cores busy.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rgp_format::container::Profile;
use rgp_format::sqtt::scan::{Cursor, Findings, GcnScanner, ScanKernel, Scanner, Select};
use rgp_format::sqtt::{Header, StreamError, TokenKind, Tokens};

use super::commands::MarkerDialect;
use super::trace::Decoded;
use super::tracker::Tracker;
use super::wave_totals::Folding;
use crate::monitor::Monitor;
use crate::parallel;
use crate::parallel::{Turn, Turns, lock};
use crate::time::Cycles;

/// Traces that one stream may join end to end: tinygrad writes one for each kernel.
const MAX_TRACES: usize = 100_000;
/// The segments of a stream that may wait for their turn without a thread.
const MAX_BACKLOG: usize = 4;
/// Below this many bytes, starting threads costs more than it saves.
const LARGE: usize = 1 << 20;

/// Decodes every stream of `profile`. With `folding`, most edges are not kept. If `monitor` interrupts, the result is
/// partial.
pub(crate) fn decode(
    profile: &Profile,
    kernel: Option<ScanKernel>,
    folding: Option<Folding>,
    monitor: &Monitor,
) -> Vec<Decoded> {
    let jobs: Vec<_> =
        profile.streams.iter().map(|stream| StreamJob::new(&stream.bytes, profile, kernel, folding, monitor)).collect();
    let bytes: usize = jobs.iter().map(|job| job.stream.len()).sum();
    monitor.begin(bytes as u64);
    let next_job = AtomicUsize::new(0);
    parallel::on_each_thread(usize::MAX, bytes >= LARGE, || {
        // A thread keeps to a stream of its own while there are enough, and then helps with the longest one left.
        let unstarted = || jobs.get(next_job.fetch_add(1, Ordering::Relaxed));
        let longest = || jobs.iter().max_by_key(|job| job.turns.unclaimed()).filter(|job| job.turns.unclaimed() > 0);
        while let Some(job) = unstarted().or_else(longest) {
            job.run();
        }
    });
    jobs.into_iter().map(StreamJob::finish).collect()
}

struct StreamJob<'a> {
    stream: &'a [u8],
    profile: &'a Profile,
    monitor: &'a Monitor,
    kernel: Option<ScanKernel>,
    scanner: Option<Scanner<'a>>,
    turns: Turns,
    reader: Mutex<StreamReader>,
    backlog: Mutex<SegmentBacklog>,
}

/// Where the scan of a segment began and ended. Its times count from 0.
struct ScannedSegment {
    start: usize,
    end: Cursor,
    error: Option<StreamError>,
}

impl ScannedSegment {
    fn new(scanner: &Scanner, number: usize, start: usize, findings: &mut Findings) -> Self {
        let mut end = Cursor { position: start, cycles: 0 };
        let error = scanner.scan(&mut end, (number + 1) * Scanner::STRIDE, findings).err();
        Self { start, end, error }
    }
}

/// The segments that were scanned before their turn.
#[derive(Default)]
struct SegmentBacklog {
    /// By their number.
    waiting: BTreeMap<usize, (ScannedSegment, Findings)>,
    spare: Vec<Findings>,
}

/// The part of a job that must be done in order.
#[derive(Default)]
struct StreamReader {
    dialect: MarkerDialect,
    folding: Option<Folding>,
    decoded: Decoded,
    tracker: Option<Tracker>,
    /// Where the segments so far have ended, in the time of the current trace.
    cursor: Cursor,
    may_have_instructions: bool,
}

impl<'a> StreamJob<'a> {
    fn new(
        stream: &'a [u8],
        profile: &'a Profile,
        kernel: Option<ScanKernel>,
        folding: Option<Folding>,
        monitor: &'a Monitor,
    ) -> Self {
        let header = Header::read(stream, profile.gfx).ok();
        let scanner =
            header.zip(kernel).and_then(|(header, kernel)| Scanner::new(stream, header, Select::Structure, kernel));
        let segments = if scanner.is_some() { stream.len().div_ceil(Scanner::STRIDE) } else { 1 };
        let reader =
            Mutex::new(StreamReader { dialect: MarkerDialect::of(profile), folding, ..StreamReader::default() });
        Self {
            stream,
            profile,
            monitor,
            kernel,
            scanner,
            turns: Turns::new(segments),
            reader,
            backlog: Mutex::default(),
        }
    }

    /// Takes segments until none is left.
    fn run(&self) {
        while let Some(turn) = self.turns.claim() {
            if self.monitor.is_interrupted() {
                return;
            }
            match &self.scanner {
                Some(scanner) => Findings::with(|findings| self.scan(scanner, turn, findings)),
                None => self.read_whole(),
            }
        }
    }

    /// Scans a segment. If its turn has come it is fed to the tracker, with the later ones that were left for it. Otherwise
    /// it is left too, since waiting would cost a quarter of the time.
    fn scan<'t>(&'t self, scanner: &Scanner, mut turn: Turn<'t>, findings: &mut Findings) {
        let start = turn.number * Scanner::STRIDE;
        let guess = if turn.has_come() { lock(&self.reader).cursor.position } else { scanner.guess_position(start) };
        let mut segment = ScannedSegment::new(scanner, turn.number, guess, findings);

        let mut backlog = lock(&self.backlog);
        if !turn.has_come() && backlog.waiting.len() < MAX_BACKLOG {
            let mut kept = backlog.spare.pop().unwrap_or_default();
            kept.swap_results(findings);
            backlog.waiting.insert(turn.hand_over(), (segment, kept));
            return;
        }
        drop(backlog);
        while turn.wait() && self.feed(scanner, turn.number, segment, findings) {
            // Under the lock, so that no segment is left just after the look for it.
            let mut backlog = lock(&self.backlog);
            let next = turn.number + 1;
            turn.finish();
            let Some((later, mut kept)) = backlog.waiting.remove(&next) else { return };
            kept.swap_results(findings);
            backlog.spare.push(kept);
            (turn, segment) = (self.turns.resume(next), later);
        }
    }

    /// Whether to go on.
    fn feed(&self, scanner: &Scanner, number: usize, mut segment: ScannedSegment, findings: &mut Findings) -> bool {
        let reader = &mut *lock(&self.reader);
        if segment.start != reader.cursor.position {
            segment = ScannedSegment::new(scanner, number, reader.cursor.position, findings);
        }
        let mut origin = reader.cursor.cycles;
        let mut next = 0;
        loop {
            if let Some(tracker) = &mut reader.tracker {
                next = tracker.feed_findings(scanner, findings, next, origin);
            }
            let Some(header) = findings.as_slice().get(next) else { break };
            reader.begin_trace(scanner.header(), header.position);
            origin = header.cycles.wrapping_neg();
            next += 1;
        }
        reader.cursor = Cursor { cycles: origin.wrapping_add(segment.end.cycles), ..segment.end };
        reader.may_have_instructions |= findings.may_have_instructions();
        reader.decoded.broken = segment.error;
        self.monitor.advance(Scanner::STRIDE as u64);
        let goes_on = reader.decoded.broken.is_none() && reader.checkpoint(self.stream);
        if goes_on && (number + 1) * Scanner::STRIDE >= self.stream.len() {
            // This leaves less for the one thread that goes on after all streams.
            reader.end_trace(2 * self.stream.len());
        }
        goes_on
    }

    /// Reads a stream that is not cut into segments.
    fn read_whole(&self) {
        if let (Ok(header), Some(kernel)) = (Header::read(self.stream, self.profile.gfx), self.kernel)
            && !self.stream.is_empty()
            && let Some(scanner) = GcnScanner::new(self.stream, header, Select::Structure)
        {
            self.scan_gcn(header, scanner, kernel);
        } else {
            self.read_plainly();
        }
    }

    fn scan_gcn(&self, header: Header, mut scanner: GcnScanner, kernel: ScanKernel) {
        let reader = &mut *lock(&self.reader);
        reader.begin_trace(header, 0);
        while let Some(tracker) = &mut reader.tracker {
            kernel.run(
                #[inline(always)]
                || scanner.scan(Scanner::STRIDE, |cycles, kind| tracker.feed(Cycles(cycles), kind)),
            );
            reader.cursor = scanner.cursor();
            self.monitor.advance(Scanner::STRIDE as u64);
            if scanner.has_ended() || !reader.checkpoint(self.stream) || self.monitor.is_interrupted() {
                break;
            }
        }
    }

    /// The plain twin of the scans.
    fn read_plainly(&self) {
        let reader = &mut *lock(&self.reader);
        let mut next_checkpoint = 2 * Scanner::STRIDE;
        for token in Tokens::new(self.stream, self.profile.gfx) {
            let token = match token {
                Ok(token) => token,
                Err(error) => {
                    reader.decoded.broken = Some(error);
                    break;
                }
            };
            reader.cursor.position = token.position as usize;
            if reader.cursor.position >= next_checkpoint {
                next_checkpoint = reader.cursor.position + 2 * Scanner::STRIDE;
                self.monitor.advance(Scanner::STRIDE as u64);
                if !reader.checkpoint(self.stream) || self.monitor.is_interrupted() {
                    break;
                }
            }
            reader.cursor.cycles = token.cycles;
            match (token.kind, &mut reader.tracker) {
                (TokenKind::Header(header), _) => reader.begin_trace(header, reader.cursor.position),
                (kind, Some(tracker)) => tracker.feed(Cycles(token.cycles), kind),
                (_, None) => {}
            }
        }
    }

    fn finish(self) -> Decoded {
        let reader = &mut *lock(&self.reader);
        let broken_at = match reader.decoded.broken {
            Some(StreamError::Unassigned { offset }) => offset as usize,
            _ => self.stream.len(),
        };
        reader.end_trace(2 * broken_at);
        for trace in &mut reader.decoded.traces {
            trace.may_have_instructions = reader.may_have_instructions || self.scanner.is_none();
        }
        if let Some(last) = reader.decoded.traces.last_mut() {
            last.is_last = true;
        }
        std::mem::take(&mut reader.decoded)
    }
}

impl StreamReader {
    #[cold]
    fn begin_trace(&mut self, header: Header, position: usize) {
        self.end_trace(position);
        if self.decoded.traces.len() == MAX_TRACES {
            self.decoded.past_limit =
                Some(format!("an engine has more than {MAX_TRACES} traces; capture fewer kernels at a time"));
            self.decoded.traces.pop();
        }
        self.tracker = Some(Tracker::new(header, self.dialect, position));
    }

    fn end_trace(&mut self, position: usize) {
        let Some(tracker) = self.tracker.take() else { return };
        let mut trace = tracker.finish(position);
        if self.decoded.past_limit.is_none() {
            self.decoded.past_limit = trace.log.past_limit.take();
        }
        self.decoded.traces.push(trace);
    }

    /// Whether to go on.
    fn checkpoint(&mut self, stream: &[u8]) -> bool {
        let Cursor { position, cycles } = self.cursor;
        if let Some(tracker) = &mut self.tracker {
            tracker.checkpoint(position, Cycles(cycles), stream.len().saturating_sub(position / 2), self.folding);
        }
        self.tracker.as_ref().is_none_or(Tracker::is_within_limits) && self.decoded.past_limit.is_none()
    }
}
