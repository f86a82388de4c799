//! Frames made to order, for property tests and benchmarks.

use super::rng::Rng;
use super::{Commands, Frame, Op, Pipeline, PipelineId, Shader, Work};
use crate::marker::{call, layout, sync};
use crate::{Driver, Gfx, Queue};

fn random_ops(rng: &mut Rng, depth: u32) -> Vec<Op> {
    let op = |rng: &mut Rng| match rng.below(if depth < 2 { 12 } else { 10 }) {
        0 | 1 => vec![Op::Valu(1 + rng.below(4))],
        2 => vec![Op::Salu(1), Op::Transcendental],
        3 => vec![Op::ScalarLoad, Op::Load(100 + rng.below(3000)), Op::Wait],
        4 => vec![Op::Sample(100 + rng.below(1000)), Op::Valu(1), Op::Wait],
        5 => vec![Op::LdsWrite, Op::Wait, Op::Barrier, Op::LdsRead, Op::Wait],
        6 => vec![Op::Spill, Op::Reload, Op::Wait],
        7 => vec![Op::Store],
        8 => vec![Op::Export],
        9 => vec![Op::TraceData(rng.next() as u32)],
        10 => vec![Op::Loop(1 + rng.below(3), random_ops(rng, depth + 1))],
        _ => vec![Op::Cold(random_ops(rng, depth + 1))],
    };
    (0..=rng.below(4)).flat_map(|_| op(rng)).collect()
}

fn random_shader(rng: &mut Rng) -> Shader {
    let shader = Shader::new(random_ops(rng, 0)).vgprs(rng.pick(&[24, 48, 72, 104, 128]));
    if rng.one_in(2) { shader.wave32() } else { shader }
}

struct Pipelines {
    compute: [PipelineId; 3],
    graphics: [PipelineId; 3],
}

fn random_work(rng: &mut Rng, pipelines: &Pipelines, queue: Queue) -> Work {
    let work = if queue == Queue::Compute || rng.one_in(3) {
        let work = Work::dispatch(rng.pick(&pipelines.compute), [rng.below(24), 1 + rng.below(3), 1]);
        rng.pick(&[work, work, work, work.call(call::DISPATCH_INDIRECT), work.internal(call::COPY_BUFFER)])
    } else {
        let vertices = rng.pick(&[0, 3, 6, 300, 900]);
        let pixels = rng.pick(&[0, 40, 2000, 9000]);
        let work = Work::draw(rng.pick(&pipelines.graphics), vertices, pixels).instances(1 + rng.below(2));
        let calls = [call::DRAW, call::DRAW_INDEXED, call::DRAW_INDIRECT, call::DRAW_MESH_TASKS];
        let plain = work.call(rng.pick(&calls));
        let multi = work.call(call::DRAW_INDEXED_INDIRECT).multi(3, rng.one_in(2));
        let special = [
            multi,
            plain.context_roll(),
            plain.coverage(0.4),
            work.internal(call::CLEAR_ATTACHMENTS),
            plain.predicated(),
        ];
        if rng.one_in(3) { rng.pick(&special) } else { plain }
    };
    if rng.one_in(8) { work.tail(2, 5.0) } else { work }
}

fn random_commands(rng: &mut Rng, pipelines: &Pipelines, queue: Queue, commands: &mut Commands, primary: bool) {
    for _ in 0..=rng.below(12) {
        let flags = rng.pick(&[sync::WAIT_ALL | sync::FLUSH_L2, sync::WAIT_CS | sync::INVALIDATE_L0, sync::WAIT_PS, 0]);
        match rng.below(16) {
            0..=2 => commands.push(rng.pick(&["Shadows", "Opaque", "Post", "Größe"])),
            3 | 4 => commands.pop(),
            5 | 6 => commands.barrier(flags),
            7 => {
                let work = Work::dispatch(rng.pick(&pipelines.compute), [4, 1, 1]);
                commands.barrier_with(2, flags, &[(layout::INIT_METADATA, None), (layout::DCC_DECOMPRESS, Some(work))])
            }
            8 if primary => commands.secondary(|inner| random_commands(rng, pipelines, queue, inner, false)),
            _ => commands.run(random_work(rng, pipelines, queue)),
        };
    }
}

impl Frame {
    /// A small frame of any RDNA generation with a bit of everything, traced without loss.
    pub fn random(seed: u64) -> Self {
        Self::random_on(Rng(seed).pick(&Gfx::RDNA), seed)
    }

    /// [`Self::random`] on a given generation.
    pub fn random_on(gfx: Gfx, seed: u64) -> Self {
        let rng = &mut Rng(seed.rotate_left(32) ^ 1);
        let mut frame = Self::new(gfx);
        frame.seed = seed;
        frame.noise = 0.05;
        frame.drift = rng.pick(&[0.0, 0.2]);
        frame.gpu.engines = 1 + rng.below(3) as u8;
        frame.gpu.units = 1 + rng.below(2) as u8;
        frame.gpu.clock_hz = rng.pick(&[1_200_000_000, 2_000_000_000, 2_650_000_000]);
        frame.driver = rng.pick(&[Driver::Radv, Driver::Pal]);
        frame.instruction_engines = rng.below(1 << frame.gpu.engines);
        frame.counter_interval = rng.one_in(2).then_some(4096);

        let compute = ["cull", "blur", "reduce"].map(|name| {
            let shader = random_shader(rng).workgroup([rng.pick(&[8, 25, 32]), rng.pick(&[1, 4, 8]), 1]);
            frame.pipeline(Pipeline::compute(name, shader.lds(rng.pick(&[0, 1024, 32768]))))
        });
        let graphics = [
            Pipeline::graphics("depth", random_shader(rng), None),
            Pipeline::graphics("opaque", random_shader(rng), Some(random_shader(rng))),
            Pipeline::graphics("terrain", random_shader(rng), Some(random_shader(rng))).tessellated(random_shader(rng)),
        ];
        let pipelines = Pipelines { compute, graphics: graphics.map(|pipeline| frame.pipeline(pipeline)) };
        for _ in 0..=rng.below(4) {
            let queue = rng.pick(&[Queue::Graphics, Queue::Graphics, Queue::Compute]);
            frame.submit(queue, |commands| random_commands(rng, &pipelines, queue, commands, true));
            frame.cpu_gap(rng.pick(&[0, 0, 3_000, 40_000]));
            if rng.one_in(3) {
                frame.present();
            }
        }
        frame
    }

    /// A gfx11 frame of exactly this many events and waves, without instruction tokens: labelled passes of 16 events,
    /// each made of draws, dispatches and a closing barrier.
    pub fn large(events: u32, waves: u64) -> Self {
        const PASS: u32 = 16;
        let mut frame = Self::new(Gfx::Gfx11);
        frame.gpu.engines = 4;
        frame.gpu.units = 4;
        frame.instruction_engines = 0;
        let shader = |latency| Shader::new([Op::Load(latency), Op::Wait, Op::Valu(20)]);
        let pipelines: Vec<_> = (1..=8)
            .map(|at| {
                let compute = frame.pipeline(Pipeline::compute(&format!("compute {at}"), shader(500 * at)));
                (
                    compute,
                    frame.pipeline(Pipeline::graphics(&format!("material {at}"), shader(400), Some(shader(300 * at)))),
                )
            })
            .collect();
        let works = u64::from(events - events / PASS);
        let mut done = 0;
        frame.submit(Queue::Graphics, |commands| {
            for event in 0..events {
                let pass = event / PASS;
                let position = event % PASS;
                if position == 0 {
                    commands.push(&format!("Pass {}", pass % 200));
                } else if position == PASS - 1 {
                    commands.barrier(sync::WAIT_ALL | sync::INVALIDATE_L0).pop();
                    continue;
                }
                let share = (waves * (done + 1) / works - waves * done / works) as u32;
                done += 1;
                let (compute, graphics) = pipelines[(event / 5) as usize % pipelines.len()];
                let vertex_waves = share.div_ceil(8);
                commands.run(match position {
                    0..10 => Work::draw(graphics, 64 * vertex_waves, 64 * (share - vertex_waves)),
                    _ => Work::dispatch(compute, [share, 1, 1]),
                });
            }
        });
        frame
    }
}
