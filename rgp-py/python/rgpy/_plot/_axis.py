"""A time axis that folds long pauses. Compute traces often hold microseconds of work over a tenth of a second."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._times import Times
from ._style import time_ticks

_MAX_PAUSES = 40
_MAX_TICKS = 8


class TimeAxis:
    """From `start` to `end`. If `events` work for under a quarter of that, their longest pauses are drawn narrow."""

    def __init__(self, times: Times, events: pl.DataFrame, start: int, end: int) -> None:
        self._unit = times
        self.start = start
        self.end = max(end, start + 1)
        work = events.filter(pl.col("work") > 0).sort("start")
        gaps = work.select(start=pl.col("end").cum_max().shift(), end="start")
        gaps = gaps.with_columns(pl.all().clip(start, self.end)).with_columns(length=pl.col("end") - pl.col("start"))
        gaps = gaps.filter(pl.col("length") > 0)
        busy = self.end - start - int(gaps["length"].sum())
        is_sparse = 0 < 4 * busy < self.end - start
        gaps = (
            gaps.filter(pl.col("length") > busy // 10).top_k(_MAX_PAUSES if is_sparse else 0, by="length").sort("start")
        )
        self._pauses: list[tuple[int, int]] = gaps["start", "end"].rows()
        self.shortest_pause = min((end - start for start, end in self._pauses), default=None)
        self._shown = self.end - start - int(gaps["length"].sum())

        # Stretches and pauses take turns between these times.
        self._times = [start, *(time for pause in self._pauses for time in pause), self.end]
        widths = np.diff(self._times).astype(float)
        widths[1::2] = self._shown * 0.2 / max(len(self._pauses), 6)
        self._places = np.concatenate([[0], widths.cumsum() / widths.sum()])

    def place(self, times: ArrayLike) -> NDArray[np.float64]:
        """Where times lie, from 0 to 1."""
        return np.asarray(np.interp(np.asarray(times), self._times, self._places))

    def apply(self, ax: Axes) -> None:
        if not self._unit.has_clock:
            ax.set_xlabel("cycles")
        if self._pauses:
            ax.set_xscale("function", functions=(self.place, lambda place: np.interp(place, self._places, self._times)))
            ax.set_xticks(self._ticks())
            ax.set_xlabel(f"{self._unit.describe(self._shown)} to scale; the grey pauses between events are folded")
        for start, end in self._pauses:
            ax.axvspan(start, end, color="#8883", linewidth=0, zorder=0)
            if len(self._pauses) <= 2 * _MAX_TICKS:
                middle = (start + end) / 2
                along = ax.get_xaxis_transform()
                ax.text(
                    middle,
                    0.5,
                    self._unit.describe(end - start),
                    transform=along,
                    rotation=90,
                    ha="center",
                    va="center",
                    size=7,
                )
        ax.set_xlim(self.start, self.end)
        ax.xaxis.set_major_formatter(time_ticks(self._unit.has_clock))

    def _ticks(self) -> list[int]:
        """The starts of stretches, as many as have room."""
        ticks = [self.start]
        for _, end in self._pauses:
            if self.place(end) - self.place(ticks[-1]) >= 1 / _MAX_TICKS:
                ticks.append(end)
        return ticks
