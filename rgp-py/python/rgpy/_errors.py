"""Exceptions and warnings."""

import importlib.util
import inspect
import warnings
from collections.abc import Iterable, Mapping


class Error(Exception):
    """The base of all our errors. The message names the file, the cause and what to do."""


class FileError(Error, OSError):
    """A file cannot be read or written, or changed while it was being read."""


class NotFoundError(FileError, FileNotFoundError):
    """There is no such file, or a folder or pattern gives no captures."""


class FormatError(Error):
    """A file is something else, damaged beyond reading, or of a version that we cannot read."""


class LimitError(Error):
    """A file or a table is past one of the stated limits."""


class IncompleteError(Error):
    """Work is missing from a capture that had to be complete."""


class UsageError(Error, ValueError):
    """A table, option or value does not exist or does not fit."""


class CaptureWarning(UserWarning):
    """Something about a capture bears on its numbers. `Capture.diagnostics` has the details."""


class IncompleteWarning(CaptureWarning):
    """Work is missing from a capture. `strict=True` makes this an `IncompleteError`."""


class SkippedWarning(CaptureWarning):
    """Some files could not be read. `failures` has the error of each."""

    def __init__(self, failures: Mapping[str, Error]) -> None:
        super().__init__(failures)
        self.failures = dict(failures)

    def __str__(self) -> str:
        return "\n  ".join([f"skipped {len(self.failures)} of the files:", *map(str, self.failures.values())])


def warn(warning: Warning) -> None:
    """Warns at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def warn_of(problems: Iterable[tuple[bool, str]]) -> None:
    """Warns of each problem, given as whether work is missing and the message."""
    for is_loss, message in problems:
        warn(IncompleteWarning(message) if is_loss else CaptureWarning(message))


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ModuleNotFoundError("rgpy's plots need matplotlib: pip install matplotlib", name="matplotlib")
