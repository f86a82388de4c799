"""Names and numbers for people."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ._native import short_name


def printable(text: str, most: int = 48) -> str:
    """The user's text on one line. A long one loses its middle, since paths and signatures differ at both ends."""
    text = "".join(char if char.isprintable() else " " for char in text)
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[len(text) - most // 2 :]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def event_name(event: Mapping[str, Any]) -> str:
    """What a person would call a row of `named_events`."""
    known = (event["label"], event["region"], short_name(event["name"] or ""), event["call"], event["kind"])
    return f"#{event['event']} {next(filter(None, known), 'event')}"


def named_events(events: pl.DataFrame, dispatches: pl.DataFrame) -> pl.DataFrame:
    """`events` with the kernels' `name`."""
    return events.join(dispatches.select("event", "name"), on="event", how="left", maintain_order="left")
