"""Native tables as polars frames, and Python's options as native ones."""

import logging
from collections.abc import Iterable, Mapping

import polars as pl

from . import _native

# `from` is a keyword.
KEYWORDS = {"from": "from_ns", "to": "to_ns"}
_OPTIONS = {keyword: option for option, keyword in KEYWORDS.items()}


def to_frame(table: _native.Table) -> pl.DataFrame:
    """Shares the table's memory. It uses no expressions: they run on polars' threads, which a forked child lacks."""
    export = table.export()
    columns = pl.Series(export).struct.unnest().get_columns()
    enums = {name: pl.Series(name, words, pl.Enum(words)) for name, words in export.enums.items()}
    return pl.DataFrame([enums[column.name][column] if column.name in enums else column for column in columns])


def to_options(options: Mapping[str, object]) -> dict[str, str]:
    """`None` leaves an option out."""
    given = {_OPTIONS.get(name, name): value for name, value in options.items() if value is not None}
    return {name.replace("_", "-"): str(value) for name, value in given.items()}


def log_notes(notes: Iterable[str]) -> None:
    """Says what the command says on stderr, such as why a table is empty. It is no fault, so it is no warning."""
    for note in notes:
        logging.getLogger(__package__).warning(note)
