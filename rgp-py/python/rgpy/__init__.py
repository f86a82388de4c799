"""AMD GPU thread traces as polars frames.

cap = rgpy.open("frame.rgp")
cap.dispatches().sort("duration_ns", descending=True)
cap.plot.occupancy()
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import (
    CaptureWarning,
    Error,
    FileError,
    FormatError,
    IncompleteError,
    IncompleteWarning,
    LimitError,
    NotFoundError,
    SkippedWarning,
    UsageError,
)
from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._batch import read
    from ._capture import Capture, open
    from ._csv import write_csv
    from ._info import ApiInfo, Calibration, Clocks, CpuInfo, GpuInfo
    from ._ingest import Ingested, hold_store, ingest
    from ._listing import Listing
    from ._regressions import Comparison, ShaderComparison, Trend, check, compare, trend, write_budget
    from ._report import Report
    from ._tables import TABLES
else:
    # The `rgp` command imports this package too, and should not wait for polars.
    def __getattr__(name: str) -> object:
        modules = ("_capture", "_tables", "_batch", "_ingest", "_regressions", "_csv")
        for module in modules if name in __all__ else ():
            if name in (found := vars(import_module(f"{__name__}.{module}"))):
                return globals().setdefault(name, found[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "TABLES",
    "ApiInfo",
    "Calibration",
    "Capture",
    "CaptureWarning",
    "Clocks",
    "Comparison",
    "CpuInfo",
    "Error",
    "FileError",
    "FormatError",
    "GpuInfo",
    "IncompleteError",
    "IncompleteWarning",
    "Ingested",
    "LimitError",
    "Listing",
    "NotFoundError",
    "Report",
    "ShaderComparison",
    "SkippedWarning",
    "Trend",
    "UsageError",
    "__version__",
    "check",
    "compare",
    "hold_store",
    "ingest",
    "open",
    "read",
    "trend",
    "write_budget",
    "write_csv",
]
