//! Tracks, slices and counters as packets.

use std::io::{self, BufWriter, Write};

use prost::Message;

use super::lanes::{self, Extent};
use super::proto::{self, ClockSnapshot, CounterDescriptor, EventType, TrackDescriptor, TrackEvent};

/// `rgp` in ASCII. It keeps our sequence and tracks apart from those of a trace that ours is joined to.
const OURS: u32 = 0x72_67_70;

/// How the capture's times become timestamps, which cannot be negative.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// The timestamp of time 0.
    pub(super) origin: i64,
    pub(super) is_cpu: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Track(u64);

pub(super) struct Writer<'a> {
    out: BufWriter<&'a mut dyn Write>,
    clock: Clock,
    tracks: u32,
    bytes: Vec<u8>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(out: &'a mut dyn Write, clock: Clock) -> io::Result<Self> {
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
    pub(super) fn track(&mut self, parent: Option<Track>, name: &str) -> io::Result<Track> {
        self.describe(parent, name, None)
    }

    /// Writes slices onto as many tracks called `name` as they need. `describe` gives a slice's name and arguments.
    pub(super) fn slices(
        &mut self,
        parent: Track,
        name: &str,
        extents: &[Extent],
        mut describe: impl FnMut(usize) -> TrackEvent,
    ) -> io::Result<()> {
        let mut tracks = Vec::new();
        for edge in lanes::edges(extents) {
            if edge.lane == tracks.len() {
                tracks.push(self.track(Some(parent), name)?);
            }
            let (track, extent) = (tracks[edge.lane], extents[edge.slice]);
            match (edge.begins, extent.start == extent.end) {
                (true, true) => self.event(track, extent.start, EventType::Instant, describe(edge.slice))?,
                (true, false) => self.event(track, extent.start, EventType::SliceBegin, describe(edge.slice))?,
                (false, true) => {}
                (false, false) => self.event(track, extent.end, EventType::SliceEnd, TrackEvent::default())?,
            }
        }
        Ok(())
    }

    /// A counter that holds each value from its time until the next.
    pub(super) fn counter(
        &mut self,
        parent: Track,
        (name, unit): (&str, &str),
        values: impl Iterator<Item = (i64, f64)>,
    ) -> io::Result<()> {
        let track = self.describe(Some(parent), name, Some(CounterDescriptor { unit_name: Some(unit.into()) }))?;
        let mut last = None;
        values.filter(|&(_, value)| last.replace(value) != Some(value)).try_for_each(|(time, value)| {
            let event = TrackEvent { double_counter_value: Some(value), ..Default::default() };
            self.event(track, time, EventType::Counter, event)
        })
    }

    fn describe(&mut self, parent: Option<Track>, name: &str, counter: Option<CounterDescriptor>) -> io::Result<Track> {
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
        Ok(Track(uuid))
    }

    fn event(&mut self, track: Track, time: i64, kind: EventType, event: TrackEvent) -> io::Result<()> {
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
        proto::Trace { packet }.encode(&mut self.bytes)?;
        self.out.write_all(&self.bytes)
    }
}
