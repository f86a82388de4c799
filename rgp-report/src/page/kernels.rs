//! The data of the kernel view, which `web/src/kernel` shows.

use std::collections::HashMap;

use rgp_analyze::tables::{Instruction, Kernel, LineTime, Loop, PipeUse, StateTime};
use rgp_analyze::{Capture, Error, Query, Rows};
use serde_json::Value as Json;

use super::columns::PageEncoder;
use super::detail_limits::DetailLimits;
use super::per_event::{self, EventRanking};
use super::pieces;
use crate::source::TableSource;

/// A step is at most three pieces: an idle time, a stall and an issue.
const PIECES_PER_STEP: u64 = 3;
/// Fewer than this for an event show too little of it.
const MIN_PIECES: u64 = 4096;
/// If there is no room for every event's waves, this many are shown. Each takes a pass over the trace.
const MAX_SINGLE_EVENTS: usize = 12;

pub(super) fn describe(
    capture: &Capture,
    ranking: &EventRanking,
    limits: DetailLimits,
    encoder: &mut PageEncoder,
    frame: &mut Json,
) -> Result<(), Error> {
    let instructions = capture.instructions()?;
    let left_out = ranking.left_out(&instructions, limits.rows_by_event)?;
    let tables = &mut frame["tables"];
    tables["kernels"] = encoder.table(&capture.timed::<Kernel>()?)?;
    for table in [capture.timed::<StateTime>()?, capture.timed::<PipeUse>()?, capture.timed::<Loop>()?] {
        let left_out = ranking.left_out(&table, limits.rows_by_event)?;
        tables[table.name()] = per_event::describe(&table, &left_out, encoder)?;
    }
    // Even the kinds of the instructions, in order, are the program's code.
    if !encoder.is_redacted() {
        tables["instructions"] = per_event::describe(&instructions, &left_out, encoder)?;
        tables["lines"] = per_event::describe(&capture.timed::<LineTime>()?, &left_out, encoder)?;
    }

    let mut simds = Vec::new();
    for query in piece_queries(&instructions, ranking, limits.pieces as u64)? {
        simds.extend(pieces::describe(capture.table("pieces", &query)?.rows()?, !encoder.is_redacted()));
    }
    frame["simds"] = simds.into();
    Ok(())
}

/// What to ask of `pieces`, so that it gives at most `room` rows in all.
fn piece_queries(instructions: &Rows<Instruction>, ranking: &EventRanking, room: u64) -> Result<Vec<Query>, Error> {
    let mut most_pieces: HashMap<i64, u64> = HashMap::new();
    for instruction in instructions.iter() {
        if let Some(event) = instruction.event {
            *most_pieces.entry(event.into()).or_default() += PIECES_PER_STEP * instruction.hits;
        }
    }
    if most_pieces.is_empty() {
        return Ok(Vec::new());
    }
    let limit = fair_limit(most_pieces.values().copied().collect(), room);
    if limit >= MIN_PIECES {
        return Ok(vec![Query::default().set("limit", limit)?]);
    }
    let events: Vec<_> =
        ranking.events().filter(|event| most_pieces.contains_key(event)).take(MAX_SINGLE_EVENTS).collect();
    let limit = fair_limit(events.iter().map(|event| most_pieces[event]).collect(), room).max(1);
    events.into_iter().map(|event| Query::default().event(event as u32).set("limit", limit)).collect()
}

/// The highest limit for each that keeps their sum within `room`. What a small one leaves goes to the larger.
fn fair_limit(mut sizes: Vec<u64>, room: u64) -> u64 {
    sizes.sort_unstable();
    let mut left = room;
    for (index, &size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index) as u64;
        if size > share {
            return share;
        }
        left -= size;
    }
    room
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_events_leave_their_room_to_large_ones() {
        assert_eq!(fair_limit(vec![10, 20], 100), 100);
        assert_eq!(fair_limit(vec![500, 10, 20], 100), 70);
        assert_eq!(fair_limit(vec![500, 10, 400], 100), 45);
    }
}
