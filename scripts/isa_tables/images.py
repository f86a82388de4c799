"""How many registers the data and the address of an image instruction take."""

from itertools import product

from .kinds import Definitions
from .text import Reader, numbered_register

# The width of the data, and those of the parts of the address, such as ("4", "1.1.2").
Widths = tuple[str, str]


def widths(reader: Reader, instruction: int) -> Widths | None:
    line = reader.whole_line(instruction)
    if line is None:
        return None
    data, address = line.operands[:2]
    parts = address[1:-1].split(", ") if address.startswith("[") else [address]
    sizes = [str(register.width) for register in map(numbered_register, [data, *parts]) if register]
    return sizes[0], ("*" if address.startswith("[") else "") + ".".join(sizes[1:])


def image_kind(definitions: Definitions, reader: Reader, base: int) -> str:
    """The data depends on the channels, `d16` and `tfe`; the address on `dim` and `a16`.

    Where LLVM has no instruction for either, or a register would be out of range, it prints default widths for both.
    """
    layout = reader.layout

    def put(instruction: int, **values: int) -> int:
        for name, value in values.items():
            instruction = layout[name].put(instruction, value) if name in layout else instruction
        return instruction

    rows = [put(base, tfe=tfe, d16=d16, dmask=mask) for tfe, d16, mask in product((0, 1), (0, 1), (1, 3, 7, 15))]
    columns = list(product((0, 1), range(8))) if "dim" in layout else [(0, 0)]
    grid = [[widths(reader, put(row, a16=a16, dim=dim)) for a16, dim in columns] for row in rows]

    def distinct(cells: list[Widths | None], part: int) -> int:
        return len({cell[part] for cell in cells if cell})

    # A row that keeps one address while others vary has fallen back to the default, and so has such a column.
    by_column = [[row[index] for row in grid] for index in range(len(columns))]
    some_row_varies = any(distinct(row, 1) > 1 for row in grid)
    some_column_varies = any(distinct(column, 0) > 1 for column in by_column)
    good_rows = [distinct(row, 1) > some_row_varies for row in grid]
    good_columns = [distinct(column, 0) > some_column_varies for column in by_column]

    def first(cells: list[Widths | None], good: list[bool], part: int) -> str:
        return next((cell[part] for cell, is_good in zip(cells, good, strict=True) if cell and is_good), "-")

    data = [first(row, good_columns, 0) if good else "-" for row, good in zip(grid, good_rows, strict=True)]
    addresses = [
        first(column, good_rows, 1) if good else "-" for column, good in zip(by_column, good_columns, strict=True)
    ]

    defaults = [cell for row, good in zip(grid, good_rows, strict=True) if not good for cell in row]
    defaults += [cell for column, good in zip(by_column, good_columns, strict=True) if not good for cell in column]
    for row, cells in zip(rows, grid, strict=True):
        for register in (255, 254, 253, 252):
            if cells[0] and register + int(cells[0][0]) > 256:
                defaults.append(widths(reader, put(row, vdata=register, a16=0, dim=0)))
        if cells[0] and cells[0][0] != "1" and (odd := widths(reader, put(row, vdata=1, a16=0, dim=0))) != cells[0]:
            defaults.append(odd)
    words = [f"data={','.join(data)}", f"address={','.join(addresses)}"]
    if default := next(filter(None, defaults), None):
        words.append(f"default={','.join(default)}")
    with_tfe = reader.whole_line(put(base, tfe=1))
    if with_tfe and with_tfe.operands[0].startswith("a"):
        words += ["acc=tfe", "align=2"]
    return definitions.define("image", "image", " ".join(words))
