"""Fields, and the layouts that they make up. An instruction is one integer, with its first dword in the low bits."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import product


class Probe(Enum):
    """How to find out what a field does for an opcode."""

    REGISTER = auto()  # It may name a register or a constant.
    BITS = auto()  # Each bit may be fixed, ignored, a sign, or a part of a modifier or number.
    WHOLE = auto()  # Its values are tried as a whole.
    NEVER = auto()


def positions(ranges: str) -> tuple[int, ...]:
    """`60:59+14` is bits 59, 60 and 14, from the least significant."""
    result: list[int] = []
    for part in ranges.split("+"):
        high, _, low = part.partition(":")
        result += range(int(low or high), int(high) + 1)
    return tuple(result)


def runs(numbers: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    result: list[tuple[int, int]] = []
    for number in numbers:
        if result and result[-1][1] + 1 == number:
            result[-1] = (result[-1][0], number)
        else:
            result.append((number, number))
    return result


def bit_range(low: int, high: int) -> str:
    return str(low) if low == high else f"{high}:{low}"


@dataclass(frozen=True)
class Field:
    name: str
    bits: tuple[int, ...]
    probe: Probe = Probe.BITS
    # An opcode decodes only with operands that suit it. These values are tried in turn.
    starts: tuple[int, ...] = (0,)
    # The values that tell one use of a WHOLE field from another.
    samples: tuple[int, ...] = (1,)
    # LLVM crashes on the reserved values from this one on.
    limit: int | None = None

    @cached_property
    def mask(self) -> int:
        return sum(1 << bit for bit in self.bits)

    @cached_property
    def is_contiguous(self) -> bool:
        return len(runs(self.bits)) == 1

    def values(self) -> range:
        return range(self.limit or 1 << len(self.bits))

    def get(self, instruction: int) -> int:
        return sum((instruction >> bit & 1) << index for index, bit in enumerate(self.bits))

    def put(self, instruction: int, value: int) -> int:
        if self.is_contiguous:
            return instruction & ~self.mask | value << self.bits[0] & self.mask
        return instruction & ~self.mask | sum((value >> index & 1) << bit for index, bit in enumerate(self.bits))

    def part(self, bits: Sequence[int]) -> "Field":
        """The field of some of its bits, named as the table names it."""
        indices = [index for index, bit in enumerate(self.bits) if bit in bits]
        if len(indices) == len(self.bits):
            return self
        name = "+".join(f"{self.name}[{bit_range(*run)}]" for run in runs(indices))
        return Field(name, tuple(self.bits[index] for index in indices))


def joined(parts: Sequence[Field]) -> Field:
    if len(parts) == 1:
        return parts[0]
    return Field("+".join(part.name for part in parts), tuple(bit for part in parts for bit in part.bits))


@dataclass(frozen=True)
class Layout:
    """The fields of an encoding, or of one of its variants. Modifiers are printed in the order of their fields."""

    encoding: str
    fixed_bits: int
    opcode: Field
    dwords: int
    fields: Sequence[Field]
    # The values that choose this variant, by the name of the field.
    pins: Mapping[str, int] = field(default_factory=dict)
    # Patterns for the mnemonics that have this layout, and for those that have another.
    only: str = ""
    unless: str = "^$"
    # A source operand can be a literal, in the dword that follows.
    has_literal: bool = False

    def __getitem__(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    def __contains__(self, name: str) -> bool:
        return any(field.name == name for field in self.fields)

    def suits(self, mnemonic: str) -> bool:
        return bool(re.search(self.only, mnemonic)) and not re.search(self.unless, mnemonic)

    @cached_property
    def pinned_mask(self) -> int:
        return sum(self[name].mask for name in self.pins)

    @cached_property
    def operand_starts(self) -> list[int]:
        choices = [[self.pins[field.name]] if field.name in self.pins else field.starts for field in self.fields]
        placed = [[field.put(0, value) for value in values] for field, values in zip(self.fields, choices, strict=True)]
        return [sum(chosen) for chosen in product(*placed)]

    def starts(self, opcode: int) -> Iterator[int]:
        """Instructions with this opcode, of which one should be valid if the opcode exists."""
        bare = self.opcode.put(self.fixed_bits, opcode)
        return (bare | operands for operands in self.operand_starts)

    def heading(self) -> str:
        def ranges(field: Field) -> str:
            return "+".join(bit_range(*run) for run in runs(field.bits))

        return " ".join(["layout", self.encoding, *(f"{field.name}={ranges(field)}" for field in self.fields)])


def register(name: str, ranges: str, *starts: int) -> Field:
    return Field(name, positions(ranges), Probe.REGISTER, starts or (0,))


def source(name: str, low: int) -> Field:
    """Nine bits for a scalar, a constant or, from 256, a vector register."""
    return register(name, f"{low + 8}:{low}", 256, 0)


def bits(name: str, ranges: str, *starts: int) -> Field:
    return Field(name, positions(ranges), starts=starts or (0,))


def flags(**places: int) -> list[Field]:
    return [Field(name, (bit,)) for name, bit in places.items()]


def whole(
    name: str, ranges: str, samples: tuple[int, ...] = (1,), limit: int | None = None, starts: tuple[int, ...] = (0,)
) -> Field:
    return Field(name, positions(ranges), Probe.WHOLE, starts, samples, limit)


def unprobed(name: str, ranges: str) -> Field:
    return Field(name, positions(ranges), Probe.NEVER)


def layout(
    encoding: str, prefix: str, opcode: Field, dwords: int, fields: Sequence[Field], has_literal: bool = False
) -> Layout:
    """`prefix` is the binary digits that the first dword begins with. Bits without a field make up `spare`."""
    taken = {*range(32 - len(prefix), 32), *opcode.bits, *(bit for field in fields for bit in field.bits)}
    spare = tuple(bit for bit in range(32 * dwords) if bit not in taken)
    if spare:
        fields = [*fields, Field("spare", spare)]
    return Layout(encoding, int(prefix.ljust(32, "0"), 2), opcode, dwords, fields, has_literal=has_literal)


def opcode(ranges: str, limit: int | None = None) -> Field:
    return Field("opcode", positions(ranges), limit=limit)
