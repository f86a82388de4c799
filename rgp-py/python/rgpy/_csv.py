"""CSV that is safe to open in a spreadsheet."""

import os

import polars as pl

from . import _native
from ._report import save


def write_csv(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Writes a frame as the command's `--format csv` does.

    Labels and kernel names come from the traced program, so text that a spreadsheet would run as a formula gets an
    apostrophe. polars' own `write_csv` does not do that. Numbers stay numbers.
    """
    safe = pl.DataFrame([_without_formulas(column) for column in frame.get_columns()])
    save(path, safe.write_csv().encode())


def _without_formulas(column: pl.Series) -> pl.Series:
    (name,) = _native.without_formulas([column.name])
    if not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        return column.alias(name)
    column = column.cast(pl.String)
    texts = column.drop_nulls().unique().to_list()
    return column.replace(texts, _native.without_formulas(texts)).alias(name) if texts else column.alias(name)
