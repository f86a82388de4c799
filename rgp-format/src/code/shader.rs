//! One entry point, its name and its identity.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use cpp_demangle::{DemangleOptions, Symbol};

use super::{ApiStages, RayFunction, Resources};
use crate::Stage;

/// A short symbol can expand exponentially. One that grows past this keeps its mangled form.
const MAX_NAME_BYTES: usize = 64 << 10;

/// An entry point: a stage of a pipeline, a kernel or a ray tracing function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShaderCode {
    /// Its index in [`Code::objects`](super::Code::objects).
    pub object: usize,
    /// The hardware stage that runs it.
    pub stage: Stage,
    /// The API's stages that were compiled into it. Kernels and ray tracing functions have none.
    pub api_stages: ApiStages,
    /// The API hash of its pipeline; the first, if several share the code object.
    pub pipeline: Option<u64>,
    /// The 48-bit address of its first instruction, as last loaded.
    pub address: Option<u64>,
    /// Its machine code.
    pub code: Bytes,
    /// What the code object's metadata states.
    pub resources: Resources,
    /// Its part in a ray tracing pipeline.
    pub ray_function: Option<RayFunction>,
    /// Bytes from the object's load address.
    pub(super) position: u64,
    pub(super) symbol: Box<str>,
    pub(super) debug_name: Option<Arc<str>>,
    pub(super) demangled: OnceLock<Option<String>>,
    pub(super) code_hash: OnceLock<u64>,
}

impl ShaderCode {
    /// The debug name of its pipeline or, without one, its demangled symbol.
    pub fn name(&self) -> &str {
        let demangled = || self.demangled.get_or_init(|| demangle(&self.symbol)).as_deref();
        self.debug_name.as_deref().or_else(demangled).unwrap_or(&self.symbol)
    }

    /// Its [`name`](Self::name) made [short](short_name), unless that is a debug name.
    pub fn short_name(&self) -> String {
        self.debug_name.as_deref().map_or_else(|| short_name(self.name()), str::to_owned)
    }

    /// Its symbol as the ELF spells it.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The XXH3 hash of its machine code, the same for the same code in any capture.
    pub fn code_hash(&self) -> u64 {
        *self.code_hash.get_or_init(|| xxhash_rust::xxh3::xxh3_64(&self.code))
    }
}

/// Whether a name says nothing about its shader. Graphics drivers give every shader of a stage the same entry point,
/// such as `_amdgpu_ps_main` or `main`.
pub fn is_generic_name(name: &str) -> bool {
    name.is_empty() || name == "main" || name.starts_with("_amdgpu_")
}

/// A demangled name without its namespaces, template arguments, parameters and return type: what views show.
/// Any other name stays as it is.
///
/// ```
/// use rgp_format::code::short_name;
///
/// assert_eq!(short_name("void at::(anonymous namespace)::fill<4, float>(int, float*)"), "fill");
/// assert_eq!(short_name("Bloom (wide)"), "Bloom (wide)");
/// ```
pub fn short_name(name: &str) -> String {
    let plain = name.replace("(anonymous namespace)", "");
    let Some((path, rest)) = plain.find(['<', '(']).map(|at| plain.split_at(at)) else { return name.to_owned() };
    // A demangler gives a return type only for a template. Profilers give a kernel's `void` in any case.
    let is_signature = rest.contains(')') && (rest.starts_with('<') || !path.trim_start_matches("void ").contains(' '));
    let last = path.rsplit("::").next().unwrap_or_default().rsplit(' ').next().unwrap_or_default();
    if is_signature && !last.is_empty() { last.to_owned() } else { name.to_owned() }
}

/// `None` unless `symbol` is a mangled C++ name.
pub(crate) fn demangle(symbol: &str) -> Option<String> {
    // Without this test a kernel named `f` would be read as the type `float`.
    if !symbol.starts_with("_Z") || symbol.len() > MAX_NAME_BYTES {
        return None;
    }
    let mut name = BoundedString(String::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &DemangleOptions::new()).ok()?;
    Some(name.0)
}

struct BoundedString(String);

impl fmt::Write for BoundedString {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangled_names_are_demangled() {
        assert_eq!(demangle("_Z5saxpyIfEvPT_i").as_deref(), Some("void saxpy<float>(float*, int)"));
        assert_eq!(demangle("f"), None);
        assert_eq!(demangle("_Z"), None);
    }

    #[test]
    fn only_signatures_are_made_short() {
        for name in ["add(float*)", "void a::add(int) [clone .kd]", "unsigned int (anonymous namespace)::add<2>(int)"] {
            assert_eq!(short_name(name), "add");
        }
        for name in ["add", "Shadow pass", "Post::Bloom", "Blur (wide)", "Wide blur(2)", "depth < 0.5", "(none)", ""] {
            assert_eq!(short_name(name), name);
        }
    }

    #[test]
    fn a_name_that_doubles_with_each_parameter_stays_mangled() {
        let symbol = |parameters| {
            let pairs = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|last| format!("S_IS{last}_S{last}_E"));
            format!("_Z1f1pIiiE{}", pairs.take(parameters).collect::<String>())
        };
        assert_eq!(demangle(&symbol(1)).as_deref(), Some("f(p<int, int>, p<p<int, int>, p<int, int> >)"));
        assert_eq!(demangle(&symbol(36)), None);
    }
}
