#!/usr/bin/env python3
"""Derive rgp-format/src/isa/opcodes.txt by asking LLVM's disassembler for the name of every opcode.

Usage: scripts/derive-opcodes.py [LLVM_MC]     (default llvm-mc-22; older versions lack gfx950)
"""

import re
import struct
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

OUTPUT = Path(__file__).resolve().parent.parent / "rgp-format/src/isa/opcodes.txt"

# The letter of each instruction set (as in isa/mnemonics.rs), its major version, and the chips that make it up.
SETS = {
    "a": (8, ["gfx803", "gfx810"]),
    "b": (9, ["gfx900"]),
    "c": (9, ["gfx908"]),
    "d": (9, ["gfx90a"]),
    "e": (9, ["gfx942"]),
    "f": (9, ["gfx950"]),
    "g": (10, ["gfx1012", "gfx1013"]),
    "h": (10, ["gfx1030"]),
    "i": (11, ["gfx1100"]),
    "j": (11, ["gfx1151"]),
    "k": (12, ["gfx1201"]),
    "l": (9, ["gfx906"]),
}

SEPARATOR = 0xBF807E57
SEPARATOR_TEXT = "s_nop 0x7e57"


@dataclass(frozen=True)
class Encoding:
    """An instruction is one integer here, with its first dword in the low bits."""

    name: str
    fixed_bits: int
    opcode_bits: Sequence[int]
    # An opcode decodes only with operands that suit it. These are tried in turn.
    operands: Sequence[int] = (0,)
    opcode_count: int | None = None

    def instructions(self) -> Iterator[tuple[int, int]]:
        for opcode in range(self.opcode_count or 1 << len(self.opcode_bits)):
            placed = sum((opcode >> index & 1) << bit for index, bit in enumerate(self.opcode_bits))
            for operands in self.operands:
                yield opcode, self.fixed_bits | placed | operands


def bits(high: int, low: int) -> list[int]:
    return list(range(low, high + 1))


def mixes(*fields: Sequence[int]) -> list[int]:
    """Every way to choose one value of each field."""
    result = [0]
    for values in fields:
        result = [chosen | value for chosen in result for value in values]
    return result


def alu_encodings(major: int) -> Iterator[Encoding]:
    yield Encoding("sop2", 0x2 << 30, bits(29, 23), opcode_count=0x60)
    yield Encoding("sopk", 0xB << 28, bits(27, 23), opcode_count=0x1D)
    yield Encoding("sop1", 0x17D << 23, bits(15, 8), [0, 0x7D, 0x80])
    yield Encoding("sopc", 0x17E << 23, bits(22, 16))
    yield Encoding("sopp", 0x17F << 23, bits(22, 16))
    yield Encoding("vop2", 0, bits(30, 25), [0x100, 0], opcode_count=0x3E)
    yield Encoding("vopc", 0x3E << 25, bits(24, 17), [0x100])
    yield Encoding("vop1", 0x3F << 25, bits(16, 9), [0x100, 0])

    v0 = [0x100 << 32, 0x100 << 41, 0x100 << 50]
    sources = [0, v0[0], v0[0] | v0[1], sum(v0)]
    packed = mixes(sources, [0, 1 << 14 | 3 << 59, 3 << 59])
    exec_as_result = [0, 0x7E]
    if major < 10:
        yield Encoding("vop3", 0x34 << 26, bits(25, 16), [*sources, v0[1], v0[1] | v0[2]], opcode_count=0x380)
        yield Encoding("vop3p", 0x1A7 << 23, bits(22, 16), packed)
        scale = 0xD3AC << 16 | v0[0] | v0[1]
        yield Encoding("vop3px", scale | (0x1A7 << 23 | 1 << 11 | sum(v0)) << 64, bits(86, 80))
        yield Encoding("vinterp", 0x35 << 26, bits(17, 16))
        return
    yield Encoding("vop3", 0x35 << 26, bits(25, 16), mixes([*sources, v0[1], v0[1] | v0[2]], exec_as_result))
    yield Encoding("vop3p", 0xCC << 24, bits(22, 16), packed)
    if major == 10:
        yield Encoding("vinterp", 0x32 << 26, bits(17, 16))
    else:
        yield Encoding("vinterp", 0xCD << 24, bits(22, 16), [sum(v0)])
        # The second half of a pair has all the opcodes. The first half is a move.
        yield Encoding("vopd", 0x32 << 26 | 8 << 22, bits(21, 17))


def memory_encodings(major: int) -> Iterator[Encoding]:
    yield Encoding("export", (0x31 if major < 10 else 0x3E) << 26, [])
    gds = 1 << (16 if major < 10 else 17)
    yield Encoding("lds", 0x36 << 26, bits(24, 17) if major < 10 else bits(25, 18), [0, gds])
    if major >= 11:
        yield Encoding("ldsdir", 0xCE << 24, bits(21, 20))
    spaces = ["flat", "scratch", "global"][: 1 if major == 8 else 3]
    dmasks = [1 << 8, 3 << 8, 15 << 8]
    if major == 12:
        null_offset = 0x7C << 57
        yield Encoding("smem", 0x3D << 26, bits(20, 13), [0, null_offset])
        for segment, space in enumerate(spaces):
            yield Encoding(space, 0xEC << 24 | segment << 24, bits(21, 14), mixes([0, 0x7C], [0, 1 << 52]))
        yield Encoding("buffer", 0x31 << 26, bits(21, 14), [0, 1 << 55])
        operands = mixes([mask << 14 for mask in dmasks], [0, 1 << 4])
        yield Encoding("image", 0x34 << 26, bits(21, 14), operands)
        yield Encoding("sample", 0x39 << 26, bits(21, 14), mixes(operands, [0, 6]))
        return
    yield Encoding("smem", (0x30 if major < 10 else 0x3D) << 26, bits(25, 18), [0, 1 << 17, 0x7D << 57, 0x7C << 57])
    no_base = [0, 0x7F << 48, 0x7D << 48, 0x7C << 48]
    for segment, space in enumerate(spaces):
        fixed = 0x37 << 26 | segment << (16 if major == 11 else 14)
        yield Encoding(space, fixed, bits(24, 18), mixes(no_base, [0, 1 << 14 if major == 11 else 1 << 16]))
    yield Encoding("buffer", 0x38 << 26, bits(24 if major < 10 else 25, 18), [0, 1 << 16, 1 << 14, 1 << 15])
    yield Encoding("tbuffer", 0x3A << 26, [*bits(18, 16), 53] if major == 10 else bits(18, 15))
    image_opcode = {10: [*bits(24, 18), 0], 11: bits(25, 18)}.get(major, bits(24, 18))
    unorm_r128 = 1 << 15 | 1 << (7 if major == 11 else 12)
    multisampled = 0 if major < 10 else 6 << (2 if major == 11 else 3)
    yield Encoding("image", 0x3C << 26, image_opcode, mixes(dmasks, [0, unorm_r128, multisampled]))


def disassemble(llvm_mc: str, chip: str, instructions: Sequence[int]) -> list[str | None]:
    """The text that each instruction begins with. Zeros pad it to the longest length."""

    def block(data: bytes) -> str:
        return "[" + " ".join(map(hex, data)) + "]\n"

    separator = block(struct.pack("<I", SEPARATOR))
    source = "".join(block(instruction.to_bytes(20, "little")) + separator for instruction in instructions)
    command = [llvm_mc, "--disassemble", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}"]
    result = subprocess.run(
        command, input=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, check=False
    )
    answers = result.stdout.replace("\t.text\n", "").split(SEPARATOR_TEXT)[:-1]
    if len(answers) != len(instructions):
        sys.exit(f"{llvm_mc} answered {len(answers)} of {len(instructions)} questions about {chip}; is it too old?")
    return [answer.strip().partition("\n")[0] or None for answer in answers]


def mnemonic(text: str) -> str:
    return re.sub(r"_e(32|64)$", "", text.rpartition(":: ")[2].split()[0])


def derive(llvm_mc: str, major: int, chips: Sequence[str]) -> dict[tuple[str, int], str]:
    encodings = [*alu_encodings(major), *memory_encodings(major)]
    questions = [(encoding.name, *asked) for encoding in encodings for asked in encoding.instructions()]
    names: dict[tuple[str, int], str] = {}
    for chip in chips:
        questions = [question for question in questions if question[:2] not in names]
        texts = disassemble(llvm_mc, chip, [instruction for _, _, instruction in questions])
        for (encoding, opcode, _), text in zip(questions, texts, strict=True):
            if text and (encoding != "vop3px" or text.startswith("v_mfma_scale")):
                names.setdefault((encoding, opcode), mnemonic(text))
    return names


def main() -> None:
    llvm_mc = sys.argv[1] if len(sys.argv) > 1 else "llvm-mc-22"
    sets_of: defaultdict[tuple[str, int, str], str] = defaultdict(str)
    for letter, (major, chips) in SETS.items():
        for (encoding, opcode), name in derive(llvm_mc, major, chips).items():
            sets_of[encoding, opcode, name] += letter
    lines = ["# Written by scripts/derive-opcodes.py. Under each encoding: instruction sets, opcode, mnemonic."]
    heading = None
    for (encoding, opcode, name), letters in sorted(sets_of.items()):
        if encoding != heading:
            lines.append(heading := encoding)
        lines.append(f"{letters} {opcode} {name}")
    OUTPUT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
