//! Code objects: the shaders in a capture's ELF files, and where they lay in GPU memory.
//!
//! PAL's, Mesa's and HSA's files all become a list of [`ShaderCode`]s. The loader events give them addresses, so that the
//! program address of a launch leads back to one.

mod address_map;
mod api_stage;
mod elf;
mod join;
mod lines;
mod loads;
mod metadata;
pub mod pipes;
mod ray_function;
mod resources;
mod shader;
mod target;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use self::address_map::{AddressMap, Placement};
pub use self::api_stage::ApiStages;
use self::elf::Elf;
pub(crate) use self::elf::target_of;
pub use self::join::{CodeJoiner, JoinedFileCode};
pub use self::lines::{SourceLine, SourceLines};
use self::loads::Load;
use self::metadata::{EntryPoint, Metadata};
pub use self::ray_function::{RayFunction, RayFunctionKind};
pub use self::resources::Resources;
pub(crate) use self::shader::demangle;
pub use self::shader::{ShaderCode, is_generic_name, short_name};
pub use self::target::Target;
use crate::Stage;
use crate::container::{Container, Correlation, LoaderEvent, Problem, Profile, StoredElf};
use crate::diagnostic::DiagnosticCode;

/// Program addresses have 48 bits. Drivers store them sign-extended.
const ADDRESS_MASK: u64 = (1 << 48) - 1;
/// Each load places every function of its object, so a small file could ask for very many.
const MAX_PLACEMENTS: usize = 1 << 21;

/// The conventions that a code object follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Abi {
    /// A pipeline of AMD's DirectX and Vulkan drivers.
    Pal,
    /// Mesa's imitation of PAL's files. Its target stands for a whole generation, not for the chip.
    Mesa,
    /// A module of HIP, OpenCL or tinygrad kernels.
    Hsa,
}

/// One ELF file of a capture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CodeObject {
    /// The file, perhaps with padding after it.
    pub elf: Bytes,
    /// The hash of its loader events, or its id in a rocprofv3 trace.
    pub hash: Option<u128>,
    /// What it was compiled for.
    pub target: Option<Target>,
    /// Its conventions; `None` if it could not be read.
    pub abi: Option<Abi>,
}

/// A place in a shader's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The index in [`Code::shaders`] or, from [`Code::find_function`], in [`Code::functions`].
    pub shader: usize,
    /// Bytes from its first instruction.
    pub offset: u32,
}

impl Location {
    /// The first instruction of a shader.
    pub const fn entry_of(shader: usize) -> Self {
        Self { shader, offset: 0 }
    }
}

/// All the machine code of a capture.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Code {
    /// The ELF files, in file order.
    pub objects: Vec<CodeObject>,
    /// The entry points, by object and then by address.
    pub shaders: Vec<ShaderCode>,
    /// The other functions, which shaders call, in the same order. Their stage is compute and their resources unknown.
    pub functions: Vec<ShaderCode>,
    /// What could not be read or paired, one entry for each kind.
    pub problems: Vec<Problem>,
    /// The chip as a code object names it, or else the profiler.
    chip: Option<Target>,
    first_target: Option<Target>,
    /// The first target that an object or the profiler names and that we do not know.
    unknown_target: Option<String>,
    /// One, unless the code was joined from several files.
    address_spaces: Vec<AddressSpace>,
}

/// Where one file's code lay.
#[derive(Clone, Debug)]
struct AddressSpace {
    shaders: AddressMap,
    functions: AddressMap,
}

/// When an address was in use, which decides between the loads at it. A bare CPU time converts into one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoadTime {
    /// 0, except in the code of a [`CodeJoiner`].
    pub address_space: usize,
    /// It chooses the last load before it that was not yet unloaded. Without it, the last load of all counts.
    pub cpu_time: Option<u64>,
}

impl From<Option<u64>> for LoadTime {
    fn from(cpu_time: Option<u64>) -> Self {
        Self { address_space: 0, cpu_time }
    }
}

impl Code {
    /// Reads a capture's code objects. What is unreadable is left out and named in [`problems`](Self::problems).
    ///
    /// `extra_loads` are the loads that rocprofv3 records among the tokens: see [`LoaderEvent::of_code_object`].
    pub fn read(profile: &Profile, extra_loads: &[LoaderEvent]) -> Self {
        let mut code = Self::of(&profile.elves, &[&profile.loads, extra_loads].concat(), &profile.correlations);
        if profile.container == Container::Att
            && let Some(name) = profile.gpu.as_ref().and_then(|gpu| gpu.target.as_deref())
        {
            let profiled = Target::named(name);
            code.chip = code.chip.or(profiled.filter(|target| !target.is_generic()));
            if profiled.is_none() {
                code.unknown_target = Some(name.to_owned());
            }
        }
        if let Some(name) = code.unknown_chip() {
            let message = format!(
                "the register file of {name} is not known, so the occupancy that a shader's resources allow is null; \
                 a later version of rgp may know it"
            );
            code.report(DiagnosticCode::UnknownTarget, message);
        }
        code
    }

    fn of(elves: &[StoredElf], events: &[LoaderEvent], correlations: &[Correlation]) -> Self {
        let mut code = Self::default();
        let mut bad_files = Vec::new();
        let mut bad_metadata = Vec::new();
        let mut stages = Vec::new();
        for (index, stored) in elves.iter().enumerate() {
            let mut object = CodeObject { elf: stored.bytes.clone(), hash: stored.hash, target: None, abi: None };
            match Elf::parse(&stored.bytes) {
                Ok(elf) => {
                    let metadata = match elf.metadata.map(|note| Metadata::parse(note, elf.abi, elf.target)) {
                        Some(Ok(metadata)) => metadata,
                        Some(Err(error)) => {
                            bad_metadata.push((index, error));
                            Metadata::default()
                        }
                        None => Metadata::default(),
                    };
                    object.hash = stored.hash.or(metadata.hash);
                    object.target = elf.target;
                    object.abi = Some(elf.abi);
                    // 0 names no target.
                    if elf.target.is_none() && elf.machine != 0 {
                        code.unknown_target.get_or_insert_with(|| format!("ELF machine {:#x}", elf.machine));
                    }
                    code.add_functions(&stored.bytes, &elf, &metadata, &mut stages);
                }
                Err(error) => bad_files.push((index, error)),
            }
            code.objects.push(object);
        }
        if let Some((first, cause)) = bad_files.first() {
            let count = bad_files.len();
            let message = format!("{count} of the code objects cannot be read, so their shaders are unknown");
            code.report(DiagnosticCode::BadCodeObject, format!("{message} (object {first}: {cause})"));
        }
        if let Some((first, cause)) = bad_metadata.first() {
            let count = bad_metadata.len();
            let message = format!("the metadata of {count} of the code objects cannot be read");
            code.report(DiagnosticCode::BadCodeMetadata, format!("{message} (object {first}: {cause})"));
        }

        let (loads, missing) = loads::pair(&mut code.objects, events);
        if missing > 0 {
            let message = format!("{missing} of the loaded code objects cannot be found in the capture");
            code.report(DiagnosticCode::UnpairedLoad, format!("{message}; work that ran them has no shader"));
        }
        let truthful = code.objects.iter().filter(|object| object.abi != Some(Abi::Mesa));
        code.chip = truthful.filter_map(|object| object.target).find(|target| !target.is_generic());
        code.first_target = code.objects.iter().find_map(|object| object.target);
        code.name_pipelines(correlations, &stages);
        code.place(&loads);
        code
    }

    /// Adds the next object's functions, and to `stages` the indices of the shaders that are stages of a pipeline.
    fn add_functions(&mut self, file: &Bytes, elf: &Elf<'_>, metadata: &Metadata, stages: &mut Vec<usize>) {
        let pipeline_name = metadata.name.as_deref().map(Arc::<str>::from);
        for function in &elf.functions {
            let entry = metadata.entries.get(function.name).copied().or_else(|| undescribed_entry(elf, function.name));
            let is_stage = entry.is_some_and(|entry| entry.is_stage);
            if is_stage {
                stages.push(self.shaders.len());
            }
            let list = if entry.is_some() { &mut self.shaders } else { &mut self.functions };
            list.push(ShaderCode {
                object: self.objects.len(),
                stage: entry.map_or(Stage::Cs, |entry| entry.stage),
                api_stages: entry.map(|entry| entry.api_stages).unwrap_or_default(),
                pipeline: None,
                address: None,
                code: file.slice_ref(function.code),
                resources: entry.map(|entry| entry.resources).unwrap_or_default(),
                ray_function: entry.and_then(|entry| entry.ray_function),
                position: function.position,
                symbol: String::from_utf8_lossy(function.name).into(),
                debug_name: pipeline_name.clone().filter(|_| is_stage),
                demangled: OnceLock::new(),
                code_hash: OnceLock::new(),
            });
        }
    }

    fn name_pipelines(&mut self, correlations: &[Correlation], stages: &[usize]) {
        // In reverse, so that the first record of a hash wins.
        let records = correlations.iter().rev();
        let by_internal: HashMap<_, _> = records.clone().map(|record| (record.internal_hash, record)).collect();
        let by_api: HashMap<_, _> = records.map(|record| (record.api_hash, record)).collect();
        let pipeline_of = |object: &CodeObject| {
            let hash = object.hash?;
            // For HIP and OpenCL, PAL records an internal hash that matches nothing; the API hash is the low half.
            let by_low_half = || by_api.get(&(hash as u64)).filter(|_| object.abi == Some(Abi::Hsa));
            let record = by_internal.get(&hash).or_else(by_low_half)?;
            Some((record.api_hash, record.name.as_deref().filter(|name| !name.is_empty()).map(Arc::<str>::from)))
        };
        let pipelines: Vec<_> = self.objects.iter().map(pipeline_of).collect();
        for shader in self.shaders.iter_mut().chain(&mut self.functions) {
            shader.pipeline = pipelines[shader.object].as_ref().map(|&(hash, _)| hash);
        }
        for &index in stages {
            let shader = &mut self.shaders[index];
            if let Some((_, Some(name))) = &pipelines[shader.object] {
                shader.debug_name = Some(name.clone());
            }
        }
    }

    fn place(&mut self, loads: &[Load]) {
        let shaders = placements(&mut self.shaders, loads);
        let functions = placements(&mut self.functions, loads);
        if shaders.is_none() || functions.is_none() {
            let message = format!("the loader events place more than {MAX_PLACEMENTS} functions");
            self.report(DiagnosticCode::TooManyLoads, format!("{message}, so work is not tied to its shaders"));
        }
        self.address_spaces = vec![AddressSpace {
            shaders: AddressMap::new(shaders.unwrap_or_default()),
            functions: AddressMap::new(functions.unwrap_or_default()),
        }];
    }

    fn report(&mut self, code: DiagnosticCode, message: String) {
        self.problems.push(Problem::new(code, message));
    }

    /// The shader that contains a program address.
    ///
    /// An address can be reused, so this takes the time of its use. No match is normal for a driver's internal shaders.
    pub fn find(&self, address: u64, time: impl Into<LoadTime>) -> Option<Location> {
        let time = time.into();
        locate(&self.address_spaces.get(time.address_space)?.shaders, address, time.cpu_time)
    }

    /// Like [`find`](Self::find) for an address of which only the low 40 bits are known, because the trace never
    /// shows the register with the rest. `None` if several shaders would fit.
    pub fn find_low(&self, address: u64, time: impl Into<LoadTime>) -> Option<Location> {
        let time = time.into();
        let high_parts = self.address_spaces.get(time.address_space)?.shaders.high_parts();
        let low = address & ((1 << 40) - 1);
        let mut matches = high_parts.iter().filter_map(|high| self.find(high | low, time));
        let first = matches.next()?;
        matches.all(|other| other == first).then_some(first)
    }

    /// Like [`find`](Self::find), among the [`functions`](Self::functions) that are not entry points.
    pub fn find_function(&self, address: u64, time: impl Into<LoadTime>) -> Option<Location> {
        let time = time.into();
        locate(&self.address_spaces.get(time.address_space)?.functions, address, time.cpu_time)
    }

    /// What the capture's code was compiled for: the chip where an object names it, otherwise the generic target
    /// or the chip that Mesa lets stand for the generation.
    pub fn target(&self) -> Option<Target> {
        self.chip.or(self.first_target)
    }

    /// The target, if it truly names the chip.
    pub fn chip(&self) -> Option<Target> {
        self.chip
    }

    /// The name of the capture's chip, or of its generation, if we lack its constants.
    pub(crate) fn unknown_chip(&self) -> Option<String> {
        match (self.chip(), &self.unknown_target) {
            (None, Some(name)) => Some(name.clone()),
            _ => self
                .target()
                .filter(|target| target.vgpr_file().is_none() && !target.is_generic())
                .map(|target| target.to_string()),
        }
    }
}

impl LoaderEvent {
    /// The load of the code object with this id, as a rocprofv3 trace announces it.
    pub fn of_code_object(id: u64, address: u64) -> Self {
        Self { unload: false, address, hash: id.into(), cpu_time: 0 }
    }
}

/// An entry point that the metadata does not list, known by its kernel descriptor or its conventional name.
fn undescribed_entry(elf: &Elf<'_>, symbol: &[u8]) -> Option<EntryPoint> {
    let stage = match elf.abi {
        Abi::Hsa => elf.kernels.contains(symbol).then_some(Stage::Cs),
        _ => Stage::ALL.iter().copied().find(|&stage| metadata::usual_symbol(stage).as_bytes() == symbol),
    };
    Some(EntryPoint::new(stage?, Resources::default(), elf.abi != Abi::Hsa))
}

/// Where the loads put `functions`, which get their last address; `None` if there are too many.
fn placements(functions: &mut [ShaderCode], loads: &[Load]) -> Option<Vec<Placement>> {
    let mut placements = Vec::new();
    for &load in loads {
        let first = functions.partition_point(|function| function.object < load.object);
        let end = functions.partition_point(|function| function.object <= load.object);
        if placements.len() + (end - first) > MAX_PLACEMENTS {
            return None;
        }
        for (function, shader) in (first..).zip(&mut functions[first..end]) {
            let start = load.address.wrapping_add(shader.position) & ADDRESS_MASK;
            shader.address = Some(start);
            placements.push(Placement { function, addresses: start..start + shader.code.len() as u64, load });
        }
    }
    Some(placements)
}

fn locate(map: &AddressMap, address: u64, cpu_time: Option<u64>) -> Option<Location> {
    let address = address & ADDRESS_MASK;
    let placement = map.find(address, cpu_time)?;
    Some(Location { shader: placement.function, offset: (address - placement.addresses.start).try_into().ok()? })
}
