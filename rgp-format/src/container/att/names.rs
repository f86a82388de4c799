//! The profilers' file names. They begin with a process id, a kernel or the user's choice, so they are read from the end.

use crate::container::{Producer, limits};

/// The name of a trace, perhaps compressed: rocprofv3's `PREFIX_GPU_shader_engine_ENGINE_DISPATCH.att`, or rocprofv2's
/// `KERNEL_vN_seENGINE.att`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TraceName<'a> {
    /// With the folder, if the name has one. For rocprofv2 it is only the folder.
    pub(super) prefix: &'a str,
    /// Empty for rocprofv2, whose handle of a GPU differs from one run to the next.
    pub(super) gpu: &'a str,
    pub(super) engine: u32,
    pub(super) dispatch: DispatchName<'a>,
}

/// What tells the dispatches of one folder apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DispatchName<'a> {
    /// rocprofv3 counts the dispatches of the process.
    Id(u64),
    /// rocprofv2 counts those of each kernel. `kernel` includes the folder.
    OfKernel { kernel: &'a str, number: u64 },
}

impl<'a> TraceName<'a> {
    pub(super) fn parse(name: &'a str) -> Option<Self> {
        let (stem, extension) = strip_compression(name).rsplit_once('.')?;
        if !extension.eq_ignore_ascii_case("att") {
            return None;
        }
        Self::of_rocprofv3(stem).or_else(|| Self::of_rocprofv2(stem)).filter(|name| name.engine < limits::ENGINES)
    }

    fn of_rocprofv3(stem: &'a str) -> Option<Self> {
        let (start, numbers) = stem.rsplit_once("_shader_engine_")?;
        let (prefix, gpu) = start.rsplit_once('_').unwrap_or(("", start));
        let (engine, dispatch) = numbers.split_once('_')?;
        Some(Self { prefix, gpu, engine: engine.parse().ok()?, dispatch: DispatchName::Id(dispatch.parse().ok()?) })
    }

    fn of_rocprofv2(stem: &'a str) -> Option<Self> {
        let (start, engine) = stem.rsplit_once("_se")?;
        let (kernel, number) = start.rsplit_once("_v")?;
        let dispatch = DispatchName::OfKernel { kernel, number: number.parse().ok()? };
        Some(Self { prefix: folder_of(kernel), gpu: "", engine: engine.parse().ok()?, dispatch })
    }

    pub(super) fn producer(&self) -> Producer {
        match self.dispatch {
            DispatchName::Id(_) => Producer::Rocprofv3,
            DispatchName::OfKernel { .. } => Producer::Rocprofv2,
        }
    }
}

/// `PREFIX_TARGET_code_object_id_ID.out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CodeName<'a> {
    pub(super) prefix: &'a str,
    pub(super) target: &'a str,
    pub(super) id: u64,
}

impl<'a> CodeName<'a> {
    pub(super) fn parse(name: &'a str) -> Option<Self> {
        let (start, id) = name.strip_suffix(".out")?.rsplit_once("_code_object_id_")?;
        let (prefix, target) = start.rsplit_once('_').unwrap_or(("", start));
        Some(Self { prefix, target, id: id.parse().ok()? })
    }
}

/// Whether a profiler writes files of this name to describe its traces.
pub(super) fn is_description(name: &str) -> bool {
    ["agent_info.csv", "kernel_trace.csv", "_kernel.txt"].iter().any(|ending| name.ends_with(ending))
}

/// The part of a name in an archive up to and including its last `/`.
pub(super) fn folder_of(name: &str) -> &str {
    name.rfind('/').map_or("", |slash| &name[..=slash])
}

fn strip_compression(name: &str) -> &str {
    [".gz", ".zst", ".zip"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

pub(super) fn has_extension(name: &str, extension: &str) -> bool {
    strip_compression(name).rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
}
