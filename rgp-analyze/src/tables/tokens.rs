use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::sqtt::{self, Issued, Launcher, Place, TokenKind, Tokens};

use super::{file_names, notes};
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::query::{Query, TableOption, Takes};
use crate::span::{Span, Spans};
use crate::time::{Cycles, Ticks};
use crate::timeline::recording::Recording;

table! {
    /// The raw tokens of one engine, in order, for people who study the hardware.
    Token in "tokens" {
        /// Where it begins, in nibbles from the start of its stream.
        position: u64,
        /// Shader clocks since its trace began.
        time_cycles: u64 [Cycles],
        /// That time on the capture's time line.
        time_ns: Option<i64> [Ns],
        /// What it is, such as `wave_start`, `register` or `instruction`.
        kind: Arc<str>,
        /// The hardware queue that it comes from.
        queue: Option<Arc<str>>,
        /// The stage that launched the wave or reports the event.
        stage: Option<Stage>,
        /// The wave's shader array.
        array: Option<u8>,
        /// Its WGP, or CU before gfx10.
        unit: Option<u8>,
        /// Its SIMD.
        simd: Option<u8>,
        /// Its slot.
        slot: Option<u8>,
        /// A register's address in dwords, an event's id, or an instruction's op code.
        code: Option<u64>,
        /// A register's value, a wave's lanes, a mask of slots, a clock reading, an address, or flags.
        value: Option<u64>,
    }
}

pub(super) const OPTIONS: &[TableOption] =
    &[TableOption::new("engine", Takes::Number, "The shader engine (default: the first traced)")];

const MAX_ROWS: usize = 100_000_000;

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let pass = context.second_pass()?;
    let engines = &selection.timeline.engines;
    let engine = query.number("engine").or(engines.first().map(|&engine| engine.into()));
    if let Some(engine) = engine.filter(|&engine| !engines.iter().any(|&traced| engine == u64::from(traced))) {
        return Err(context.error(ErrorKind::Usage, format!("engine {engine} was not traced; choose from {engines:?}")));
    }
    let named: Option<Spans> =
        selection.names_events().then(|| selection.events().map(|(_, event)| event.span).collect());
    let is_within_filters =
        |time: Span| selection.window.touches(time) && named.as_ref().is_none_or(|events| events.touches(time));
    let is_kept =
        |time: Option<Ticks>| !selection.is_filtered() || time.map(Span::instant).is_some_and(is_within_filters);
    let mut names = TokenNames::default();
    let mut parts = Vec::new();
    let mut rows = 0;
    for recording in selection.timeline.recordings.iter().filter(|recording| Some(recording.engine.into()) == engine) {
        let first = recording.trace.checkpoints[0].position as u64;
        let part = pass.with_stream(recording, |stream| {
            let running = timed_tokens(recording, stream).take_while(|_| !context.monitor().is_interrupted());
            let kept = running.filter(|&(_, time)| is_kept(time)).take(MAX_ROWS + 1 - rows);
            Table::from_rows(kept.map(|(token, time)| row(first, token, selection.ns(time), &mut names)))
        })?;
        rows += part.len();
        if rows > MAX_ROWS {
            let message = format!("the engine has more than {MAX_ROWS} tokens; ask for a time window");
            return Err(context.error(ErrorKind::Limit, message));
        }
        parts.push((recording.file, part));
    }
    Ok(notes::say_why_empty(&selection, file_names::join_parts::<Token>(context, parts)?, "tokens"))
}

fn timed_tokens(recording: &Recording, stream: &[u8]) -> impl Iterator<Item = (sqtt::StreamToken, Option<Ticks>)> {
    let trace = &recording.trace;
    let bytes = &stream[trace.checkpoints[0].position / 2..trace.end / 2];
    // The clock is known to be sound only up to the last token that the timeline read; a little may follow it.
    let horizon = trace.end_cycles.saturating_add(trace.end_cycles).saturating_add(Cycles(1 << 20));
    let horizon = if recording.clock.reaches(horizon) { horizon } else { trace.end_cycles };
    let mut clock = recording.clock.reader();
    Tokens::new(bytes, Some(trace.header.gfx())).map_while(Result::ok).map(move |token| {
        let cycles = Cycles(token.cycles);
        (token, (cycles <= horizon).then(|| clock.time(cycles)))
    })
}

#[derive(Default)]
struct TokenNames {
    kinds: HashMap<&'static str, Arc<str>>,
    queues: [Option<Arc<str>>; sqtt::Queue::COUNT],
}

fn row(first: u64, token: sqtt::StreamToken, time_ns: Option<i64>, names: &mut TokenNames) -> Token {
    let mut place: Option<Place> = None;
    let mut launcher: Option<Launcher> = None;
    let mut queue = None;
    let mut simd = None;
    let mut slot = None;
    let mut name = token.kind.name();
    let mut code: Option<u64> = None;
    let mut value: Option<u64> = None;
    match token.kind {
        TokenKind::Header(header) => value = Some(header.bits()),
        TokenKind::WaveStart(wave) => {
            place = Some(wave.place);
            launcher = Some(wave.launcher);
            value = Some(wave.lanes.into());
        }
        TokenKind::WaveEnd(at) | TokenKind::WaveSave(at) | TokenKind::WaveRestore { place: at, .. } => place = Some(at),
        TokenKind::Register(write) => {
            queue = Some(write.queue);
            code = Some(write.address.into());
            value = Some(write.value.into());
        }
        TokenKind::Initiator(initiator) => {
            queue = Some(initiator.queue);
            match initiator.issued {
                Issued::Event(id) => {
                    name = "event_initiator";
                    code = Some(id.0.into());
                }
                Issued::Draw { context, .. } => {
                    name = "draw_initiator";
                    value = context.map(u64::from);
                }
                Issued::Dispatch(flags) => {
                    name = "dispatch_initiator";
                    value = Some(flags.0.into());
                }
                _ => {}
            }
        }
        TokenKind::Event(event) => {
            launcher = Some(event.launcher);
            code = Some(event.id.0.into());
            value = Some(event.drained.into());
        }
        TokenKind::Realtime { ticks, .. } => value = Some(ticks),
        TokenKind::Status(status) => value = Some(status.0.into()),
        TokenKind::Instruction { slot: at, op, two_pass, .. } => {
            slot = Some(at);
            code = op.map(u64::from);
            value = Some(two_pass.into());
        }
        TokenKind::Immediate(mask) | TokenKind::Ready(mask) => value = Some(mask.into()),
        TokenKind::Issue { simd: on, states, .. } => {
            simd = Some(on);
            value = Some(states.into());
        }
        TokenKind::Issued { simd: on, slot: at, op, .. } => {
            simd = Some(on);
            slot = Some(at);
            code = Some(op.into());
        }
        TokenKind::NewPc { simd: on, slot: at, address, .. } => {
            simd = Some(on);
            slot = Some(at);
            value = address;
        }
        TokenKind::ShaderData { place: at, value: data, .. } => {
            place = Some(at);
            value = Some(data.into());
        }
        _ => {}
    }
    let queue = queue.or(launcher.map(Launcher::queue));
    Token {
        position: first + token.position,
        time_cycles: token.cycles,
        time_ns,
        kind: names.kinds.entry(name).or_insert_with(|| name.into()).clone(),
        queue: queue.map(|queue| names.queues[queue.index()].get_or_insert_with(|| queue.to_string().into()).clone()),
        stage: launcher.and_then(Launcher::stage),
        array: place.map(Place::array),
        unit: place.map(Place::unit),
        simd: place.map(Place::simd).or(simd),
        slot: place.map(Place::slot).or(slot),
        code,
        value,
    }
}
