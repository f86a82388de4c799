//! rocprofv3's file names. The prefix is the process id or the user's choice, so they are read from the end.

/// `PREFIX_GPU_shader_engine_ENGINE_DISPATCH.att`, perhaps compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TraceName<'a> {
    /// With the folder, if the name has one.
    pub(super) prefix: &'a str,
    pub(super) gpu: &'a str,
    pub(super) engine: u32,
    pub(super) dispatch: u64,
}

impl<'a> TraceName<'a> {
    pub(super) fn parse(name: &'a str) -> Option<Self> {
        let (stem, extension) = strip_compression(name).rsplit_once('.')?;
        let (start, numbers) = stem.rsplit_once("_shader_engine_").filter(|_| extension.eq_ignore_ascii_case("att"))?;
        let (prefix, gpu) = start.rsplit_once('_').unwrap_or(("", start));
        let (engine, dispatch) = numbers.split_once('_')?;
        let engine = engine.parse().ok().filter(|&engine| engine < crate::container::limits::ENGINES)?;
        Some(Self { prefix, gpu, engine, dispatch: dispatch.parse().ok()? })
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

fn strip_compression(name: &str) -> &str {
    [".gz", ".zst", ".zip"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

pub(super) fn has_extension(name: &str, extension: &str) -> bool {
    strip_compression(name).rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
}
