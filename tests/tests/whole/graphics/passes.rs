use rgp_analyze::Query;
use rgp_analyze::tables::TargetKind;
use rgp_synth::marker::{call, sync};
use rgp_synth::{Gfx, Image, ImageFormat, Queue, RasterState, Work};

use super::{COLOR, DEPTH, NORMALS, pass_of_each_draw, recorded};
use crate::built::{demo, frame, open};

#[test]
fn a_pass_has_the_targets_that_were_bound_on_every_generation() {
    for gfx in Gfx::RDNA {
        let multisampled = Image { samples: 4, compressed: false, ..Image::new(3, ImageFormat::Bgra8, [301, 7]) };
        let capture = recorded(gfx, |commands, draw| {
            commands.render_to(&[COLOR, NORMALS], Some(DEPTH)).run(draw).run(draw);
            commands.render_to(&[], Some(DEPTH)).run(draw);
            commands.render_to(&[Image { mip_level: 3, ..multisampled }], None).run(draw);
            commands.render_to(&[], None).run(draw);
        });
        let passes = capture.passes().unwrap().to_vec();
        let found: Vec<_> = passes
            .iter()
            .map(|pass| {
                (pass.width.zip(pass.height), pass.samples, pass.color_formats.as_deref(), pass.depth_format.as_deref())
            })
            .collect();
        let expected = [
            (Some((64, 32)), Some(1), Some("R8G8B8A8_SRGB,A2B10G10R10_UNORM_PACK32"), Some("D32_SFLOAT_S8_UINT")),
            (Some((80, 40)), Some(1), None, Some("D32_SFLOAT_S8_UINT")),
            (Some((37, 1)), Some(4), Some("B8G8R8A8_UNORM"), None),
            (None, Some(1), None, None),
        ];
        assert_eq!(found, expected, "{gfx:?}");
        assert_eq!((passes[0].draws, passes[0].pixel_threads, passes[0].overdraw), (2, 1024, Some(0.5)));
        assert_eq!((passes[0].targets.as_deref(), passes[3].overdraw), (Some("0,1,2"), None));

        let targets = capture.targets().unwrap().to_vec();
        let found: Vec<_> =
            targets.iter().map(|target| (target.kind, target.passes, target.draws, target.mip_level)).collect();
        let color = TargetKind::Color;
        let depth = TargetKind::Depth;
        assert_eq!(found, [(color, 1, 2, 0), (color, 1, 2, 0), (depth, 2, 3, 0), (color, 1, 1, 3)], "{gfx:?}");
        let compressed: Vec<_> = targets.iter().map(|target| target.compressed).collect();
        let expected = if gfx == Gfx::Gfx12 { [None; 4] } else { [true, true, true, false].map(Some) };
        assert_eq!(compressed, expected, "{gfx:?}");
        assert_eq!(targets[2].attributed_ns, Some(passes[0].attributed_ns.unwrap() + passes[1].attributed_ns.unwrap()));
    }
}

#[test]
fn layers_are_one_target_and_levels_several_but_each_begins_a_pass() {
    for gfx in Gfx::RDNA {
        let capture = recorded(gfx, |commands, draw| {
            for depth in [DEPTH, Image { layer: 1, ..DEPTH }, Image { mip_level: 1, ..DEPTH }] {
                commands.render_to(&[], Some(depth)).run(draw);
            }
            for color in [COLOR, Image { layer: 1, ..COLOR }, Image { address: COLOR.address + (1 << 40), ..COLOR }] {
                commands.render_to(&[color], None).run(draw);
            }
        });
        assert_eq!(pass_of_each_draw(&capture), [0, 1, 2, 3, 4, 5].map(Some), "{gfx:?}");
        let targets: Vec<_> = capture.targets().unwrap().iter().map(|target| (target.width, target.passes)).collect();
        assert_eq!(targets, [(80, 2), (40, 1), (64, 2), (64, 1)], "{gfx:?}");
    }
}

#[test]
fn only_other_targets_end_a_pass() {
    let (mut frame, compute, graphics) = frame(Gfx::Gfx11);
    let draw = Work::draw(graphics, 3, 512);
    frame.submit(Queue::Graphics, |commands| {
        commands.render_to(&[COLOR], None).run(draw);
        commands.barrier(sync::WAIT_ALL).dispatch(compute, [1, 1, 1]).run(draw.multi(3, false));
        commands.render_to(&[NORMALS], None).run(draw.internal(call::CLEAR_ATTACHMENTS));
        commands.render_to(&[COLOR], None).run(draw.predicated()).run(draw.multi(2, true));
        commands.raster(RasterState { masks_colors: true, ..RasterState::default() }).run(draw);
        commands.secondary(|commands| _ = commands.run(draw));
        commands.render_to(&[NORMALS, COLOR], None).run(draw);
    });
    let capture = open(&frame.run().0);
    let first = Some(0);
    let second = Some(1);
    assert_eq!(pass_of_each_draw(&capture), [first, first, None, None, first, first, first, first, second]);
    let passes = capture.table("passes", &Query::default()).unwrap();
    assert_eq!(passes.notes(), [""; 0]);
    assert!(capture.passes().unwrap().iter().all(|pass| pass.complete));
}

#[test]
fn a_mesh_draw_after_a_clear_is_the_programs() {
    let capture = recorded(Gfx::Gfx11, |commands, draw| {
        // The model writes a rectangle list for this draw, as a clear would have left it.
        commands.render_to(&[COLOR], None).run(draw.internal(call::DRAW_MESH_TASKS));
    });
    let draw = capture.draws().unwrap().first().unwrap();
    assert_eq!((draw.pass, draw.topology), (Some(0), None));
}

#[test]
fn a_pass_has_the_longest_path_that_its_draws_share() {
    let capture = recorded(Gfx::Gfx11, |commands, draw| {
        commands.push("Frame").render_to(&[COLOR], None);
        commands.push("Opaque").push("Near").run(draw).pop().run(draw).pop();
        commands.push("Opaque").push("Far").run(draw).pop().pop();
        commands.render_to(&[NORMALS], None).push("Sky").run(draw).pop().push("Skyline").run(draw).pop();
        commands.render_to(&[COLOR], None).run(draw).pop().run(draw);
    });
    let passes = capture.passes().unwrap().to_vec();
    let regions: Vec<_> = passes.iter().map(|pass| pass.region.as_deref()).collect();
    assert_eq!(regions, [Some("Frame/Opaque"), Some("Frame"), None]);
}

#[test]
fn a_filter_chooses_passes_and_targets_but_does_not_cut_them() {
    let capture = demo();
    let query = Query::default().region("Terrain");
    let passes = capture.table("passes", &query).unwrap().rows::<rgp_analyze::tables::RenderPass>().unwrap().to_vec();
    let whole = capture.passes().unwrap().iter().find(|pass| pass.region.as_deref() == Some("G-buffer"));
    assert_eq!(passes, [whole.unwrap()]);
    assert_eq!(capture.table("targets", &query).unwrap().len(), 4);
}

#[test]
fn an_empty_table_says_why() {
    let note = |gfx, sets_targets: bool| {
        let capture = recorded(gfx, |commands, draw| {
            if sets_targets {
                commands.render_to(&[COLOR], None);
            }
            commands.run(draw).run(draw);
        });
        let passes = capture.table("passes", &Query::default()).unwrap();
        assert!(passes.is_empty());
        passes.notes().join(" ")
    };
    assert!(note(Gfx::Gfx9, true).contains("from gfx10 on"));
    assert!(note(Gfx::Gfx11, false).contains("draw 0 and 1 more are in no pass"));
}
