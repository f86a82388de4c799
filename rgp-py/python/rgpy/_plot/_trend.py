"""Times over a history."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import PurePath
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator

from .._errors import UsageError
from ._style import PALETTE, axes, legend, plain, time_ticks

_MAX_CHANGED = 5
# What tells one line from another.
_LINE = ["benchmark", "level", "key"]


def draw(
    ax: Axes | None, series: pl.DataFrame, changes: pl.DataFrame, keys: Sequence[str] | None, benchmark: str | None
) -> Axes:
    series, changes = (frame.with_columns(pl.col("benchmark").cast(str).fill_null("")) for frame in (series, changes))
    if benchmark is not None:
        if benchmark not in series["benchmark"]:
            raise UsageError(f"{benchmark}: the history has no such benchmark; `series` lists them")
        series = series.filter(benchmark=benchmark)
        changes = changes.filter(benchmark=benchmark)
    # One axis has one unit, so a benchmark without a clock puts all of them in cycles.
    unit = "cycles" if series["ns"].has_nulls() else "ns"
    ax = axes(ax, f"Attributed {'time' if unit == 'ns' else 'shader clocks'} over the history", height=4)
    handles = []
    labels = []
    for (name, level, key), colour in zip(_chosen(series, changes, keys), cycle(PALETTE)):
        points = series.filter(benchmark=name, level=level, key=key)
        handles += ax.plot(points["run"], points[unit], ".-", color=colour, linewidth=1)
        labels.append((f"{name}: " if name else "") + ("whole capture" if level == "capture" else key))
        for change in changes.filter(benchmark=name, level=level, key=key).iter_rows(named=True):
            time = change[f"base_{unit}" if change[f"new_{unit}"] is None else f"new_{unit}"]
            if time is None:
                continue
            place = (change["run"], time)
            ax.plot(*place, "o", markersize=10, markerfacecolor="none", markeredgewidth=1.5, color=colour)
            ax.annotate(
                _mark(change), place, (6, 7), textcoords="offset points", color=colour, size="small", weight="bold"
            )
    legend(ax, handles, labels)

    names = _build_names(series)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda run, _: plain(names.get(run, ""), 24)))
    ax.tick_params(axis="x", labelrotation=30, labelsize="small")
    for label in ax.get_xticklabels():
        label.set(horizontalalignment="right", rotation_mode="anchor")
    ax.set_ylim(0, ax.dataLim.ymax * 1.12)
    ax.yaxis.set_major_formatter(time_ticks() if unit == "ns" else EngFormatter())
    ax.grid(axis="y", alpha=0.3)
    return ax


def _mark(change: dict[str, Any]) -> str:
    if change["change"] is None:
        return str(change["verdict"])
    return f"{change['change']:+.0%}" + (", pending" if change["verdict"] == "pending" else "")


def _build_names(series: pl.DataFrame) -> dict[int, str]:
    """Each build by the first tag that names builds, or else by the end of its path."""
    tags = series.columns[series.columns.index("tags") + 1 :]
    builds = series.select("run", "capture", tag=pl.col(tags[0] if tags else "tags")).unique().rows()
    return {run: tag or "/".join(PurePath(path).parts[-2:]) for run, path, tag in builds}


def _chosen(series: pl.DataFrame, changes: pl.DataFrame, keys: Sequence[str] | None) -> list[tuple[str, ...]]:
    """The benchmark, level and key of each line."""
    known = series.select(_LINE).unique(maintain_order=True).rows()
    if keys is None:
        moved = pl.coalesce("lost_ns", "lost_cycles").abs()
        parts = changes.filter(pl.col("highlight"), pl.col("level") != "capture").sort(-moved)
        changed = parts.select(_LINE).unique(maintain_order=True).head(_MAX_CHANGED).rows()
        return [line for line in known if line[1] == "capture"] + changed
    # A kernel can have its region's name. The region comes first, and is the one meant.
    levels: dict[str, dict[str, str]] = {}
    for benchmark, level, key in known:
        levels.setdefault(key, {}).setdefault(benchmark, level)
    if unknown := [key for key in keys if key not in levels]:
        raise UsageError(f"{unknown[0]}: the history has no such region or pipeline; `series` lists its keys")
    return [(benchmark, level, key) for key in keys for benchmark, level in levels[key].items()]
