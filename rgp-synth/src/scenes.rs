//! The frames behind the files in `testdata`. Their shaders and sizes are made up.

use crate::Op::{self, *};
use crate::marker::{call, layout, sync};
use crate::{Commands, Driver, Frame, Gfx, Image, ImageFormat, Pipeline, PipelineId, Queue, RasterState, Shader, Work};

const SCREEN: [u32; 2] = [1280, 720];
const PIXELS: u32 = SCREEN[0] * SCREEN[1];
/// Workgroups of 8 by 8 that cover the screen.
const TILES: [u32; 3] = [160, 90, 1];
const AFTER_COMPUTE: u64 = sync::WAIT_CS | sync::INVALIDATE_L0 | sync::INVALIDATE_L1;
const AFTER_COLOR: u64 = sync::WAIT_ALL | sync::FLUSH_COLOR | sync::INVALIDATE_L0 | sync::INVALIDATE_L1;
const AFTER_DEPTH: u64 = sync::WAIT_ALL | sync::FLUSH_DEPTH | sync::INVALIDATE_L0 | sync::INVALIDATE_L1;
const RENDER_PASS: u32 = 2;

const SHADOW_MAP: Image = Image::new(0, ImageFormat::D16, [1024, 1024]);
const DEPTH: Image = Image::new(1, ImageFormat::D32S8, SCREEN);
const G_BUFFER: [Image; 3] = [
    Image::new(2, ImageFormat::Rgba8Srgb, SCREEN),
    Image::new(3, ImageFormat::Rgb10A2, SCREEN),
    Image::new(4, ImageFormat::Rg16Float, SCREEN),
];
const LIT: Image = Image::new(5, ImageFormat::Rgba16Float, SCREEN);
const PARTICLES: Image = Image::new(6, ImageFormat::Rgba16Float, [640, 360]);
const BACK_BUFFER: Image = Image::new(7, ImageFormat::Bgra8, SCREEN);

const PLAIN: RasterState = RasterState {
    depth_test: false,
    depth_write: false,
    discards: false,
    blend: false,
    masks_colors: false,
    cull_front: false,
    cull_back: false,
};
const SOLID: RasterState = RasterState { depth_test: true, depth_write: true, cull_back: true, ..PLAIN };
const CUTOUT: RasterState = RasterState { discards: true, cull_back: false, ..SOLID };
/// For what the depth prepass has drawn.
const DEPTH_TESTED: RasterState = RasterState { depth_write: false, ..SOLID };
const BLENDED: RasterState = RasterState { blend: true, ..PLAIN };

/// The name of each file in `testdata`, with its bytes.
pub fn testdata_files() -> Vec<(String, Vec<u8>)> {
    let runs = [("before", false), ("after", true)].into_iter().flat_map(|(folder, changed)| {
        (1..=6).map(move |run| (format!("runs/{folder}/run-{run}.rgp"), Frame::repeat(changed, run)))
    });
    let frames = [("demo.rgp".to_owned(), Frame::demo())].into_iter().chain(runs);
    frames.map(|(name, frame)| (name, frame.run().0.legacy())).chain(crate::example_kernel::folder::files()).collect()
}

/// An empty frame on a GPU small enough to be kept busy by the waves that fit in a small file.
fn handheld() -> Frame {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.gpu.name = "RDNA 3, 16 CUs (synthetic)".into();
    frame.gpu.clock_hz = 1_200_000_000;
    frame
}

/// A shader that loads its constants, runs `body` and ends with `output`.
fn shader(body: impl IntoIterator<Item = Op>, output: Op) -> Shader {
    Shader::new([ScalarLoad, Salu(2), Wait].into_iter().chain(body).chain([output]).collect::<Vec<_>>())
}

fn tiled(body: impl IntoIterator<Item = Op>) -> Shader {
    shader(body, Store).workgroup([8, 8, 1])
}

fn vertex(work: u32) -> Shader {
    shader([Load(1800), Wait, Valu(3), Load(2200), Load(2200), Wait, Valu(work), Load(1800), Wait, Valu(8)], Export)
        .vgprs(36)
}

/// Dependent texture reads with arithmetic between them.
fn textured(reads: u32, latency: u32) -> [Op; 3] {
    [Valu(4), Loop(reads, vec![Sample(latency), Valu(2), Wait, Valu(5)]), Valu(4)]
}

/// One gather from the shadow map takes most of its time.
fn lighting(vgprs: u32) -> Shader {
    let light = vec![ScalarLoad, Wait, Valu(9), Transcendental, Valu(8), Cold(vec![Valu(12), Transcendental, Valu(4)])];
    let body =
        [Sample(600), Sample(600), Sample(600), Wait, Valu(14), Load(5200), Valu(3), Wait, Loop(4, light), Valu(10)];
    tiled(body).vgprs(vgprs).hit_rates(0.55, 0.35)
}

fn reduction() -> Shader {
    let step = vec![LdsWrite, Wait, Barrier, LdsRead, LdsRead, Wait, Valu(4)];
    shader([Load(2400), Wait, Valu(6), Loop(6, step), Load(2400), Wait, Valu(4)], Store)
        .workgroup([16, 16, 1])
        .lds(4096)
}

fn run_all(commands: &mut Commands, works: impl IntoIterator<Item = Work>) {
    for work in works {
        commands.run(work);
    }
}

fn label(commands: &mut Commands, name: &str, works: impl IntoIterator<Item = Work>) {
    run_all(commands.push(name), works);
    commands.pop();
}

/// Indexed draws, each with its triangles and pixels.
fn meshes<const N: usize>(pipeline: PipelineId, sizes: [(u32, u32); N]) -> [Work; N] {
    sizes.map(|(triangles, pixels)| Work::draw(pipeline, 3 * triangles, pixels).call(call::DRAW_INDEXED))
}

fn graphics(frame: &mut Frame, name: &str, vertex: Shader, pixel: Option<Shader>) -> PipelineId {
    frame.pipeline(Pipeline::graphics(name, vertex, pixel))
}

fn compute(frame: &mut Frame, name: &str, shader: Shader) -> PipelineId {
    frame.pipeline(Pipeline::compute(name, shader))
}

fn depth_passes(frame: &mut Frame) {
    let clear = compute(frame, "clear_depth", shader([Load(2500), Wait, Loop(4, vec![Valu(2), Store])], Store));
    let depth = graphics(frame, "depth_only", vertex(12), None);
    let cutout = graphics(frame, "depth_cutout", vertex(16), Some(shader(textured(2, 2200), Export)));
    frame.submit(Queue::Graphics, |commands| {
        commands.push("Shadows").run(Work::dispatch(clear, [512, 1, 1]).internal(call::CLEAR_ATTACHMENTS));
        commands.barrier_with(RENDER_PASS, AFTER_COMPUTE, &[(layout::INIT_METADATA, None)]);
        for (cascade, scale) in [4, 3, 2].into_iter().enumerate() {
            let solid = meshes(depth, [21_000, 8_500, 14_000, 3_200].map(|size| (scale * size, 0)));
            let foliage = meshes(cutout, [(scale * 3_000, scale * 20_000)]);
            commands.push(&format!("Cascade {cascade}"));
            commands.render_to(&[], Some(Image { layer: cascade as u32, ..SHADOW_MAP }));
            run_all(commands.raster(SOLID), solid);
            run_all(commands.raster(CUTOUT), foliage);
            commands.pop();
        }
        commands.barrier_with(RENDER_PASS, AFTER_DEPTH, &[]).pop().push("Depth prepass");
        let solid = meshes(depth, [(64_000, 0), (41_000, 0), (18_000, 0), (26_000, 0), (7_500, 0)]);
        run_all(commands.render_to(&[], Some(DEPTH)).raster(SOLID), solid);
        run_all(commands.raster(CUTOUT), meshes(cutout, [(14_000, 110_000)]));
        let expand = Work::dispatch(clear, [225, 1, 1]);
        commands.barrier_with(RENDER_PASS, AFTER_DEPTH, &[(layout::DEPTH_DECOMPRESS, Some(expand))]).pop();
    });
}

fn async_passes(frame: &mut Frame) {
    let cull = compute(frame, "cull_lights", reduction().workgroup([8, 8, 1]).lds(1024).vgprs(36));
    let ssao = compute(frame, "ssao", tiled(textured(10, 2000)).vgprs(48).hit_rates(0.62, 0.8));
    let blur = compute(frame, "ssao_blur", tiled(textured(4, 1500)).hit_rates(0.93, 0.9));
    frame.submit(Queue::Compute, |commands| {
        label(commands, "Light culling", [Work::dispatch(cull, [40, 23, 1])]);
        commands.push("SSAO").dispatch(ssao, [80, 45, 1]).barrier(AFTER_COMPUTE).dispatch(blur, [80, 45, 1]).pop();
    });
}

fn g_buffer(frame: &mut Frame) {
    let material = |reads, latency| Some(shader(textured(reads, latency), Export).vgprs(48).hit_rates(0.85, 0.55));
    let terrain = Pipeline::graphics("terrain", vertex(24), material(8, 2100)).tessellated(vertex(10).lds(2048));
    let terrain = frame.pipeline(terrain);
    let props = graphics(frame, "opaque", vertex(20), material(6, 2100));
    let foliage = graphics(frame, "foliage", vertex(28), material(4, 2400));
    let spills =
        vec![Sample(1500), Valu(6), Spill, Spill, Wait, Valu(8), Reload, Reload, Wait, Transcendental, Valu(4)];
    let skin = shader([Valu(6), Loop(6, spills)], Export).vgprs(96).scratch(112).hit_rates(0.7, 0.6);
    let skin = graphics(frame, "skin", vertex(48), Some(skin));
    frame.submit(Queue::Graphics, |commands| {
        commands.push("G-buffer").render_to(&G_BUFFER, Some(DEPTH)).raster(DEPTH_TESTED);
        label(commands, "Terrain", meshes(terrain, [(6_000, 210_000), (3_500, 90_000)]));
        let sizes =
            [(38_000, 140_000), (22_000, 85_000), (16_000, 52_000), (9_000, 0), (12_000, 31_000), (4_000, 12_000)];
        let rocks = Work::draw(props, 1_800, 14_000).call(call::DRAW_INDEXED_INDIRECT).instances(8).multi(4, false);
        label(commands, "Props", meshes(props, sizes).into_iter().chain([rocks]));
        label(commands, "Characters", meshes(skin, [(24_000, 70_000), (11_000, 22_000), (9_000, 9_000)]));
        let leaves = meshes(foliage, [(900, 60_000), (350, 26_000)]).map(|work| work.instances(12).coverage(0.4));
        label(commands.raster(CUTOUT), "Foliage", leaves);
        commands.barrier_with(RENDER_PASS, AFTER_COLOR, &[(layout::FAST_CLEAR_ELIMINATE, None)]).pop();
    });
}

fn shading(frame: &mut Frame) {
    let light = compute(frame, "deferred_lighting", lighting(144));
    let sky = graphics(frame, "sky", vertex(4), Some(shader(textured(3, 1800), Export)));
    let collide = [Load(2000), Wait, Loop(5, vec![Load(1600), Wait, Valu(7), Transcendental])];
    let simulate = compute(frame, "simulate_particles", shader(collide, Store).vgprs(36).hit_rates(0.4, 0.5));
    let sprites = graphics(frame, "particles", vertex(14), Some(shader(textured(3, 2000), Export)));
    frame.submit(Queue::Graphics, |commands| {
        commands.push("Lighting").dispatch(light, TILES).barrier(AFTER_COMPUTE);
        commands.render_to(&[LIT], Some(DEPTH)).raster(DEPTH_TESTED);
        label(commands, "Sky", [Work::draw(sky, 3, 150_000)]);
        commands.pop().push("Particles");
        label(
            commands,
            "Simulate",
            [Work::dispatch(simulate, [1024, 1, 1]).call(call::DISPATCH_INDIRECT).tail(6, 22.0)],
        );
        commands.barrier(AFTER_COMPUTE | sync::INVALIDATE_SCALAR);
        commands.render_to(&[PARTICLES], None).raster(BLENDED);
        let draws = [(30_000, 120_000), (9_000, 64_000), (2_400, 18_000)];
        label(
            commands,
            "Draw",
            draws.map(|(vertices, pixels)| Work::draw(sprites, vertices, pixels).call(call::DRAW_INDIRECT)),
        );
        commands.barrier_with(RENDER_PASS, AFTER_COLOR, &[]).pop();
    });
}

fn post_processing(frame: &mut Frame) {
    let down = compute(frame, "bloom_down", tiled(textured(4, 1900)).hit_rates(0.9, 0.6));
    let up = compute(frame, "bloom_up", tiled(textured(3, 1700)).hit_rates(0.94, 0.85));
    let histogram = compute(frame, "luminance_histogram", reduction());
    let adapt = shader([Loop(64, vec![Load(1300), Wait, Valu(2)]), Transcendental], Store);
    let adapt = compute(frame, "adapt_exposure", adapt);
    let curve = [Sample(2600), Sample(2000), Wait, Valu(6), Transcendental, Valu(5), Sample(1800), Wait, Valu(3)];
    let tonemap = graphics(frame, "tonemap", vertex(2), Some(shader(curve, Export).hit_rates(0.75, 0.4)));
    let ui = graphics(frame, "ui", vertex(3), Some(shader(textured(2, 1600), Export).hit_rates(0.97, 0.95)));
    frame.submit(Queue::Graphics, |commands| {
        commands.push("Post").push("Bloom");
        let levels = [[80, 45, 1], [40, 23, 1], [20, 12, 1]];
        let steps = levels.map(|groups| (down, groups)).into_iter().chain([(up, levels[1]), (up, levels[0])]);
        steps.fold(&mut *commands, |commands, (pipeline, groups)| {
            commands.dispatch(pipeline, groups).barrier(AFTER_COMPUTE)
        });
        let drain = sync::WAIT_ALL | sync::FLUSH_L2 | sync::INVALIDATE_L2 | AFTER_COMPUTE;
        commands.pop().push("Exposure").dispatch(histogram, [20, 12, 1]).barrier(drain);
        commands.dispatch(adapt, [1, 1, 1]).barrier(drain).pop();
        commands.render_to(&[BACK_BUFFER], None).raster(PLAIN);
        label(commands, "Tonemap", [Work::draw(tonemap, 3, PIXELS)]);
        // The UI clips with stencil, and sets the same scissor before every draw.
        commands.pop().render_to(&[BACK_BUFFER], Some(DEPTH)).secondary(|commands| {
            commands.push("UI").raster(BLENDED);
            for work in meshes(ui, [(24, 46_000), (2, 25_000), (420, 14_000), (96, 6_000), (1_100, 19_000), (2, 1_024)])
            {
                commands.scissor(SCREEN).run(work);
            }
            commands.pop();
        });
        commands.barrier_with(1, AFTER_COLOR, &[(layout::DCC_DECOMPRESS, None)]);
    });
}

impl Frame {
    /// The frame of `demo.rgp`: a deferred renderer with a few mistakes planted in it.
    pub fn demo() -> Self {
        const DEPTH_READY: u32 = 1;
        const OCCLUSION_READY: u32 = 2;
        let mut frame = handheld();
        frame.noise = 0.08;
        frame.counter_interval = Some(8192);
        depth_passes(frame.present().cpu_gap(30_000));
        async_passes(frame.signal(Queue::Graphics, DEPTH_READY).cpu_gap(150_000).wait(Queue::Compute, DEPTH_READY));
        g_buffer(frame.signal(Queue::Compute, OCCLUSION_READY).cpu_gap(90_000));
        shading(frame.cpu_gap(605_000).wait(Queue::Graphics, OCCLUSION_READY));
        post_processing(frame.cpu_gap(260_000));
        frame.cpu_gap(40_000).present();
        frame
    }

    /// One run of the small frame in `runs`. Once `changed`, its lighting needs 104 VGPRs instead of 48, and it has a
    /// new pass.
    pub fn repeat(changed: bool, run: u64) -> Self {
        let mut frame = handheld();
        // AMD's driver states the registers that a shader uses; Mesa rounds them up.
        frame.driver = Driver::Pal;
        frame.seed = 2 * run + u64::from(changed);
        frame.noise = 0.004;
        frame.counter_interval = Some(16384);
        let opaque = graphics(&mut frame, "opaque", vertex(8), Some(shader(textured(2, 6000), Export)));
        let body = [Sample(2500), Wait, Valu(6), Load(7000), Wait, Transcendental, Valu(6)];
        let light = compute(&mut frame, "deferred_lighting", tiled(body).vgprs(if changed { 104 } else { 48 }));
        let bloom = compute(&mut frame, "bloom", tiled(textured(1, 6000)));
        let sharpen = changed.then(|| compute(&mut frame, "sharpen", tiled([Sample(3000), Wait, Valu(5)])));
        frame.present().submit(Queue::Graphics, |commands| {
            label(commands, "G-buffer", meshes(opaque, [(4_000, 32_000), (1_500, 14_000)]));
            commands.barrier_with(RENDER_PASS, AFTER_COLOR, &[]);
            commands.push("Lighting").dispatch(light, [56, 32, 1]).barrier(AFTER_COMPUTE).pop();
            commands.push("Post").push("Bloom").dispatch(bloom, [28, 16, 1]).pop();
            if let Some(sharpen) = sharpen {
                label(commands.barrier(AFTER_COMPUTE), "Sharpen", [Work::dispatch(sharpen, [28, 16, 1])]);
            }
            commands.pop();
        });
        frame.present();
        frame
    }
}
