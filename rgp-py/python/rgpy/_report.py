"""The HTML report, and saving what is made from a capture."""

import os
import uuid
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from . import _native
from ._errors import FileError, FormatError, UsageError


@dataclass(frozen=True)
class Report:
    """The page of `rgp report`, which works offline. It shows itself in Jupyter, `height` pixels high."""

    html: str = field(repr=False)
    height: int = 800

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page to a file."""
        save(path, self.html.encode())

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        style = f"width:100%;height:{self.height}px;border:1px solid #8886;border-radius:8px;box-sizing:border-box"
        return (
            f'<iframe title="rgp report" sandbox="allow-scripts" style="{style}" srcdoc="{escape(self.html)}"></iframe>'
        )


def save(path: str | os.PathLike[str], data: bytes) -> None:
    """Replaces a file only once all is written, and never if it is a capture."""
    target = Path(path).expanduser().resolve()
    if target.is_file() and _is_capture(target):
        raise UsageError(f"{path}: this is a capture, and would be lost; choose another file")
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)
        else:
            _replace(target, data)
    except OSError as error:
        raise FileError(f"{path}: cannot write: {error.strerror}") from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".rgp-{uuid.uuid4().hex}")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_capture(path: Path) -> bool:
    try:
        _native.Capture.open(path)
    except FormatError:
        return False
    return True
