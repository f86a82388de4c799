//! The names of opcodes, from `opcodes.txt`. An instruction set's are read when it is first used.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Encoding, Isa};
use crate::Gfx;

const OPCODES: &str = include_str!("opcodes.txt");

/// For the name of each encoding, the mnemonics by opcode.
type Table = HashMap<&'static str, Vec<Option<&'static str>>>;

pub(super) fn mnemonic(isa: Isa, encoding: Encoding, opcode: u16) -> Option<&'static str> {
    static TABLES: [OnceLock<Table>; 12] = [const { OnceLock::new() }; 12];
    let letter = letter(isa);
    let table = TABLES[usize::from(letter - b'a')].get_or_init(|| read_table(letter));
    *table.get(encoding.name())?.get(usize::from(opcode))?
}

/// How `scripts/derive-opcodes.py` marks the rows of an instruction set.
fn letter(isa: Isa) -> u8 {
    match (isa.gfx, isa.chip) {
        (Gfx::Gfx8, _) => b'a',
        (Gfx::Gfx9, "gfx908") => b'c',
        (Gfx::Gfx9, "gfx90a") => b'd',
        (Gfx::Gfx9, "gfx942") => b'e',
        (Gfx::Gfx9, "gfx950") => b'f',
        (Gfx::Gfx9, "gfx904" | "gfx906") => b'l',
        (Gfx::Gfx9, _) => b'b',
        (Gfx::Gfx10_1, _) => b'g',
        (Gfx::Gfx10_3, _) => b'h',
        (Gfx::Gfx11, _) => b'i',
        (Gfx::Gfx11_5, _) => b'j',
        (Gfx::Gfx12, _) => b'k',
    }
}

fn read_table(letter: u8) -> Table {
    let mut table = Table::new();
    let mut encoding = "";
    for line in OPCODES.lines().filter(|line| !line.starts_with('#')) {
        let Some((letters, row)) = line.split_once(' ') else {
            encoding = line;
            continue;
        };
        if letters.as_bytes().contains(&letter)
            && let Some((opcode, name)) = row.split_once(' ')
            && let Ok(opcode) = opcode.parse()
        {
            // Opcodes rise within an encoding.
            let names = table.entry(encoding).or_default();
            names.resize(opcode, None);
            names.push(Some(name));
        }
    }
    table
}
