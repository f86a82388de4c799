"""From captures to a store."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from . import _native
from ._errors import Error, IncompleteWarning, warn
from ._spread import Executor, OnError, Paths, Progress, StrPath, Task, expand, keeps_going, report, spread

# Each task writes files of its own into the store, so these tasks are fewer and larger than those of reading.
_WANTED_TASKS = 32
_MAX_RUNS_IN_TASK = 1000


@dataclass(frozen=True)
class Ingested:
    """What became of the captures.

    Attributes:
        stored: Those that were added.
        skipped: Those that the store had already, perhaps from a worker that died later in this very call.
        incomplete: Those stored from which work is missing. They are marked as such.
        retagged: Those stored that the store has with other tags too.
        failed: The error of each that could not be read.
    """

    stored: int
    skipped: int
    incomplete: int
    retagged: int
    failed: dict[str, Error]


@dataclass(frozen=True)
class _Destination:
    store: str
    tags: dict[str, str]
    instructions: bool
    # The tags of each run that has some from its path.
    path_tags: dict[str, dict[str, str]]

    def __call__(self, task: Task, progress: Progress) -> tuple[list[int], list[tuple[str, Error]]]:
        runs = [(path, self.path_tags.get(name, {})) for name, path in task.files()]
        return _native.ingest(runs, self, task.share, progress)


def ingest(
    paths: Paths,
    store: StrPath,
    *,
    tags: Mapping[str, object] | None = None,
    tags_from_path: str | None = None,
    instructions: bool = True,
    on_error: OnError = "skip",
    progress: bool | None = None,
    executor: Executor | None = None,
) -> Ingested:
    """Saves the small tables of captures in a store of Parquet files, which every function here takes in their place.

    Captures that the store has are skipped, so after any interruption the same call stores the rest.

    Args:
        paths: A capture, a folder of runs, a glob, or another store to copy from, or several of these.
        store: The store's folder. It is made if it is absent or empty.
        tags: Such as `{"commit": "3f2a91c"}`. They become columns, and `"STORE#commit=3f2a91c"` chooses by them.
        tags_from_path: Takes further tags from the names inside each folder, as in `"{commit}/{benchmark}"`.
        instructions: Also store what takes instruction timing, which is slower.
        on_error: As in `read`, but the other captures are stored in any case.
        progress: As in `read`.
        executor: As in `read`. Its workers must see the store too.
    """
    keeps_going(on_error)
    texts = {name: str(value) for name, value in (tags or {}).items()}
    if tags_from_path is None:
        path_tags = {}
        runs = [run for path in expand(paths) for run in _runs_in(path)]
    else:
        found = [run for path in expand(paths) for run in _tagged_runs_in(path, tags_from_path)]
        path_tags = dict(found)
        runs = [path for path, _ in found]
    destination = _Destination(os.path.abspath(os.path.expanduser(store)), texts, instructions, path_tags)
    parts = list(spread(destination, runs, executor, progress, _WANTED_TASKS, _MAX_RUNS_IN_TASK))
    stored, skipped, incomplete, retagged = map(sum, zip(*(counts for counts, _ in parts), strict=True))
    failures = [failure for _, failures in parts for failure in failures]
    report(failures, on_error)
    if incomplete:
        warn(IncompleteWarning(f"{store}: work is missing from {incomplete} of the captures stored; see `diagnostics`"))
    return Ingested(stored, skipped, incomplete, retagged, dict(failures))


@contextmanager
def hold_store(store: StrPath) -> Iterator[None]:
    """Keeps a store's files as they are inside a `with` block, for a query in polars or DuckDB. Writers wait.

    These open a file twice, and fail if an ingest replaces it in between. `rgpy`'s own functions need no hold. Do not
    ingest inside the block, which would wait for ever.
    """
    hold = _native.NativeHold(os.path.expanduser(store))
    try:
        yield
    finally:
        hold.release()


def _tagged_runs_in(path: str, pattern: str) -> list[tuple[str, dict[str, str]]]:
    if _native.is_store(path):
        return [(path, {})]
    return [(run.path or path, run.tags) for run in _native.runs(path, pattern)]


def _runs_in(path: str) -> list[str]:
    """What is no folder of runs fails again when it is ingested, and is then reported with the rest."""
    try:
        return [run.path for run in _native.runs(path, None) if run.path] or [path]
    except Error:
        return [path]
