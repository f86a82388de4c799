//! Frames that are built so that one cause is known.

use rgp_analyze::tables::{Event, LedgerCause};
use rgp_analyze::{Capture, Query};
use rgp_synth::marker::{layout, sync};
use rgp_synth::{Commands, Frame, Gfx, Op, Pipeline, PipelineId, Queue, Shader, Work};

use super::plain::assert_twins_agree;
use super::{by, charged, ledger};
use crate::built::{demo, frame, open};

/// One command buffer. `record` is given a compute and a graphics pipeline.
fn recorded(record: impl FnOnce(&mut Commands, PipelineId, PipelineId)) -> Capture {
    let (mut frame, compute, graphics) = frame(Gfx::Gfx11);
    frame.submit(Queue::Graphics, |commands| record(commands, compute, graphics));
    checked(&frame)
}

fn checked(frame: &Frame) -> Capture {
    let capture = open(&frame.run().0);
    assert_twins_agree(&capture);
    capture
}

/// The first row's event and cause, which must take at least `share`.
#[track_caller]
fn costliest(capture: &Capture, share: f64) -> (Option<u32>, LedgerCause) {
    let rows = ledger(capture, &Query::default());
    assert!(rows[0].share >= share, "{rows:#?}");
    (rows[0].event, rows[0].cause)
}

fn event(capture: &Capture, number: usize) -> Event {
    capture.events().unwrap().to_vec().swap_remove(number)
}

#[test]
fn a_dispatch_that_fills_the_gpu_is_running() {
    let capture = recorded(|commands, compute, _| _ = commands.dispatch(compute, [4096, 1, 1]));
    assert_eq!(costliest(&capture, 0.85), (Some(0), LedgerCause::Running));
}

#[test]
fn the_time_between_submissions_has_no_work_but_only_with_their_timings() {
    let (mut frame, compute, _) = frame(Gfx::Gfx11);
    for _ in 0..2 {
        frame.submit(Queue::Graphics, |commands| _ = commands.dispatch(compute, [8, 1, 1])).cpu_gap(100_000);
    }
    let capture = checked(&frame);
    assert_eq!(costliest(&capture, 0.9), (None, LedgerCause::NoWork));
    let idle_ns = capture.summary().unwrap().first().unwrap().idle_submit_ns;
    assert_eq!(Some(charged(&capture, None, LedgerCause::NoWork)), idle_ns);

    let mut untimed = frame.run().0;
    untimed.queue_events.clear();
    assert_eq!(costliest(&open(&untimed), 0.9), (Some(1), LedgerCause::Gap));
}

#[test]
fn a_barrier_pays_for_the_time_in_which_nothing_or_only_its_own_work_runs() {
    let capture = recorded(|commands, compute, _| {
        let expand = Work::dispatch(compute, [4, 1, 1]).effort(30.0);
        commands.dispatch(compute, [8, 1, 1]).barrier(sync::WAIT_ALL);
        commands.barrier_with(1, sync::WAIT_ALL, &[(layout::DEPTH_DECOMPRESS, Some(expand))]);
        commands.barrier(sync::WAIT_ALL).dispatch(compute, [8, 1, 1]);
    });
    assert_eq!(costliest(&capture, 0.8), (Some(2), LedgerCause::Barrier));
    let barriers = capture.barriers().unwrap().to_vec();
    assert_eq!(Some(charged(&capture, Some(1), LedgerCause::Barrier)), barriers[0].exposed_ns);
    assert_eq!(barriers[0].own_work_ns, Some(0));
    assert_eq!(barriers[1].own_work_ns, event(&capture, 3).attributed_ns);
    let parts = barriers[1].exposed_ns.unwrap() + barriers[1].own_work_ns.unwrap() + barriers[1].drain_ns.unwrap();
    assert!(barriers[1].cost_ns.unwrap().abs_diff(parts) <= 2, "{:?}", barriers[1]);
}

#[test]
fn registers_that_keep_waves_out_are_a_limit() {
    let (mut frame, ..) = frame(Gfx::Gfx11);
    let shader = Shader::new([Op::Load(8000), Op::Wait]).vgprs(192);
    let heavy = frame.pipeline(Pipeline::compute("heavy", shader));
    frame.submit(Queue::Graphics, |commands| _ = commands.dispatch(heavy, [2048, 1, 1]));
    let capture = checked(&frame);
    assert_eq!(capture.dispatches().unwrap().first().unwrap().occupancy_limit, Some(0.25));
    assert_eq!(costliest(&capture, 0.68), (Some(0), LedgerCause::Limit));
}

#[test]
fn stragglers_before_a_barrier_are_its_drain_and_without_it_a_gap() {
    let straggling = |compute| Work::dispatch(compute, [512, 1, 1]).tail(2, 40.0);
    let fenced = recorded(|commands, compute, _| {
        commands.run(straggling(compute)).barrier(sync::WAIT_CS).dispatch(compute, [8, 1, 1]);
    });
    assert_eq!(costliest(&fenced, 0.8), (Some(1), LedgerCause::Drain));
    let barrier = fenced.barriers().unwrap().first().unwrap();
    assert_eq!(barrier.drain_ns, Some(charged(&fenced, Some(1), LedgerCause::Drain)));
    assert!(barrier.cost_ns > barrier.drain_ns && barrier.cost_ns <= barrier.duration_ns, "{barrier:?}");

    let last = recorded(|commands, compute, _| _ = commands.run(straggling(compute)));
    assert_eq!(costliest(&last, 0.8), (None, LedgerCause::Gap));
}

#[test]
fn waves_that_end_as_fast_as_they_start_leave_the_rest_to_the_launch() {
    let (mut frame, ..) = frame(Gfx::Gfx11);
    let brief = frame.pipeline(Pipeline::compute("brief", Shader::new([Op::Valu(1)])));
    frame.submit(Queue::Graphics, |commands| _ = commands.dispatch(brief, [4096, 1, 1]).barrier(sync::WAIT_CS));
    assert_eq!(costliest(&checked(&frame), 0.7), (Some(0), LedgerCause::Launch));
}

#[test]
fn only_the_sixth_roll_after_a_draw_in_flight_waits_for_a_context() {
    let capture = recorded(|commands, _, graphics| {
        commands.run(Work::draw(graphics, 3, 0).effort(40.0));
        for _ in 0..6 {
            commands.run(Work::draw(graphics, 3, 0).context_roll());
        }
    });
    let rows = ledger(&capture, &Query::default());
    let waiting = rows.iter().filter(|row| row.cause == LedgerCause::ContextRoll).map(|row| row.event);
    assert_eq!(waiting.collect::<Vec<_>>(), [Some(6)]);
}

#[test]
fn barriers_of_two_queues_share_a_drain_alike() {
    let (mut frame, compute, _) = frame(Gfx::Gfx11);
    for queue in [Queue::Graphics, Queue::Compute] {
        frame.submit(queue, |commands| {
            commands.run(Work::dispatch(compute, [1, 1, 1]).effort(400.0)).barrier(sync::WAIT_CS);
        });
    }
    let capture = checked(&frame);
    let mut barriers = capture.barriers().unwrap().to_vec();
    barriers.sort_by_key(|barrier| barrier.duration_ns);
    let [brief, long] = [0, 1].map(|place| barriers[place].duration_ns.unwrap() as f64);
    for (barrier, expected) in barriers.iter().zip([brief / 2.0, long - brief / 2.0]) {
        assert!((barrier.drain_ns.unwrap() as f64 / expected - 1.0).abs() < 0.03, "{barriers:#?}");
    }
}

#[test]
fn the_barrier_after_the_demos_particles_costs_its_whole_wait() {
    let capture = demo();
    let barrier = capture.barriers().unwrap().into_iter().find(|barrier| barrier.event == 49).unwrap();
    assert!(barrier.exposed_ns < Some(1000) && barrier.cost_ns > Some(200_000), "{barrier:?}");
    let limits = ledger(&capture, &by("region").region("Lighting"));
    assert_eq!((limits[0].region.as_deref(), limits[0].cause), (Some("Lighting"), LedgerCause::Limit));
}

#[test]
fn without_a_clock_there_are_shares_and_without_a_size_the_reason() {
    let (mut frame, compute, _) = frame(Gfx::Gfx9);
    frame.submit(Queue::Graphics, |commands| _ = commands.dispatch(compute, [64, 1, 1]));
    let mut built = frame.run().0;
    built.gpu.clock_hz = 0;
    let rows = ledger(&open(&built), &Query::default());
    assert!(rows.iter().all(|row| row.gpu_ns.is_none()));
    assert!((rows.iter().map(|row| row.share).sum::<f64>() - 1.0).abs() < 1e-9);

    built.gpu.units = 0;
    let table = open(&built).ledger().unwrap();
    assert!(table.is_empty() && table.notes()[0].contains("how many waves"), "{:?}", table.notes());
}
