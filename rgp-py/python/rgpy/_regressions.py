"""What got slower: between two builds, against a budget, and over a history."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from . import _native
from ._capture import Capture
from ._errors import UsageError, require_matplotlib, warn_of
from ._frames import log_notes, to_frame
from ._report import Report
from ._spread import StrPath, expand, report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Runs: TypeAlias = StrPath | Capture | Iterable[StrPath | Capture]


def _runs(sources: Runs) -> list[_native.Run]:
    runs = []
    for source in [sources] if isinstance(sources, str | os.PathLike | Capture) else sources:
        if isinstance(source, Capture):
            runs.append(source._native.run())
        else:
            runs += [run for path in expand(source) for run in _native.runs(path)]
    if not runs:
        raise UsageError("no runs were given; name captures, a folder, a glob or a store")
    return runs


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _doubt(warnings: Iterable[str]) -> None:
    warn_of((False, warning) for warning in warnings)


class Comparison:
    """All that `rgp compare` finds. It takes the arguments of `compare`, which gives its `rows` alone.

    Attributes:
        rows: The whole capture, then each region, pipeline and event by time lost.
        counters: Each counter of both builds.
        headline: The answer in a sentence or two.
        passed: What makes the command exit with 0: neither `has_regression` nor `needs_more_runs`.
        has_regression: What makes the command exit with 1.
        needs_more_runs: What makes it exit with 4: the runs are too few to prove anything, and the whole or a region
            looks slower.
        may_have_regression: A regression, or something looks like one and the runs are too few or too noisy to tell.
        notes: What is worth knowing and does not bear on the answer, such as which runs are outliers.
    """

    def __init__(
        self, base: Runs, new: Runs, *, threshold: float | str | None = None, min_ns: int | str | None = None
    ) -> None:
        self._native = found = _native.Comparison(_runs(base), _runs(new), (_text(threshold), _text(min_ns)))
        self.rows = to_frame(found.rows())
        self.counters = to_frame(found.counters())
        self.has_regression = found.has_regression()
        self.may_have_regression = found.may_have_regression()
        self.needs_more_runs = found.needs_more_runs()
        self.passed = not self.has_regression and not self.needs_more_runs
        self.headline = found.headline()
        self.notes = found.notes()
        _doubt(found.warnings())

    def markdown(self) -> str:
        """The headline and the rows that matter, for a pull request."""
        return self._native.markdown()

    def report(self, *, height: int = Report.height) -> Report:
        """A page with the changes ranked, and the two frames one above the other."""
        return Report(self._native.page(), height)

    def __repr__(self) -> str:
        return f"<rgpy.Comparison: {self.headline}>"

    _repr_markdown_ = markdown


def compare(
    base: Runs, new: Runs, *, threshold: float | str | None = None, min_ns: int | str | None = None
) -> pl.DataFrame:
    """What got slower or faster, how surely and why: the table of `rgp compare`. `Comparison` has more.

    An incomplete capture raises `IncompleteError`, since lost work would look like a gain.

    Args:
        base: The runs of the old build: a capture, open or not, a folder of repeats, a glob, a store or some of it as
            in `"STORE#commit=3f2a91c"`, or several of these.
        new: Those of the new build.
        threshold: The smallest change that matters, such as `0.05` or `"5%"`. By default 2 %.
        min_ns: The least time lost or gained that matters. By default 100 ns.
    """
    return Comparison(base, new, threshold=threshold, min_ns=min_ns).rows


class Trend:
    """All that `rgp trend` finds. It takes the arguments of `trend`, which gives its `rows` alone.

    Attributes:
        rows: Each lasting change, in the order of the history and then by time lost.
        series: The time of the whole capture and of each region and pipeline, in each run.
        notes: What is worth knowing, such as a last run that differs but has not lasted yet.
    """

    def __init__(self, history: Runs, *, threshold: float | str | None = None, min_ns: int | str | None = None) -> None:
        rows, series, skipped, warnings, self.notes = _native.trend(_runs(history), (_text(threshold), _text(min_ns)))
        self.rows, self.series = to_frame(rows), to_frame(series)
        report(skipped, "skip")
        _doubt(warnings)

    def plot(self, keys: str | Sequence[str] | None = None, *, ax: Axes | None = None) -> Axes:
        """Times over the history, with each lasting change marked.

        `keys` are regions or pipelines of `series`. By default: the whole capture, and those that changed most.
        """
        require_matplotlib()
        from ._plot import _trend

        return _trend.draw(ax, self.series, self.rows, [keys] if isinstance(keys, str) else keys)

    def __repr__(self) -> str:
        return f"<rgpy.Trend: {len(self.rows)} lasting changes>"


def trend(history: Runs, *, threshold: float | str | None = None, min_ns: int | str | None = None) -> pl.DataFrame:
    """The run at which each region changed for good: the table of `rgp trend`. `Trend` has the plot.

    `history` has the runs from the oldest, in any form that `compare` takes. Incomplete runs are left out with a
    `SkippedWarning`. The other arguments are those of `compare`.
    """
    found = Trend(history, threshold=threshold, min_ns=min_ns)
    log_notes(found.notes)
    return found.rows


def check(runs: Runs, budget: StrPath) -> pl.DataFrame:
    """Each value that a budget file limits, with the `verdict` `within` or `broken`: the table of `rgp check`.

    `runs` has any form that `compare` takes. An incomplete capture raises `IncompleteError`, and a pattern that
    matches nothing raises `UsageError`.
    """
    table = _native.Table.concat(_native.check(_runs(runs), os.path.expanduser(budget)))
    assert table is not None, "there is at least one run"
    _doubt(dict.fromkeys(table.notes))
    return to_frame(table)


def write_budget(runs: Runs, budget: StrPath, *, margin: float | None = None) -> None:
    """Writes a budget that these runs meet, as `rgp check --init` does, and never over an existing file.

    Times may exceed the worst run's by the share `margin`. By default it leaves room for ordinary noise.
    """
    _native.write_budget(_runs(runs), os.path.expanduser(budget), margin)
