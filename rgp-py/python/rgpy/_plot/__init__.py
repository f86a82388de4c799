"""Pictures of a capture. Each draws on `ax` or on a new figure, and returns its axes. Time axes are in nanoseconds."""

from __future__ import annotations

import math
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from .. import _native
from .._errors import UsageError
from .._text import event_name, named_events
from . import _timeline
from ._axis import TimeAxis
from ._style import BESIDE, GREY, KIND_COLOURS, PALETTE, STAGE_COLOURS, axes, legend, nothing, plain, time_ticks

if TYPE_CHECKING:
    from .._capture import Capture

_Stack = Literal["stage", "event", "dispatch", "region"]
_Costs = Literal["events", "dispatches", "draws", "pipelines", "regions"]


class Plots:
    """The plots of a capture: `cap.plot`. `**filters` are the tables' `region`, `from_ns`, `to_ns` and `event`."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def occupancy(self, by: _Stack = "stage", *, buckets: int = 400, ax: Axes | None = None, **filters: object) -> Axes:
        """Occupancy over time, stacked by stage, or by the events, dispatches or regions with the most wave time."""
        _check("by", by, _Stack)
        options = {"by": "stage" if by == "stage" else "event", **filters}
        rows, notes = self._capture._noted("occupancy", buckets=buckets, **options)
        ax = axes(ax, self._title(f"Occupancy by {by}"))
        if (rows := rows.drop_nulls("start_ns")).is_empty():
            return nothing(ax, notes, "the capture has no times")
        time = TimeAxis(self._events(**filters), *rows.select(pl.min("start_ns"), pl.max("end_ns")).row(0))
        if len(parts := time.parts()) > 1:
            queries = [options | window | {"buckets": math.ceil(buckets * share)} for window, share in parts]
            rows = pl.concat(self._capture._noted("occupancy", **query)[0] for query in queries)
        # Without the number of wave slots there is no share to give.
        value = "mean_waves" if rows["occupancy"].has_nulls() else "occupancy"
        layers = self._layers(rows, by)
        edges = np.union1d(rows["start_ns"], rows["end_ns"])
        floor, handles = np.zeros(len(edges) - 1), []
        for _, colour, layer in layers:
            ceiling = floor + np.bincount(edges.searchsorted(layer["start_ns"]), layer[value], len(floor))
            handles.append(ax.stairs(ceiling, edges, baseline=floor, fill=True, color=colour, linewidth=0))
            floor = ceiling
        legend(ax, handles[::-1], [name for name, _, _ in reversed(layers)])
        ax.set(ylim=(0, None), ylabel="waves in flight")
        if value == "occupancy":
            ax.set_ylabel("wave slots in use")
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        time.apply(ax)
        ax.grid(axis="y", alpha=0.3)
        return ax

    def _layers(self, rows: pl.DataFrame, by: _Stack) -> list[tuple[str, str, pl.DataFrame]]:
        """The name, colour and rows of each layer, from the bottom."""
        if by == "stage":
            stages = rows.sort("stage", nulls_last=True).partition_by("stage")
            return [(of["stage"][0] or "unknown", STAGE_COLOURS.get(of["stage"][0], GREY), of) for of in stages]
        events = self._events()
        named = events.filter(kind="dispatch") if by == "dispatch" else events
        key = "region" if by == "region" else "event"
        rows = rows.join(named.select("event", layer=key), on="event", how="left", maintain_order="left")
        sums = rows.drop_nulls("layer").group_by("layer", maintain_order=True).agg(pl.sum("mean_waves"))
        heaviest = sums.with_row_index().top_k(len(PALETTE), by="mean_waves").sort("index")["layer"].to_list()
        names = heaviest if by == "region" else [event_name(events.row(event, named=True)) for event in heaviest]
        layers = list(zip(names, PALETTE, (rows.filter(layer=layer) for layer in heaviest), strict=False))
        rest = rows.filter(~pl.col("layer").is_in(heaviest).fill_null(False))
        return layers if rest.is_empty() else [*layers, ("all else", GREY, rest)]

    def timeline(self, *, ax: Axes | None = None, **filters: object) -> Axes:
        """Each queue's regions, draws, dispatches and barriers over time."""
        title, (events, notes) = self._title("Time line"), self._capture._noted("events", **filters)
        tracks = _timeline.tracks(self._events(**filters), self._capture._noted("regions", **filters)[0])
        if not tracks:
            return nothing(axes(ax, title), notes, "the capture has no times")
        start, end = events.select(pl.min("start_ns"), pl.max("end_ns")).row(0)
        first, last = (filters.get(bound) for bound in ("from_ns", "to_ns"))
        start = start if first is None else max(start, _native.nanoseconds(str(first)))
        end = end if last is None else min(end, _native.nanoseconds(str(last)))
        return _timeline.draw(ax, title, tracks, TimeAxis(events, start, end))

    def costliest(self, of: _Costs = "events", *, top: int = 15, ax: Axes | None = None, **filters: object) -> Axes:
        """The events, dispatches, draws, pipelines or regions with the most `attributed_ns`."""
        _check("of", of, _Costs)
        rows, notes = self._capture._noted(of, **filters)
        if of == "regions":
            rows = rows.group_by("region", maintain_order=True).agg(pl.sum("attributed_ns"))
        elif of != "pipelines":
            rows = self._events(**filters).join(rows, on="event", how="semi", maintain_order="left")
        rows = rows.filter(pl.col("attributed_ns") > 0).sort("attributed_ns", descending=True, maintain_order=True)
        shown = rows.head(top).to_dicts()
        ax = axes(ax, self._title(f"Costliest {of}"), height=1.2 + 0.26 * max(len(shown), 2))
        if not shown:
            return nothing(ax, notes, f"no time is attributed to {of}")
        times, kinds = [row["attributed_ns"] for row in shown], [row.get("kind", "") for row in shown]
        bars = ax.barh(range(len(shown)), times, color=[KIND_COLOURS.get(kind, PALETTE[2]) for kind in kinds])
        busy_ns = self._capture._noted("summary")[0]["busy_ns"].item()
        ax.bar_label(bars, [f"{_native.duration(ns)}  ({ns / busy_ns:.0%})" for ns in times], padding=4, size="small")
        ax.set_yticks(range(len(shown)), [plain(_name(row, of)) for row in shown])
        ax.set(xlim=(0, times[0] * 1.2), ylim=(len(shown) - 0.4, -0.6), xlabel="attributed time (share of busy time)")
        ax.tick_params(axis="y", length=0)
        ax.xaxis.set_major_formatter(time_ticks())
        if len(used := [kind for kind in KIND_COLOURS if kind in kinds]) > 1:
            legend(ax, [Patch(color=KIND_COLOURS[kind]) for kind in used], used)
        return ax

    def wave_durations(self, *, bins: int = 80, ax: Axes | None = None, **filters: object) -> Axes:
        """How long waves live, stacked by stage."""
        waves, notes = self._capture._noted("waves", **filters)
        waves = waves.select("stage", ns=pl.col("end_ns") - pl.col("start_ns")).drop_nulls("ns")
        ax = axes(ax, self._title("Wave durations"))
        if waves.is_empty():
            return nothing(ax, notes, "no wave has both a start and an end time")
        shortest, longest = waves.select(shortest=pl.min("ns"), longest=pl.max("ns")).row(0)
        is_wide = longest > 30 * shortest > 0
        edges = (np.geomspace if is_wide else np.linspace)(shortest, longest + 1, bins + 1)
        floor, handles, names = np.zeros(bins), [], []
        for (stage,), of_stage in waves.sort("stage", nulls_last=True).group_by("stage", maintain_order=True):
            ceiling = floor + np.histogram(of_stage["ns"], edges)[0]
            handles.append(ax.stairs(ceiling, edges, baseline=floor, fill=True, color=STAGE_COLOURS.get(stage, GREY)))
            median, most = (_native.duration(round(ns)) for ns in np.quantile(of_stage["ns"].to_numpy(), [0.5, 1]))
            names.append(f"{stage or 'unknown'}: {len(of_stage):,} waves\nmedian {median}, longest {most}")
            floor = ceiling
        ax.legend(handles[::-1], names[::-1], **BESIDE)
        ax.set(xscale="log" if is_wide else "linear", ylim=(0, None), ylabel="waves")
        if is_wide and longest < 10_000 * shortest:
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set(major_formatter=time_ticks(), minor_formatter=NullFormatter())
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.grid(axis="y", alpha=0.3)
        return ax

    def vgprs(self, shader: int | None = None, *, ax: Axes | None = None) -> Axes:
        """The waves that a SIMD can hold against a shader's VGPRs, all else as it is, with the shader's place marked.

        `shader` is a row of `shaders()`. By default it is the one whose waves ran for longest in all.
        """
        shaders, notes = self._capture._noted("shaders")
        if shader is None and shaders.is_empty():
            return nothing(axes(ax, self._title("Occupancy against VGPRs")), notes, "the capture has no shaders")
        shader = self._busiest_shader() if shader is None else shader
        limits, row = self._capture._native.waves_by_vgprs(shader), shaders.row(shader, named=True)
        ax = axes(ax, f"Occupancy against VGPRs · {row['name']} ({row['stage']})")
        if limits is None or not limits[1] or row["waves_per_simd"] is None:
            return nothing(ax, [], "the capture does not say enough about this GPU or this shader")
        (slots, waves), vgprs, now = limits, row["vgprs"], row["waves_per_simd"]
        ax.step(range(1, len(waves) + 1), waves, where="pre", color=PALETTE[0], linewidth=2)
        handles = ax.plot(vgprs, now, "o", color=PALETTE[5], markersize=9, zorder=3)
        names = [f"now: {vgprs} VGPRs, {now} waves"]
        if now < slots:
            names[0] += f"\nheld back by {row['limiter']}"
        if (better := sum(count > now for count in waves)) > 0:
            handles += ax.plot(better, waves[better - 1], "D", color=PALETTE[2], markersize=7, zorder=3)
            names.append(f"next step: {better} VGPRs, {waves[better - 1]} waves")
        ax.legend(handles, names, **BESIDE)
        ax.set(xlim=(0, len(waves) + 4), ylim=(0, slots * 1.08), xlabel="VGPRs", ylabel=f"waves per SIMD, of {slots}")
        ax.set(xticks=range(0, len(waves) + 1, 32), yticks=range(0, slots + 1, 2))
        ax.grid(alpha=0.3)
        return ax

    def _busiest_shader(self) -> int:
        stages = self._capture._noted("stages")[0].drop_nulls("shader")
        times = stages.group_by("shader", maintain_order=True).agg(ns=pl.col("waves").dot("mean_wave_ns"))
        return int(times.top_k(1, by="ns")["shader"][0]) if len(times) else 0

    def _events(self, **filters: object) -> pl.DataFrame:
        return named_events(self._capture._noted("events", **filters)[0], self._capture._noted("dispatches")[0])

    def _title(self, what: str) -> str:
        return f"{what} · {PurePath(self._capture.name).name}"


def _name(row: dict[str, Any], of: _Costs) -> str:
    if of == "pipelines":
        return str(row["name"] or row["pipeline"] or "no pipeline")
    return str(row["region"]) if of == "regions" else event_name(row)


def _check(option: str, value: str, choices: object) -> None:
    if value not in get_args(choices):
        raise UsageError(f"{option}: {value!r} will not do; give one of {', '.join(get_args(choices))}")
