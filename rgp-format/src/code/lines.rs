//! Source files and lines, from the DWARF line tables of a code object compiled with `-g`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use byteorder::ByteOrder;
use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LineProgramHeader, LineRow, LittleEndian};
use object::LittleEndian as LE;
use object::elf::{ET_REL, Rela64, SHF_ALLOC, SHF_COMPRESSED};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym};

use super::elf::{ElfHeader, section_positions};
use super::{CodeObject, ShaderCode};

const RELOCATION_ABS64: u32 = 3;
const RELOCATION_ABS32: u32 = 6;
/// Many files can share one string. Past this many bytes of paths, further files have no lines.
const MAX_PATH_BYTES: usize = 64 << 20;
const MAX_NAME_BYTES: usize = 4096;

type Slice<'a> = EndianSlice<'a, LittleEndian>;

/// Where an instruction came from. For inlined code, the innermost place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine<'a> {
    /// The path as the compiler saw it.
    pub file: &'a str,
    /// From 1.
    pub line: u32,
}

/// The line tables of one code object.
#[derive(Clone, Debug, Default)]
pub struct SourceLines {
    files: Vec<String>,
    path_bytes: usize,
    /// In order of position.
    spans: Vec<LineSpan>,
}

#[derive(Clone, Debug)]
struct LineSpan {
    /// Bytes from the load address.
    positions: Range<u64>,
    file: usize,
    line: u32,
}

impl CodeObject {
    /// Reads its line tables, up to the first damage. Without tables, or with compressed ones, no code has a line.
    pub fn source_lines(&self) -> SourceLines {
        let mut lines = SourceLines::default();
        if let Some(sections) = DebugSections::read(&self.elf) {
            let mut offset = 0;
            while let Some(length) = lines.add_program(&sections, offset) {
                offset += length;
            }
        }
        lines.spans.sort_by_key(|span| span.positions.start);
        lines
    }
}

impl SourceLines {
    /// The source of the instruction at a byte offset in a shader, which must be of the same code object.
    pub fn at(&self, shader: &ShaderCode, offset: u32) -> Option<SourceLine<'_>> {
        let position = shader.position.checked_add(offset.into())?;
        let before = &self.spans[..self.spans.partition_point(|span| span.positions.start <= position)];
        let span = before.last().filter(|span| span.positions.contains(&position))?;
        Some(SourceLine { file: &self.files[span.file], line: span.line })
    }

    /// Runs the line program at `offset`, and gives its length.
    fn add_program(&mut self, sections: &DebugSections<'_>, offset: usize) -> Option<usize> {
        let table = DebugLine::new(&sections.line, LittleEndian);
        let program = table.program(DebugLineOffset(offset), 8, None, None).ok()?;
        let length = program.header().unit_length() + usize::from(program.header().format().initial_length_size());
        let mut files = HashMap::new();
        let mut previous: Option<LineRow> = None;
        let mut rows = program.rows();
        while let Some((header, &row)) = rows.next_row().ok()? {
            if let Some(from) = previous.filter(|from| from.address() < row.address())
                && let Some(line) = from.line().and_then(|line| line.get().try_into().ok())
            {
                let index = from.file_index();
                let file = *files.entry(index).or_insert_with(|| self.add_file(sections, header, index));
                if let Some(file) = file {
                    self.spans.push(LineSpan { positions: from.address()..row.address(), file, line });
                }
            }
            previous = if row.end_sequence() { None } else { Some(row) };
        }
        Some(length)
    }

    fn add_file(
        &mut self,
        sections: &DebugSections<'_>,
        header: &LineProgramHeader<Slice<'_>>,
        index: u64,
    ) -> Option<usize> {
        let file = header.file(index).filter(|_| self.path_bytes < MAX_PATH_BYTES)?;
        let name = sections.text(file.path_name())?;
        let absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        let path = match file.directory(header).and_then(|folder| sections.text(folder)) {
            Some(folder) if !absolute && !folder.is_empty() => format!("{}/{name}", folder.trim_end_matches('/')),
            _ => name.into_owned(),
        };
        self.path_bytes += path.len();
        self.files.push(path);
        Some(self.files.len() - 1)
    }
}

struct DebugSections<'a> {
    line: Cow<'a, [u8]>,
    line_strings: &'a [u8],
    strings: &'a [u8],
}

impl<'a> DebugSections<'a> {
    fn read(file: &'a [u8]) -> Option<Self> {
        let header = ElfHeader::parse(file).ok()?;
        let sections = header.sections(LE, file).ok()?;
        let data = |name: &[u8]| {
            let (_, section) = sections.section_by_name(LE, name)?;
            section.data(LE, file).ok().filter(|_| section.sh_flags(LE).0 & SHF_COMPRESSED.0 == 0)
        };
        let mut line = Cow::from(data(b".debug_line")?);
        if header.e_type(LE) == ET_REL {
            relocate(line.to_mut(), file, &sections)?;
        }
        let line_strings = data(b".debug_line_str").unwrap_or_default();
        let strings = data(b".debug_str").unwrap_or_default();
        Some(Self { line, line_strings, strings })
    }

    fn text<'b>(&'b self, value: AttributeValue<Slice<'b>>) -> Option<Cow<'b, str>> {
        let rest = match value {
            AttributeValue::String(text) => text.slice(),
            AttributeValue::DebugLineStrRef(offset) => self.line_strings.get(offset.0..)?,
            AttributeValue::DebugStrRef(offset) => self.strings.get(offset.0..)?,
            _ => return None,
        };
        rest[..rest.len().min(MAX_NAME_BYTES)].split(|&byte| byte == 0).next().map(String::from_utf8_lossy)
    }
}

/// In a relocatable file such as PAL's, the table's addresses and string offsets are still to be filled in.
fn relocate(line: &mut [u8], file: &[u8], sections: &SectionTable<'_, ElfHeader>) -> Option<()> {
    let named = |name: &[u8]| sections.section_by_name(LE, name).map(|(_, section)| section);
    let section = named(b".rel.debug_line").or(named(b".rela.debug_line"))?;
    // PAL keeps the addend in the place itself. A relocation that has its own finds 0 there.
    let relocations: Vec<Rela64<LE>> = match section.rel(LE, file).ok()? {
        Some((plain, _)) => plain.iter().map(|&relocation| relocation.into()).collect(),
        None => section.rela(LE, file).ok()??.0.to_vec(),
    };
    let symbols = sections.symbol_table_by_index(LE, file, section.link(LE)).ok()?;
    let positions = section_positions(sections, true);
    for relocation in relocations {
        let index = relocation.symbol(LE, false)?;
        let symbol = symbols.symbol(index).ok()?;
        let home = symbols.symbol_section(LE, symbol, index).ok()??;
        let loaded = sections.section(home).ok()?.sh_flags(LE).0 & SHF_ALLOC.0 != 0;
        let base = if loaded { positions[home.0] } else { 0 };
        let value = base.wrapping_add(symbol.st_value(LE)).wrapping_add_signed(relocation.r_addend(LE));
        let width = match relocation.r_type(LE, false).0 {
            RELOCATION_ABS64 => 8,
            RELOCATION_ABS32 => 4,
            _ => return None,
        };
        let place = line.get_mut(usize::try_from(relocation.r_offset(LE)).ok()?..)?.get_mut(..width)?;
        let value = value.wrapping_add(byteorder::LE::read_uint(place, width));
        place.copy_from_slice(&value.to_le_bytes()[..width]);
    }
    Some(())
}
