//! The symbols and the metadata note of an AMDGPU ELF file.

use std::collections::HashSet;

use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, NoteIterator, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SectionIndex};

use super::{Abi, Target};

pub(super) type ElfHeader = FileHeader64<LE>;

const OS_ABI_HSA: u8 = 64;
const NOTE_METADATA: u32 = 32;
/// The kernel symbol of code object version 2. It points at a header that the code follows.
const SYMBOL_OLD_KERNEL: u8 = 10;
const OLD_KERNEL_HEADER_BYTES: u64 = 256;
/// Real files have one or two.
const MAX_NOTE_SECTIONS: usize = 8;
/// Symbols can share their names and their code. Together they may claim this many times the size of the file,
/// which keeps the work of reading, hashing and decoding them proportional to it.
const MAX_OVERLAP: usize = 8;

#[derive(Debug, thiserror::Error)]
pub(super) enum ElfError {
    #[error("{0}")]
    Malformed(#[from] object::Error),
    #[error("it is an archive of several ELF files")]
    Archive,
    #[error("it is not code for an AMD GPU")]
    Foreign,
    #[error("a function lies outside its section")]
    Outside,
    #[error("its symbols overlap more than {MAX_OVERLAP} times over")]
    Overlap,
}

pub(super) struct Elf<'a> {
    pub abi: Abi,
    /// `EF_AMDGPU_MACH`: the low byte of the header's flags. The others are features such as XNACK.
    pub machine: u8,
    pub target: Option<Target>,
    /// The MessagePack payload of the note named `AMDGPU`.
    pub metadata: Option<&'a [u8]>,
    /// In order of position.
    pub functions: Vec<FunctionSymbol<'a>>,
    /// The functions that have a kernel descriptor, which is a symbol of their name and `.kd`.
    pub kernels: HashSet<&'a [u8]>,
}

pub(super) struct FunctionSymbol<'a> {
    pub name: &'a [u8],
    /// Bytes from the load address.
    pub position: u64,
    pub code: &'a [u8],
}

impl<'a> Elf<'a> {
    pub(super) fn parse(file: &'a [u8]) -> Result<Self, ElfError> {
        if file.starts_with(b"!<arch>\n") {
            return Err(ElfError::Archive);
        }
        let header = ElfHeader::parse(file)?;
        if !header.is_little_endian() || header.e_machine(LE) != elf::EM_AMDGPU {
            return Err(ElfError::Foreign);
        }
        let sections = header.sections(LE, file)?;
        let abi = if header.e_ident.os_abi.0 == OS_ABI_HSA {
            Abi::Hsa
        } else if starts_like_mesa(&sections) {
            Abi::Mesa
        } else {
            Abi::Pal
        };
        let machine = header.e_flags(LE).0 as u8;
        let mut elf = Self {
            abi,
            machine,
            target: Target::of_machine(machine),
            metadata: metadata_note(file, &sections),
            functions: Vec::new(),
            kernels: HashSet::new(),
        };
        elf.read_symbols(file, &sections, header.e_type(LE) == elf::ET_REL)?;
        Ok(elf)
    }

    fn read_symbols(
        &mut self,
        file: &'a [u8],
        sections: &SectionTable<'a, ElfHeader>,
        packed: bool,
    ) -> Result<(), ElfError> {
        let mut symbols = sections.symbols(LE, file, elf::SHT_SYMTAB)?;
        if symbols.is_empty() {
            symbols = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
        }
        let mut allowance = file.len().saturating_mul(MAX_OVERLAP);
        let mut claim = |bytes: &[u8]| {
            allowance = allowance.checked_sub(bytes.len()).ok_or(ElfError::Overlap)?;
            Ok::<_, ElfError>(())
        };
        let starts = section_positions(sections, packed);
        let mut sizeless = HashSet::new();
        for (index, symbol) in symbols.enumerate() {
            let Some(section) = symbols.symbol_section(LE, symbol, index)? else { continue };
            let old_kernel = symbol.st_type().0 == SYMBOL_OLD_KERNEL;
            let name = symbols.symbol_name(LE, symbol)?;
            claim(name)?;
            if symbol.st_type() != elf::STT_FUNC && !old_kernel {
                self.kernels.extend(name.strip_suffix(b".kd"));
                continue;
            }
            let skip = if old_kernel { OLD_KERNEL_HEADER_BYTES } else { 0 };
            let (offset, code) = code_of(file, sections.section(section)?, symbol, packed, skip)?;
            let position = starts[section.0].wrapping_add(offset);
            if old_kernel {
                self.kernels.insert(name);
            }
            if symbol.st_size(LE) == 0 {
                sizeless.insert(position);
            }
            self.functions.push(FunctionSymbol { name, position, code });
        }
        self.functions.sort_by_key(|function| function.position);
        self.end_at_next_function(&sizeless);
        self.functions.iter().try_for_each(|function| claim(function.code))
    }

    /// Assembly without `.size` gives symbols of no size, which so far reach to the end of their section.
    fn end_at_next_function(&mut self, sizeless: &HashSet<u64>) {
        for index in 0..self.functions.len() {
            let FunctionSymbol { position, code, .. } = self.functions[index];
            let next = self.functions.partition_point(|function| function.position <= position);
            if let Some(next) = self.functions.get(next).filter(|_| sizeless.contains(&position)) {
                self.functions[index].code = &code[..(next.position - position).min(code.len() as u64) as usize];
            }
        }
    }
}

/// The target that a file's header names.
pub(crate) fn target_of(file: &[u8]) -> Option<Target> {
    Target::of_machine(ElfHeader::parse(file).ok()?.e_flags(LE).0 as u8)
}

/// Mesa composes a file in PAL's style, with its one string table first and `.text` second.
fn starts_like_mesa(sections: &SectionTable<'_, ElfHeader>) -> bool {
    let name = |index| sections.section_name(LE, sections.section(SectionIndex(index)).ok()?).ok();
    sections.len() == 5 && name(1) == Some(b".strtab") && name(2) == Some(b".text") && name(3) == Some(b".symtab")
}

fn metadata_note<'a>(file: &'a [u8], sections: &SectionTable<'a, ElfHeader>) -> Option<&'a [u8]> {
    let notes = sections.iter().filter(|section| section.sh_type(LE) == elf::SHT_NOTE).take(MAX_NOTE_SECTIONS);
    notes
        .filter_map(|section| NoteIterator::<ElfHeader>::new(LE, 4, section.data(LE, file).ok()?).ok())
        .flat_map(|notes| notes.map_while(Result::ok))
        .find(|note| note.name() == b"AMDGPU" && note.n_type(LE).0 == NOTE_METADATA)
        .map(|note| note.desc())
}

/// Where each section lies from the load address. PAL packs the loaded sections of its relocatable files in order.
pub(super) fn section_positions(sections: &SectionTable<'_, ElfHeader>, packed: bool) -> Vec<u64> {
    let mut end = 0_u64;
    let position = |section: &SectionHeader64<LE>| {
        if !packed {
            return section.sh_addr(LE);
        }
        let start = end.checked_next_multiple_of(section.sh_addralign(LE)).unwrap_or(end);
        if section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0 {
            end = start.saturating_add(section.sh_size(LE));
        }
        start
    };
    sections.iter().map(position).collect()
}

/// A function's offset in its section, and its code.
fn code_of<'a>(
    file: &'a [u8],
    section: &SectionHeader64<LE>,
    symbol: &Sym64<LE>,
    packed: bool,
    skip: u64,
) -> Result<(u64, &'a [u8]), ElfError> {
    let data = section.data(LE, file)?;
    let slice = || {
        let offset = symbol.st_value(LE).checked_sub(if packed { 0 } else { section.sh_addr(LE) })?;
        let rest = data.get(usize::try_from(offset).ok()?..)?;
        let size = usize::try_from(symbol.st_size(LE)).ok()?;
        let whole = if size == 0 { rest } else { rest.get(..size)? };
        Some((offset + skip, whole.get(skip as usize..)?))
    };
    slice().ok_or(ElfError::Outside)
}
