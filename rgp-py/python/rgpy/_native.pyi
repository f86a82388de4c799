from collections.abc import Callable, Sequence
from typing import Any, Final, Protocol, TypeAlias, TypedDict, final, type_check_only

from _typeshed import StrPath

from ._errors import Error

__all__ = [
    "VERSION",
    "Capture",
    "Export",
    "Table",
    "captures_in",
    "duration",
    "in_order",
    "nanoseconds",
    "read",
    "run",
    "tables",
    "time_waves",
]

VERSION: Final[str]

_Warnings: TypeAlias = list[tuple[bool, str]]
_Failures: TypeAlias = list[tuple[str, Error]]

@type_check_only
class ColumnInfo(TypedDict):
    name: str
    kind: str
    unit: str | None
    description: str

@type_check_only
class OptionInfo(TypedDict):
    name: str
    takes: str
    choices: list[str]
    help: str

@type_check_only
class TableInfo(TypedDict):
    name: str
    about: str
    columns: list[ColumnInfo]
    options: list[OptionInfo]

@type_check_only
class Request(Protocol):
    @property
    def table(self) -> str: ...
    @property
    def options(self) -> dict[str, str]: ...
    @property
    def strict(self) -> bool: ...
    @property
    def keep_going(self) -> bool: ...

@final
class Table:
    def __new__(cls, name: str, stream: bytes) -> Table: ...
    def __getnewargs__(self) -> tuple[str, bytes]: ...
    @staticmethod
    def concat(tables: Sequence[Table]) -> Table | None: ...
    @property
    def notes(self) -> list[str]: ...
    def export(self) -> Export: ...

@final
class Export:
    @property
    def enums(self) -> dict[str, list[str]]: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Capture:
    @staticmethod
    def open(path: StrPath) -> Capture: ...
    @staticmethod
    def from_bytes(name: str, data: bytes) -> Capture: ...
    @property
    def name(self) -> str: ...
    def table(self, name: str, options: dict[str, str]) -> Table: ...
    def warnings(self, strict: bool) -> _Warnings: ...
    def profile(self) -> dict[str, Any]: ...
    def data(self) -> bytes | None: ...
    def chunk(self, kind: str, index: int) -> bytes: ...
    def elf(self, object: int) -> bytes: ...
    def waves_by_vgprs(self, shader: int) -> tuple[int, list[int]] | None: ...

def captures_in(path: StrPath) -> list[str]: ...
def duration(ns: int) -> str: ...
def in_order(paths: Sequence[str]) -> list[str]: ...
def nanoseconds(text: str) -> int: ...
def read(
    files: Sequence[tuple[str, str]], request: Request, progress: Callable[[int], object]
) -> tuple[Table | None, _Warnings, _Failures]: ...
def run(args: Sequence[str]) -> int: ...
def tables() -> list[TableInfo]: ...
def time_waves(path: StrPath, decoded: bool) -> float: ...
