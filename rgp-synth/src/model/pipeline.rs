//! Shaders and pipelines, as described and as compiled.

use super::program::{Counter, Effect, Instruction, Op, Program};
use super::rng::Rng;
use crate::{Abi, CodeObject, Driver, Function, Gfx, Resources, Stage};

/// A program with what it needs.
#[derive(Clone, Debug)]
pub struct Shader {
    ops: Vec<Op>,
    resources: Resources,
    hit_rates: [f64; 2],
}

impl Shader {
    /// A shader with the default [`Resources`]: wave64, 24 VGPRs, workgroups of 64.
    pub fn new(ops: impl Into<Vec<Op>>) -> Self {
        Self { ops: ops.into(), resources: Resources::default(), hit_rates: [0.8, 0.7] }
    }

    /// Sets the vector registers.
    pub fn vgprs(mut self, vgprs: u32) -> Self {
        self.resources.vgprs = vgprs;
        self
    }

    /// Sets the bytes of LDS per workgroup.
    pub fn lds(mut self, bytes: u32) -> Self {
        self.resources.lds_bytes = bytes;
        self
    }

    /// Sets the bytes of scratch per thread.
    pub fn scratch(mut self, bytes: u32) -> Self {
        self.resources.scratch_bytes = bytes;
        self
    }

    /// Sets the threads per workgroup.
    pub fn workgroup(mut self, threads: [u32; 3]) -> Self {
        self.resources.workgroup = threads;
        self
    }

    /// Runs as wave32, except on gfx9.
    pub fn wave32(mut self) -> Self {
        self.resources.wave_size = 32;
        self
    }

    /// Sets the shares of its requests that L0 and L2 answer, for the counters.
    pub fn hit_rates(mut self, l0: f64, l2: f64) -> Self {
        self.hit_rates = [l0, l2];
        self
    }
}

/// Named shaders that are bound together. The hash follows from the name and the code.
#[derive(Clone, Debug)]
pub struct Pipeline {
    name: String,
    shaders: Vec<(Stage, Shader)>,
}

impl Pipeline {
    /// A compute pipeline.
    pub fn compute(name: &str, shader: Shader) -> Self {
        Self { name: name.into(), shaders: vec![(Stage::Cs, shader)] }
    }

    /// A graphics pipeline. Its `vertex` (or mesh) shader runs as GS, or as VS on gfx9.
    pub fn graphics(name: &str, vertex: Shader, pixel: Option<Shader>) -> Self {
        let shaders = [(Stage::Gs, vertex)].into_iter().chain(pixel.map(|pixel| (Stage::Ps, pixel))).collect();
        Self { name: name.into(), shaders }
    }

    /// Puts a hull shader in front.
    pub fn tessellated(mut self, hull: Shader) -> Self {
        self.shaders.insert(0, (Stage::Hs, hull));
        self
    }

    /// Appends the shaders to `compiled`, upstream first, and gives the code object.
    pub(super) fn compile(&self, gfx: Gfx, driver: Driver, index: usize, compiled: &mut Vec<Compiled>) -> CodeObject {
        let first = compiled.len();
        compiled.extend(self.shaders.iter().map(|(stage, shader)| Compiled::new(gfx, index, *stage, shader)));
        let functions: Vec<_> = compiled[first..]
            .iter()
            .map(|it| Function {
                name: String::new(),
                stage: it.stage,
                code: it.program.code.clone(),
                resources: it.resources,
            })
            .collect();
        let words = self.name.bytes().map(u32::from).chain(functions.iter().flat_map(|function| function.code.clone()));
        let hash = words.fold(0, |hash, word| Rng(hash ^ u64::from(word)).next());
        let abi = if driver == Driver::Radv { Abi::Mesa } else { Abi::Pal };
        let object = CodeObject::new(abi, gfx, hash, 0x8000_0000_0000 + ((index as u64) << 20), &functions);
        for (shader, &entry) in compiled[first..].iter_mut().zip(&object.entries) {
            shader.entry = entry;
        }
        CodeObject { name: self.name.clone(), ..object }
    }
}

/// Memory instructions per clock of a wave's life.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Traffic {
    pub(super) reads: f64,
    pub(super) writes: f64,
    pub(super) lds: f64,
}

#[derive(Debug)]
pub(super) struct Compiled {
    pub(super) pipeline: usize,
    pub(super) stage: Stage,
    pub(super) entry: u64,
    pub(super) resources: Resources,
    pub(super) program: Program,
    /// The mean life of a wave.
    pub(super) clocks: f64,
    pub(super) traffic: Traffic,
    pub(super) hit_rates: [f64; 2],
}

impl Compiled {
    fn new(gfx: Gfx, pipeline: usize, mut stage: Stage, shader: &Shader) -> Self {
        const WALKS: u32 = 16;
        let mut resources = shader.resources;
        if gfx == Gfx::Gfx9 {
            resources.wave_size = 64;
            stage = if stage == Stage::Gs { Stage::Vs } else { stage };
        }
        let program = Program::assemble(gfx, stage, resources.vgprs, &shader.ops);
        let mut rng = Rng(0);
        let mut sum = Traffic::default();
        let mut count = |instruction: &Instruction| match instruction.effect {
            Effect::Fetch(Counter::Load | Counter::Sample, _) => sum.reads += 1.0,
            Effect::Fetch(Counter::Lds, _) => sum.lds += 1.0,
            Effect::Store => sum.writes += 1.0,
            _ => {}
        };
        let total = (0..WALKS).map(|_| program.walk(1.0, &mut rng, &mut count, |_, _| {})).sum::<u64>() as f64;
        // A pixel wave's colours reach memory too.
        let writes = sum.writes + if stage == Stage::Ps { f64::from(WALKS) } else { 0.0 };
        let traffic = Traffic { reads: sum.reads / total, writes: writes / total, lds: sum.lds / total };
        let clocks = total / f64::from(WALKS);
        let hit_rates = shader.hit_rates;
        Self { pipeline, stage, entry: 0, resources, program, clocks, traffic, hit_rates }
    }

    /// The address as the two program registers hold it.
    pub(super) fn entry_registers(&self) -> [u32; 2] {
        [(self.entry >> 8) as u32, (self.entry >> 40) as u32]
    }

    /// Compute state, by offset from 0x2E00.
    pub(super) fn compute_state(&self, gfx: Gfx) -> [(u8, u32); 7] {
        let Resources { workgroup: [x, y, z], lds_bytes, scratch_bytes, .. } = self.resources;
        let rsrc2 = u32::from(scratch_bytes > 0) | lds_bytes.div_ceil(512) << 15;
        let [low, high] = self.entry_registers();
        [
            (0x07, x),
            (0x08, y),
            (0x09, z),
            (0x0C, low),
            (0x0D, high),
            (0x12, self.resources.rsrc1(gfx, Stage::Cs)),
            (0x13, rsrc2),
        ]
    }

    pub(super) fn initiator(&self) -> u32 {
        1 | u32::from(self.resources.wave_size == 32) << 15
    }
}
