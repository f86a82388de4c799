#!/usr/bin/env python3
"""Derive opcodes.txt and operands.txt in rgp-format/src/isa/ by probing LLVM's disassembler. It takes a few minutes.

Usage: scripts/derive-opcodes.py [LIBRARY]     (default libLLVM-22.so; older versions lack gfx950)
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from isa_tables.alu_layouts import alu_layouts
from isa_tables.fields import Layout
from isa_tables.forms import find_forms
from isa_tables.kinds import Definitions, number_ranges
from isa_tables.llvm import Disassembler
from isa_tables.memory_layouts import memory_layouts
from isa_tables.text import Line, Reader

FOLDER = Path(__file__).resolve().parent.parent / "rgp-format/src/isa"

# The letter of each instruction set (as in isa/mod.rs), its major version, and a chip that has it.
SETS = {
    "a": (8, "gfx803"),
    "b": (9, "gfx900"),
    "c": (9, "gfx908"),
    "d": (9, "gfx90a"),
    "e": (9, "gfx942"),
    "f": (9, "gfx950"),
    "g": (10, "gfx1012"),
    "h": (10, "gfx1030"),
    "i": (11, "gfx1100"),
    "j": (11, "gfx1151"),
    "k": (12, "gfx1201"),
    "l": (9, "gfx906"),
    "m": (8, "gfx810"),
    "n": (10, "gfx1013"),
}

OPCODES_HEADING = "# Written by scripts/derive-opcodes.py. Under each encoding: instruction sets, opcode, mnemonic."
OPERANDS_HEADING = "# Written by scripts/derive-opcodes.py. operands/table.rs describes the syntax."


class Tables:
    def __init__(self) -> None:
        self.definitions = Definitions()
        # Mnemonics by encoding and opcode, then by instruction set.
        self.mnemonics: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
        # Instruction sets by layout, then by form, then by opcode. A form has the number of its pinned bits first.
        self.forms: dict[str, dict[tuple[int, str], dict[int, str]]] = defaultdict(lambda: defaultdict(dict))

    def add_set(self, library: str, letter: str) -> None:
        major, chip = SETS[letter]
        # The samples that tell kinds apart do so only within one instruction set.
        self.definitions.by_samples.clear()
        modes = {letter: Disassembler(library, chip, wave64=False)}
        if major >= 10:
            modes[letter.upper()] = Disassembler(library, chip, wave64=True)
        for layout in (*alu_layouts(major), *memory_layouts(major)):
            for opcode in layout.opcode.values():
                self.add_opcode(letter, layout, opcode, modes)

    def add_opcode(self, letter: str, layout: Layout, opcode: int, modes: dict[str, Disassembler]) -> None:
        forms_of: dict[tuple[int, Line], list[str]] = {}
        for mode, disassembler in modes.items():
            reader = Reader(disassembler, layout)
            found = first_valid(reader, opcode)
            if found is None:
                continue
            base, line = found
            if self.mnemonics[layout.encoding, opcode].setdefault(letter, line.name) != line.name:
                continue
            # An instruction that reads the same in both wave sizes has the same forms.
            if found not in forms_of:
                forms_of[found] = list(find_forms(self.definitions, reader, base, layout.pinned_mask))
            for form in forms_of[found]:
                sets = self.forms[layout.heading()][layout.pinned_mask.bit_count(), form]
                sets[opcode] = sets.get(opcode, "") + mode

    def opcode_lines(self) -> Iterator[str]:
        heading = None
        for (encoding, opcode), by_set in sorted(self.mnemonics.items()):
            if encoding == "vopdx":
                continue
            if encoding != heading:
                yield (heading := encoding)
            for name in sorted(set(by_set.values())):
                yield f"{''.join(letter for letter in by_set if by_set[letter] == name)} {opcode} {name}"

    def operand_lines(self) -> Iterator[str]:
        yield from self.definitions.lines()
        for heading, forms in sorted(self.forms.items()):
            yield heading
            # The first form that fits is taken, so special cases go first.
            for (_, form), sets in sorted(forms.items(), key=lambda item: (-item[0][0], item[0][1])):
                yield form
                for letters in sorted(set(sets.values())):
                    yield f"  {letters} {number_ranges(sorted(opcode for opcode in sets if sets[opcode] == letters))}"


def first_valid(reader: Reader, opcode: int) -> tuple[int, Line] | None:
    """A valid instruction with this opcode and the reader's layout, if there is one."""
    for instruction in reader.layout.starts(opcode):
        line = reader.line(instruction)
        if line and line.dwords >= reader.layout.dwords:
            return (instruction, line) if reader.layout.suits(line.name) else None
    return None


def write(tables: Tables) -> None:
    (FOLDER / "opcodes.txt").write_text("\n".join([OPCODES_HEADING, *tables.opcode_lines(), ""]))
    (FOLDER / "operands.txt").write_text("\n".join([OPERANDS_HEADING, *tables.operand_lines(), ""]))


def main() -> None:
    library = sys.argv[1] if len(sys.argv) > 1 else "libLLVM-22.so"
    tables = Tables()
    for letter in SETS:
        tables.add_set(library, letter)
    write(tables)


if __name__ == "__main__":
    main()
