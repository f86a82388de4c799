"""Finding many files, and spreading work on them over this machine's cores or an executor's workers."""

import glob
import math
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from . import _native
from ._errors import Error, NotFoundError, SkippedWarning, UsageError, warn

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath]
OnError: TypeAlias = Literal["raise", "skip"] | Callable[[str, Error], object]
Progress: TypeAlias = Callable[[int], object]
Result = TypeVar("Result")


class Executor(Protocol):
    """A `concurrent.futures` executor, a Dask client, or the like."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Any: ...


@dataclass(frozen=True)
class Task:
    """Consecutive files of a job."""

    names: Sequence[str]
    # The caller's working folder, if the task may run in another.
    folder: str | None = None
    # The job and the place of the first file in it. No two jobs are alike, or Dask would reuse the result of an
    # earlier one although the files have changed.
    share: tuple[str, int] | None = None

    def files(self) -> list[tuple[str, str]]:
        """Each file's name as the caller gave it, and a path that finds it from here."""
        folder = "" if self.folder is None or self.folder == os.getcwd() else self.folder
        return [(name, os.path.join(folder, name)) for name in self.names]


def expand(paths: Paths) -> list[str]:
    """The paths with each glob replaced by its matches. A name that exists is never taken as a glob."""
    found = []
    for path in map(os.path.expanduser, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if os.path.lexists(path) or glob.escape(path) == path or _native.is_store(path):
            found.append(path)
        elif matches := glob.glob(path, recursive=True):
            found += _native.in_order(matches)
        else:
            raise NotFoundError(f"{path}: no file matches; check the pattern")
    if not found:
        raise UsageError("no files were given; name captures, a folder or a glob")
    return found


def spread(
    work: Callable[[Task, Progress], Result],
    names: Sequence[str],
    executor: Executor | None,
    progress: bool | None,
    wanted_tasks: int,
    max_in_task: int,
) -> Iterator[Result]:
    """The results of `work` on all the files, in order. Without an executor they are one task."""
    with _bar(len(names), progress) as show:
        if executor is None:
            yield work(Task(names), show)
            return
        size = min(math.ceil(len(names) / wanted_tasks), max_in_task)
        starts = range(0, len(names), size)
        job = uuid.uuid4().hex
        tasks = [Task(names[start : start + size], os.getcwd(), (job, start)) for start in starts]
        futures = [executor.submit(_unwatched, work, task) for task in tasks]
        try:
            for start, future in zip(starts, futures, strict=True):
                yield future.result()
                show(min(start + size, len(names)))
        except BaseException:
            for future in futures:
                future.cancel()
            raise


def _unwatched(work: Callable[[Task, Progress], Result], task: Task) -> Result:
    return work(task, lambda _: None)


@contextmanager
def _bar(total: int, progress: bool | None) -> Iterator[Progress]:
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (is_watched if progress is None else progress):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=" captures", delay=0 if progress else 0.5) as bar:
        yield lambda done: bar.update(done - bar.n)
        bar.update(total - bar.n)


def keeps_going(on_error: OnError) -> bool:
    if on_error not in ("raise", "skip") and not callable(on_error):
        raise UsageError(f"on_error: {on_error!r} is not valid; give 'raise', 'skip' or a function")
    return on_error != "raise"


def report(failures: Sequence[tuple[str, Error]], on_error: OnError) -> None:
    if callable(on_error):
        for name, error in failures:
            on_error(name, error)
    elif failures and on_error == "raise":
        raise failures[0][1]
    elif failures:
        warn(SkippedWarning(dict(failures)))
