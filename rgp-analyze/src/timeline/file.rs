//! One file's part of the time line. Only a run has several.

use std::ops::Range;

use super::clock_sync::ClockSync;
use super::data::Timeline;
use super::profiled::ProfiledPart;
use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::Ticks;

pub(crate) struct TimelineFile {
    /// Its place among the input's files, some of which may be lost.
    pub(crate) input: usize,
    /// The time that it traced. The next file begins at its end or later.
    pub(crate) span: Span,
    pub(crate) events: Range<EventNumber>,
    /// Its rows in `submits`.
    pub(crate) submits: Range<u32>,
    /// Places the file's own timestamps.
    pub(crate) clock_sync: ClockSync,
    /// Where its code lay, in the time line's code.
    pub(super) address_space: usize,
    /// By part; empty unless a profiler wrote it.
    pub(super) profiled_parts: Vec<Option<ProfiledPart>>,
}

impl TimelineFile {
    pub(crate) fn event_numbers(&self) -> impl Iterator<Item = EventNumber> + Clone + use<> {
        (self.events.start.get()..self.events.end.get()).map(EventNumber::new)
    }
}

impl Timeline {
    /// The index of the last file that began by `time`, or else the first.
    pub(crate) fn file_at(&self, time: Ticks) -> usize {
        self.files.partition_point(|file| file.span.start <= time).saturating_sub(1)
    }
}
