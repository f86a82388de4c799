"""A capture's times in nanoseconds or, if it has no clock, in shader cycles."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from . import _native
from ._frames import to_frame, to_options
from ._text import named_events

if TYPE_CHECKING:
    from ._capture import Capture

_TIMES = ("start", "end", "duration", "work", "attributed", "busy", "mean_wave")


class Times:
    """Gives tables whose columns of time have no unit in their names: `start`, and not `start_ns` or `start_cycles`."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self.has_clock = capture._native.has_clock()

    def table(self, name: str, /, **options: object) -> tuple[pl.DataFrame, list[str]]:
        """A table and its notes."""
        if self.has_clock:
            frame, notes = self._capture._noted(name, **options)
        else:
            table = self._capture._native.table_in_cycles(name, to_options(options))
            self._capture._warn()
            frame, notes = to_frame(table), table.notes
        unit = "ns" if self.has_clock else "cycles"
        return frame.rename({f"{time}_{unit}": time for time in _TIMES}, strict=False), notes

    def events(self, **filters: object) -> pl.DataFrame:
        """`events` with the kernels' `name`."""
        return named_events(self.table("events", **filters)[0], self._capture._noted("dispatches")[0])

    def describe(self, time: float) -> str:
        """A time for people, with its unit."""
        return _native.duration(round(time)) if self.has_clock else f"{round(time):,} cycles"
