//! DWARF line tables.

use crate::bytes::{Bytes, bytes};

const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const END_SEQUENCE: [u8; 3] = [0, 1, 1];

/// A `.debug_line` of version 4 for one file. `lines` has the line of each dword from `address`, and none is over 63.
pub(crate) fn line_table(address: u64, path: &str, lines: &[u32]) -> Bytes {
    // Instructions of 4 bytes, then the settings of special opcodes, which go unused, and the operands of the standard ones.
    let settings = bytes().raw([4, 1, 1, 0xFB, 14, 13]).raw([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1]);
    // No folders; one file, with neither folder, time nor size.
    let header = settings.raw([0]).raw(path).raw([0, 0, 0, 0]).raw([0]);
    let mut program = bytes().raw(SET_ADDRESS).u64s([address]);
    let mut previous = 1;
    for &line in lines {
        assert!(line < 64, "a step between lines is written in one byte");
        program = program.raw([ADVANCE_LINE, line.wrapping_sub(previous) as u8 & 0x7F, COPY, ADVANCE_PC, 1]);
        previous = line;
    }
    let unit = bytes().u16s([4]).u32s([header.size()]).raw(header).raw(program).raw(END_SEQUENCE);
    bytes().u32s([unit.size()]).raw(unit)
}
