"""Times over a history."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import PurePath

import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .._errors import UsageError
from ._style import PALETTE, axes, legend, plain, time_ticks

_MOST_CHANGED = 5


def draw(ax: Axes | None, series: pl.DataFrame, changes: pl.DataFrame, keys: Sequence[str] | None) -> Axes:
    lines = _chosen(series, changes, keys)
    ax, handles = axes(ax, "Attributed time over the history", height=4), []
    for (level, key), colour in zip(lines, cycle(PALETTE)):
        points = series.filter(level=level, key=key)
        handles += ax.plot(points["run"], points["ns"], ".-", color=colour, linewidth=1)
        for change in changes.filter(level=level, key=key).iter_rows(named=True):
            place = (change["run"], change["base_ns" if change["new_ns"] is None else "new_ns"])
            ax.plot(*place, "o", markersize=10, markerfacecolor="none", markeredgewidth=1.5, color=colour)
            text = change["verdict"] if change["change"] is None else f"{change['change']:+.0%}"
            ax.annotate(text, place, (6, 7), textcoords="offset points", color=colour, size="small", weight="bold")
    legend(ax, handles, ["whole capture" if level == "capture" else key for level, key in lines])

    names = {run: "/".join(PurePath(name).parts[-2:]) for run, name in series["run", "capture"].unique().rows()}
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda run, _: plain(names.get(run, ""), 24)))
    ax.tick_params(axis="x", labelrotation=30, labelsize="small")
    for label in ax.get_xticklabels():
        label.set(horizontalalignment="right", rotation_mode="anchor")
    ax.set_ylim(0, ax.dataLim.ymax * 1.12)
    ax.yaxis.set_major_formatter(time_ticks())
    ax.grid(axis="y", alpha=0.3)
    return ax


def _chosen(series: pl.DataFrame, changes: pl.DataFrame, keys: Sequence[str] | None) -> list[tuple[str, str]]:
    """The level and key of each line."""
    known = series["level", "key"].unique(maintain_order=True).rows()
    if keys is None:
        parts = changes.filter(pl.col("highlight"), pl.col("level") != "capture").sort(-pl.col("lost_ns").abs())
        changed = parts["level", "key"].unique(maintain_order=True).head(_MOST_CHANGED).rows()
        return [line for line in known if line[0] == "capture"] + changed
    # A kernel can have its region's name. The region comes first, and is the one meant.
    levels = {key: level for level, key in reversed(known)}
    if unknown := [key for key in keys if key not in levels]:
        raise UsageError(f"{unknown[0]}: the history has no such region or pipeline; `series` lists its keys")
    return [(levels[key], key) for key in keys]
