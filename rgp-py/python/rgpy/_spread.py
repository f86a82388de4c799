"""Finding many files, and spreading work on them over this machine's cores or an executor's workers."""

import glob
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from . import _native
from ._errors import Error, NotFoundError, SkippedWarning, UsageError, warn

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath]
OnError: TypeAlias = Literal["raise", "skip"] | Callable[[str, Error], object]
Progress: TypeAlias = Callable[[int], object]
# A file's name as the caller gave it, and a path that finds it from a worker's own folder too.
File: TypeAlias = tuple[str, str]
Result = TypeVar("Result")

# Enough tasks to keep a cluster busy, each large enough that sending it costs little beside its work.
_WANTED_TASKS, _MOST_FILES_IN_TASK = 256, 64


class Executor(Protocol):
    """A `concurrent.futures` executor, a Dask client, or the like."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Any: ...


def expand(paths: Paths) -> list[str]:
    """The paths with each glob replaced by its matches. A name that exists is never taken as a glob."""
    found = []
    for path in map(os.path.expanduser, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if os.path.lexists(path) or glob.escape(path) == path:
            found.append(path)
        elif matches := glob.glob(path, recursive=True):  # noqa: PTH207, since a Path takes no absolute pattern
            found += _native.in_order(matches)
        else:
            raise NotFoundError(f"{path}: no file matches; check the pattern")
    if not found:
        raise UsageError("no files were given; name captures, a folder or a glob")
    return found


def spread(
    work: Callable[[Sequence[File], Progress], Result],
    names: Sequence[str],
    executor: Executor | None,
    progress: bool | None,
) -> Iterator[Result]:
    """The results of `work` on consecutive runs of the files."""
    with _bar(len(names), progress) as show:
        if executor is None:
            yield work([(name, name) for name in names], show)
            return
        files = [(name, os.path.abspath(name)) for name in names]  # noqa: PTH100
        size = min(max(len(files) // _WANTED_TASKS, 1), _MOST_FILES_IN_TASK)
        starts, call = range(0, len(files), size), uuid.uuid4().hex
        futures = [executor.submit(_task, work, files[start : start + size], call) for start in starts]
        try:
            for start, future in zip(starts, futures, strict=True):
                yield future.result()
                show(min(start + size, len(files)))
        except BaseException:
            for future in futures:
                future.cancel()
            raise


def _task(work: Callable[[Sequence[File], Progress], Result], files: Sequence[File], call: str) -> Result:
    """`call` differs each time, or Dask would reuse an earlier result although the files have changed."""
    return work(files, lambda _: None)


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
        raise UsageError(f"on_error: {on_error!r} will not do; give 'raise', 'skip' or a function")
    return on_error != "raise"


def report(failures: Sequence[tuple[str, Error]], on_error: OnError) -> None:
    if callable(on_error):
        for name, error in failures:
            on_error(name, error)
    elif failures and on_error == "raise":
        raise failures[0][1]
    elif failures:
        warn(SkippedWarning(dict(failures)))
