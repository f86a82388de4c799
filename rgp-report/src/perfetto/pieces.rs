//! The tracks of the traced waves' states.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use rgp_analyze::tables::{Piece, Wave};
use rgp_analyze::{Capture, Error, Query, Value};

use super::PerfettoError;
use super::arguments::{argument, slice};
use super::proto::TrackEvent;
use super::tracks::{TrackBuilder, TrackSlices};
use crate::source::TableSource;
use crate::times;

/// A wave's event, engine, array, unit, SIMD, slot and start on its engine's clock.
type WaveKey = (Option<u32>, [u8; 5], u64);

/// A wave's life, on its engine's clock and on the time line.
struct WaveSlices {
    cycles: Range<u64>,
    times: Range<i64>,
}

impl WaveSlices {
    /// The clock is taken as steady while one wave lives.
    fn time(&self, cycles: u64) -> i64 {
        let elapsed = i128::from(cycles - self.cycles.start) * i128::from(self.times.end - self.times.start);
        self.times.start + (elapsed / i128::from(self.cycles.end - self.cycles.start).max(1)) as i64
    }
}

impl TrackBuilder<'_> {
    /// For the SIMD of each event that the page shows: a track for each slot, with a slice for each piece of a wave.
    pub(super) fn pieces(&mut self) -> Result<(), PerfettoError> {
        let pieces = self.capture.table("pieces", &Query::default())?.rows::<Piece>()?.to_vec();
        if pieces.is_empty() {
            return Ok(());
        }
        let lives = lives(self.capture, &pieces)?;
        let mut simds: BTreeMap<[u8; 4], BTreeMap<u8, TrackSlices>> = BTreeMap::new();
        let mut row = 0;
        for wave in pieces.chunk_by(|a, b| a.wave == b.wave) {
            let first = &wave[0];
            let slots = simds.entry([first.engine, first.array, first.unit, first.simd]).or_default();
            let slices = slots.entry(first.slot).or_default();
            let life = lives.get(&key_of(first));
            for piece in wave {
                slices.push(row, life.map(|life| life.time(piece.start_cycles)..life.time(piece.end_cycles)), None);
                row += 1;
            }
        }

        let instructions = self.capture.instructions()?.into_iter();
        let texts: HashMap<_, _> =
            instructions.map(|row| ((row.event, row.stage, row.function, row.offset), row.text)).collect();
        let group = self.writer.track(Some(self.root), "Wave states")?;
        for ([engine, array, unit, simd], slots) in simds {
            let name = format!("Engine {engine}, array {array}, unit {unit}, SIMD {simd}");
            let simd = self.writer.track(Some(group), &name)?;
            for (slot, slices) in slots {
                self.writer.slices(simd, &format!("Slot {slot}"), &slices.extents, |index| {
                    let piece = &pieces[slices.rows[index]];
                    let text = texts.get(&(Some(piece.event), piece.stage, piece.function.clone(), piece.offset));
                    describe(piece, text.map(|text| &**text))
                })?;
            }
        }
        Ok(())
    }
}

/// Perfetto colours a slice by its name, so that is the state.
fn describe(piece: &Piece, text: Option<&str>) -> TrackEvent {
    let name = match piece.on {
        Some(on) => format!("{} {}", piece.state.name(), on.name()),
        None => piece.state.name().into(),
    };
    let arguments = [
        argument("instruction", text.map_or(Value::Null, Value::Text)),
        argument("offset", Value::Int(piece.offset.into())),
        argument("cycles", Value::Int((piece.end_cycles - piece.start_cycles) as i64)),
        argument("event", Value::Int(piece.event.into())),
        argument("wave", Value::Int(piece.wave.into())),
    ];
    slice("piece", &name, arguments.into_iter().flatten().collect())
}

/// Of a wave's first piece.
fn key_of(piece: &Piece) -> WaveKey {
    (Some(piece.event), [piece.engine, piece.array, piece.unit, piece.simd, piece.slot], piece.start_cycles)
}

/// The lives of the waves that the pieces belong to.
fn lives(capture: &Capture, pieces: &[Piece]) -> Result<HashMap<WaveKey, WaveSlices>, Error> {
    let wanted: HashSet<_> = pieces.chunk_by(|a, b| a.wave == b.wave).map(|wave| key_of(&wave[0])).collect();
    let mut lives = HashMap::new();
    for (wave, times) in capture.waves()?.iter().zip(times::spans(&capture.timed::<Wave>()?)?) {
        let key = (wave.event, [wave.engine, wave.array, wave.unit, wave.simd, wave.slot], wave.start_cycles);
        if let Some((end, times)) = wave.end_cycles.zip(times).filter(|_| wanted.contains(&key)) {
            lives.insert(key, WaveSlices { cycles: wave.start_cycles..end, times });
        }
    }
    Ok(lives)
}
