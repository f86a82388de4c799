# Written by rgp-py/generate-stub.py.
from abc import ABC, abstractmethod
from typing import Literal

import polars as pl

TABLES: tuple[str, ...]

class Tables(ABC):
    @abstractmethod
    def table(self, name: str, /, **options: object) -> pl.DataFrame: ...
    def summary(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def events(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def dispatches(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def draws(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def stages(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def barriers(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def regions(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def pipelines(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def shaders(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def occupancy(
        self,
        *,
        buckets: int | None = None,
        by: Literal["stage", "event"] | None = None,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def waves(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def submits(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def diagnostics(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def chunks(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def tokens(
        self,
        engine: int | None = None,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def counters(
        self,
        *,
        by: Literal["sample", "capture", "event", "region"] | None = None,
        wide: bool | None = None,
        raw: bool | None = None,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def instructions(
        self,
        *,
        by: Literal["event", "shader"] | None = None,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def mix(
        self,
        *,
        by: Literal["event", "shader"] | None = None,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def steps(
        self,
        *,
        wave: int | None = None,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def shader_data(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
    def explain(
        self,
        *,
        region: str | None = None,
        from_ns: int | str | None = None,
        to_ns: int | str | None = None,
        event: int | None = None,
    ) -> pl.DataFrame: ...
