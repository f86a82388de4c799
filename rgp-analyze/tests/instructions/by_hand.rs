//! One wave of gfx11 or gfx9, token by token, with every figure worked out from the definitions.

use rgp_analyze::tables::Instruction;
use rgp_analyze::{Capture, ErrorKind, Query};
use rgp_synth::{Count, Gfx, Place};

use crate::built::*;

fn rows<T>(capture: &Capture, columns: impl Fn(Instruction) -> T) -> Vec<T> {
    capture.instructions().unwrap().iter().map(columns).collect()
}

fn times(row: Instruction) -> (u32, [u64; 4]) {
    (row.offset, [row.latency_cycles, row.stall_cycles, row.idle_cycles, row.interval_cycles])
}

fn count(capture: &Capture, code: &str) -> u64 {
    capture.diagnostics().unwrap().iter().filter(|row| &*row.code == code).map(|row| row.count).sum()
}

#[test]
fn stalls_waits_and_barriers_get_their_time() {
    let capture =
        capture(Gfx::Gfx11, &[&[MOVE, DELAY, LOAD[0], LOAD[1], WAIT_FOR_ALL, BARRIER, MOVE, END]], |it, _| {
            it.at(1010).valu(WAVE).at(1021).wave_ready(WAVE).at(1030).inst(WAVE, READ).at(1500).immed(WAVE);
            it.at(1502).inst(WAVE, ARRIVAL).at(1600).valu(WAVE).at(1650).wave_end(WAVE);
        });
    let expected = [
        (0, [1, 0, 10, 20]),
        (8, [11, 10, 9, 1]),
        (16, [470, 469, 0, 470]),
        (20, [99, 98, 0, 99]),
        (24, [1, 0, 0, 1]),
        (28, [49, 49, 0, 49]),
    ];
    assert_eq!(rows(&capture, times), expected);
    let steps: Vec<_> = capture.steps().unwrap().iter().map(|step| step.time_cycles).collect();
    assert_eq!(steps, [1010, 1030, 1031, 1501, 1600, 1601]);
    let second = capture.table("steps", &Query::default().set("wave", 1).unwrap());
    assert_eq!(second.unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn a_wait_is_tied_to_the_loads_that_it_needs() {
    let code = [&LOAD[..], &LOAD, &LOAD, &[WAIT_FOR_ALL_BUT_ONE, WAIT_FOR_ALL, WAIT_FOR_ALL, END]].concat();
    let capture = capture(Gfx::Gfx11, &[&code], |it, _| {
        for _ in 0..3 {
            it.wait(5).inst(WAVE, READ);
        }
        for _ in 0..3 {
            it.wait(5).immed(WAVE);
        }
        it.wait(5).wave_end(WAVE);
    });
    let waits = rows(&capture, |row| row.waits_for.as_deref().unwrap_or("").to_owned());
    assert_eq!(waits[3..6], ["0x0 global_load_b32, 0x8 global_load_b32", "0x10 global_load_b32", ""]);
}

#[test]
fn a_long_loop_has_exact_percentiles() {
    let capture = capture(Gfx::Gfx11, &[&[MOVE, BRANCH_IF | 0xFFFE, END]], |it, _| {
        for trip in 0..40_000 {
            it.wait(2).valu(WAVE).wait(1 + trip % 100).inst(WAVE, if trip < 39_999 { TAKEN } else { NOT_TAKEN });
        }
        it.wait(5).wave_end(WAVE);
    });
    let rows =
        rows(&capture, |row| (row.hits, [row.p50_cycles, row.p95_cycles, row.max_cycles], row.taken, row.target));
    assert_eq!(rows[..2], [(40_000, [50, 95, 100], None, None), (40_000, [2, 2, 2], Some(0.999_975), Some(0))]);
    assert_eq!(capture.steps().unwrap().len(), 80_001);
}

#[test]
fn a_jump_finds_its_target_even_after_the_wave_has_ended() {
    let capture = capture(Gfx::Gfx11, &[&[SET_PC, END], &[MOVE, MOVE, END]], |it, entries| {
        it.wait(5).inst(WAVE, JUMP).wait(2).valu(WAVE).wait(2).wave_end(WAVE).wait(9).new_pc(WAVE, entries[1] + 4);
    });
    let called = Some("kernel1".into());
    assert_eq!(rows(&capture, |row| (row.function, row.offset)), [(None, 0), (called.clone(), 4), (called, 8)]);
}

#[test]
fn a_jump_out_of_the_code_is_counted() {
    let capture = capture(Gfx::Gfx11, &[&[SET_PC, END]], |it, _| {
        it.wait(5).inst(WAVE, JUMP).wait(9).new_pc(WAVE, 0x4000).valu(WAVE).wait(2).wave_end(WAVE);
    });
    assert_eq!((rows(&capture, |row| row.offset), count(&capture, "waves_left_code")), (vec![0], 1));
}

#[test]
fn time_in_the_trap_handler_is_left_out() {
    let capture = capture(Gfx::Gfx11, &[&[MOVE, MOVE, END]], |it, entries| {
        it.at(1010)
            .valu(WAVE)
            .at(1015)
            .inst(WAVE, TRAP)
            .at(1100)
            .inst(WAVE, READ)
            .inst(WAVE, JUMP)
            .new_pc(WAVE, 0x4000);
        it.at(5000).inst(WAVE, TRAP_RETURN).at(5010).new_pc(WAVE, entries[0] + 4).valu(WAVE).at(5020).wave_end(WAVE);
    });
    assert_eq!(rows(&capture, times), [(0, [1, 0, 10, 5]), (4, [1, 0, 9, 1]), (8, [9, 9, 0, 9])]);
    assert_eq!((count(&capture, "waves_trapped"), count(&capture, "waves_off_code")), (1, 0));
}

#[test]
fn a_saved_wave_goes_on_where_it_is_restored() {
    let other = Place::slot(7);
    let capture = capture(Gfx::Gfx11, &[&[MOVE, MOVE, END]], |it, entries| {
        it.wait(5).valu(WAVE).wait(5).misc(8).wait(5).inst(WAVE, READ).wave_start_on(WAVE, COMPUTE, Count::SAVE);
        it.wait(900).wave_start_on(other, COMPUTE, Count::RESTORE).wait(5).inst(other, READ).wait(5);
        it.inst(other, TRAP_RETURN).wait(9).new_pc(other, entries[0] + 4).valu(other).wait(5).wave_end(other);
    });
    assert_eq!(rows(&capture, |row| (row.offset, row.hits, row.waves)), [(0, 1, 1), (4, 1, 1), (8, 1, 1)]);
    assert_eq!(count(&capture, "waves_off_code"), 0);
}

#[test]
fn a_wave_that_stops_matching_keeps_only_what_is_sure() {
    let code = [[MOVE; 60].as_slice(), &[END]].concat();
    for (matching, kept) in [(5, 0), (40, 40), (60, 60)] {
        let capture = capture(Gfx::Gfx11, &[&code], |it, _| {
            for _ in 0..matching {
                it.wait(2).valu(WAVE);
            }
            it.wait(2).inst(WAVE, READ).wait(2).valu(WAVE).wait(2).wave_end(WAVE);
            // Another wave shows that this is the code that ran.
            it.wave_start_on(WAVE, COMPUTE, Count::wave64(64));
            for _ in 0..60 {
                it.wait(2).valu(WAVE);
            }
            it.wait(2).wave_end(WAVE);
        });
        let table = capture.instructions().unwrap();
        assert_eq!((table.iter().filter(|row| row.hits == 2).count(), count(&capture, "waves_off_code")), (kept, 1));
        assert!(table.notes()[0].contains("stopped matching"), "{:?}", table.notes());
    }
}

#[test]
fn tokens_after_a_lost_packet_are_not_placed() {
    let capture = capture(Gfx::Gfx11, &[&[MOVE, MOVE, MOVE, END]], |it, _| {
        it.wait(5).valu(WAVE).wait(5).packet_lost().wait(5).valu(WAVE).wait(5).wave_end(WAVE);
    });
    assert_eq!((rows(&capture, |row| row.offset), count(&capture, "waves_timed_in_part")), (vec![0], 1));
}

#[test]
fn an_empty_table_says_why() {
    let note = |capture: Capture| capture.instructions().unwrap().notes().join("\n");
    assert!(
        note(capture(Gfx::Gfx11, &[&[MOVE, END]], |it, _| _ = it.wait(9).wave_end(WAVE))).contains("tracing was off")
    );
    let without_code = capture(Gfx::Gfx11, &[&[MOVE, END]], |it, _| {
        it.wait(9).wave_end(WAVE).compute_reg(0xC, 0x77_0000).launch(1).wave_start_on(WAVE, COMPUTE, Count::wave64(64));
        it.wait(5).valu(WAVE).wait(5).wave_end(WAVE);
        let untraced = Place { unit: 1, ..WAVE };
        it.launch(1).wave_start_on(untraced, COMPUTE, Count::wave64(64)).wait(5).wave_end(untraced);
    });
    let note = note(without_code);
    assert!(note.contains("event 1 cannot be timed by instruction, because the code is not in the file"), "{note}");
    assert!(note.contains("event 2 went untimed, because no wave reached the traced SIMD"), "{note}");
}

#[test]
fn a_replay_on_gfx9_stretches_its_instruction() {
    const FLAT_READ: u8 = 14;
    const ITS_REPLAY: u8 = 23;
    const MESSAGE: u8 = 15;
    let capture = capture(Gfx::Gfx9, &[&[0xDC50_8000, 0x007F_0000, 0xBF81_0000]], |it, _| {
        it.at(1040).inst(WAVE, FLAT_READ).at(1440).inst(WAVE, ITS_REPLAY).at(1480).inst(WAVE, MESSAGE);
        it.at(1500).wave_end(WAVE);
    });
    assert_eq!(rows(&capture, times), [(0, [404, 400, 40, 40]), (8, [4, 0, 36, 20])]);
}

#[test]
fn values_belong_to_the_wave_that_wrote_them() {
    let capture = capture(Gfx::Gfx11, &[&[END]], |it, _| {
        it.at(1010).shader_data(WAVE, 0xFFFF_FFFE).at(1020).shader_data(Place::slot(9), 7).wait(5).wave_end(WAVE);
    });
    let values: Vec<_> =
        capture.shader_data().unwrap().iter().map(|row| (row.event, row.time_cycles, row.value)).collect();
    assert_eq!(values, [(Some(0), 1010, 0xFFFF_FFFE), (None, 1020, 7)]);
}
