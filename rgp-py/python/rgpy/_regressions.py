"""What got slower: between two builds, against a budget, and over a history."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from . import _native
from ._capture import Capture
from ._errors import UsageError, require_matplotlib, warn_of
from ._frames import log_notes, to_frame
from ._report import Report, save
from ._spread import StrPath, expand, report
from ._text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Runs: TypeAlias = StrPath | Capture | Iterable[StrPath | Capture]


def _runs(sources: Runs, tags_from_path: str | None = None) -> list[_native.Run]:
    runs = []
    for source in [sources] if isinstance(sources, str | os.PathLike | Capture) else sources:
        if isinstance(source, Capture):
            runs.append(source._native.run())
        else:
            runs += [run for path in expand(source) for run in _native.runs(path, tags_from_path)]
    if not runs:
        raise UsageError("no runs were given; name captures, a folder, a glob or a store")
    return runs


@dataclass(frozen=True)
class _Criteria:
    threshold: str | None
    min_ns: str | None
    by: list[str]
    by_size: bool


def _criteria(threshold: object, min_ns: object, by: str | Sequence[str], by_size: bool) -> _Criteria:
    def text(value: object) -> str | None:
        return None if value is None else str(value)

    return _Criteria(text(threshold), text(min_ns), by.split(",") if isinstance(by, str) else list(by), by_size)


def _doubt(warnings: Iterable[str]) -> None:
    warn_of((False, warning) for warning in warnings)


class ShaderComparison:
    """The two versions of a shader, as `Comparison.shader` gives them.

    Attributes:
        title: Which shader it is, and whether its code changed.
        tally: Its instructions and their costs by kind, by loop and by source line.
        listings: The two listings side by side.
        notes: What is worth knowing, such as why there are no costs.
    """

    def __init__(self, native: _native.ShaderComparison) -> None:
        self._native = native
        self.title = native.title()
        self.tally = to_frame(native.tally())
        self.listings = to_frame(native.listings())
        self.notes = native.notes()

    def markdown(self) -> str:
        """The rows of the tally that changed the most, for a pull request."""
        return self._native.markdown()

    def __repr__(self) -> str:
        return f"<rgpy.ShaderComparison: {printable(self.title, 200)}>"

    _repr_markdown_ = markdown


class Comparison:
    """All that `rgp compare` finds. It takes the arguments of `compare`, which gives its `rows` alone.

    Attributes:
        rows: The whole capture, then each region, pipeline and event by time lost. For a suite its first column is
            `benchmark`.
        parts: The parts that add up to each change of time.
        counters: Each counter of both builds.
        headline: The answer in a sentence or two.
        passed: What makes the command exit with 0: none of the next three.
        has_regression: What makes the command exit with 1.
        lacks_benchmark: What makes it exit with 3: the new build lacks a benchmark that the base has.
        needs_more_runs: What makes it exit with 4: the runs are too few to prove anything, and the whole or a region
            looks slower.
        may_have_regression: A regression, or something looks like one and the runs are too few or too noisy to tell.
        notes: What is worth knowing and does not bear on the answer, such as which runs are outliers.
    """

    def __init__(
        self,
        base: Runs,
        new: Runs,
        *,
        threshold: float | str | None = None,
        min_ns: int | str | None = None,
        by: str | Sequence[str] = (),
        by_size: bool = False,
        tags_from_path: str | None = None,
    ) -> None:
        criteria = _criteria(threshold, min_ns, by, by_size)
        self._native = found = _native.Comparison(_runs(base, tags_from_path), _runs(new, tags_from_path), criteria)
        self.rows = to_frame(found.rows())
        self.parts = to_frame(found.parts())
        self.counters = to_frame(found.counters())
        self.has_regression = found.has_regression()
        self.may_have_regression = found.may_have_regression()
        self.needs_more_runs = found.needs_more_runs()
        self.lacks_benchmark = found.lacks_benchmark()
        self.passed = not (self.has_regression or self.lacks_benchmark or self.needs_more_runs)
        self.headline = found.headline()
        self.notes = found.notes()
        _doubt(found.warnings())

    def markdown(self) -> str:
        """The headline and the rows that matter, for a pull request."""
        return self._native.markdown()

    def shader(self, pattern: str = "*", *, benchmark: str | None = None) -> ShaderComparison:
        """The two versions of a shader, from the median runs' files or their store.

        `pattern` is a label, a kernel's name or a hash. By default it is the changed shader that lost the most time.
        """
        return ShaderComparison(self._native.shader(pattern, benchmark))

    def report(self, *, benchmark: str | None = None, height: int = Report.height, redact: bool = False) -> Report:
        """A page with the changes ranked, and the two frames one above the other.

        Of a suite it shows all benchmarks, or one `benchmark`. `redact` leaves out names, source and code.
        """
        return Report(self._native.page(benchmark, redact), height)

    def __repr__(self) -> str:
        return f"<rgpy.Comparison: {self.headline}>"

    _repr_markdown_ = markdown


def compare(
    base: Runs,
    new: Runs,
    *,
    threshold: float | str | None = None,
    min_ns: int | str | None = None,
    by: str | Sequence[str] = (),
    by_size: bool = False,
    tags_from_path: str | None = None,
) -> pl.DataFrame:
    """What got slower or faster, how surely and why: the table of `rgp compare`. `Comparison` has more.

    An incomplete capture raises `IncompleteError`, since lost work would look like a gain.

    Args:
        base: The runs of the old build: a capture, open or not, a folder of repeats or of benchmarks, a glob, a store
            or some of it as in `"STORE#commit=3f2a91c"`, or several of these.
        new: Those of the new build.
        threshold: The smallest change that matters, such as `0.05` or `"5%"`. By default 2 %.
        min_ns: The least time lost or gained that matters. By default 650 ns.
        by: The tags that tell benchmarks apart. By default `benchmark`.
        by_size: Gives a kernel a row for each size that it is launched with.
        tags_from_path: Takes tags from the names inside each folder, as in `"{commit}/{benchmark}"`.
    """
    return Comparison(
        base, new, threshold=threshold, min_ns=min_ns, by=by, by_size=by_size, tags_from_path=tags_from_path
    ).rows


class Trend:
    """All that `rgp trend` finds. It takes the arguments of `trend`, which gives its `rows` alone.

    Attributes:
        rows: Each change, in the order of the history and then by time lost.
        series: The time of the whole capture and of each region and pipeline, in each build.
        headline: The answer in a sentence.
        notes: What is worth knowing, such as the order that was chosen.
    """

    def __init__(
        self,
        history: Runs,
        *,
        order: str | None = None,
        repository: StrPath | None = None,
        threshold: float | str | None = None,
        min_ns: int | str | None = None,
        by: str | Sequence[str] = (),
        by_size: bool = False,
        tags_from_path: str | None = None,
    ) -> None:
        criteria = _criteria(threshold, min_ns, by, by_size)
        repository = None if repository is None else os.path.expanduser(repository)
        self._native = found = _native.Trend(_runs(history, tags_from_path), criteria, order, repository)
        self.rows = to_frame(found.rows())
        self.series = to_frame(found.series())
        self.headline = found.headline()
        self.notes = found.notes()
        report(found.skipped(), "skip")
        _doubt(found.warnings())

    def markdown(self) -> str:
        """The changes that matter, the latest first, for a job's page."""
        return self._native.markdown()

    def plot(
        self, keys: str | Sequence[str] | None = None, *, benchmark: str | None = None, ax: Axes | None = None
    ) -> Axes:
        """Times over the history, with each change marked.

        `keys` are regions or pipelines of `series`. By default: the whole capture, and those that changed most. Each
        benchmark has its own lines, unless one `benchmark` is named.
        """
        require_matplotlib()
        from ._plot import _trend

        return _trend.draw(ax, self.series, self.rows, [keys] if isinstance(keys, str) else keys, benchmark)

    def __repr__(self) -> str:
        return f"<rgpy.Trend: {self.headline}>"

    _repr_markdown_ = markdown


def trend(
    history: Runs,
    *,
    order: str | None = None,
    repository: StrPath | None = None,
    threshold: float | str | None = None,
    min_ns: int | str | None = None,
    by: str | Sequence[str] = (),
    by_size: bool = False,
    tags_from_path: str | None = None,
) -> pl.DataFrame:
    """The build at which each region changed: the table of `rgp trend`. `Trend` has the plot.

    Incomplete runs are left out with a `SkippedWarning`. The arguments not named here are those of `compare`.

    Args:
        history: The runs, in any form that `compare` takes.
        order: A tag; `"git"` or `"git:TAG"`, for the history of commits; `"captured"`, for the captures' own dates; or
            `"given"`. By default git if it knows the tag `commit`, else a tag such as `build` or `date`, else as given.
        repository: The git repository whose history gives the order. By default that of the working folder.
    """
    found = Trend(
        history,
        order=order,
        repository=repository,
        threshold=threshold,
        min_ns=min_ns,
        by=by,
        by_size=by_size,
        tags_from_path=tags_from_path,
    )
    log_notes(found.notes)
    return found.rows


def check(
    runs: Runs, budget: StrPath, *, markdown: StrPath | None = None, junit: StrPath | None = None
) -> pl.DataFrame:
    """Each value that a budget file limits, with the `verdict` `within` or `broken`: the table of `rgp check`.

    `runs` has any form that `compare` takes. An incomplete capture raises `IncompleteError`, and a pattern that
    matches nothing raises `UsageError`. `markdown` and `junit` name files to write the result to as well, for a pull
    request and for a CI system.
    """
    budget = os.path.expanduser(budget)
    table, comment, tests = _native.check(_runs(runs), budget)
    for path, text in [(markdown, comment), (junit, tests)]:
        if path is None:
            continue
        if os.path.realpath(os.path.expanduser(path)) == os.path.realpath(budget):
            raise UsageError(f"{path}: this is the budget; choose another file")
        save(path, text.encode())
    _doubt(dict.fromkeys(table.notes))
    return to_frame(table)


def write_budget(runs: Runs, budget: StrPath, *, margin: float | None = None) -> None:
    """Writes a budget that these runs meet, as `rgp check --init` does, and never over an existing file.

    Times may exceed the worst run's by the share `margin`. By default it leaves room for ordinary noise. A run
    that is far slower than most is left out, with a warning.
    """
    _doubt(_native.write_budget(_runs(runs), os.path.expanduser(budget), margin))
