//! The table `queues`.

use rgp_analyze::Query;
use rgp_analyze::tables::QueueUse;
use rgp_synth::{Gfx, Queue};

use crate::built::{demo, frame, open};

#[test]
fn busy_time_and_overlap_are_those_of_a_walk_through_every_nanosecond() {
    let capture = demo();
    let events = capture.events().unwrap().to_vec();
    let summary = capture.summary().unwrap().first().unwrap();
    let end = events.iter().filter_map(|event| event.end_ns).max().unwrap();
    let mut changes = vec![[0_i32; 2]; end as usize + 1];
    for wave in capture.waves().unwrap() {
        let queue = usize::from(events[wave.event.unwrap() as usize].queue.as_deref() != Some("graphics"));
        changes[wave.start_ns.unwrap() as usize][queue] += 1;
        changes[wave.end_ns.unwrap() as usize][queue] -= 1;
    }
    let mut in_flight = [0; 2];
    let mut busy = [0; 2];
    let mut both = 0;
    for change in changes {
        for queue in 0..2 {
            in_flight[queue] += change[queue];
            busy[queue] += i64::from(in_flight[queue] > 0);
        }
        both += i64::from(in_flight[0] > 0 && in_flight[1] > 0);
    }

    let queues = capture.queues().unwrap().to_vec();
    let times: Vec<_> = queues.iter().map(|row| (row.busy_ns.unwrap(), row.overlap_ns.unwrap())).collect();
    assert_eq!(times, [(busy[0], both), (busy[1], both)]);
    assert!(both > 100_000);
    assert_eq!(queues.iter().map(|row| row.attributed_ns).sum::<Option<i64>>(), summary.busy_ns);
    assert_eq!(queues.iter().map(|row| row.events).sum::<u64>(), events.len() as u64);
    assert_eq!(queues[0].overlapped.as_deref(), Some("SSAO, Light culling"));
    assert!(queues[1].overlapped.as_ref().unwrap().starts_with("G-buffer/"), "{:?}", queues[1]);
}

#[test]
fn a_filter_keeps_the_overlap_with_the_work_that_it_leaves_out() {
    let table = demo().table("queues", &Query::default().region("SSAO")).unwrap();
    let rows = table.rows::<QueueUse>().unwrap().to_vec();
    assert_eq!((rows.len(), rows[0].events), (1, 3));
    assert!(rows[0].overlap_ns > Some(100_000) && rows[0].overlap_ns <= rows[0].busy_ns, "{rows:?}");
}

#[test]
fn queues_that_take_turns_overlap_nothing() {
    let (mut frame, compute, _) = frame(Gfx::Gfx11);
    frame.submit(Queue::Graphics, |commands| _ = commands.push("First").dispatch(compute, [64, 1, 1]).pop());
    frame.signal(Queue::Graphics, 1).wait(Queue::Compute, 1);
    frame.submit(Queue::Compute, |commands| _ = commands.push("Second").dispatch(compute, [64, 1, 1]).pop());
    let queues = open(&frame.run().0).queues().unwrap().to_vec();
    assert_eq!(queues.len(), 2);
    for row in queues {
        assert_eq!((row.overlap_ns, row.overlapped, row.busy_ns), (Some(0), None, row.attributed_ns));
    }
}
