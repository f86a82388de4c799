"""The ledger, stacked over time."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ._style import GREY, PALETTE, legend

# From the bottom. Only the filled slots are dark, so that their outline reads as the occupancy.
_COLOURS = {
    "running": "#1f3b57",
    "limit": PALETTE[1],
    "launch": PALETTE[4],
    "context_roll": PALETTE[2],
    "drain": PALETTE[3],
    "barrier": PALETTE[5],
    "gap": PALETTE[6],
    "no_work": GREY,
    "untraced": "#e8e8e8",
}


def draw(ax: Axes, rows: pl.DataFrame) -> None:
    """`rows` are the ledger's by time."""
    edges = np.union1d(rows["start"], rows["end"])
    floor = np.zeros(len(edges) - 1)
    widths = np.diff(edges)
    handles = []
    names = []
    for cause, colour in _COLOURS.items():
        layer = rows.filter(cause=cause)
        if layer.is_empty():
            continue
        shares = np.bincount(edges.searchsorted(layer["start"]), layer["share"], len(floor))
        handles.append(ax.stairs(floor + shares, edges, baseline=floor, fill=True, color=colour, linewidth=0))
        names.append(f"{cause} {np.dot(shares, widths) / widths.sum():.1%}")
        floor = floor + shares
    legend(ax, handles[::-1], names[::-1])
    ax.set(ylim=(0, 1), ylabel="wave slots")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
