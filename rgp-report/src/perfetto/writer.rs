//! Tracks, slices and counters as packets.

use std::io::{self, BufWriter, Write};

use prost::Message;

use super::lanes::{self, SliceExtent};
use super::proto::{self, ClockSnapshot, CounterDescriptor, TrackDescriptor, TrackEvent, TrackEventType};

/// `rgp` in ASCII. It keeps our sequence and tracks apart from those of a trace that ours is joined to.
const OURS: u32 = 0x72_67_70;

/// How the capture's times become timestamps, which cannot be negative.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimestampClock {
    /// The timestamp of time 0.
    pub(super) origin: i64,
    pub(super) is_cpu: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TrackId(u64);

pub(super) struct TraceWriter<'a> {
    out: BufWriter<&'a mut dyn Write>,
    clock: TimestampClock,
    tracks: u32,
    bytes: Vec<u8>,
}

impl<'a> TraceWriter<'a> {
    pub(super) fn new(out: &'a mut dyn Write, clock: TimestampClock) -> io::Result<Self> {
        let mut writer = Self { out: BufWriter::new(out), clock, tracks: 0, bytes: Vec::new() };
        if clock.is_cpu {
            // Perfetto's default is the boot clock, and the capture cannot say how far that is from the monotonic one.
            let clock_snapshot = Some(ClockSnapshot { primary_trace_clock: Some(proto::MONOTONIC) });
            writer.packet(proto::TracePacket { clock_snapshot, ..Default::default() })?;
        }
        Ok(writer)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Tracks are shown in the order in which they are made.
    pub(super) fn track(&mut self, parent: Option<TrackId>, name: &str) -> io::Result<TrackId> {
        self.describe(parent, name, None)
    }

    /// Writes slices onto as many tracks called `name` as they need. `describe` gives a slice's name and arguments.
    pub(super) fn slices(
        &mut self,
        parent: TrackId,
        name: &str,
        extents: &[SliceExtent],
        mut describe: impl FnMut(usize) -> TrackEvent,
    ) -> io::Result<()> {
        let mut tracks = Vec::new();
        for edge in lanes::edges(extents) {
            if edge.lane == tracks.len() {
                tracks.push(self.track(Some(parent), name)?);
            }
            let extent = extents[edge.slice];
            let is_instant = extent.start == extent.end;
            if edge.begins {
                let kind = if is_instant { TrackEventType::Instant } else { TrackEventType::SliceBegin };
                self.event(tracks[edge.lane], extent.start, kind, describe(edge.slice))?;
            } else if !is_instant {
                self.event(tracks[edge.lane], extent.end, TrackEventType::SliceEnd, TrackEvent::default())?;
            }
        }
        Ok(())
    }

    /// A counter that holds each value from its time until the next.
    pub(super) fn counter(
        &mut self,
        parent: TrackId,
        name: &str,
        unit: &str,
        values: impl Iterator<Item = (i64, f64)>,
    ) -> io::Result<()> {
        let track = self.describe(Some(parent), name, Some(CounterDescriptor { unit_name: Some(unit.into()) }))?;
        let mut last = None;
        for (time, value) in values {
            if last != Some(value) {
                let event = TrackEvent { double_counter_value: Some(value), ..Default::default() };
                self.event(track, time, TrackEventType::Counter, event)?;
            }
            last = Some(value);
        }
        Ok(())
    }

    fn describe(
        &mut self,
        parent: Option<TrackId>,
        name: &str,
        counter: Option<CounterDescriptor>,
    ) -> io::Result<TrackId> {
        self.tracks += 1;
        let uuid = u64::from(OURS) << 32 | u64::from(self.tracks);
        let descriptor = TrackDescriptor {
            uuid: Some(uuid),
            name: Some(name.into()),
            parent_uuid: parent.map(|parent| parent.0),
            counter,
            child_ordering: Some(proto::EXPLICIT_ORDER),
            sibling_order_rank: self.tracks.try_into().ok(),
        };
        self.packet(proto::TracePacket { track_descriptor: Some(descriptor), ..Default::default() })?;
        Ok(TrackId(uuid))
    }

    fn event(&mut self, track: TrackId, time: i64, kind: TrackEventType, event: TrackEvent) -> io::Result<()> {
        self.packet(proto::TracePacket {
            timestamp: self.clock.origin.saturating_add(time).try_into().ok(),
            timestamp_clock_id: self.clock.is_cpu.then_some(proto::MONOTONIC),
            track_event: Some(TrackEvent { track_uuid: Some(track.0), r#type: Some(kind as u32), ..event }),
            ..Default::default()
        })
    }

    fn packet(&mut self, packet: proto::TracePacket) -> io::Result<()> {
        self.bytes.clear();
        let packet = Some(proto::TracePacket { trusted_packet_sequence_id: Some(OURS), ..packet });
        proto::TraceMessage { packet }.encode(&mut self.bytes)?;
        self.out.write_all(&self.bytes)
    }
}
