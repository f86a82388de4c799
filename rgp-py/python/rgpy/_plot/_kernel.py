"""Pictures of what limits a kernel. They count shader cycles, whether the capture has a clock or not."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, PercentFormatter, StrMethodFormatter

from ._style import GREY, PALETTE, legend, plain

# Greens for work, warm colours for memory, blues for LDS.
_STATE_COLOURS = {
    "issue": "#009e73",
    "stall on a unit": "#a6d8b8",
    "stall on memory": "#e69f00",
    "wait for memory": "#d55e00",
    "wait for scalar loads": "#f0e442",
    "stall on LDS": "#56b4e9",
    "wait for LDS": "#0072b2",
    "export": "#999933",
    "barrier": "#882255",
    "sleep": "#cc79a7",
    "start or fetch": "#555555",
    "idle": "#dddddd",
    "drain": GREY,
}
_MAX_LOOPS = 4
_MIN_LOOP_SHARE = 0.05


def _state_name(state: str, on: str | None) -> str:
    """One of `_STATE_COLOURS`: there are more pairs of `state` and `on` than colours that can be told apart."""
    match state, on:
        case "stall", "vmem" | "smem":
            return "stall on memory"
        case "stall", "lds":
            return "stall on LDS"
        case "stall" | "wait", "export":
            return "export"
        case "stall", _:
            return "stall on a unit"
        case "wait", "vmem":
            return "wait for memory"
        case "wait", "smem":
            return "wait for scalar loads"
        case "wait", "lds":
            return "wait for LDS"
        case ("start", _) | ("idle", "fetch"):
            return "start or fetch"
        case "wait", _:
            return "idle"
        case _:
            return state


def _by_state(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The rows of each colour, in the legend's order."""
    parts: dict[str, list[pl.DataFrame]] = {name: [] for name in _STATE_COLOURS}
    for (state, on), part in rows.group_by("state", "on", maintain_order=True):
        parts[_state_name(state, on)].append(part)
    return {name: pl.concat(frames) for name, frames in parts.items() if frames}


def _state_legend(ax: Axes, used: set[str]) -> None:
    names = [name for name in _STATE_COLOURS if name in used]
    legend(ax, [Patch(color=_STATE_COLOURS[name]) for name in names], names)


def draw_states(ax: Axes, kernels: Sequence[tuple[str, Mapping[str, Any], pl.DataFrame]], in_cycles: bool) -> None:
    """Each kernel is its label, its row of `kernels` and its rows of `states`."""
    used = set()
    labels = []
    for place, (label, kernel, states) in enumerate(kernels):
        left = 0.0
        for name, rows in _by_state(states).items():
            width = float(rows["cycles_per_wave" if in_cycles else "share"].sum())
            ax.barh(place, width, 0.7, left, color=_STATE_COLOURS[name], label=name)
            left += width
            used.add(name)
        labels.append(f"{plain(label)}\n{kernel['bound'] or 'no verdict'}, {kernel['wave_cycles']:,.0f} cycles")
    ax.set_yticks(range(len(kernels)), labels, size="small")
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(0, None if in_cycles else 1), ylim=(len(kernels) - 0.5, -0.5))
    ax.set_xlabel("cycles of a wave" if in_cycles else "share of the waves' lives")
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}") if in_cycles else PercentFormatter(1))
    _state_legend(ax, used)


def draw_simd(ax: Axes, pieces: pl.DataFrame) -> None:
    """`pieces` are those of one event on one SIMD."""
    first, last, whole = pieces.select(pl.min("start_cycles"), pl.max("end_cycles"), pl.max("last_cycles")).row(0)
    if last < whole:
        # Only up to here has every wave its pieces.
        last = max(pieces.select(pl.max("start_cycles")).item(), first + 1)
    slots = pieces["slot"].unique().sort().to_list()
    pieces = pieces.with_columns(pl.col("start_cycles", "end_cycles") - first, lane=pl.col("slot").rank("dense") - 1)
    by_state = _by_state(pieces)
    for name, rows in by_state.items():
        start, end, lane = (rows[column].to_numpy().astype(float) for column in ("start_cycles", "end_cycles", "lane"))
        corners = np.array([[start, lane - 0.4], [start, lane + 0.4], [end, lane + 0.4], [end, lane - 0.4]])
        boxes = list(corners.transpose(2, 0, 1))
        # Smoothed edges would wash out the many pieces that are narrower than a pixel.
        ax.add_collection(PolyCollection(boxes, facecolors=_STATE_COLOURS[name], antialiaseds=False, label=name))
    starts = pieces.group_by("wave").agg(pl.min("start_cycles"), pl.first("lane").cast(pl.Float64))
    ax.vlines(starts["start_cycles"], starts["lane"] - 0.48, starts["lane"] + 0.48, color="black", linewidth=0.6)
    ax.set_yticks(range(len(slots)), [f"slot {slot}" for slot in slots])
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(0, last - first), ylim=(len(slots) - 0.5, -0.5), xlabel="cycles; a black line begins a wave")
    if last < whole:
        ax.set_xlabel(f"the first {last - first:,} of {whole - first:,} cycles; a higher `limit` shows more")
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    _state_legend(ax, set(by_state))


def draw_live_vgprs(ax: Axes, rows: pl.DataFrame, loops: pl.DataFrame, allocated: int | None) -> None:
    """`rows` and `loops` are those of one shader's own code."""
    handles: list[Any] = [*ax.step(rows["offset"], rows["live_vgprs"], where="post", color=PALETTE[0])]
    names = ["live on the traced paths"]
    peak = rows.row(rows["live_vgprs"].arg_max() or 0, named=True)
    handles += ax.plot(peak["offset"], peak["live_vgprs"], "o", color=PALETTE[5], zorder=3)
    line = f", line {peak['line']}" if peak["line"] else ""
    names.append(f"peak: {peak['live_vgprs']} at {peak['offset']:#x}{line}")
    if allocated is not None:
        handles.append(ax.axhline(allocated, color=GREY, linestyle="--"))
        names.append(f"the shader's VGPRs: {allocated}")
    costly = loops.filter(pl.col("share") >= _MIN_LOOP_SHARE).top_k(_MAX_LOOPS, by="share").sort("header")
    for loop, colour in zip(costly.iter_rows(named=True), PALETTE[1:], strict=False):
        body = rows.filter(loop_header=loop["header"])["offset"].to_list() or [loop["header"]]
        handles.append(ax.axvspan(min(body), max(body), color=colour, alpha=0.15, linewidth=0))
        names.append(f"loop {loop['header']:#x}: {loop['share']:.0%} of the time")
    legend(ax, handles, names)
    end = max(rows["offset"][-1], 4)
    ax.set(xlim=(0, end), ylim=(0, 1.08 * max(peak["live_vgprs"], allocated or 1)), xlabel="offset", ylabel="VGPRs")
    ax.xaxis.set_major_locator(MultipleLocator(2 ** max(end.bit_length() - 3, 2)))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda offset, _: f"{round(offset):#x}"))
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.grid(axis="y", alpha=0.3)
