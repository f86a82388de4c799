//! The data and the address of an image instruction, whose widths follow from several other fields.

use super::form::OperandBits;
use super::registers::Operand;
use super::table::Settings;
use crate::isa::{RegisterFile, RegisterSet};

const VECTOR_REGISTERS: u32 = 256;

pub(super) struct ImageFields {
    data: OperandBits,
    /// One for each register that the encoding can name.
    addresses: Vec<OperandBits>,
    channels: OperandBits,
    d16: OperandBits,
    tfe: OperandBits,
    dimension: OperandBits,
    a16: OperandBits,
}

impl ImageFields {
    /// `named` gives a field of the layout, or an empty one.
    pub(super) fn new(named: impl Fn(&str) -> OperandBits) -> Self {
        Self {
            data: named("vdata"),
            addresses: named("vaddr").0.chunks(8).map(|bits| OperandBits(bits.to_vec())).collect(),
            channels: named("dmask"),
            d16: named("d16"),
            tfe: named("tfe"),
            dimension: named("dim"),
            a16: named("a16"),
        }
    }
}

/// The widths of an address's parts. `*1.1.2` in the table is a list of three.
struct AddressShape {
    is_list: bool,
    widths: Vec<u32>,
}

impl AddressShape {
    fn read(text: &str) -> Option<Self> {
        let widths = text.trim_start_matches('*').split('.').map(|width| width.parse().ok()).collect::<Option<_>>()?;
        Some(Self { is_list: text.starts_with('*'), widths })
    }
}

/// The widths for an opcode. In the table, `-` stands where LLVM has no such instruction.
///
/// | Setting | Meaning |
/// |---|---|
/// | `data` | By `tfe`, then `d16`, then the number of channels |
/// | `address` | By `a16`, then `dim` |
/// | `default` | The two that LLVM prints where it has no such instruction, or the registers would be out of range |
/// | `acc` | The bit of `tfe` chooses accumulation registers |
/// | `align` | A range of registers must begin at a multiple of this |
pub(super) struct ImageKind {
    data: Vec<Option<u32>>,
    addresses: Vec<Option<AddressShape>>,
    default: Option<(u32, AddressShape)>,
    tfe_chooses_accumulators: bool,
    alignment: u32,
}

impl ImageKind {
    pub(super) fn read(settings: &Settings) -> Option<Self> {
        let default = match settings.get("default").and_then(|text| text.split_once(',')) {
            Some((data, address)) => Some((data.parse().ok()?, AddressShape::read(address)?)),
            None => None,
        };
        Some(Self {
            data: settings.get("data")?.split(',').map(|width| width.parse().ok()).collect(),
            addresses: settings.get("address")?.split(',').map(AddressShape::read).collect(),
            default,
            tfe_chooses_accumulators: settings.get("acc").is_some(),
            alignment: settings.number_or("align", 1)?,
        })
    }

    pub(super) fn operands(&self, fields: &ImageFields, instruction: &[u8]) -> Option<[Operand; 2]> {
        let read = |field: &OperandBits| field.read(instruction) as usize;
        let channels = read(&fields.channels).count_ones().max(1) as usize;
        let data = self.data.get(8 * read(&fields.tfe) + 4 * read(&fields.d16) + channels - 1)?;
        let address = self.addresses.get(8 * read(&fields.a16) + read(&fields.dimension))?;
        let (data, address) = match (data, address) {
            (Some(data), Some(address)) if self.can_widen(*data, address, fields, instruction) => (*data, address),
            _ => self.default.as_ref().map(|(data, address)| (*data, address))?,
        };
        self.with_widths(data, address, fields, instruction)
    }

    /// LLVM reads the default widths, and then changes them if the registers exist.
    fn can_widen(&self, data: u32, address: &AddressShape, fields: &ImageFields, instruction: &[u8]) -> bool {
        let Some((default_data, default_address)) = &self.default else { return true };
        let fits = |field: &OperandBits, width: u32, default: Option<&u32>| {
            let first = field.read(instruction);
            default == Some(&width) || (first + width <= VECTOR_REGISTERS && self.is_aligned(first, width))
        };
        let mut parts = fields.addresses.iter().zip(&address.widths).enumerate();
        fits(&fields.data, data, Some(default_data))
            && parts.all(|(index, (field, &width))| fits(field, width, default_address.widths.get(index)))
    }

    fn is_aligned(&self, first: u32, width: u32) -> bool {
        width == 1 || first.is_multiple_of(self.alignment)
    }

    fn with_widths(
        &self,
        data_width: u32,
        shape: &AddressShape,
        fields: &ImageFields,
        instruction: &[u8],
    ) -> Option<[Operand; 2]> {
        let range = |file, field: &OperandBits, width: u32| {
            let first = field.read(instruction);
            self.is_aligned(first, width).then(|| Operand::numbered(file, first, width))
        };
        let in_accumulators = self.tfe_chooses_accumulators && fields.tfe.read(instruction) == 1;
        let file = if in_accumulators { RegisterFile::Accumulator } else { RegisterFile::Vector };
        let data = range(file, &fields.data, data_width)?;

        let mut texts = Vec::new();
        let mut registers = RegisterSet::default();
        for (field, &width) in fields.addresses.iter().zip(&shape.widths) {
            let part = range(RegisterFile::Vector, field, width)?;
            texts.push(part.text);
            registers |= part.registers;
        }
        let text = if shape.is_list { format!("[{}]", texts.join(", ")) } else { texts.concat() };
        Some([data, Operand { text, registers, is_number: false }])
    }
}
