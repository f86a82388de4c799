"""Pictures of a capture. Each draws on `ax` or on a new figure, and returns its axes.

Time axes are in nanoseconds, or in shader cycles if the capture has no clock.
"""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from .. import _native
from .._errors import UsageError
from .._text import counted, event_name
from .._times import Times
from . import _kernel, _ledger, _timeline
from ._axis import TimeAxis
from ._style import BESIDE, GREY, KIND_COLOURS, PALETTE, STAGE_COLOURS, axes, legend, nothing, plain, time_ticks

if TYPE_CHECKING:
    from .._capture import Capture

_Stack = Literal["stage", "event", "dispatch", "region"]
_Costs = Literal["events", "dispatches", "draws", "pipelines", "regions"]
_Listings = Literal["shader", "event"]
_Scale = Literal["share", "cycles"]
_TRACED_CYCLES = pl.col("wave_cycles") * pl.col("traced_waves")


class Plots:
    """The plots of a capture: `cap.plot`. `**filters` are the tables', such as `region`, `event` and `kernel`."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._times = Times(capture)

    def occupancy(self, by: _Stack = "stage", *, buckets: int = 400, ax: Axes | None = None, **filters: object) -> Axes:
        """Occupancy over time, stacked by stage, or by the events, dispatches or regions with the most wave time."""
        _check("by", by, _Stack)
        options = {"by": "stage" if by == "stage" else "event", **filters}
        rows, notes = self._times.table("occupancy", buckets=buckets, **options)
        ax = axes(ax, self._title(f"Occupancy by {by}"))
        if (rows := rows.drop_nulls("start")).is_empty():
            return nothing(ax, notes, "the capture has no times")
        time = TimeAxis(self._times, self._times.events(**filters), *rows.select(pl.min("start"), pl.max("end")).row(0))
        if time.shortest_pause is not None:
            rows = self._times.table("occupancy", buckets=buckets, gaps=time.shortest_pause - 1, **options)[0]
        # Without the number of wave slots there is no share to give.
        value = "mean_waves" if rows["occupancy"].has_nulls() else "occupancy"
        layers = self._layers(rows, by)
        edges = np.union1d(rows["start"], rows["end"])
        floor, handles = np.zeros(len(edges) - 1), []
        for _, colour, layer in layers:
            ceiling = floor + np.bincount(edges.searchsorted(layer["start"]), layer[value], len(floor))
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
        events = self._times.events()
        named = events.filter(kind="dispatch") if by == "dispatch" else events
        key = "region" if by == "region" else "event"
        rows = rows.join(named.select("event", layer=key), on="event", how="left", maintain_order="left")
        sums = rows.drop_nulls("layer").group_by("layer", maintain_order=True).agg(pl.sum("mean_waves"))
        heaviest = sums.with_row_index().top_k(len(PALETTE), by="mean_waves").sort("index")["layer"].to_list()
        names = heaviest if by == "region" else [event_name(events.row(event, named=True)) for event in heaviest]
        layers = list(zip(names, PALETTE, (rows.filter(layer=layer) for layer in heaviest), strict=False))
        rest = rows.filter(~pl.col("layer").is_in(heaviest).fill_null(False))
        return layers if rest.is_empty() else [*layers, ("all else", GREY, rest)]

    def ledger(self, *, buckets: int = 400, ax: Axes | None = None, **filters: object) -> Axes:
        """All wave slots over time: those that waves filled, and above them the empty ones by their cause."""
        rows, notes = self._times.table("ledger", by="time", buckets=buckets, **filters)
        ax = axes(ax, self._title("Where the wave slots went"))
        if rows.is_empty():
            return nothing(ax, notes, "the capture has no ledger")
        time = TimeAxis(self._times, self._times.events(), *rows.select(pl.min("start"), pl.max("end")).row(0))
        if time.shortest_pause is not None:
            rows = self._times.table("ledger", by="time", buckets=buckets, gaps=time.shortest_pause - 1, **filters)[0]
        _ledger.draw(ax, rows)
        time.apply(ax)
        return ax

    def timeline(self, *, ax: Axes | None = None, **filters: object) -> Axes:
        """Each queue's regions, draws, dispatches and barriers over time."""
        title = self._title("Time line")
        events, notes = self._times.table("events", **filters)
        tracks = _timeline.tracks(self._times.events(**filters), self._times.table("regions", **filters)[0])
        if not tracks:
            return nothing(axes(ax, title), notes, "the capture has no times")
        start, end = events.select(pl.min("start"), pl.max("end")).row(0)
        first, last = (filters.get(bound) for bound in ("from_ns", "to_ns"))
        start = start if first is None else max(start, _native.nanoseconds(str(first)))
        end = end if last is None else min(end, _native.nanoseconds(str(last)))
        return _timeline.draw(ax, title, tracks, TimeAxis(self._times, events, start, end))

    def costliest(self, of: _Costs = "events", *, top: int = 15, ax: Axes | None = None, **filters: object) -> Axes:
        """The events, dispatches, draws, pipelines or regions with the most attributed time."""
        _check("of", of, _Costs)
        rows, notes = self._times.table(of, **filters)
        if of == "regions":
            rows = rows.group_by("region", maintain_order=True).agg(pl.sum("attributed"))
        elif of != "pipelines":
            rows = self._times.events(**filters).join(rows, on="event", how="semi", maintain_order="left")
        rows = rows.filter(pl.col("attributed") > 0).sort("attributed", descending=True, maintain_order=True)
        shown = rows.head(top).to_dicts()
        ax = axes(ax, self._title(f"Costliest {of}"), height=1.2 + 0.26 * max(len(shown), 2))
        if not shown:
            return nothing(ax, notes, f"no time is attributed to {of}")
        times = [row["attributed"] for row in shown]
        kinds = [row.get("kind", "") for row in shown]
        bars = ax.barh(range(len(shown)), times, color=[KIND_COLOURS.get(kind, PALETTE[2]) for kind in kinds])
        busy = self._times.table("summary")[0]["busy"].item()
        ax.bar_label(
            bars, [f"{self._times.describe(time)}  ({time / busy:.0%})" for time in times], padding=4, size="small"
        )
        ax.set_yticks(range(len(shown)), [plain(_name(row, of)) for row in shown])
        ax.set(xlim=(0, times[0] * 1.3), ylim=(len(shown) - 0.4, -0.6), xlabel="attributed time (share of busy time)")
        ax.tick_params(axis="y", length=0)
        ax.xaxis.set_major_formatter(time_ticks(self._times.has_clock))
        if len(used := [kind for kind in KIND_COLOURS if kind in kinds]) > 1:
            legend(ax, [Patch(color=KIND_COLOURS[kind]) for kind in used], used)
        return ax

    def wave_durations(self, *, bins: int = 80, ax: Axes | None = None, **filters: object) -> Axes:
        """How long waves live, stacked by stage."""
        waves, notes = self._times.table("waves", **filters)
        waves = waves.select("stage", life=pl.col("end") - pl.col("start")).drop_nulls("life")
        ax = axes(ax, self._title("Wave durations"))
        if waves.is_empty():
            return nothing(ax, notes, "no wave has both a start and an end time")
        shortest, longest = waves.select(shortest=pl.min("life"), longest=pl.max("life")).row(0)
        is_wide = longest > 30 * shortest > 0
        edges = (np.geomspace if is_wide else np.linspace)(shortest, longest + 1, bins + 1)
        floor, handles, names = np.zeros(bins), [], []
        for (stage,), of_stage in waves.sort("stage", nulls_last=True).group_by("stage", maintain_order=True):
            ceiling = floor + np.histogram(of_stage["life"], edges)[0]
            handles.append(ax.stairs(ceiling, edges, baseline=floor, fill=True, color=STAGE_COLOURS.get(stage, GREY)))
            median, most = map(self._times.describe, np.quantile(of_stage["life"].to_numpy(), [0.5, 1]))
            names.append(f"{stage or 'unknown'}: {len(of_stage):,} waves\nmedian {median}, longest {most}")
            floor = ceiling
        ax.legend(handles[::-1], names[::-1], **BESIDE)
        ax.set(xscale="log" if is_wide else "linear", ylim=(0, None), ylabel="waves")
        if not self._times.has_clock:
            ax.set_xlabel("cycles")
        if is_wide and longest < 10_000 * shortest:
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set(major_formatter=time_ticks(self._times.has_clock), minor_formatter=NullFormatter())
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.grid(axis="y", alpha=0.3)
        return ax

    def vgprs(self, shader: int | None = None, *, ax: Axes | None = None) -> Axes:
        """The waves that a SIMD can hold against a shader's VGPRs, all else as it is, with the shader's place marked.

        `shader` is a row of `shaders()`. By default it is the one whose waves ran for longest in all. Its LDS and its
        workgroup's size are those of its costliest launch.
        """
        shaders, notes = self._capture._noted("shaders")
        if shader is None and shaders.is_empty():
            return nothing(axes(ax, self._title("Occupancy against VGPRs")), notes, "the capture has no shaders")
        launches = self._launches()
        if shader is None:
            totals = launches.group_by("shader", maintain_order=True).agg(pl.sum("wave_time"))
            shader = int(totals.top_k(1, by="wave_time")["shader"][0]) if len(totals) else 0
        launch = next(launches.filter(shader=shader).iter_rows(named=True), {})
        limits = self._capture._native.waves_by_vgprs(shader, launch.get("lds_bytes"), launch.get("workgroup_size"))
        row = shaders.row(shader, named=True) | launch
        ax = axes(ax, f"Occupancy against VGPRs · {_native.short_name(row['name'])} ({row['stage']})")
        if limits is None or not limits[1] or row["waves_per_simd"] is None:
            return nothing(ax, [], "the capture does not say enough about this GPU or this shader")
        slots, waves = limits
        now = row["waves_per_simd"]
        ax.step(range(1, len(waves) + 1), waves, where="pre", color=PALETTE[0], linewidth=2)
        handles = ax.plot(row["vgprs"], now, "o", color=PALETTE[5], markersize=9, zorder=3)
        names = [f"now: {row['vgprs']} VGPRs, {counted(now, 'wave')}"]
        better = sum(count > now for count in waves)
        if now < slots:
            names[0] += f"\nheld back by {row['limiter']}" + ("" if better else ":\nfewer VGPRs would not help")
        if better:
            handles += ax.plot(better, waves[better - 1], "D", color=PALETTE[2], markersize=7, zorder=3)
            names.append(f"next step: {better} VGPRs, {waves[better - 1]} waves")
        ax.legend(handles, names, **BESIDE)
        ax.set(xlim=(0, len(waves) + 4), ylim=(0, slots * 1.08), xlabel="VGPRs", ylabel=f"waves per SIMD, of {slots}")
        ax.set(xticks=range(0, len(waves) + 1, max(len(waves) // 8, 1)), yticks=range(0, slots + 1, 2))
        ax.grid(alpha=0.3)
        return ax

    def _launches(self) -> pl.DataFrame:
        """The stages whose shader is known, the one whose waves ran for longest first."""
        stages = self._times.table("stages")[0].drop_nulls("shader")
        sizes = self._capture._noted("dispatches")[0].select("event", "workgroup_size")
        stages = stages.join(sizes, on="event", how="left", maintain_order="left")
        stages = stages.with_columns(wave_time=(pl.col("waves") * pl.col("mean_wave")).fill_null(0))
        return stages.sort("wave_time", descending=True, maintain_order=True)

    def states(
        self,
        *others: Capture,
        by: _Listings = "shader",
        scale: _Scale = "share",
        top: int = 12,
        ax: Axes | None = None,
        **filters: object,
    ) -> Axes:
        """Where the lives of the waves go: a bar for each kernel, in this capture and in any `others`.

        Each capture gives its `top` kernels with the most traced time. With `scale="cycles"` a bar is as long as a wave
        lives, which suits two builds of one kernel.
        """
        _check("by", by, _Listings)
        _check("scale", scale, _Scale)
        bars = []
        reasons = []
        for capture in (self._capture, *others):
            kernels, notes = capture._noted("kernels", by=by, **filters)
            states = capture._noted("states", by=by, **filters)[0]
            reasons += notes
            for kernel in kernels.sort(_TRACED_CYCLES, descending=True, maintain_order=True).head(top).to_dicts():
                own = states.filter(pl.col(key).eq_missing(kernel[key]) for key in ("event", "stage", "shader"))
                label = _kernel_name(kernel)
                bars.append((f"{PurePath(capture.name).name}: {label}" if others else label, kernel, own))
        title = "States of the waves" if others else self._title("States of the waves")
        ax = axes(ax, title, height=max(1.2 + 0.42 * len(bars), 3))
        if not bars:
            return nothing(ax, reasons, "no wave was traced")
        _kernel.draw_states(ax, bars, in_cycles=scale == "cycles")
        return ax

    def simd(self, *, limit: int = 50_000, ax: Axes | None = None, **filters: object) -> Axes:
        """The waves of one SIMD over time, coloured by state, for the costliest traced event within the filters.

        It draws the first `limit` rows of `pieces`.
        """
        kernel, notes = self._costliest_kernel(None, filters)
        if kernel is None:
            return nothing(axes(ax, self._title("Waves of a SIMD")), notes, "no wave was traced")
        pieces = self._capture._noted("pieces", event=kernel["event"], limit=limit)[0]
        title = self._title(f"Waves of a SIMD · #{kernel['event']} {kernel['kernel']}")
        ax = axes(ax, title, height=max(1.4 + 0.28 * pieces["slot"].n_unique(), 3))
        if pieces.is_empty():
            return nothing(ax, [], "`limit` leaves nothing to draw")
        _kernel.draw_simd(ax, pieces)
        return ax

    def live_vgprs(self, *, stage: str | None = None, ax: Axes | None = None, **filters: object) -> Axes:
        """The live vector registers along the code of the costliest traced event within the filters, with its loops.

        `stage` chooses among the shaders of a draw. By default it is the one with the most traced time.
        """
        kernel, notes = self._costliest_kernel(stage, filters)
        if kernel is None:
            return nothing(axes(ax, self._title("Live VGPRs")), notes, "no wave of such a shader was traced")
        rows, loops, launch = (
            self._capture._noted(name, event=kernel["event"])[0].filter(stage=kernel["stage"])
            for name in ("instructions", "loops", "stages")
        )
        is_own = pl.col("function").is_null()
        rows = rows.filter(is_own).drop_nulls("live_vgprs")
        ax = axes(ax, self._title(f"Live VGPRs · {_kernel_name(kernel)}"))
        if rows.is_empty():
            return nothing(ax, [], "the operands of some of its instructions are not known")
        _kernel.draw_live_vgprs(ax, rows, loops.filter(is_own), launch["vgprs"][0])
        return ax

    def _costliest_kernel(
        self, stage: str | None, filters: dict[str, object]
    ) -> tuple[dict[str, Any] | None, list[str]]:
        """A row of `kernels`, if there is any, and that table's notes."""
        kernels, notes = self._capture._noted("kernels", **filters)
        if stage is not None:
            kernels = kernels.filter(pl.col("stage").cast(pl.String) == stage.lower())
        times = self._times.table("events", **filters)[0].select("event", "attributed")
        kernels = kernels.join(times, on="event", how="left", maintain_order="left")
        kernels = kernels.sort("attributed", _TRACED_CYCLES, descending=True, nulls_last=True, maintain_order=True)
        return next(kernels.iter_rows(named=True), None), notes

    def _title(self, what: str) -> str:
        return f"{what} · {PurePath(self._capture.name).name}"


def _kernel_name(kernel: dict[str, Any]) -> str:
    """What a person would call a row of `kernels`."""
    name = kernel["kernel"] if kernel["stage"] == "cs" else f"{kernel['kernel']} ({kernel['stage']})"
    return str(name) if kernel["event"] is None else f"#{kernel['event']} {name}"


def _name(row: dict[str, Any], of: _Costs) -> str:
    if of == "pipelines":
        return str(row["title"] or row["pipeline"] or "no pipeline")
    return str(row["region"]) if of == "regions" else event_name(row)


def _check(option: str, value: str, choices: object) -> None:
    if value not in get_args(choices):
        raise UsageError(f"{option}: {value!r} will not do; give one of {', '.join(get_args(choices))}")
