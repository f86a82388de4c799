"""Where the memory and export encodings have their fields, after AMD's ISA guides."""

from collections.abc import Iterator
from dataclasses import replace

from .fields import Field, Layout, bits, flags, layout, opcode, register, unprobed, whole

TWO_OFFSETS = r"read2|write2|wrxchg2|2addr"
SPACES = ["flat", "scratch", "global"]


def null_register(major: int) -> int:
    return 125 if major == 10 else 124


def cache_policy() -> list[Field]:
    """gfx12's temporal hint and scope. The name of the one depends on the other."""
    return [bits("cache", "54:52+51:50", 0, 1), *flags(nv=7)]


def scalar_memory_layouts(major: int) -> Iterator[Layout]:
    sbase, soffset = register("sbase", "5:0"), register("soffset", "63:57")
    for sdata, names in (
        (register("sdata", "12:6"), {"unless": "atc_probe|prefetch"}),
        (bits("sdata", "12:6"), {"only": "atc_probe|prefetch"}),
    ):
        only, unless = names.get("only", ""), names.get("unless", "^$")
        if major < 10:
            controls = flags(glc=16, nv=15, soe=14, imm=17)
            for immediate, offset in ((1, bits("offset", "52:32")), (0, register("offset", "38:32"))):
                smem = layout("smem", "110000", opcode("25:18"), 2, [sdata, sbase, soffset, offset, *controls])
                for has_soffset in (0, 1):
                    yield replace(smem, only=only, unless=unless, pins={"imm": immediate, "soe": has_soffset})
            continue
        # An offset of 0 is printed in another way, and no single bit takes 3 there.
        if major == 12:
            number, controls = opcode("18:13"), [bits("offset", "55:32", 3), *flags(scale=56)]
            controls += [bits("cache", "24:23+22:21"), *flags(nv=20)]
        else:
            cache = flags(glc=16, dlc=14) if major == 10 else flags(glc=14, dlc=13)
            number, controls = opcode("25:18"), [bits("offset", "52:32", 3), *cache]
        smem = layout("smem", "111101", number, 2, [sdata, sbase, soffset, *controls])
        for pins in ({}, {"soffset": null_register(major)}, {"soffset": null_register(major), "offset": 0}):
            yield replace(smem, only=only, unless=unless, pins=pins)


def lds_layouts(major: int) -> Iterator[Layout]:
    names = ["addr", "data0", "data1", "vdst"]
    operands = [register(name, f"{39 + 8 * index}:{32 + 8 * index}") for index, name in enumerate(names)]
    if major < 10:
        number, controls = opcode("24:17"), [bits("gds", "16", 0, 1), *flags(acc=25)]
    else:
        number, controls = opcode("25:18"), [bits("gds", "17", 0, 1)]
    one, two = [bits("offset", "15:0")], [bits("offset0", "7:0"), bits("offset1", "15:8")]
    yield replace(layout("lds", "110110", number, 2, [*operands, *one, *controls]), unless=TWO_OFFSETS)
    yield replace(layout("lds", "110110", number, 2, [*operands, *two, *controls]), only=TWO_OFFSETS)
    if major >= 11:
        fields = [register("vdst", "7:0"), bits("attribute", "15:8"), bits("wait_va", "19:16"), *flags(wait_vm=23)]
        yield layout("ldsdir", "11001110", opcode("21:20"), 1, fields)


def flat_layouts(major: int) -> Iterator[Layout]:
    # The values of `saddr` that mean none.
    off = {8: [], 9: [127], 10: [125, 127]}.get(major, [124])
    for segment, space in enumerate(SPACES[: 1 if major == 8 else 3]):
        starts = (0, *off)
        if major == 12:
            operands = [register("vdst", "39:32"), register("vaddr", "71:64"), register("vdata", "62:55")]
            fields = [*operands, register("saddr", "6:0", *starts), *flags(sve=49), bits("offset", "95:72")]
            flat = layout(
                space, f"111011{segment:02b}", opcode("21:14"), 3, [*fields, *flags(scale=48), *cache_policy()]
            )
            pins = {}
        else:
            operands = [register("vdst", "63:56"), register("vaddr", "39:32"), register("vdata", "47:40")]
            if major == 11:
                controls = [bits("offset", "12:0"), bits("glc", "14", 0, 1), *flags(slc=15, dlc=13, sve=55)]
            elif major == 10:
                controls = [bits("offset", "11:0"), bits("glc", "16", 0, 1), *flags(slc=17, dlc=12)]
                controls.append(bits("lds", "13", 0, 1))
            else:
                controls = [bits("offset", "12:0"), bits("glc", "16", 0, 1), *flags(slc=17, scc=25, acc=55)]
                controls.append(bits("lds", "13", 0, 1))
            fields = [*operands, register("saddr", "54:48", *starts), *controls]
            fields.append(unprobed("segment", "17:16" if major == 11 else "15:14"))
            flat, pins = layout(space, "110111", opcode("24:18"), 2, fields), {"segment": segment}
        yield replace(flat, pins=pins)
        if space != "flat":
            yield from (replace(flat, pins={**pins, "saddr": value}) for value in off)


def buffer_layouts(major: int) -> Iterator[Layout]:
    if major == 12:
        operands = [register("vdata", "39:32"), register("vaddr", "71:64"), register("srsrc", "47:41")]
        fields = [*operands, register("soffset", "6:0"), whole("format", "61:55", (0, 2), starts=(1, 0))]
        fields += [*flags(idxen=63, offen=62), bits("offset", "95:72"), *cache_policy(), *flags(tfe=22)]
        yield layout("buffer", "110001", opcode("21:14"), 3, fields)
        return
    operands = [register("vdata", "47:40"), register("vaddr", "39:32"), register("srsrc", "52:48")]
    operands.append(register("soffset", "63:56"))
    address = flags(idxen=55, offen=54) if major == 11 else flags(idxen=13, offen=12)
    address += [bits("offset", "11:0"), bits("glc", "14", 0, 1)]
    lds = bits("lds", "16", 0, 1)
    if major == 11:
        untyped = typed = flags(slc=12, dlc=13, tfe=53)
    elif major == 10:
        typed = [bits("slc", "54"), bits("dlc", "15", 0, 1), *flags(tfe=55)]
        untyped = [*typed[:2], lds, typed[2]]
    else:
        untyped, typed = [*flags(slc=17), bits("scc", "15", 0, 1), lds, *flags(tfe=55)], flags(slc=54, scc=53, tfe=55)
    yield layout("buffer", "111000", opcode("24:18" if major < 10 else "25:18"), 2, [*operands, *address, *untyped])
    number = opcode("18:16+53" if major == 10 else "18:15")
    yield layout("tbuffer", "111010", number, 2, [*operands, whole("format", "25:19", (1, 2)), *address, *typed])


def image_layouts(major: int) -> Iterator[Layout]:
    def dimension(ranges: str) -> Field:
        return whole("dim", ranges, starts=(0, 6))

    def maybe_set(**places: int) -> list[Field]:
        return [bits(name, str(bit), 0, 1) for name, bit in places.items()]

    dmask = bits("dmask", "25:22" if major == 12 else "11:8", 1, 3, 15)
    if major == 12:
        operands = [unprobed("vdata", "39:32"), register("srsrc", "47:41"), dmask, dimension("2:0")]
        controls = [*cache_policy(), *maybe_set(r128=4), *flags(a16=6)]
        fields = [*operands, unprobed("vaddr", "95:64+63:56"), *controls, *flags(tfe=55, d16=5)]
        yield layout("image", "110100", opcode("21:14"), 3, fields)
        fields = [*operands, unprobed("vaddr", "95:64"), register("ssamp", "61:55"), *flags(unorm=13), *controls]
        yield layout("sample", "111001", opcode("21:14"), 3, [*fields, *flags(tfe=3, lwe=40, d16=5)])
        return
    operands = [unprobed("vdata", "47:40"), register("srsrc", "52:48")]
    operands += [register("ssamp", "62:58" if major == 11 else "57:53"), dmask]
    if major < 10:
        controls = flags(unorm=12, glc=13, slc=25, scc=7, r128=15, tfe=16, lwe=17, da=14, d16=63)
        yield layout("image", "111100", opcode("24:18"), 2, [*operands, unprobed("vaddr", "39:32"), *controls])
        return
    if major == 10:
        number, nsa = opcode("24:18+0"), unprobed("nsa", "2:1")
        controls = [dimension("5:3"), *maybe_set(unorm=12), *flags(glc=13, slc=25, dlc=7), *maybe_set(r128=15)]
        controls += flags(a16=62, tfe=16, lwe=17, d16=63)
    else:
        number, nsa = opcode("25:18"), unprobed("nsa", "0")
        controls = [dimension("4:2"), *maybe_set(unorm=7), *flags(glc=14, slc=12, dlc=13), *maybe_set(r128=15)]
        controls += flags(a16=16, tfe=53, lwe=54, d16=17)
    # Addresses that are not in consecutive registers take further dwords.
    for more in nsa.values():
        vaddr = unprobed("vaddr", f"39:32+{63 + 32 * more}:64" if more else "39:32")
        yield replace(
            layout("image", "111100", number, 2 + more, [*operands, vaddr, nsa, *controls]), pins={"nsa": more}
        )


def export_layout(major: int) -> Layout:
    sources = [register(f"vsrc{index}", f"{39 + 8 * index}:{32 + 8 * index}", index) for index in range(4)]
    fields = [whole("target", "9:4"), *sources, bits("en", "3:0", 15), *flags(done=11, compr=10, vm=12, row_en=13)]
    return layout("export", "110001" if major < 10 else "111110", Field("opcode", ()), 2, fields)


def memory_layouts(major: int) -> Iterator[Layout]:
    yield from scalar_memory_layouts(major)
    yield from lds_layouts(major)
    yield from flat_layouts(major)
    yield from buffer_layouts(major)
    yield from image_layouts(major)
    yield export_layout(major)
