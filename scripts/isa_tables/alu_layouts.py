"""Where the scalar and vector arithmetic encodings have their fields, after AMD's ISA guides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .fields import Field, Layout, Probe, bits, flags, layout, opcode, register, source, unprobed, whole

# The values of a first source that announce a further dword.
SDWA, DPP, DPP8 = 249, 250, 233
# A broadcast, which is the only lane pattern that 64-bit operands take.
ROW_BROADCAST = 0x151
EXEC = 126
CARRY_OUT = r"_co_|div_scale|mad_[ui]64_"
CARRY_OUT_GFX8 = CARRY_OUT + r"|^v_(add|sub|subrev|addc|subb|subbrev)_u32"
MATRIX = r"^v_(mfma|smfmac)_(?!ld_scale)"


def literal(dword: int) -> Field:
    return whole("literal", f"{32 * dword + 31}:{32 * dword}")


def scalar_layouts() -> Iterator[Layout]:
    sdst = register("sdst", "22:16", 0, 124, 125)
    ssrc0, ssrc1 = register("ssrc0", "7:0", 0, 128), register("ssrc1", "15:8")
    simm16 = bits("simm16", "15:0")
    yield layout("sop2", "10", opcode("29:23", 0x60), 1, [sdst, ssrc0, ssrc1, literal(1)], True)
    yield layout("sopk", "1011", opcode("27:23", 0x1D), 1, [sdst, simm16, literal(1)])
    sop1 = layout("sop1", "101111101", opcode("15:8"), 1, [sdst, ssrc0], True)
    yield replace(sop1, unless="sendmsg|barrier")
    yield replace(sop1, only="barrier", has_literal=False)
    yield replace(sop1, only="sendmsg", fields=[sdst, bits("message", "7:0")])
    sopc = layout("sopc", "101111110", opcode("22:16"), 1, [ssrc0, ssrc1], True)
    yield replace(sopc, unless="gpr_idx")
    yield replace(sopc, only="gpr_idx", fields=[ssrc0, bits("mode", "15:8")])
    yield layout("sopp", "101111111", opcode("22:16"), 1, [simm16])


def extended(plain: Layout, marker: Field, more: Sequence[Field], pins: dict[str, int]) -> Layout:
    """The variant with a further dword, which holds the first source."""
    kept = [field for field in plain.fields if field.name not in ("src0", "literal")]
    fields = [marker, *kept, *more]
    taken = {bit for field in fields for bit in field.bits}
    unused = tuple(bit for bit in range(32 * plain.dwords, 32 * plain.dwords + 32) if bit not in taken)
    if unused:
        fields.append(Field("unused", unused))
    return replace(plain, fields=fields, dwords=plain.dwords + 1, pins=pins, has_literal=False)


def dpp_layouts(plain: Layout, major: int) -> Iterator[Layout]:
    at, low = 32 * plain.dwords, plain["src0"].bits[0]
    src0 = register("src0", f"{at + 7}:{at}")
    marker = unprobed("marker", f"{low + 8}:{low}")
    controls = [
        whole("dpp_ctrl", f"{at + 16}:{at + 8}", (1, 0x101, 0x130, ROW_BROADCAST, 0x161), starts=(0, ROW_BROADCAST)),
        whole("row_mask", f"{at + 31}:{at + 28}"),
        whole("bank_mask", f"{at + 27}:{at + 24}"),
        *flags(bound_ctrl=at + 19, fi=at + 18, neg0=at + 20, abs0=at + 21, neg1=at + 22, abs1=at + 23),
    ]
    yield extended(plain, marker, [src0, *controls], {"marker": DPP})
    if major >= 10:
        # The marker is 233, or 234 to fetch from inactive lanes.
        lanes = [whole("dpp8", f"{at + 31}:{at + 8}"), whole("fi", f"{low + 1}:{low}", (2,), starts=(DPP8 & 3,))]
        yield extended(plain, unprobed("marker", f"{low + 8}:{low + 2}"), [src0, *lanes], {"marker": DPP8 >> 2})


def sdwa_layout(plain: Layout, major: int) -> Layout:
    if plain.encoding == "vopc" and major > 8:
        result = [register("sdst", "46:40"), *flags(sd=47)]
    else:
        result = [*flags(clamp=45), whole("omod", "47:46"), whole("dst_sel", "42:40", limit=7)]
        result.append(whole("dst_unused", "44:43", limit=3))
    selects = [whole("src0_sel", "50:48", limit=7), whole("src1_sel", "58:56", limit=7)]
    signs = flags(sext0=51, neg0=52, abs0=53, s0=55, sext1=59, neg1=60, abs1=61, s1=63)
    fields = [register("src0", "39:32"), *result, *selects, *signs]
    return extended(plain, unprobed("marker", "8:0"), fields, {"marker": SDWA})


def short_vector_layouts(major: int) -> Iterator[Layout]:
    vdst, src0, vsrc1 = register("vdst", "24:17"), source("src0", 0), register("vsrc1", "16:9")
    for plain in (
        layout("vop2", "0", opcode("30:25", 0x3E), 1, [vdst, src0, vsrc1, literal(1)], True),
        layout("vopc", "0111110", opcode("24:17"), 1, [src0, vsrc1], True),
        layout("vop1", "0111111", opcode("16:9"), 1, [vdst, src0], True),
    ):
        yield plain
        yield from dpp_layouts(plain, major)
        if major < 11:
            yield sdwa_layout(plain, major)


def long_vector_layouts(major: int) -> Iterator[Layout]:
    vdst = register("vdst", "7:0", 0, EXEC)
    src0, src1, src2 = source("src0", 32), source("src1", 41), source("src2", 50)
    signs = [bits("neg", "63:61"), bits("abs", "10:8")]
    op_sel, clamp, omod = bits("op_sel", "14:11"), bits("clamp", "15"), whole("omod", "60:59")

    def vop3(*fields: Field, only: str = "", unless: str = "^$") -> Layout:
        prefix, count = ("110100", 0x380) if major < 10 else ("110101", None)
        return replace(layout("vop3", prefix, opcode("25:16", count), 2, fields, major >= 10), only=only, unless=unless)

    carry = CARRY_OUT_GFX8 if major == 8 else CARRY_OUT
    exec_only = "v_cmpx" if major >= 10 else "^$"
    sources = [src0, src1, src2]
    plain = [
        vop3(vdst, *sources, *signs, op_sel, clamp, omod, unless=f"{carry}|{exec_only}|v_interp|bitop3"),
        # Only `llvm-mc`, and not the C interface, passes over a result other than `exec` here.
        vop3(replace(vdst, probe=Probe.NEVER, starts=(EXEC,)), *sources, *signs, op_sel, clamp, omod, only=exec_only),
        vop3(vdst, register("sdst", "14:8"), src0, src1, src2, signs[0], clamp, omod, only=carry),
    ]
    packed = [bits("op_sel", "13:11"), bits("op_sel_hi", "60:59+14", 7, 3, 0), bits("neg_lo", "63:61")]
    packed = [register("vdst", "7:0"), src0, src1, src2, *packed, bits("neg_hi", "10:8"), clamp]
    vop3p = layout("vop3p", "110100111" if major < 10 else "11001100", opcode("22:16"), 2, packed, major >= 10)
    plain.append(replace(vop3p, unless=MATRIX))
    for variant in plain:
        yield variant
        if major >= 11:
            yield from dpp_layouts(variant, major)
    if major < 11:
        attribute, rest = bits("attribute", "39:38+37:32"), [src2, *signs, op_sel, *flags(high=40), clamp, omod]
        yield vop3(vdst, attribute, src1, *rest, only="v_interp_p")
        yield vop3(vdst, attribute, whole("parameter", "49:41"), *rest, only="v_interp_mov")
    if major == 9:
        yield vop3(vdst, src0, src1, src2, bits("bitop3", "63:61+10:8+60:59"), op_sel, clamp, only="bitop3")
        yield from matrix_layouts()


def matrix_layouts() -> Iterator[Layout]:
    def vectors_only(at: int) -> list[Field]:
        """Where the formats of the factors are variable, LLVM crashes unless they are vector registers."""
        factors = [register("src0", f"{at + 39}:{at + 32}"), register("src1", f"{at + 48}:{at + 41}")]
        return [*factors, unprobed("vectors", f"{at + 40}+{at + 49}")]

    def fields(at: int, factors: list[Field]) -> list[Field]:
        return [
            register("vdst", f"{at + 7}:{at}"),
            *factors,
            source("src2", at + 50),
            *flags(acc_a=at + 59, acc_b=at + 60, acc_cd=at + 15),
            whole("cbsz", f"{at + 10}:{at + 8}", (1, 2, 4)),
            whole("abid", f"{at + 14}:{at + 11}"),
            whole("blgp", f"{at + 63}:{at + 61}", (1, 2, 4)),
        ]

    plain = layout("vop3p", "110100111", opcode("22:16"), 2, fields(0, [source("src0", 32), source("src1", 41)]))
    yield replace(plain, only=MATRIX, unless="f8f6f4")
    yield replace(plain, fields=fields(0, vectors_only(0)), pins={"vectors": 3}, only="f8f6f4")
    # An instruction that loads the scales, and then the multiplication.
    scales = [source("scale0", 32), source("scale1", 41), bits("op_sel", "12:11"), bits("op_sel_hi", "60:59")]
    product = fields(64, vectors_only(64))
    product = [replace(field, starts=(1,)) if field.name == "abid" else field for field in product]
    scaled = layout("vop3px", "1101001110101100", opcode("86:80"), 4, [*scales, *product, unprobed("second", "95:87")])
    yield replace(scaled, pins={"vectors": 3, "second": 0b110100111}, only="^v_mfma_scale")


def interpolation_layouts(major: int) -> Iterator[Layout]:
    if major < 11:
        prefix, common = "110101" if major < 10 else "110010", [register("vdst", "25:18"), bits("attribute", "15:8")]
        vintrp = layout("vinterp", prefix, opcode("17:16"), 1, [*common, register("vsrc", "7:0")])
        yield replace(vintrp, unless="mov")
        yield replace(vintrp, only="mov", fields=[*common, whole("parameter", "7:0")])
        return
    operands = [register("vdst", "7:0"), source("src0", 32), source("src1", 41), source("src2", 50)]
    modifiers = [bits("neg", "63:61"), bits("clamp", "15"), bits("op_sel", "14:11"), bits("wait_exp", "10:8")]
    yield layout("vinterp", "11001101", opcode("22:16"), 2, [*operands, *modifiers])


def dual_layouts() -> Iterator[Layout]:
    """Each half is probed beside a move. The second has all the opcodes, so it names them."""
    prefix, move = 0b110010 << 26, 8
    first = [register("vdst", "63:56"), source("src0", 0), register("vsrc1", "16:9"), literal(2)]
    yield Layout("vopdx", prefix | move << 17, opcode("25:22"), 2, first, has_literal=True)
    second = [register("vdst", "55:49"), source("src0", 32), register("vsrc1", "48:41"), literal(2)]
    yield Layout("vopd", prefix | move << 22, opcode("21:17"), 2, [*second, *flags(x_is_odd=56)], has_literal=True)


def alu_layouts(major: int) -> Iterator[Layout]:
    yield from scalar_layouts()
    yield from short_vector_layouts(major)
    yield from long_vector_layouts(major)
    yield from interpolation_layouts(major)
    if major >= 11:
        yield from dual_layouts()
