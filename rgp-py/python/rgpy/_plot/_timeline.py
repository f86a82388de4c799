"""Regions, events and barriers as bars in lanes."""

import math
from dataclasses import dataclass

import polars as pl
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from .._text import event_name
from ._axis import TimeAxis
from ._style import GREY, KIND_COLOURS, axes, legend, plain

# Past these, bars share a lane, and deeper regions are left to the `region` filter.
_MAX_LANES = 8
_MAX_DEPTH = 6
_REGION_COLOUR = "#d5dde5"
# About so many characters of a label fit across the whole axis.
_CHARACTERS = 125


@dataclass
class Bar:
    start: int
    end: int
    colour: str
    text: str


Lanes = list[list[Bar]]


def tracks(events: pl.DataFrame, regions: pl.DataFrame) -> dict[str, Lanes]:
    """For each queue in turn: its regions by depth, its work, its barriers."""
    found: dict[str, Lanes] = {}
    regions = regions.filter(pl.col("duration") > 0, pl.col("depth") < pl.col("depth").min() + _MAX_DEPTH)
    for (queue,), queued in events.drop_nulls(["start", "end"]).group_by("queue", maintain_order=True):
        levels = regions.filter(pl.col("queue").eq_missing(queue)).sort("depth").partition_by("depth")
        is_barrier = pl.col("kind").eq_missing("barrier")
        of_queue = {
            "regions": [lane for level in levels for lane in _pack(_region_bars(level), 2)],
            "events": _pack(_event_bars(queued.filter(~is_barrier)), _MAX_LANES),
            "barriers": _pack(_event_bars(queued.filter(is_barrier)), 1),
        }
        found |= {f"{queue or ''} {what}".strip(): lanes for what, lanes in of_queue.items() if lanes}
    return found


def _region_bars(regions: pl.DataFrame) -> list[Bar]:
    return [Bar(start, end, _REGION_COLOUR, name) for start, end, name in regions["start", "end", "name"].rows()]


def _event_bars(events: pl.DataFrame) -> list[Bar]:
    # The regions are drawn above, so an event need not repeat its own.
    rows = events.with_columns(region=None).iter_rows(named=True)
    return [Bar(row["start"], row["end"], KIND_COLOURS.get(row["kind"], GREY), event_name(row)) for row in rows]


def _pack(bars: list[Bar], most: int) -> Lanes:
    """Puts each bar in the first lane that is free, or else without its text in the one that is free soonest."""
    lanes: Lanes = [[] for _ in range(most)]
    ends = [-math.inf] * most
    for bar in sorted(bars, key=lambda bar: bar.start):
        lane = min(range(most), key=lambda lane: max(ends[lane], bar.start))
        if ends[lane] > bar.start:
            bar.text = ""
        lanes[lane].append(bar)
        ends[lane] = max(ends[lane], bar.end)
    return [lane for lane in lanes if lane]


def draw(ax: Axes | None, title: str, tracks: dict[str, Lanes], time: TimeAxis) -> Axes:
    ax = axes(ax, title, height=1.4 + 0.24 * sum(len(lanes) + 0.5 for lanes in tracks.values()))
    top, middles = 0.0, []
    for lanes in tracks.values():
        middles.append(top + len(lanes) / 2)
        for row, bars in enumerate(lanes):
            _draw_lane(ax, top + row, bars, time)
        top += len(lanes) + 0.5
        ax.axhline(top - 0.25, color=GREY, linewidth=0.4)
    ax.set(ylim=(top - 0.25, -0.25))
    ax.set_yticks(middles, map(plain, tracks))
    ax.tick_params(axis="y", length=0)
    time.apply(ax)
    used = {bar.colour for lanes in tracks.values() for bars in lanes for bar in bars}
    kinds = {kind: colour for kind, colour in {"region": _REGION_COLOUR, **KIND_COLOURS}.items() if colour in used}
    legend(ax, [Patch(color=colour) for colour in kinds.values()], list(kinds))
    return ax


def _draw_lane(ax: Axes, top: float, bars: list[Bar], time: TimeAxis) -> None:
    rooms = time.place([bar.end for bar in bars]) - time.place([bar.start for bar in bars])
    # A wide bar is set off from its neighbours, and a narrow one stays visible by its outline.
    edges = ["white" if room > 0.004 else bar.colour for bar, room in zip(bars, rooms, strict=True)]
    spans = [(bar.start, bar.end - bar.start) for bar in bars]
    ax.broken_barh(spans, (top + 0.06, 0.88), facecolors=[bar.colour for bar in bars], edgecolors=edges, linewidth=0.5)
    for bar, room in zip(bars, rooms, strict=True):
        if bar.text and (fitting := int(room * _CHARACTERS)) >= min(len(bar.text), 4):
            text = bar.text if len(bar.text) <= fitting else f"{bar.text[: fitting - 1]}…"
            ink = "white" if bar.colour == KIND_COLOURS["draw"] else "black"
            middle = (max(bar.start, time.start) + min(bar.end, time.end)) / 2
            ax.text(middle, top + 0.53, plain(text, fitting), ha="center", va="center", size=7, color=ink, clip_on=True)
