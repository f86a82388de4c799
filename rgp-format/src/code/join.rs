//! The code of several files of one run, as one.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use bytes::Bytes;
use xxhash_rust::xxh3::Xxh3Default;

use super::address_map::AddressMap;
use super::{AddressSpace, Code, CodeObject, ShaderCode};

/// Joins the [`Code`] of files. It keeps one copy of each code object, and nothing of the files' own bytes.
///
/// Each file keeps its own addresses, since a driver reuses those of pipelines that were destroyed.
#[derive(Debug, Default)]
pub struct CodeJoiner {
    code: Code,
    /// By an object's digest, and how many earlier objects of its file had the same.
    objects: HashMap<(u128, usize), JoinedObject>,
    /// By digest.
    address_spaces: HashMap<u128, usize>,
}

/// Where the code of one file lies in the joined [`Code`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JoinedFileCode {
    /// For [`LoadTime::address_space`](super::LoadTime::address_space).
    pub address_space: usize,
    /// The index that each of its shaders has there.
    pub shaders: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct JoinedObject {
    first_shader: usize,
    first_function: usize,
}

impl CodeJoiner {
    /// Adds the code of the next file. Its problems are left out.
    pub fn add(&mut self, file: &Code) -> JoinedFileCode {
        let mut shaders = Vec::with_capacity(file.shaders.len());
        let mut functions = Vec::with_capacity(file.functions.len());
        let mut repeats = HashMap::new();
        for (index, object) in file.objects.iter().enumerate() {
            let own_shaders = &file.shaders[of_object(&file.shaders, index)];
            let own_functions = &file.functions[of_object(&file.functions, index)];
            let digest = digest(object, own_shaders, own_functions);
            let repeat = *repeats.entry(digest).and_modify(|count| *count += 1).or_insert(0);
            let add = || self.code.add_copy(object, own_shaders, own_functions);
            let joined = *self.objects.entry((digest, repeat)).or_insert_with(add);
            shaders.extend(joined.first_shader..joined.first_shader + own_shaders.len());
            functions.extend(joined.first_function..joined.first_function + own_functions.len());
        }
        for (shader, &index) in file.shaders.iter().zip(&shaders) {
            let joined = &mut self.code.shaders[index];
            joined.address = shader.address.or(joined.address);
        }
        self.code.chip = self.code.chip.or(file.chip);
        self.code.first_target = self.code.first_target.or(file.first_target);
        self.code.unknown_target = self.code.unknown_target.take().or_else(|| file.unknown_target.clone());
        let address_space = self.add_address_space(file, &shaders, &functions);
        JoinedFileCode { address_space, shaders }
    }

    /// Most files of a run list the same loads, so they share one map.
    fn add_address_space(&mut self, file: &Code, shaders: &[usize], functions: &[usize]) -> usize {
        let (shaders, functions) = match file.address_spaces.first() {
            Some(space) => (space.shaders.renumbered(shaders), space.functions.renumbered(functions)),
            None => Default::default(),
        };
        let mut hasher = Xxh3Default::new();
        for placements in [&shaders, &functions] {
            hasher.write_usize(placements.len());
            for placement in placements {
                let load = placement.load;
                (placement.function, &placement.addresses, load.loaded_at, load.unloaded_at).hash(&mut hasher);
            }
        }
        let spaces = &mut self.code.address_spaces;
        *self.address_spaces.entry(hasher.digest128()).or_insert_with(|| {
            spaces.push(AddressSpace { shaders: AddressMap::new(shaders), functions: AddressMap::new(functions) });
            spaces.len() - 1
        })
    }

    /// The code of all files.
    pub fn finish(self) -> Code {
        self.code
    }
}

impl Code {
    fn add_copy(&mut self, object: &CodeObject, shaders: &[ShaderCode], functions: &[ShaderCode]) -> JoinedObject {
        let joined = JoinedObject { first_shader: self.shaders.len(), first_function: self.functions.len() };
        let elf = Bytes::copy_from_slice(&object.elf);
        let index = self.objects.len();
        let copy = |shader: &ShaderCode| {
            // Empty code is no slice of its file.
            let code = if shader.code.is_empty() {
                Bytes::new()
            } else {
                let start = shader.code.as_ptr().addr() - object.elf.as_ptr().addr();
                elf.slice(start..start + shader.code.len())
            };
            ShaderCode { object: index, code, ..shader.clone() }
        };
        self.shaders.extend(shaders.iter().map(copy));
        self.functions.extend(functions.iter().map(copy));
        self.objects.push(CodeObject { elf, ..object.clone() });
        joined
    }
}

fn of_object(functions: &[ShaderCode], object: usize) -> Range<usize> {
    functions.partition_point(|one| one.object < object)..functions.partition_point(|one| one.object <= object)
}

/// Goes by what the object holds and not by its bytes, whose padding may be garbage.
fn digest(object: &CodeObject, shaders: &[ShaderCode], functions: &[ShaderCode]) -> u128 {
    let mut hasher = Xxh3Default::new();
    if shaders.is_empty() {
        hasher.update(&object.elf);
    }
    (shaders.len(), functions.len()).hash(&mut hasher);
    for shader in shaders.iter().chain(functions) {
        (shader.code_hash(), shader.position, shader.stage, shader.pipeline, shader.resources).hash(&mut hasher);
        (&shader.symbol, &shader.debug_name).hash(&mut hasher);
    }
    hasher.digest128()
}
