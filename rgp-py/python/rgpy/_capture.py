"""One capture."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from . import _card, _native
from ._errors import require_matplotlib, warn_of
from ._frames import log_notes, to_frame, to_options
from ._info import ApiInfo, Calibration, Clocks, CpuInfo, GpuInfo
from ._listing import Listing
from ._report import Report, save
from ._spread import Paths, expand
from ._tables import Tables
from ._text import printable

if TYPE_CHECKING:
    from ._plot import Plots

# What opens a capture again, as in another process.
_Origin = Path | list[Path] | bytes


def open(source: Paths | bytes | bytearray | memoryview, *, strict: bool = False, name: str = "<bytes>") -> Capture:
    """Opens a capture of any kind, compressed or not. Its tokens are decoded once, when a table first needs them.

    Args:
        source: A file, a `run-N` folder of `rgp capture`, a folder that rocprofv3 wrote, or a file's bytes. A list of
            files, folders or globs is joined into one run.
        strict: Decode now, and raise `IncompleteError` if work is missing. Otherwise the first table warns of that.
        name: What messages call a capture that is given as bytes.
    """
    if isinstance(source, bytes | bytearray | memoryview):
        data = bytes(source)
        capture = Capture(_native.Capture.from_bytes(name, data), data)
    elif isinstance(source, str | os.PathLike):
        path = os.path.expanduser(source)
        capture = Capture(_native.Capture.open(path), Path(path).absolute())
    else:
        paths = expand(source)
        capture = Capture(_native.Capture.join(paths), [Path(path).absolute() for path in paths])
    if strict:
        capture._native.warnings(strict=True)
    return capture


class Capture(Tables):
    """A capture, with a method for each of `rgpy.TABLES`. Get one from `rgpy.open`.

    Every table takes the filters `region`, `from_ns`, `to_ns`, `event` and `kernel`.
    """

    def __init__(self, native: _native.Capture, source: _Origin) -> None:
        self._native = native
        self._source = source
        self._whole: dict[str, tuple[pl.DataFrame, list[str]]] = {}
        self._has_warned = False

    @property
    def name(self) -> str:
        """The path that it was opened by, or the name that it was given."""
        return self._native.name

    @property
    def files(self) -> list[str]:
        """The files of a run, in order. Any other capture has only its own name here."""
        return self._native.files

    def table(self, name: str, /, **options: object) -> pl.DataFrame:
        """Any of `rgpy.TABLES` by name, with the options of its method."""
        frame, notes = self._noted(name, **options)
        log_notes(f"{self.name}: {note}" for note in notes)
        return frame

    def _noted(self, name: str, /, **keywords: object) -> tuple[pl.DataFrame, list[str]]:
        """A table and its notes. Only whole tables are kept, so that a loop over filters does not fill the memory."""
        options = to_options(keywords)
        if options or name not in self._whole:
            table = self._native.table(name, options)
            # `chunks` needs no tokens, and works on files that hold none.
            if name != "chunks":
                self._warn()
            if options:
                return to_frame(table), table.notes
            self._whole[name] = to_frame(table), table.notes
        frame, notes = self._whole[name]
        return frame.clone(), notes

    def _warn(self) -> None:
        if not self._has_warned:
            warn_of(self._native.warnings(strict=False))
            self._has_warned = True

    @property
    def plot(self) -> Plots:
        """Pictures of the capture, as in `cap.plot.occupancy()`. They need matplotlib."""
        require_matplotlib()
        from ._plot import Plots

        return Plots(self)

    def listing(self, *, all: bool = False, width: int = 120, **options: object) -> Listing:
        """The listing of `rgp instructions`: the verdict on the costliest event, and where its time goes.

        Args:
            all: Every executed instruction in order, and not only the hot loop and the costliest.
            width: The characters in a line.
            options: The filters, such as `event` or `kernel`, and `by="shader"`.
        """
        text, notes = self._native.listing(to_options(options), max(width, 0), all)
        self._warn()
        if not text:
            return Listing("\n".join(printable(note, 1000) for note in notes))
        log_notes(f"{self.name}: {note}" for note in notes)
        return Listing(text)

    def report(self, *, height: int = Report.height, redact: bool = False) -> Report:
        """The page of `rgp report`, to show in Jupyter or to `save`. `redact` leaves out names, source and code."""
        self._warn()
        return Report(self._native.page(redact), height)

    def export(self, path: str | os.PathLike[str], *, waves: bool = False, states: bool = False) -> None:
        """Writes a trace for Perfetto, as `rgp export` does.

        With `waves` it has every wave too, and with `states` what the traced waves of one SIMD did.
        """
        self._warn()
        save(path, self._native.perfetto(waves, states))

    def folded_stacks(self) -> str:
        """The regions by attributed time, in the text form that flame graph tools read."""
        self._warn()
        return self._native.folded_stacks()

    @cached_property
    def _profile(self) -> dict[str, Any]:
        return self._native.profile()

    @property
    def gpu(self) -> GpuInfo | None:
        """The traced GPU."""
        return GpuInfo(**fields) if (fields := self._profile["gpu"]) else None

    @property
    def api(self) -> ApiInfo | None:
        """The API that the program used."""
        return ApiInfo(**fields) if (fields := self._profile["api"]) else None

    @property
    def cpu(self) -> CpuInfo | None:
        """The host."""
        return CpuInfo(**fields) if (fields := self._profile["cpu"]) else None

    @property
    def clocks(self) -> Clocks:
        """The clocks of the CPU's and the GPU's timestamps."""
        cpu_hz, gpu_hz = (info.timestamp_hz if info else None for info in (self.cpu, self.gpu))
        return Clocks(cpu_hz, gpu_hz, tuple(Calibration(**fields) for fields in self._profile["calibrations"]))

    @property
    def engines(self) -> list[int]:
        """The shader engines that have a token stream."""
        return sorted(set(self._profile["engines"]))

    def chunk(self, kind: str, index: int = 0) -> bytes:
        """The bytes of a row of `chunks()`: its header, then its data, decompressed."""
        return self._native.chunk(kind, index)

    def elf(self, object: int) -> bytes:
        """A code object's ELF file. `shaders()` has each shader's `object`."""
        return self._native.elf(object)

    def __reduce__(self) -> tuple[Callable[..., Capture], tuple[_Origin, str]]:
        data = self._source if isinstance(self._source, bytes) else self._native.data()
        return _restore, (data or self._source, self.name)

    def __repr__(self) -> str:
        return f"<rgpy.Capture {self.name!r}>"

    def _repr_html_(self) -> str:
        return _card.render(self)


def _restore(source: _Origin, name: str) -> Capture:
    return open(source, name=name)
