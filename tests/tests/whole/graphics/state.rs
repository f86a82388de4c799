use rgp_analyze::tables::{CullMode, DepthOrder, Topology};
use rgp_synth::marker::call;
use rgp_synth::{Gfx, RasterState};

use super::{COLOR, DEPTH, recorded};

#[test]
fn a_draw_has_the_state_that_was_set() {
    let off = RasterState::default();
    let solid = RasterState { depth_test: true, depth_write: true, cull_back: true, ..off };
    let blended = RasterState { blend: true, cull_front: true, ..off };
    let early = Some(DepthOrder::Early);
    let late = Some(DepthOrder::Late);
    let cases = [
        (solid, (true, true, early, false, CullMode::Back)),
        (RasterState { discards: true, ..solid }, (true, true, late, false, CullMode::Back)),
        (RasterState { discards: true, depth_write: false, ..solid }, (true, false, early, false, CullMode::Back)),
        (RasterState { depth_test: false, cull_front: true, ..solid }, (false, false, None, false, CullMode::Both)),
        (blended, (false, false, None, true, CullMode::Front)),
        (RasterState { masks_colors: true, cull_front: false, ..blended }, (false, false, None, false, CullMode::None)),
    ];
    for gfx in Gfx::RDNA {
        let capture = recorded(gfx, |commands, draw| {
            commands.render_to(&[COLOR], Some(DEPTH));
            for (state, _) in cases {
                commands.raster(state).run(draw);
            }
            // Without targets there is nothing to test against or blend with.
            commands
                .render_to(&[], None)
                .raster(RasterState { blend: true, ..solid })
                .run(draw.internal(call::CLEAR_ATTACHMENTS));
        });
        let draws = capture.draws().unwrap().to_vec();
        let expected = cases.iter().map(|&(_, expected)| expected).chain([(false, false, None, false, CullMode::Back)]);
        assert_eq!(draws.len(), cases.len() + 1);
        for (draw, (test, write, order, blend, cull)) in draws.iter().zip(expected) {
            let found = (draw.depth_test, draw.depth_write, draw.depth_order, draw.blend, draw.cull);
            assert_eq!(
                found,
                (Some(test), Some(write), order, Some(blend), Some(cull)),
                "{gfx:?}, draw {}",
                draw.event
            );
        }
        assert_eq!(draws[0].topology, Some(Topology::TriangleList));
        assert_eq!(draws[cases.len()].topology, Some(Topology::RectangleList));
    }
}

#[test]
fn a_roll_names_the_state_that_was_written() {
    for gfx in Gfx::RDNA {
        let capture = recorded(gfx, |commands, draw| {
            commands.render_to(&[COLOR], None).run(draw).run(draw);
            commands.scissor([8, 8]).run(draw);
            commands.scissor([8, 8]).run(draw);
            commands.scissor([4, 4]).scissor([8, 8]).run(draw);
            commands
                .scissor([8, 8])
                .raster(RasterState { blend: true, cull_back: true, ..RasterState::default() })
                .run(draw);
            commands.render_to(&[COLOR], None).run(draw);
            commands.run(draw.context_roll());
        });
        let rolls = capture.context_rolls().unwrap().to_vec();
        let found: Vec<_> = rolls
            .iter()
            .map(|roll| (roll.event, roll.redundant, roll.state.as_deref(), roll.changed.as_deref()))
            .collect();
        let expected = [
            // A register's first value is no repeat.
            (2, Some(false), Some("scissor"), Some("scissor")),
            (3, Some(true), Some("scissor"), Some("")),
            // Nor is a value that was changed and changed back.
            (4, Some(false), Some("scissor"), Some("scissor")),
            (5, Some(false), Some("blend,raster,scissor"), Some("blend,raster")),
            (6, Some(true), Some("targets,multisample"), Some("")),
            // Only its bank shows this one.
            (7, None, None, None),
        ];
        assert_eq!(found, expected, "{gfx:?}");
        assert_eq!((rolls[0].writes, rolls[2].writes), (Some(2), Some(4)));
        assert_eq!(capture.passes().unwrap().first().unwrap().context_rolls, 6);
    }
}
