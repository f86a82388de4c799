"""A time axis that folds long pauses. Compute traces often hold microseconds of work over a tenth of a second."""

from itertools import pairwise

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._native import duration
from ._style import time_ticks

_MOST_PAUSES, _MOST_TICKS = 40, 8


class TimeAxis:
    """From `start` to `end`. If `events` work for under a quarter of that, their longest pauses are drawn narrow."""

    def __init__(self, events: pl.DataFrame, start: int, end: int) -> None:
        self.start, self.end = start, max(end, start + 1)
        work = events.filter(pl.col("work_ns") > 0).sort("start_ns")
        gaps = work.select(start=pl.col("end_ns").cum_max().shift(), end="start_ns")
        gaps = gaps.with_columns(pl.all().clip(start, self.end)).with_columns(ns=pl.col("end") - pl.col("start"))
        gaps = gaps.filter(pl.col("ns") > 0)
        busy = self.end - start - int(gaps["ns"].sum())
        is_sparse = 0 < 4 * busy < self.end - start
        gaps = gaps.filter(pl.col("ns") > busy // 10).top_k(_MOST_PAUSES if is_sparse else 0, by="ns").sort("start")
        self._pauses: list[tuple[int, int]] = gaps["start", "end"].rows()
        self._shown_ns = self.end - start - int(gaps["ns"].sum())

        # Stretches and pauses take turns between these times.
        self._times = [start, *(time for pause in self._pauses for time in pause), self.end]
        widths = np.diff(self._times).astype(float)
        widths[1::2] = self._shown_ns * 0.2 / max(len(self._pauses), 6)
        self._places = np.concatenate([[0], widths.cumsum() / widths.sum()])

    def place(self, ns: ArrayLike) -> NDArray[np.float64]:
        """Where times lie, from 0 to 1."""
        return np.asarray(np.interp(np.asarray(ns), self._times, self._places))

    def parts(self) -> list[tuple[dict[str, int], float]]:
        """The filters that cut out each stretch and pause, and its share of the axis. The outer ends are left open."""
        return [
            ({name: ns for name, ns in (("from_ns", start), ("to_ns", end)) if self.start < ns < self.end}, share)
            for (start, end), share in zip(pairwise(self._times), np.diff(self._places), strict=True)
            if start < end
        ]

    def apply(self, ax: Axes) -> None:
        if self._pauses:
            ax.set_xscale("function", functions=(self.place, lambda place: np.interp(place, self._places, self._times)))
            ax.set_xticks(self._ticks())
            ax.set_xlabel(f"{duration(self._shown_ns)} to scale; the grey pauses between events are folded")
        for start, end in self._pauses:
            ax.axvspan(start, end, color="#8883", linewidth=0, zorder=0)
            if len(self._pauses) <= 2 * _MOST_TICKS:
                middle, along = (start + end) / 2, ax.get_xaxis_transform()
                ax.text(
                    middle, 0.5, duration(end - start), transform=along, rotation=90, ha="center", va="center", size=7
                )
        ax.set_xlim(self.start, self.end)
        ax.xaxis.set_major_formatter(time_ticks())

    def _ticks(self) -> list[int]:
        """The starts of stretches, as many as have room."""
        ticks = [self.start]
        for _, end in self._pauses:
            if self.place(end) - self.place(ticks[-1]) >= 1 / _MOST_TICKS:
                ticks.append(end)
        return ticks
