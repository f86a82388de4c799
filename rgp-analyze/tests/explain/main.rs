//! `explain`, on modelled frames. `rules` has, for each rule, a frame where it fires and one where it must not.

mod frames;
mod kernels;
mod rules;

use rgp_analyze::tables::{Finding, Rule};
use rgp_analyze::{Capture, Query};
use rgp_synth::marker::sync;
use rgp_synth::{Commands, Frame, Gfx, Op, Pipeline, PipelineId, Queue, Shader};

/// Workgroups of one wave that fill the model's 512 slots many times over.
const MANY: [u32; 3] = [4000, 1, 1];

/// A shader whose resources and launch have nothing wrong. Its waves wait for memory, as instruction timing shows.
fn sound() -> Shader {
    Shader::new(vec![[Op::Load(2000), Op::Wait, Op::Valu(8)]; 3].concat())
}

/// A frame of one command buffer and one compute pipeline.
fn frame(shader: Shader, record: impl FnOnce(&mut Commands, PipelineId) -> &mut Commands) -> Frame {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.counter_interval = Some(4096);
    let kernel = frame.pipeline(Pipeline::compute("kernel", shader));
    frame.submit(Queue::Graphics, |commands| {
        record(commands, kernel);
    });
    frame
}

fn dispatched(shader: Shader, groups: [u32; 3]) -> Frame {
    frame(shader, |commands, kernel| commands.dispatch(kernel, groups))
}

/// Without instruction timing, no shader has a verdict.
fn untimed(mut frame: Frame) -> Frame {
    frame.instruction_engines = 0;
    frame
}

fn explain(frame: &Frame) -> Vec<Finding> {
    Capture::from_bytes("modelled", frame.run().0.legacy()).unwrap().explain().unwrap().to_vec()
}

fn rules_of(findings: &[Finding]) -> Vec<Rule> {
    findings.iter().map(|finding| finding.rule).collect()
}

#[test]
fn the_demo_gives_its_planted_mistakes_in_order() {
    let capture = Capture::open(rgp_synth::testdata("demo.rgp")).unwrap();
    let findings = capture.explain().unwrap().to_vec();
    let found: Vec<_> = findings.iter().map(|finding| (finding.rule, finding.region.as_deref().unwrap())).collect();
    for planted in [
        (Rule::LowOccupancy, "Lighting"),
        (Rule::MemoryWait, "Lighting"),
        (Rule::LongTail, "Particles/Simulate"),
        (Rule::SmallDispatch, "Post/Exposure"),
        (Rule::Scratch, "G-buffer/Characters"),
    ] {
        assert!(found.contains(&planted), "{planted:?} is not in {found:?}");
    }
    let planted = ["Lighting", "Particles/Simulate", "Post/Exposure", "G-buffer/Characters", "G-buffer/Foliage"];
    // Every costly shader gets its verdict, and every frame has barriers and some room, whatever was planted.
    let usual = [Rule::MemoryWait, Rule::BarrierDrain, Rule::Overlap];
    assert!(found.iter().all(|(rule, region)| planted.contains(region) || usual.contains(rule)), "{found:?}");
    assert!(findings.is_sorted_by(|a, b| a.rank + 1 == b.rank && a.at_stake_ns >= b.at_stake_ns));

    // These waves mostly wait, so their empty lanes cost too little for the frame's list.
    let foliage = capture.table("explain", &Query::default().region("Foliage")).unwrap().rows::<Finding>().unwrap();
    assert!(foliage.iter().any(|finding| finding.rule == Rule::EmptyLanes && finding.share < Some(0.01)));

    let post = capture.table("explain", &Query::default().region("Post")).unwrap().rows::<Finding>().unwrap();
    assert!(post.iter().any(|finding| finding.rule == Rule::SmallDispatch));
    assert!(post.iter().all(|finding| finding.region.unwrap().starts_with("Post/")));
}

#[test]
fn a_healthy_frame_gives_nothing_and_says_so() {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.instruction_engines = 0;
    let passes = ["a", "b", "c", "d"].map(|name| frame.pipeline(Pipeline::compute(name, sound())));
    frame.present().submit(Queue::Graphics, |commands| {
        passes.into_iter().fold(commands, |commands, pass| commands.dispatch(pass, MANY).barrier(sync::WAIT_CS));
    });
    let table = Capture::from_bytes("modelled", frame.present().run().0.legacy()).unwrap().explain().unwrap();
    assert_eq!(table.to_vec(), []);
    assert!(table.notes()[0].contains("no rule found"));
}

#[test]
fn one_cause_in_many_events_is_one_finding() {
    let findings = explain(&untimed(frame(sound().vgprs(144), |commands, kernel| {
        [2000, 2000, 3000, 2000]
            .into_iter()
            .fold(commands, |commands, groups| commands.dispatch(kernel, [groups, 1, 1]))
    })));
    assert_eq!(rules_of(&findings), [Rule::LowOccupancy]);
    assert_eq!((findings[0].events, findings[0].event), (Some(4), Some(2)));
}

#[test]
fn the_table_has_every_finding() {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.instruction_engines = 0;
    let shader = |extra| Shader::new([Op::Load(4000), Op::Wait, Op::Valu(extra)]).scratch(64);
    let kernels: Vec<_> = (1..=12).map(|n| frame.pipeline(Pipeline::compute(&format!("k{n}"), shader(n)))).collect();
    frame.submit(Queue::Graphics, |commands| {
        kernels.into_iter().fold(commands, |commands, kernel| commands.dispatch(kernel, [2000, 1, 1]));
    });
    let table = Capture::from_bytes("modelled", frame.run().0.legacy()).unwrap().explain().unwrap();
    assert_eq!(table.iter().filter(|finding| finding.rule == Rule::Scratch).count(), 12);
}

#[test]
fn without_a_clock_there_are_shares_but_no_times() {
    let mut frame = Frame::new(Gfx::Gfx9);
    let kernel = frame.pipeline(Pipeline::compute("kernel", sound()));
    frame.submit(Queue::Graphics, |commands| {
        commands.dispatch(kernel, [1, 1, 1]);
    });
    let mut capture = untimed(frame).run().0;
    capture.gpu.clock_hz = 0;
    let findings = Capture::from_bytes("modelled", capture.legacy()).unwrap().explain().unwrap().to_vec();
    assert_eq!(rules_of(&findings), [Rule::Approximate, Rule::SmallDispatch]);
    assert!(findings[1].at_stake_ns.is_none() && findings[1].share > Some(0.9));
    assert!(findings[1].evidence.contains(" clocks where"), "{}", findings[1].evidence);
}

#[test]
fn every_capture_of_the_corpus_can_be_explained() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let mut explained = 0;
    for folder in ["radv", "tinygrad", "rocprofv3", "intel", "radv-no-gpu", "damaged"] {
        for entry in std::fs::read_dir(corpus.join(folder)).unwrap() {
            let Ok(capture) = Capture::open(entry.unwrap().path()) else { continue };
            let Ok(is_complete) = capture.is_complete() else { continue };
            let findings = capture.explain().unwrap().to_vec();
            assert_eq!(
                findings.first().is_some_and(|first| first.rule == Rule::Incomplete),
                !is_complete,
                "{capture:?}"
            );
            assert!(findings.iter().all(|finding| finding.share <= Some(1.0)), "{capture:?}");
            explained += 1;
        }
    }
    assert!(explained > 40, "only {explained} captures");
}
