//! The chunks that hold shaders and say where they are.

use crate::container::Malformed;
use crate::container::parse::{Array, Field, at, record, split};
use crate::container::records::LoaderRecord;

/// The ELF files of a capture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CodeObjects<'a> {
    count: u32,
    records: &'a [u8],
    offset: u64,
}

impl<'a> CodeObjects<'a> {
    pub(super) fn read(bytes: &'a [u8], offset: u64) -> Option<Self> {
        Some(Self { count: at(bytes, 28)?, records: bytes.get(32..)?, offset })
    }

    /// How many the chunk claims to hold.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Each file, with up to three bytes of padding. An error is the last item.
    pub fn iter(&self) -> impl Iterator<Item = Result<&'a [u8], Malformed>> + use<'a> {
        let Self { count: mut left, mut records, offset } = *self;
        std::iter::from_fn(move || {
            left = left.checked_sub(1)?;
            let len = split(&mut records, 4_u32).and_then(|len| at::<u32>(len, 0));
            let elf = len.and_then(|len| split(&mut records, len));
            if elf.is_none() {
                left = 0;
            }
            Some(elf.ok_or(Malformed { what: "list of code objects", offset }))
        })
    }
}

record! {
    /// A shader of the ISA database. Its machine code follows these 64 bytes.
    pub struct IsaBlob {
        /// Its size, with the code.
        0 => size: u32,
        /// VGPRs used.
        4 => vgprs: u32,
        /// SGPRs used.
        8 => sgprs: u32,
        /// The low 16 bits of its bytes of LDS.
        12 => lds_bytes: u32,
        /// The API's hash.
        16 => api_hash: u128,
        /// The driver's hash.
        32 => driver_hash: u128,
        /// The low 16 bits of its bytes of scratch.
        48 => scratch_bytes: u32,
        /// 1 writes UAVs, 2 writes depth, 4 streams output.
        52 => flags: u32,
        /// The GPU address of its first instruction.
        56 => address: u64,
    }
}

/// The records of a chunk that states their size at 24 and their number at 28.
pub(super) fn table<'a, T: Field<'a>>(bytes: &'a [u8]) -> Option<Array<'a, T>> {
    Array::new(bytes.get(32..)?, at(bytes, 28)?, at(bytes, 24)?)
}

pub(super) fn loader_events(bytes: &[u8], version: (u16, u16)) -> Option<Vec<LoaderRecord>> {
    if version >= (1, 0) {
        return Some(table(bytes)?.iter().collect());
    }
    // Version 0.0 has records of 112 bytes, and its first form lacks the flags word before them.
    let start = if bytes.len() % 112 == 28 { 28 } else { 32 };
    let records = Array::<[u64; 14]>::new(bytes.get(start..)?, at(bytes, start - 4)?, 112)?;
    let event = |[kind, address, hash, .., cpu_time]: [u64; 14]| LoaderRecord {
        kind: kind as u32,
        address,
        hash: hash.into(),
        cpu_time,
    };
    Some(records.iter().map(event).collect())
}

/// Shaders, as AMD's drivers stored them until 2021.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IsaDatabase<'a> {
    /// One record for each shader.
    pub records: Vec<IsaRecord<'a>>,
}

/// A shader of the ISA database.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct IsaRecord<'a> {
    /// Its API stages: 1 compute, 2 vertex, 4 hull, 8 domain, 16 geometry, 32 pixel.
    pub stages: u8,
    /// Its resources and hashes.
    pub blob: IsaBlob,
    /// Its machine code.
    pub code: &'a [u8],
}

impl<'a> IsaDatabase<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = bytes.get(28..)?;
        let record = |_| {
            let size: u32 = at(rest, 4)?;
            let record = split(&mut rest, size)?;
            let blob: IsaBlob = at(record, 8)?;
            Some(IsaRecord { stages: at(record, 0)?, blob, code: record.get(8..)?.get(64..blob.size as usize)? })
        };
        Some(Self { records: (0..at::<u32>(bytes, 24)?).map(record).collect::<Option<_>>()? })
    }
}
