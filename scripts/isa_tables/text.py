"""The parts of a line of disassembly."""

import re
from typing import NamedTuple

from .fields import Layout
from .llvm import Disassembler

SUFFIX = re.compile(r"(_e32|_e64)?(_dpp|_sdwa)?~?$")
TOKEN = re.compile(r"(?:[^ (\[]|\([^)]*\)|\[(?:[^\[\]]|\[[^\]]*\])*\])+")
NUMBERED = re.compile(r"([vas])(?:(\d+)|\[(\d+):(\d+)\])(\.[lh])?$")
REGISTER = re.compile(r"([vas]\d|[vas]\[|vcc|exec|m0|null|off$)")
IMAGES = ("image", "sample")


class Line(NamedTuple):
    mnemonic: str
    operands: tuple[str, ...]
    modifiers: tuple[str, ...]
    dwords: int

    @property
    def name(self) -> str:
        return SUFFIX.sub("", self.mnemonic)


class NumberedRegister(NamedTuple):
    file: str
    first: int
    width: int
    half: str


def numbered_register(text: str) -> NumberedRegister | None:
    match = NUMBERED.match(text)
    if not match:
        return None
    file, single, first, last, half = match.groups()
    return NumberedRegister(file, int(single or first), 1 if single else int(last) - int(first) + 1, half or "")


class Reader:
    """Reads instructions of one layout."""

    def __init__(self, disassembler: Disassembler, layout: Layout) -> None:
        self.disassembler = disassembler
        self.layout = layout

    def line(self, instruction: int) -> Line | None:
        """As `whole_line`, but without an image's data and address, which follow rules of their own."""
        line = self.whole_line(instruction)
        if line and self.layout.encoding in IMAGES:
            return line._replace(operands=line.operands[2:])
        return line

    def whole_line(self, instruction: int) -> Line | None:
        answer = self.disassembler.read(instruction)
        if answer is None:
            return None
        text, dwords = answer
        encoding = self.layout.encoding
        if encoding in ("vopdx", "vopd"):
            text = text.split(" :: ")[0 if encoding == "vopdx" else -1]
        mnemonic, _, rest = text.partition(" ")
        if rest.startswith(" "):
            # Some mnemonics have two spaces after them.
            mnemonic += "~"
        if encoding == "sopp" or mnemonic == "s_version":
            return Line(mnemonic, (), (rest,) if rest else (), dwords)
        tokens = TOKEN.findall(rest)
        leading = [tokens.pop(0)] if encoding == "export" else []
        count = sum(token.endswith(",") for token in tokens)
        if count or (tokens and (REGISTER.match(tokens[0]) or encoding == "sop1")):
            count += 1
        operands = tuple(token.removesuffix(",") for token in tokens[:count])
        return Line(mnemonic, operands, (*leading, *tokens[count:]), dwords)
