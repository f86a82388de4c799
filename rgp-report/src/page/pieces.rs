//! The waves of a SIMD, in the compact form that `web/src/kernel/pieces.js` reads.

use rgp_analyze::Rows;
use rgp_analyze::tables::Piece;
use serde_json::{Value as Json, json};

use super::numbering::Numbering;

/// One object for each event. Without `with_code`, it does not say which instruction a piece belongs to.
pub(super) fn describe(pieces: Rows<Piece>, with_code: bool) -> Vec<Json> {
    let pieces = pieces.to_vec();
    pieces.chunk_by(|a, b| a.event == b.event).map(|of_event| describe_simd(of_event, with_code)).collect()
}

fn describe_simd(pieces: &[Piece], with_code: bool) -> Json {
    let mut states = Numbering::default();
    let mut instructions = Numbering::default();
    let mut waves = Vec::new();
    for wave in pieces.chunk_by(|a, b| a.wave == b.wave) {
        let first = &wave[0];
        let mut described =
            json!({ "wave": first.wave, "stage": first.stage.name(), "slot": first.slot, "start": first.start_cycles });
        described["lengths"] = wave.iter().map(|piece| piece.end_cycles - piece.start_cycles).collect();
        let state = |piece: &Piece| states.number((piece.state.name(), piece.on.map(|on| on.name())));
        described["states"] = wave.iter().map(state).collect();
        if with_code {
            let places = wave.iter().map(|piece| (piece.stage.name(), piece.function.as_deref(), piece.offset));
            described["instructions"] = places.map(|place| instructions.number(place)).collect();
        }
        waves.push(described);
    }
    let first = &pieces[0];
    let mut described = json!({
        "event": first.event,
        "place": format!("engine {}, array {}, unit {}, SIMD {}", first.engine, first.array, first.unit, first.simd),
        "lastCycles": first.last_cycles,
        "states": states.items,
        "instructions": instructions.items,
    });
    described["waves"] = waves.into();
    described
}
