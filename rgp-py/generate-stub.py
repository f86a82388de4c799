"""Prints the stub of the table methods. After a change to a table's options:

python rgp-py/generate-stub.py > rgp-py/python/rgpy/_tables.pyi
"""

import inspect
import re
import subprocess
import sys

import rgpy

HEAD = """\
# Written by rgp-py/generate-stub.py.
from abc import ABC, abstractmethod
from typing import Literal

import polars as pl

TABLES: tuple[str, ...]

class Tables(ABC):
    @abstractmethod
    def table(self, name: str, /, **options: object) -> pl.DataFrame: ...
"""


def method(name: str) -> str:
    signature = str(inspect.signature(getattr(rgpy.Capture, name)).replace(return_annotation=inspect.Signature.empty))
    # Python before 3.14 spells a union with a literal the old way.
    signature = re.sub(r"Optional\[(Literal\[.*?\])\]", r"\1 | None", signature)
    return f"    def {name}{signature} -> pl.DataFrame: ...\n"


if __name__ == "__main__":
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", f"{__file__}i"]
    subprocess.run(formatter, input=HEAD + "".join(map(method, rgpy.TABLES)), text=True, check=True)
