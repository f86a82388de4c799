//! Streams written token by token, for what the model never does.

use rgp_analyze::{Capture, ErrorKind, Query, Unit, Value, tables};
use rgp_synth::marker::{self, call};
use rgp_synth::{Count, Gfx, Lane, Pipe, Place, Queue, StreamBuilder, event};

use crate::built::{frame, open, warnings};

/// A trace at 1 GHz, so that cycles are nanoseconds, with `write`'s tokens between cycles 100 and 100,000.
fn stream(gfx: Gfx, first_tick: u64, write: impl FnOnce(&mut StreamBuilder)) -> Vec<u8> {
    let mut stream = StreamBuilder::new(gfx);
    write(stream.realtime(first_tick).at(100));
    stream.at(100_000).realtime(first_tick + 10_000).event(Lane::CS, event::TRACE_FINISH).finish()
}

fn capture(write: impl FnOnce(&mut StreamBuilder)) -> Capture {
    open(&rgp_synth::Capture::new(Gfx::Gfx11, [stream(Gfx::Gfx11, 5000, write)]))
}

/// A wave on the compute pipe starts in `slot`.
fn start(stream: &mut StreamBuilder, cycles: u64, slot: u8) -> &mut StreamBuilder {
    stream.at(cycles).wave_start_on(Place::slot(slot), Lane::Compute(Pipe::COMPUTE), Count::wave32(32))
}

fn end(stream: &mut StreamBuilder, cycles: u64, slot: u8) -> &mut StreamBuilder {
    stream.at(cycles).wave_end(Place::slot(slot))
}

fn launch(stream: &mut StreamBuilder) -> &mut StreamBuilder {
    stream.on(Pipe::COMPUTE).launch(1)
}

#[test]
fn overlapping_events_share_each_instant_by_their_waves() {
    let capture = capture(|stream| {
        start(launch(stream), 1000, 0);
        start(stream, 1000, 1);
        start(launch(stream), 2000, 2);
        end(end(stream, 5000, 0), 5000, 1);
        end(stream, 6000, 2);
        end(start(stream, 8000, 2), 9000, 2);
    });
    let rows: Vec<_> = capture
        .dispatches()
        .unwrap()
        .iter()
        .map(|row| (row.duration_ns, row.work_ns, row.attributed_ns, row.peak_waves, row.mean_waves))
        .collect();
    assert_eq!(
        rows,
        [
            (Some(4000), Some(4000), Some(3000), Some(2), Some(2.0)),
            (Some(7000), Some(5000), Some(3000), Some(1), Some(5.0 / 7.0))
        ]
    );
    let summary = capture.summary().unwrap().first().unwrap();
    assert_eq!((summary.span_ns, summary.busy_ns, summary.idle_ns), (Some(8000), Some(6000), Some(2000)));
    assert_eq!(summary.shader_clock_hz, Some(1_000_000_000));
}

#[test]
fn a_slot_handed_on_at_once_and_a_wave_of_no_length_do_not_raise_the_peak() {
    let capture = capture(|stream| {
        end(start(launch(stream), 1000, 0), 2000, 0);
        end(start(start(stream, 2000, 0), 2500, 1), 2500, 1);
        end(stream, 3000, 0);
    });
    let row = capture.dispatches().unwrap().first().unwrap();
    assert_eq!((row.waves, row.peak_waves, row.work_ns, row.attributed_ns), (Some(3), Some(1), Some(2000), Some(2000)));
}

#[test]
fn an_event_alone_is_given_just_its_own_time_however_long_the_capture() {
    const HOUR: u64 = 3_600_000_000_000;
    let mut stream = StreamBuilder::gfx12();
    start(launch(stream.realtime(0).at(1000).realtime(100)), 1000, 0);
    end(&mut stream, 1000 + HOUR, 0);
    (0..3).fold(launch(&mut stream), |stream, slot| start(stream, 2000 + HOUR, slot));
    (0..3).fold(&mut stream, |stream, slot| end(stream, 2000 + 2 * HOUR, slot));
    let rows = open(&rgp_synth::Capture::new(Gfx::Gfx12, [stream.finish()])).dispatches().unwrap().to_vec();
    assert!(
        rows.len() == 2
            && rows.iter().all(|row| row.attributed_ns == row.work_ns && row.work_ns > Some(HOUR as i64 / 2)),
        "{rows:?}"
    );
}

#[test]
fn engines_meet_on_the_reference_clock_even_where_it_wraps() {
    let wave = |stream: &mut StreamBuilder| {
        end(start(launch(stream), 1000, 0), 60_000, 0);
    };
    let streams = [(1 << 36) - 300, (1 << 36) + 200].map(|first_tick| stream(Gfx::Gfx11, first_tick, wave));
    let starts: Vec<_> = open(&rgp_synth::Capture::new(Gfx::Gfx11, streams))
        .waves()
        .unwrap()
        .iter()
        .map(|wave| (wave.start_ns, wave.end_ns))
        .collect();
    assert_eq!(starts, [(Some(1000), Some(60_000)), (Some(6000), Some(65_000))]);
}

#[test]
fn time_is_not_stretched_across_a_standstill() {
    let mut stream = StreamBuilder::gfx12();
    start(launch(stream.realtime(100).at(1000).realtime(200)), 1100, 0);
    end(&mut stream, 1500, 0).at(1600).time_lost().at(2000).realtime(90_000);
    let capture = open(&rgp_synth::Capture::new(Gfx::Gfx12, [stream.finish()]));
    assert_eq!(capture.dispatches().unwrap().first().unwrap().duration_ns, Some(400));
}

#[test]
fn without_samples_an_absurd_stated_clock_gives_no_times() {
    let mut stream = StreamBuilder::gfx11();
    end(start(launch(&mut stream), 1000, 0), 3000, 0);
    let mut built = rgp_synth::Capture::new(Gfx::Gfx11, [stream.finish()]);
    for (hz, duration, code) in [(2_000_000_000, Some(1000), "steady_clock"), (4_000_000, None, "no_clock")] {
        built.gpu.clock_hz = hz;
        let capture = open(&built);
        assert_eq!(
            (capture.dispatches().unwrap().first().unwrap().duration_ns, warnings(&capture)),
            (duration, vec![code.into()])
        );
        assert_eq!(capture.waves().unwrap().first().unwrap().end_cycles, Some(3000));
    }
}

#[test]
fn without_a_clock_no_table_has_nanoseconds() {
    let (mut frame, compute, graphics) = frame(Gfx::Gfx9);
    frame.instruction_engines = 1;
    frame.submit(Queue::Graphics, |commands| {
        commands.dispatch(compute, [40, 1, 1]).barrier(marker::sync::WAIT_CS).draw(graphics, 600, 9000);
    });
    let (mut built, _) = frame.run();
    built.gpu.clock_hz = 4_000_000;
    let capture = open(&built);
    assert!(!capture.has_clock().unwrap());
    for info in tables::all() {
        let table = capture.table(info.name, &Query::default()).unwrap();
        for column in table.columns().iter().filter(|column| column.unit() == Some(Unit::Ns)) {
            let mut values = table.values(column.name()).unwrap();
            assert!(values.all(|value| value == Value::Null), "{}.{}", info.name, column.name());
        }
    }
    let in_cycles = capture.table_in_cycles("dispatches", &Query::default()).unwrap();
    assert!(matches!(in_cycles.values("work_cycles").unwrap().next(), Some(Value::Int(2000..))));
}

#[test]
fn a_saved_wave_is_one_wave_that_does_not_run_meanwhile() {
    let capture = capture(|stream| {
        let lane = Lane::Compute(Pipe::COMPUTE);
        start(launch(stream), 1000, 0).at(2000).wave_start_on(Place::slot(0), lane, Count(66));
        end(stream, 2100, 0).at(5000).wave_start_on(Place::slot(3), lane, Count(68));
        end(stream, 6000, 3);
    });
    let row = capture.dispatches().unwrap().first().unwrap();
    assert_eq!((row.waves, row.duration_ns, row.work_ns), (Some(1), Some(5000), Some(2000)));
    assert_eq!(warnings(&capture), ["context_switch"]);
}

#[test]
fn a_stage_that_misses_a_marker_event_makes_every_draw_approximate() {
    let draws = |skipped: Option<u32>| {
        capture(|stream| {
            for draw in 0..3 {
                stream
                    .marker(marker::event(call::DRAW_INDEXED, 0, draw, None))
                    .issue_draw()
                    .issue_event(event::TRACE_MARKER);
            }
            stream.issue_event(event::TRACE_STOP);
            for draw in 0..3 {
                stream
                    .wait(50)
                    .wave_start_on(Place::slot(0), Lane::PS, Count::wave64(64))
                    .wait(50)
                    .wave_end(Place::slot(0));
                if skipped != Some(draw) {
                    stream.marker_event(Lane::PS);
                }
            }
            stream.event(Lane::PS, event::TRACE_STOP);
        })
    };
    let rows = |capture: &Capture| {
        capture.draws().unwrap().iter().map(|draw| (draw.waves.unwrap(), draw.approximate)).collect::<Vec<_>>()
    };
    assert_eq!((rows(&draws(None)), warnings(&draws(None))), (vec![(1, false); 3], vec![]));
    let miscounted = draws(Some(0));
    assert_eq!(rows(&miscounted), [(0, true), (0, true), (3, true)]);
    assert_eq!(warnings(&miscounted), ["approximate_attribution", "marker_count_mismatch"]);
}

#[test]
fn a_grid_with_threads_missing_makes_the_capture_incomplete() {
    let capture = capture(|stream| {
        stream.on(Pipe::COMPUTE).marker(marker::event(call::DISPATCH, 0, 0, Some([2, 1, 1])));
        end(start(stream.compute_reg(7, 32).compute_reg(8, 1).compute_reg(9, 1).launch(0x8001), 1000, 0), 2000, 0);
        stream.compute_reg(0xFF, event::TRACE_MARKER.into());
    });
    assert_eq!(warnings(&capture), ["threads_missing"]);
    assert!(!capture.dispatches().unwrap().first().unwrap().complete);
}

#[test]
fn the_marker_of_a_dispatch_with_partial_groups_counts_threads() {
    let capture = capture(|stream| {
        stream.on(Pipe::COMPUTE).marker(marker::event(call::FILL_BUFFER, 0, 0, Some([1000, 1, 1])));
        stream.compute_reg(7, 0x28_0040).compute_reg(8, 0x1_0001).compute_reg(9, 0x1_0001).launch(0x2047);
    });
    let row = capture.dispatches().unwrap().first().unwrap();
    assert_eq!((row.groups_x, row.groups_y, row.workgroup_size), (Some(16), Some(1), Some(64)));
}

#[test]
fn one_engine_with_broken_framing_does_not_lose_the_other() {
    let whole = stream(Gfx::Gfx11, 5000, |stream| {
        end(start(launch(stream), 1000, 0), 2000, 0);
    });
    let broken = stream(Gfx::Gfx11, 5000, |stream| {
        start(launch(stream).bits(0x07, 8), 1000, 0);
    });
    let capture = open(&rgp_synth::Capture::new(Gfx::Gfx11, [broken, whole]));
    assert_eq!(warnings(&capture), ["broken_framing"]);
    let row = capture.dispatches().unwrap().first().unwrap();
    assert_eq!((row.waves, row.duration_ns, row.complete), (Some(1), Some(1000), false));
}

#[test]
fn labels_past_the_limits_are_refused() {
    let deep = capture(|stream| {
        for _ in 0..=1000 {
            stream.marker(marker::push("a"));
        }
    });
    let long = capture(|stream| {
        stream.marker(marker::push(&"a".repeat(65_537)));
    });
    for (capture, cause) in [(deep, "deeper than 1000"), (long, "limit is 65536")] {
        let error = capture.events().unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(cause), "{error}");
    }
}
