"""The form of an opcode: which fields are printed, where and how, and which are fixed.

It is found by changing one field of a valid instruction at a time, and seeing what changes in the text.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from .fields import Field, Probe, joined, runs
from .images import image_kind
from .kinds import (
    LITERAL,
    LITERALS,
    REGISTER_SAMPLES,
    Definitions,
    TextOf,
    enumerated_kind,
    number_kind,
    register_kind,
)
from .text import IMAGES, REGISTER, Line, Reader

# A field with more bits than this is a number, and its values are not all tried.
MAX_ENUMERATED_BITS = 6
MAX_WHOLE_BITS = 9
SIGNS = {"neg": ("-{}", "neg({})"), "abs": ("|{}|",), "sext": ("sext({})",)}


def find_forms(definitions: Definitions, reader: Reader, base: int, pinned: int) -> Iterator[str]:
    """One form; or several where a bit changes the operands, as the one that makes an atomic return a value."""
    finder = FormFinder(definitions, reader, base, pinned)
    bit = finder.bit_that_changes_the_form()
    if bit is None:
        yield finder.form()
        return
    for instruction in (base, base ^ 1 << bit):
        yield from find_forms(definitions, reader, instruction, pinned | 1 << bit)


class FormFinder:
    def __init__(self, definitions: Definitions, reader: Reader, base: int, pinned: int) -> None:
        line = reader.line(base)
        assert line is not None
        self.definitions, self.reader, self.layout = definitions, reader, reader.layout
        self.base, self.line, self.pinned = base, line, pinned
        self.fixed = pinned
        free = [field for field in self.layout.fields if field.mask & ~pinned]
        self.registers = [field for field in free if field.probe is Probe.REGISTER]
        self.unprinted_registers = list(self.registers)
        # For each other field, the masks that were flipped and what each printed.
        self.changes = {field: self.try_changes(field) for field in free if field.probe in (Probe.BITS, Probe.WHOLE)}

    def read(self, instruction: int) -> Line | None:
        """None also for what has become another instruction."""
        line = self.reader.line(instruction)
        return line if line and line.mnemonic == self.line.mnemonic and line.dwords >= self.line.dwords else None

    def try_changes(self, field: Field) -> dict[int, Line | None]:
        if field.probe is Probe.WHOLE:
            masks = [field.put(self.base, value) ^ self.base for value in field.samples]
        else:
            masks = [1 << bit for bit in field.bits if not self.pinned >> bit & 1]
        if field.name == "literal" and self.line.dwords == self.layout.dwords:
            return {}
        return {mask: self.read(self.base ^ mask) for mask in masks if mask}

    def bit_that_changes_the_form(self) -> int | None:
        for changes in self.changes.values():
            for mask, line in changes.items():
                if line and (len(line.operands) != len(self.line.operands) or has_halves(line) < has_halves(self.line)):
                    return mask.bit_length() - 1
        return None

    def form(self) -> str:
        for field, changes in self.changes.items():
            invalid = [mask for mask, line in changes.items() if line is None]
            if field.probe is Probe.BITS:
                self.fixed |= sum(invalid)
            elif invalid and len(invalid) == len(changes) and field.name != "dpp_ctrl":
                self.fixed |= field.mask
        operands = [self.operand(index) for index in range(len(self.line.operands))]
        if self.layout.encoding in IMAGES:
            operands.insert(0, "vdata:" + image_kind(self.definitions, self.reader, self.base))
            # An opcode that never needs all addresses may want the rest to be 0.
            self.fixed |= sum(
                0xFF << bit for bit in self.layout["vaddr"].bits[8::8] if not self.read(self.base | 1 << bit)
            )
        for field in self.unprinted_registers:
            if self.read(field.put(self.base, field.get(self.base) ^ 8)) != self.line:
                self.fixed |= field.mask
        modifiers = self.modifiers()
        leading = [modifiers.pop(0)] if self.layout.encoding == "export" else []
        suffix = self.line.mnemonic.removeprefix(self.line.name)
        conditions = list(self.conditions())
        words = ["*" + suffix, *leading, ", ".join(operands), *modifiers, "if" if conditions else "", *conditions]
        return " ".join(filter(None, words))

    def conditions(self) -> Iterator[str]:
        for field in self.layout.fields:
            for first, last in runs([index for index, bit in enumerate(field.bits) if self.fixed >> bit & 1]):
                part = field.part(field.bits[first : last + 1])
                yield f"{part.name}={part.get(self.base)}"

    def operand(self, index: int) -> str:
        """A register with its signs, a choice between such by some other bits, or a number."""
        text = self.line.operands[index]
        signs, deciding = {}, defaultdict[Field, list[int]](list)
        for field, changes in self.changes.items():
            for mask, line in changes.items():
                if line is None or line.operands[index] == text:
                    continue
                bits = field.bits if field.probe is Probe.WHOLE else [mask.bit_length() - 1]
                sign = [
                    name for name, ways in SIGNS.items() if line.operands[index] in [way.format(text) for way in ways]
                ]
                if sign and REGISTER.match(text):
                    signs[sign[0]] = field.part(bits).name
                else:
                    deciding[field] += bits
        parts = [field if field.name == "simm16" else field.part(bits) for field, bits in deciding.items()]
        if parts and not REGISTER.match(text):
            return self.immediate(parts[0], partial(self.operand_text, self.base, parts[0], index), (index, text))
        if parts:
            selector = joined(parts)
            assert len(selector.bits) <= MAX_ENUMERATED_BITS, f"{selector.name} chooses an operand of {self.line}"
            choices = [self.register(selector.put(self.base, value), index) for value in selector.values()]
            while len(choices) > 1 and choices[-1] == choices[-2]:
                choices.pop()
            piece = f"{selector.name}?{'|'.join(choices)}"
        else:
            piece = self.register(self.base, index)
        return piece + "".join(f"/{name}={signs[name]}" for name in SIGNS if name in signs)

    def operand_text(self, instruction: int, field: Field, index: int, value: int) -> str | None:
        line = self.read(field.put(instruction, value))
        return line.operands[index] if line and len(line.operands) == len(self.line.operands) else None

    def register(self, instruction: int, index: int) -> str:
        """An operand's field and kind; its text if no field gives it; `-` if the instruction is invalid."""
        line = self.read(instruction)
        if line is None:
            return "-"
        for field in self.registers:
            changed = self.operand_text(instruction, field, index, field.get(instruction) ^ 8)
            if changed not in (None, line.operands[index]):
                break
        else:
            return f"'{line.operands[index]}'"
        if field in self.unprinted_registers:
            self.unprinted_registers.remove(field)

        def text_of(value: int, literal: int = 0) -> str | None:
            other = self.read(field.put(instruction, value) | literal << 32 * self.layout.dwords)
            if other is None or len(other.operands) != len(line.operands) or other.modifiers != line.modifiers:
                return None
            return None if other.operands[index] == "off" else other.operands[index]

        is_source = self.layout.has_literal and (len(field.bits) == 9 or field.name.startswith("ssrc"))
        literals = tuple(text_of(LITERAL, literal) if is_source else None for literal in LITERALS)
        samples = tuple(text_of(value) for value in REGISTER_SAMPLES if value in field.values())
        key = (len(field.bits), samples, literals)
        if key not in self.definitions.by_samples:
            self.definitions.by_samples[key] = register_kind(self.definitions, field, text_of, literals)
        return f"{field.name}:{self.definitions.by_samples[key]}"

    def immediate(self, field: Field, text_of: TextOf, samples: object) -> str:
        """A field that is printed as names or as a number. `samples` tells its uses apart."""
        is_number = len(field.bits) > (MAX_WHOLE_BITS if field.probe is Probe.WHOLE else MAX_ENUMERATED_BITS)
        name = field.name.partition("[")[0]
        if is_number:
            key: object = (name, len(field.bits), *map(text_of, (0, 1, 100, (1 << len(field.bits)) - 1)))
        else:
            key = (field.name, field.get(self.base), samples)
        if key not in self.definitions.by_samples:
            if is_number:
                kind = number_kind(self.definitions, name, len(field.bits), text_of, self.line.name == "s_version")
            else:
                kind = enumerated_kind(self.definitions, name, {value: text_of(value) for value in field.values()})
            self.definitions.by_samples[key] = kind
        return f"{field.name}:{self.definitions.by_samples[key]}"

    def modifiers(self) -> list[str]:
        own = self.line.modifiers
        pieces: list[str] = []
        # The modifiers that no field changes, and how many pieces come before each.
        place = dict.fromkeys(own, 0)
        constant = list(own)
        for field, changes in self.changes.items():
            lines = {mask: line for mask, line in changes.items() if line and line.modifiers != own}
            if not lines and not (field.name == "dpp_ctrl" and changes):
                continue
            owned = [token for token in own if any(token not in line.modifiers for line in lines.values())]
            if not lines:
                owned = [token for token in own if token.startswith("row_") and "mask" not in token]
            others = {token for token in own if token not in owned}
            constant = [token for token in constant if token in others]
            if field.probe is Probe.BITS and field.name != "simm16":
                field = field.part(
                    [mask.bit_length() - 1 for mask, line in changes.items() if line not in (None, self.line)]
                )
            samples = tuple(line and without(line.modifiers, others) for line in (self.line, *changes.values()))
            piece = self.immediate(field, partial(self.modifier_text, field, others), samples)
            pieces.append(piece)
            for token in others:
                if any(precedes(line.modifiers, token, others) for line in (self.line, *lines.values())):
                    place[token] = len(pieces)
        for token in reversed(constant):
            pieces.insert(place[token], f"'{token}'")
        return pieces

    def modifier_text(self, field: Field, others: set[str], value: int) -> str | None:
        line = self.read(field.put(self.base, value))
        if line is None or len(line.operands) != len(self.line.operands):
            return None
        return without(line.modifiers, others)


def has_halves(line: Line) -> bool:
    """Where `op_sel` has a bit that no operand needs, LLVM prints a 16-bit instruction without `.l` and `.h`."""
    return any(".l" in operand or ".h" in operand for operand in line.operands)


def without(tokens: Sequence[str], others: set[str]) -> str:
    return " ".join(token for token in tokens if token not in others)


def precedes(tokens: Sequence[str], token: str, others: set[str]) -> bool:
    """Whether anything but `others` comes before `token`."""
    return token in tokens and not others.issuperset(tokens[: tokens.index(token)])
