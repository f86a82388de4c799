//! The names of opcodes, from `opcodes.txt`. An instruction set's are read when it is first used.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Encoding, Isa};

const OPCODES: &str = include_str!("opcodes.txt");

/// For the name of each encoding, the mnemonics by opcode.
type MnemonicTable = HashMap<&'static str, Vec<Option<&'static str>>>;

pub(super) fn mnemonic(isa: Isa, encoding: Encoding, opcode: u16) -> Option<&'static str> {
    static TABLES: [OnceLock<MnemonicTable>; Isa::SETS] = [const { OnceLock::new() }; Isa::SETS];
    let table = TABLES[isa.set_index()].get_or_init(|| read_table(isa.letter));
    *table.get(encoding.name())?.get(usize::from(opcode))?
}

fn read_table(letter: u8) -> MnemonicTable {
    let mut table = MnemonicTable::new();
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
