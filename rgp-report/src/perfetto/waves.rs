//! The tracks of single waves.

use std::collections::BTreeMap;

use rgp_analyze::Value;
use rgp_analyze::tables::Wave;

use super::PerfettoError;
use super::arguments::{argument, slice};
use super::tracks::{TrackBuilder, TrackSlices};
use crate::source::TableSource;
use crate::times;

impl TrackBuilder<'_> {
    /// Each wave on a track for its SIMD. One whose end the trace does not show is an instant.
    pub(super) fn waves(&mut self) -> Result<(), PerfettoError> {
        let table = self.capture.timed::<Wave>()?;
        if table.is_empty() {
            return Ok(());
        }
        let spans = times::spans(&table)?;
        let mut units: BTreeMap<_, BTreeMap<u8, TrackSlices>> = BTreeMap::new();
        let mut details = Vec::new();
        for (row, (wave, span)) in table.rows::<Wave>()?.iter().zip(spans).enumerate() {
            let simds = units.entry((wave.engine, wave.array, wave.unit)).or_default();
            simds.entry(wave.simd).or_default().push(row, span, None);
            details.push((wave.stage, wave.event, wave.slot));
        }
        let group = self.writer.track(Some(self.root), "Waves")?;
        for ((engine, array, unit), simds) in units {
            let unit = self.writer.track(Some(group), &format!("Engine {engine}, array {array}, unit {unit}"))?;
            for (simd, slices) in simds {
                self.writer.slices(unit, &format!("SIMD {simd}"), &slices.extents, |index| {
                    let (stage, event, slot) = details[slices.rows[index]];
                    let event = event.and_then(|event| argument("event", Value::Int(event.into())));
                    let arguments = event.into_iter().chain(argument("slot", Value::Int(slot.into())));
                    slice("wave", stage.map_or("wave", |stage| stage.name()), arguments.collect())
                })?;
            }
        }
        Ok(())
    }
}
