"""How the value of a field is printed: as a register or constant, as one of some names, or as a number."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from .fields import Field, runs
from .text import numbered_register

LITERAL = 255
# Sources that choose another variant of the encoding.
MARKERS = (233, 234, 249, 250)
INVERSE_TWO_PI = 248
# 1.0 as an inline constant; then as a literal of f16, two f16, bf16 and f64's high half; and one of 32 bits.
INLINE_ONE = 242
LITERALS = (0x3C00, 0x3C003C00, 0x3F80, 0x3FF00000, 0x12345678)
# Two operands that print these alike are taken to print all values alike.
REGISTER_SAMPLES = (8, 9, 106, 124, 125, 126, 127, 129, INLINE_ONE, INVERSE_TWO_PI, 253, 254, 264, 265, 392)

# The text of a field's value, or None where that is invalid.
TextOf = Callable[[int], str | None]


class Definitions:
    """The lines that define kinds, each under a name of its own."""

    def __init__(self) -> None:
        self.names: dict[tuple[str, str], str] = {}
        self.uses: dict[str, int] = {}
        # Kinds by what a few samples printed, to spare trying every value for every opcode.
        self.by_samples: dict[object, str] = {}

    def define(self, keyword: str, name: str, body: str) -> str:
        if (keyword, body) not in self.names:
            self.uses[name] = self.uses.get(name, 0) + 1
            self.names[keyword, body] = name if self.uses[name] == 1 else f"{name}.{self.uses[name]}"
        return self.names[keyword, body]

    def lines(self) -> list[str]:
        return sorted(f"{keyword} {name} {body}" for (keyword, body), name in self.names.items())


def number_ranges(numbers: Sequence[int]) -> str:
    """Rising numbers as `0-100/2,106,128-208`."""
    parts, rest = [], list(numbers)
    while rest:
        step = rest[1] - rest[0] if len(rest) > 2 and rest[2] - rest[1] == rest[1] - rest[0] else 1
        count = (
            runs([(number - rest[0]) // step if (number - rest[0]) % step == 0 else -9 for number in rest])[0][1] + 1
        )
        if step > 1 and count < 4:
            step, count = 1, 1
        last = f"-{rest[count - 1]}" if count > 1 else ""
        parts.append(f"{rest[0]}{last}" + (f"/{step}" if step > 1 else ""))
        rest = rest[count:]
    return ",".join(parts)


def constant_type(one: str | None, literals: Sequence[str | None], width: int) -> str:
    """The type of an operand, from how it prints 1.0 and LITERALS. LLVM wraps a literal that could be inline."""
    f16, two_f16, bf16, f64, long = literals
    packed = "" if long == "0x5678" else "v2"
    if one == "0x3c00":
        return "i16"
    if f16 == "lit(0x3c00)":
        return packed + "f16"
    if two_f16 == "lit(0x3c003c00)":
        return "splat_f16"
    if bf16 == "lit(0x3f80)":
        return packed + "bf16"
    if width == 2 and one == "0.15915494309189532":
        return "f64" if f64 == "1.0" else "i64"
    return "b32"


def register_kind(definitions: Definitions, field: Field, text_of: TextOf, literals: Sequence[str | None]) -> str:
    """`literals` is the text for each of LITERALS; all None if the operand cannot be one."""
    texts = {value: text_of(value) for value in field.values() if value not in (*MARKERS, LITERAL)}
    is_vector_only = re.match(r"[va][\d\[]", texts.get(8) or "")
    if is_vector_only:
        texts |= {value: text_of(value) for value in (*MARKERS, LITERAL) if value in field.values()}
    accepted = sorted([value for value, text in texts.items() if text] + ([LITERAL] if any(literals) else []))

    vector = numbered_register(texts.get(264) or "")
    low = numbered_register(texts.get(8) or "") or vector
    width = low.width if low else 1
    words = [f"width={width}"]
    if low and low is not vector:
        if low.first >= 16:
            words.append(f"scale={low.first // 8}")
        if low.file != "s":
            vector = low
            words.append(f"add={256 + low.first % 8}")
    name = f"{vector.file if vector else 's'}{width}"
    if vector:
        upper = numbered_register(texts.get(392 if len(field.bits) == 9 else 136) or "")
        half = ".lh" if upper and upper.half != vector.half else vector.half
        words.append(f"file={vector.file}{half}")
        name += half
    if (texts.get(129) == "1" and not is_vector_only) or any(literals):
        one = texts.get(INLINE_ONE)
        constants = constant_type(one if one != "1.0" else texts.get(INVERSE_TWO_PI), literals, width)
        words.append(f"constants={constants}")
        name = f"{constants}_{name}"
    return definitions.define("register", name, " ".join([*words, f"accepts={number_ranges(accepted)}"]))


def names_kind(definitions: Definitions, name: str, texts: Mapping[int, str | None]) -> str:
    body = ";".join(f"{value}={text}" for value, text in texts.items() if text is not None)
    return definitions.define("names", name, body)


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


NUMBER_STYLES: dict[str, Callable[[int, int], str]] = {
    "decimal": lambda value, _: str(value),
    "hex": lambda value, _: hex(value),
    "signed": lambda value, bits: str(signed(value, bits)),
    "signed_hex": lambda value, bits: hex(signed(value, bits)),
    "small": lambda value, _: str(value) if value <= 64 else hex(value),
    "tiny": lambda value, _: str(value) if value <= 10 else hex(value),
    "constant": lambda value, bits: str(signed(value, bits)) if -16 <= signed(value, bits) <= 64 else hex(value),
}

# What the text of the value 1 begins with, for the numbers that have a syntax of their own.
SYNTAXES = {
    "hwreg(": "hwreg",
    "sendmsg(": "sendmsg",
    "vmcnt(": "waitcnt",
    "depctr_hold_cnt": "depctr",
    "depctr_": "depctr_without_hold",
    "instid0(": "delay",
    "gpr_idx(": "gpr_idx",
    "offset:swizzle(": "swizzle",
    "attr": "attribute",
    "dpp8:": "dpp8",
}


def symbolic_values(style: str, bits: int, text_of: TextOf) -> dict[int, str]:
    """The values, or their low bits, that a syntax has names for."""

    def matching(values: Iterable[int], pattern: str) -> dict[int, str]:
        matches = {value: re.match(pattern, text_of(value) or "") for value in values}
        return {value: match[1] for value, match in matches.items() if match}

    if style == "hwreg":
        return matching(range(64), r"hwreg\(([A-Z]\w*)")
    if style == "version":
        return matching(range(256), r"(UC_\w+)")
    if style == "delay":
        return matching(range(16), r"instid0\((\w+)")
    if style == "sendmsg":
        named = matching(range(1 << min(bits, 10)), r"sendmsg\(([A-Z].*)\)")
        # Bits that a message ignores repeat its name.
        return {value: name for value, name in named.items() if name not in map(named.get, range(value))}
    return {}


def number_kind(definitions: Definitions, name: str, bits: int, text_of: TextOf, is_version: bool) -> str:
    one = text_of(1) or ""
    syntax = (
        "version" if is_version else next((style for start, style in SYNTAXES.items() if one.startswith(start)), "")
    )
    if syntax:
        symbols = symbolic_values(syntax, bits, text_of)
        names = f" names={names_kind(definitions, syntax + '_names', symbols)}" if symbols else ""
        return definitions.define("number", syntax, f"style={syntax}{names}")
    prefix = re.sub(r"(0x)?1$", "", one)
    samples = {value: text_of(value) for value in (1, 40, 100 % (1 << bits), 1 << (bits - 1), (1 << bits) - 1)}
    for style, show in NUMBER_STYLES.items():
        if all(text == prefix + show(value, bits) for value, text in samples.items()):
            words = [f"style={style}", *([f"prefix={prefix}"] if prefix else [])]
            if not text_of(0):
                words.append("zero=omitted")
            return definitions.define("number", prefix.rstrip(":") or style, " ".join(words))
    raise ValueError(f"no style prints {name} as {samples}")


def enumerated_kind(definitions: Definitions, name: str, texts: Mapping[int, str | None]) -> str:
    """Names for all values, but for the 256 lane patterns of DPP that are plain arithmetic."""
    if texts.get(1) != "quad_perm:[1,0,0,0]":
        return names_kind(definitions, name, texts)
    names = names_kind(definitions, name + "_names", {value: text for value, text in texts.items() if value > 255})
    return definitions.define("number", name, f"style=quad_perm names={names}")
