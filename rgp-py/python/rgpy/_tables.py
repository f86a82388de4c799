"""A method for each table, made from its declaration. `rgp-py/generate-stub.py` writes the stub."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Literal

import polars as pl

from . import _native
from ._frames import KEYWORDS

_DECLARED = _native.tables()
_TYPES = {"flag": bool, "number": int, "time": int | str, "text": str}

TABLES = tuple(info["name"] for info in _DECLARED)


class Tables(ABC):
    @abstractmethod
    def table(self, name: str, /, **options: object) -> pl.DataFrame: ...


def _parameter(option: _native.OptionInfo) -> Parameter:
    name = KEYWORDS.get(option["name"], option["name"].replace("-", "_"))
    takes = Literal[tuple(option["choices"])] if option["choices"] else _TYPES[option["takes"]]
    kind = Parameter.POSITIONAL_OR_KEYWORD if name == "engine" else Parameter.KEYWORD_ONLY
    return Parameter(name, kind, default=None, annotation=takes | None)


def _docstring(info: _native.TableInfo) -> str:
    options = [f"{_parameter(option).name}: {option['help']}." for option in info["options"]]
    columns = [f"{column['name']} ({column['kind']}): {column['description']}" for column in info["columns"]]
    # The lines are not wrapped, since that would slow down every import.
    return "\n\n".join([info["about"], "\n    ".join(["Args:", *options]), "\n    ".join(["Columns:", *columns])])


def _method(info: _native.TableInfo) -> Callable[..., pl.DataFrame]:
    parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *map(_parameter, info["options"])]
    signature = Signature(sorted(parameters, key=lambda parameter: parameter.kind), return_annotation=pl.DataFrame)

    def method(*args: object, **keywords: object) -> pl.DataFrame:
        options = signature.bind(*args, **keywords).arguments
        return options.pop("self").table(info["name"], **options)

    method.__name__ = info["name"]
    method.__qualname__ = f"Capture.{info['name']}"
    method.__signature__ = signature
    method.__doc__ = _docstring(info)
    return method


for _info in _DECLARED:
    setattr(Tables, _info["name"], _method(_info))
