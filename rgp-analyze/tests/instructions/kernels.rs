//! What limits a kernel, on waves of gfx11 whose every figure is worked out from the definitions.

use rgp_analyze::tables::{KernelBound, Piece, Pipe, StateCause, WaveState};
use rgp_analyze::{Capture, Query};
use rgp_synth::{Count, Gfx, Place, StreamBuilder};

use crate::built::*;

const OTHER: Place = Place::slot(4);
const LDS_READ: u8 = 41;
const WRITE: u8 = 36;

fn kernel(code: &[&[u32]], write: impl FnOnce(&mut StreamBuilder)) -> Capture {
    capture(Gfx::Gfx11, &[&code.concat()], |stream, _| write(stream))
}

fn states(capture: &Capture) -> Vec<(WaveState, Option<StateCause>, u64)> {
    capture.states().unwrap().iter().map(|row| (row.state, row.on, row.cycles)).collect()
}

fn bound(capture: &Capture) -> KernelBound {
    capture.kernels().unwrap().first().unwrap().bound.unwrap()
}

/// A wave of 650 clocks.
fn load_and_barrier() -> Capture {
    kernel(&[&[MOVE, DELAY], &LOAD, &[WAIT_FOR_ALL, BARRIER, MOVE, END]], |it| {
        it.at(1010).valu(WAVE).at(1021).wave_ready(WAVE).at(1030).inst(WAVE, READ).at(1500).immed(WAVE);
        it.at(1502).inst(WAVE, ARRIVAL).at(1600).valu(WAVE).at(1650).wave_end(WAVE);
    })
}

#[test]
fn a_life_is_cut_into_states_that_add_up() {
    use StateCause::{Valu, Vmem};
    use WaveState::*;

    let capture = load_and_barrier();
    let expected = [
        (Wait, Some(Vmem), 470),
        (Barrier, None, 99),
        (Drain, None, 49),
        (Start, None, 10),
        (Stall, Some(Vmem), 10),
        (Idle, None, 9),
        (Issue, Some(Valu), 2),
        (Issue, Some(Vmem), 1),
    ];
    assert_eq!(states(&capture), expected);
    let charged: Vec<_> = capture.instructions().unwrap().iter().map(|row| row.attributed_cycles.unwrap()).collect();
    assert_eq!(charged, [11, 20, 470, 99, 1, 49]);
    let steps: Vec<_> = capture.steps().unwrap().iter().map(|row| row.state.unwrap()).collect();
    assert_eq!(steps, [Start, Stall, Wait, Barrier, Issue, Drain]);

    let row = capture.kernels().unwrap().first().unwrap();
    assert_eq!((row.bound, row.saturated, &*row.kernel), (Some(KernelBound::MemoryLatency), false, "kernel0"));
    assert_eq!((row.traced_waves, row.wave_cycles, row.resident_waves), (1, 650.0, 1.0));
    assert_eq!((row.bound_share, row.memory_issue_share), (Some(470.0 / 650.0), 10.0 / 650.0));
}

#[test]
fn a_wait_says_how_long_before_it_its_load_issued() {
    let wait = load_and_barrier().instructions().unwrap().to_vec().remove(2);
    assert_eq!((wait.waits_on, wait.awaited), (Some(Pipe::Vmem), Some(8)));
    assert_eq!((wait.awaited_mnemonic.as_deref(), wait.waits_for_count), (Some("global_load_b32"), Some(1)));
    assert_eq!((wait.awaited_lead_cycles, wait.awaited_latency_cycles), (Some(1.0), Some(471.0)));
}

#[test]
fn a_wait_for_memory_and_lds_is_on_lds_only_if_it_ends_soon_after() {
    for (end, on, awaited) in [(1200, Pipe::Lds, 8), (1400, Pipe::Vmem, 0)] {
        let capture = kernel(&[&LOAD, &LDS_LOAD, &[WAIT_FOR_EVERYTHING, END]], |it| {
            it.at(1010).inst(WAVE, READ).at(1020).inst(WAVE, LDS_READ).at(end).immed(WAVE).wait(5).wave_end(WAVE);
        });
        let wait = capture.instructions().unwrap().to_vec().remove(2);
        assert_eq!((wait.waits_on, wait.awaited), (Some(on), Some(awaited)));
    }
}

#[test]
fn a_long_list_of_loads_still_names_the_awaited_one() {
    let capture = kernel(&[[LOAD; 20].as_flattened(), &[WAIT_FOR_ALL, END]], |it| {
        for _ in 0..20 {
            it.wait(5).inst(WAVE, READ);
        }
        it.wait(300).immed(WAVE).wait(5).wave_end(WAVE);
    });
    let wait = capture.instructions().unwrap().to_vec().remove(20);
    assert_eq!((wait.awaited, wait.waits_for_count), (Some(0x98), Some(20)));
    assert!(wait.waits_for.unwrap().ends_with("0x70 global_load_b32, 0x98 global_load_b32, and 4 more"));
}

#[test]
fn the_work_of_another_wave_hides_a_wait() {
    // The first wave waits from 1011 to 1111. The second issues its load and 19 of its moves in that time.
    let capture = kernel(&[&LOAD, &[WAIT_FOR_ALL], &[MOVE; 19], &[END]], |it| {
        it.wave_start_on(OTHER, COMPUTE, Count::wave64(64)).at(1010).inst(WAVE, READ);
        it.at(1020).inst(OTHER, READ).at(1030).immed(OTHER);
        for _ in 0..19 {
            it.wait(2).valu(OTHER);
        }
        it.wait(2).wave_end(OTHER).at(1110).immed(WAVE);
        for _ in 0..19 {
            it.wait(2).valu(WAVE);
        }
        it.at(1200).wave_end(WAVE);
    });
    let [valu, vmem] = &capture.pipes().unwrap().to_vec()[..] else { panic!("two pipes") };
    assert_eq!((valu.instructions, valu.busy_cycles, valu.utilization), (38, Some(38), Some(38.0 / 200.0)));
    assert_eq!((valu.operations, valu.bytes, valu.hidden), (Some(0), None, None));
    assert_eq!((vmem.bytes, vmem.busy_cycles, vmem.wait_cycles), (Some(512), Some(4), 110));
    assert_eq!(vmem.hidden, Some(20.0 / 110.0));
    assert_eq!(capture.kernels().unwrap().first().unwrap().resident_waves, 270.0 / 200.0);
}

#[test]
fn each_cause_gives_its_verdict() {
    let moves = |gap| {
        kernel(&[&[MOVE; 100], &[END]], |it| {
            for _ in 0..100 {
                it.wait(gap).valu(WAVE);
            }
            it.wait(2).wave_end(WAVE);
        })
    };
    assert_eq!([1, 4, 200].map(|gap| bound(&moves(gap))), [KernelBound::Valu, KernelBound::Serial, KernelBound::Fetch]);
    assert!(moves(1).kernels().unwrap().first().unwrap().saturated);

    let sleep =
        kernel(&[&[MOVE, SLEEP, END]], |it| _ = it.wait(5).valu(WAVE).wait(900).immed(WAVE).wait(5).wave_end(WAVE));
    let barrier = kernel(&[&[MOVE, BARRIER, MOVE, END]], |it| {
        it.wait(5).valu(WAVE).wait(2).inst(WAVE, ARRIVAL).wait(900).valu(WAVE).wait(5).wave_end(WAVE);
    });
    let stalled = kernel(&[&[MOVE], &LOAD, &[END]], |it| {
        it.wait(5).valu(WAVE).wait(5).wave_ready(WAVE).wait(900).inst(WAVE, READ).wait(5).wave_end(WAVE);
    });
    let short = kernel(&[&SCALAR_LOAD, &[WAIT_FOR_EVERYTHING], &STORE, &[END]], |it| {
        it.wait(50).inst(WAVE, SCALAR_READ).wait(300).immed(WAVE).wait(5).inst(WAVE, WRITE).wait(400).wave_end(WAVE);
    });
    let expected = [KernelBound::Sleep, KernelBound::Barrier, KernelBound::MemoryIssue, KernelBound::TooShort];
    assert_eq!([&sleep, &barrier, &stalled, &short].map(bound), expected);
    assert_eq!((states(&short)[0].0, states(&short)[0].1), (WaveState::Drain, Some(StateCause::Vmem)));
}

#[test]
fn nested_loops_have_their_iterations_and_time() {
    // The outer loop runs twice and the inner three times in each. Every instruction takes 2 clocks.
    let capture = kernel(&[&[MOVE, DELAY, MOVE, MOVE, BRANCH_IF | 0xFFFE, BRANCH_IF | 0xFFFB, END]], |it| {
        it.wait(1).valu(WAVE);
        for outer in [TAKEN, NOT_TAKEN] {
            it.wait(2).valu(WAVE);
            for inner in [TAKEN, TAKEN, NOT_TAKEN] {
                it.wait(2).valu(WAVE).wait(2).inst(WAVE, inner);
            }
            it.wait(2).inst(WAVE, outer);
        }
        it.wait(7).wave_end(WAVE);
    });
    let loops = capture.loops().unwrap().to_vec();
    let shapes: Vec<_> = loops.iter().map(|row| (row.header, row.depth, row.parent, row.instructions)).collect();
    assert_eq!(shapes, [(8, 0, None, 4), (12, 1, Some(8), 2)]);
    let times: Vec<_> = loops.iter().map(|row| (row.iterations, row.entries, row.cycles, row.share)).collect();
    assert_eq!(times, [(2, 1, 32, 0.8), (6, 2, 24, 0.6)]);
    let headers: Vec<_> = capture.instructions().unwrap().iter().map(|row| row.loop_header).collect();
    assert_eq!(headers, [None, Some(8), Some(12), Some(12), Some(8), None]);
}

#[test]
fn a_long_wave_that_stops_matching_at_its_end_is_left_out_whole() {
    let capture = kernel(&[&[MOVE, BRANCH_IF | 0xFFFE, END]], |it| {
        for _ in 0..10_000 {
            it.wait(2).valu(WAVE).wait(2).inst(WAVE, TAKEN);
        }
        it.wait(2).inst(WAVE, READ).wait(2).wave_end(WAVE);
        it.at(50_000).wave_start_on(WAVE, COMPUTE, Count::wave64(64));
        for _ in 0..5000 {
            it.wait(2).valu(WAVE).wait(2).inst(WAVE, TAKEN);
        }
        it.wait(2).valu(WAVE).wait(2).inst(WAVE, NOT_TAKEN).at(80_000).wave_end(WAVE);
    });
    let table = capture.states().unwrap();
    assert_eq!(table.iter().map(|row| row.cycles).sum::<u64>(), 30_000);
    assert!(table.notes().iter().any(|note| note.starts_with("1 traced wave of event 0 could not be followed")));
    assert_eq!(capture.loops().unwrap().first().map(|row| (row.iterations, row.entries)), Some((5001, 1)));
}

#[test]
fn code_that_is_not_what_ran_gives_no_rows_and_the_reason() {
    // The two builds agree in their first 100 instructions.
    let capture = kernel(&[&[MOVE; 200], &[END]], |it| {
        for _ in 0..100 {
            it.wait(2).valu(WAVE);
        }
        it.wait(2).inst(WAVE, READ).wait(2).wave_end(WAVE);
    });
    for name in ["kernels", "states", "pipes", "loops", "lines", "instructions", "mix", "steps", "pieces"] {
        let table = capture.table(name, &Query::default()).unwrap();
        assert!(table.is_empty() && table.notes().iter().any(|note| note.contains("may not be what ran")), "{name}");
    }
}

#[test]
fn without_line_tables_the_lines_say_how_to_get_them() {
    let table = load_and_barrier().lines().unwrap();
    assert!(table.is_empty() && table.notes()[0].contains("-gline-tables-only"), "{:?}", table.notes());
}

#[test]
fn pieces_follow_each_other_and_a_limit_cuts_them_by_time() {
    let capture = load_and_barrier();
    let all = capture.pieces().unwrap().to_vec();
    assert_eq!((all.len(), all[0].start_cycles, all[8].end_cycles), (9, 1000, 1650));
    assert!(all.array_windows().all(|[piece, next]| piece.end_cycles == next.start_cycles));
    let first = capture.table("pieces", &Query::default().set("limit", 4).unwrap()).unwrap().rows::<Piece>().unwrap();
    assert_eq!((&first.to_vec()[..], all[0].last_cycles), (&all[..4], 1650));
}
