"""One table over many captures."""

from dataclasses import dataclass, field
from itertools import groupby

import polars as pl

from . import _native
from ._errors import Error, IncompleteError, warn_of
from ._frames import log_notes, to_frame, to_options
from ._spread import Executor, OnError, Paths, Progress, Task, expand, keeps_going, report, spread

# Enough tasks to keep a cluster busy, each large enough that sending it costs little beside its work.
_WANTED_TASKS = 256
_MAX_FILES_IN_TASK = 64


@dataclass
class _Part:
    tables: list[_native.Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[tuple[bool, str]] = field(default_factory=list)
    failures: list[tuple[str, Error]] = field(default_factory=list)

    def add(self, other: "_Part") -> None:
        self.tables += other.tables
        self.notes += other.notes
        self.warnings += other.warnings
        self.failures += other.failures


@dataclass(frozen=True)
class _Request:
    table: str
    options: dict[str, str]
    strict: bool
    keep_going: bool

    def __call__(self, task: Task, progress: Progress) -> _Part:
        part = _Part()
        for is_store, group in groupby(task.files(), lambda file: _native.is_store(file[1])):
            if is_store:
                for name, path in group:
                    part.add(self._read_store(name, path))
            else:
                table, warnings, failures = _native.read(list(group), self, progress)
                part.add(_Part([table] if table else [], table.notes if table else [], warnings, failures))
        return part

    def _read_store(self, name: str, path: str) -> _Part:
        try:
            table = _native.read_store(path, self.table, self.options)
        except Error as error:
            return _Part(failures=[(name, error)])
        try:
            _native.require_complete_store(path)
        except IncompleteError as error:
            return _Part(failures=[(name, error)]) if self.strict else _Part([table], table.notes, [(True, str(error))])
        return _Part([table], table.notes)


def read(
    paths: Paths,
    table: str,
    *,
    on_error: OnError = "raise",
    each: bool = False,
    strict: bool = False,
    progress: bool | None = None,
    executor: Executor | None = None,
    **options: object,
) -> pl.DataFrame:
    """One table over many captures, read in parallel. The first column, `capture`, names each row's file.

    Args:
        paths: A capture, a folder of captures, a glob, a store or some of it as in `"STORE#commit=3f2a91c"`, or
            several of these. The rows of a store have their `run`, `capture_id` and tags too.
        table: One of `rgpy.TABLES`.
        on_error: What to do about a file that cannot be read: `"raise"` its error, `"skip"` it and list all such in
            one `SkippedWarning`, or skip it and call this function with its name and its error. If no file can be
            read, the first error is raised in any case.
        each: Take each file of a `run-N` folder as a capture of its own. Otherwise the run is one, and its rows have a
            column `run` too.
        strict: Count an incomplete capture as one that cannot be read.
        progress: Show a bar. By default, in a terminal or notebook once the work takes half a second.
        executor: Read on its workers, such as a Dask client's, which must see the files at the same paths.
        **options: Those of the table's method, such as `region="Frame/Post*"`.
    """
    request = _Request(table, to_options(options), strict, keeps_going(on_error))
    whole = _Part()
    names: list[str] = []
    for path in expand(paths):
        names += [path] if _native.is_store(path) else _native.captures_in(path, each)
    for part in spread(request, names, executor, progress, _WANTED_TASKS, _MAX_FILES_IN_TASK):
        whole.add(part)
        if whole.failures and not request.keep_going:
            break
    if (joined := _native.Table.concat(whole.tables)) is None:
        raise whole.failures[0][1]
    report(whole.failures, on_error)
    warn_of(whole.warnings)
    frame = to_frame(joined)
    if frame.is_empty():
        log_notes(dict.fromkeys(whole.notes))
    return frame
