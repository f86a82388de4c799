//! What the trace does not show is null, and never the value from before.

use proptest::prelude::*;
use rgp_analyze::tables::{CullMode, Draw};
use rgp_analyze::{Capture, Decoder, Query};
use rgp_synth::{Gfx, Image, Queue, RasterState, StreamBuilder, Work, event, marker};

use super::{COLOR, DEPTH, NORMALS, pass_of_each_draw};
use crate::built::{frame, open, seeded};

const PA_SU_SC_MODE_CNTL: u16 = 0xA205;
const CULL_BACK: u32 = 2;
const SCISSOR: u16 = 0xA094;

fn draw(stream: &mut StreamBuilder) -> &mut StreamBuilder {
    stream.wait(10).marker(marker::event(marker::call::DRAW, 2, 0, None)).issue_draw().issue_event(event::TRACE_MARKER)
}

/// Triangles, and no target in any slot.
fn set_empty_targets(stream: &mut StreamBuilder) -> &mut StreamBuilder {
    for slot in 0..8 {
        stream.reg(0xA31C + 15 * slot, 0);
    }
    stream.reg(0xA010, 0).reg(0xA011, 0).reg(0xC242, 4)
}

/// A write to a shader register whose token says that one before it was dropped.
fn drop_a_register(stream: &mut StreamBuilder) -> &mut StreamBuilder {
    stream.token(0x9 | 1 << 11 | 0x2C0C << 16, 64, 4, 3)
}

#[test]
fn state_is_null_from_a_loss_until_it_is_written_again() {
    for lose in [StreamBuilder::packet_lost, drop_a_register] {
        let mut stream = StreamBuilder::gfx11();
        draw(set_empty_targets(&mut stream).reg(PA_SU_SC_MODE_CNTL, CULL_BACK).reg(SCISSOR, 0));
        draw(lose(&mut stream));
        draw(stream.reg(SCISSOR, 0));
        draw(stream.reg(SCISSOR, 0));
        draw(set_empty_targets(&mut stream).reg(PA_SU_SC_MODE_CNTL, CULL_BACK));
        let capture = open(&rgp_synth::Capture::new(Gfx::Gfx11, [stream.finish()]));

        let draws = capture.draws().unwrap().to_vec();
        let culls: Vec<_> = draws.iter().map(|draw| draw.cull).collect();
        assert_eq!(culls, [Some(CullMode::Back), None, None, None, Some(CullMode::Back)]);
        assert_eq!((draws[1].topology, draws[1].depth_test, draws[1].blend), (None, None, None));
        assert_eq!(pass_of_each_draw(&capture), [Some(0), None, None, None, Some(1)]);
        assert!(!capture.passes().unwrap().first().unwrap().complete);
        let notes = capture.table("passes", &Query::default()).unwrap().notes().join(" ");
        assert!(notes.contains("draw 1 and 2 more are in no pass"), "{notes}");

        // Whether the scissor was the same before the loss is not known.
        let rolls: Vec<_> = capture.context_rolls().unwrap().iter().map(|roll| (roll.event, roll.redundant)).collect();
        assert_eq!(rolls, [(2, None), (3, Some(true)), (4, None)]);
    }
}

#[test]
fn state_from_before_the_trace_is_null() {
    let (mut frame, _, graphics) = frame(Gfx::Gfx11);
    let draw = Work::draw(graphics, 3, 64);
    frame.submit(Queue::Graphics, |commands| {
        commands.render_to(&[COLOR], None).run(draw).start_trace().run(draw);
        commands.render_to(&[COLOR], None).run(draw);
    });
    assert_eq!(pass_of_each_draw(&open(&frame.run().0)), [None, Some(0)]);
}

/// Three command buffers of labelled draws, whose targets and state come from `choices`.
fn varied_frame(gfx: Gfx, choices: &[u8], loss: Option<(usize, u64)>) -> Vec<u8> {
    let (mut frame, _, graphics) = frame(gfx);
    frame.gpu.engines = 1;
    let mut number = 0;
    for buffer in choices.chunks(choices.len().div_ceil(3)) {
        frame.submit(Queue::Graphics, |commands| {
            for (index, &choice) in buffer.iter().enumerate() {
                let has = |bit: u8| choice >> bit & 1 == 1;
                if let Some((_, clocks)) = loss.filter(|&(at, _)| at == number) {
                    commands.lose_packets(0, clocks);
                }
                if index == 0 || has(0) {
                    let color = Image { mip_level: (choice >> 6).into(), ..if has(1) { COLOR } else { NORMALS } };
                    commands.render_to(&[color], has(2).then_some(DEPTH));
                }
                let state =
                    RasterState { depth_test: has(3), blend: has(4), cull_back: has(5), ..RasterState::default() };
                // The vertices tell the draws apart where some are lost.
                commands.raster(state).run(Work::draw(graphics, 3 + number as u32, 64));
                number += 1;
            }
        });
    }
    frame.run().0.legacy()
}

fn is_null_or_same<T: PartialEq>(found: Option<T>, whole: Option<T>) -> bool {
    found.is_none() || found == whole
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn what_is_left_after_a_loss_is_true(
        gfx in prop::sample::select(&Gfx::RDNA[..]),
        choices in prop::collection::vec(any::<u8>(), 6..24),
        at in 0..6usize,
        clocks in 1..600u64,
    ) {
        let read = |bytes: Vec<u8>, decoder| {
            let capture = Capture::from_bytes("built", bytes).unwrap().with_decoder(decoder);
            (capture.draws().unwrap().to_vec(), capture.passes().unwrap().to_vec())
        };
        let (all_draws, all_passes) = read(varied_frame(gfx, &choices, None), Decoder::Auto);
        let damaged = varied_frame(gfx, &choices, Some((at, clocks)));
        let (draws, passes) = read(damaged.clone(), Decoder::Auto);
        prop_assert_eq!(&read(damaged, Decoder::Plain), &(draws.clone(), passes.clone()));
        prop_assert!(all_draws.iter().all(|draw| draw.pass.is_some() && draw.cull.is_some()));

        for draw in draws.iter().filter(|draw| draw.vertices.is_some()) {
            let whole: &Draw = all_draws.iter().find(|whole| whole.vertices == draw.vertices).unwrap();
            prop_assert!(is_null_or_same(draw.depth_test, whole.depth_test), "{draw:?}");
            prop_assert!(is_null_or_same(draw.blend, whole.blend), "{draw:?}");
            prop_assert!(is_null_or_same(draw.cull, whole.cull), "{draw:?}");
            if let Some(pass) = draw.pass {
                let pass = &passes[pass as usize];
                let whole = &all_passes[whole.pass.unwrap() as usize];
                prop_assert_eq!(
                    (pass.width, &pass.color_formats, &pass.depth_format),
                    (whole.width, &whole.color_formats, &whole.depth_format)
                );
            }
        }
    }
}
