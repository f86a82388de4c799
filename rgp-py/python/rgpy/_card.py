"""The summary card that a capture shows in Jupyter. It inherits the page's colours, so it suits light and dark."""

from __future__ import annotations

from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, Any

import polars as pl

from ._errors import Error
from ._native import duration
from ._text import event_name, printable
from ._times import Times

if TYPE_CHECKING:
    from ._capture import Capture

_FIGURES: list[tuple[str, str, Callable[[Any], str]]] = [
    ("frame_ns", "frame", duration),
    ("bound", "bound by", str.upper),
    ("busy_ns", "busy", duration),
    ("idle_ns", "idle", duration),
    ("occupancy", "occupancy", "{:.0%}".format),
    ("draws", "draws", "{:,}".format),
    ("dispatches", "dispatches", "{:,}".format),
    ("barriers", "barriers", "{:,}".format),
    ("waves", "waves", "{:,}".format),
]


def render(capture: Capture) -> str:
    try:
        body = _body(capture)
    except Error as error:
        body = _problem(True, str(error).removeprefix(f"{capture.name}: "))
    style = "max-width:760px;padding:14px 18px;border:1px solid #8886;border-radius:8px;font:13px/1.5 system-ui"
    return _div(style, _div("font-size:16px;font-weight:600", escape(printable(capture.name, 80))) + body)


def _body(capture: Capture) -> str:
    capture._has_warned = True  # The card itself says it.
    problems = [
        _problem(is_loss, message.removeprefix(f"{capture.name}: "))
        for is_loss, message in capture._native.warnings(strict=False)
    ]
    summary = capture._noted("summary")[0].row(0, named=True)
    machine = " · ".join(summary[column] for column in ("gpu", "gfx", "api", "producer") if summary[column])
    figures = [
        _div("", _div("font-size:15px;font-weight:600", show(summary[column])) + _div("opacity:.7", label))
        for column, label, show in _FIGURES
        if summary[column] is not None
    ]
    return (
        _div("opacity:.7", escape(machine))
        + "".join(problems)
        + _div("display:flex;flex-wrap:wrap;gap:6px 18px;margin-top:10px", "".join(figures))
        + _costliest(Times(capture))
    )


def _costliest(times: Times) -> str:
    busy = times.table("summary")[0]["busy"].item()
    events = times.events().filter(pl.col("attributed") > 0).sort("attributed", descending=True, maintain_order=True)
    cells = []
    for event in events.head(5).iter_rows(named=True):
        share = event["attributed"] / busy
        cells += [
            _div("white-space:nowrap", escape(printable(event_name(event)))),
            _div("background:#8882", _div(f"width:{share:.1%};height:10px;background:#3b8fd0", "")),
            _div("text-align:right", times.describe(event["attributed"])),
            _div("text-align:right;opacity:.7", f"{share:.0%}"),
        ]
    grid = _div("display:grid;grid-template-columns:auto 1fr auto auto;gap:1px 12px;align-items:center", "".join(cells))
    return _div("margin-top:10px;opacity:.7", "Costliest events, by share of the busy time") + grid if cells else ""


def _problem(is_grave: bool, message: str) -> str:
    colour = "#d55e00" if is_grave else "#e69f00"
    return _div(
        f"margin-top:8px;padding:4px 10px;border-left:3px solid {colour};background:{colour}22",
        escape(message[:1].upper() + message[1:]),
    )


def _div(style: str, html: str) -> str:
    # The classes keep MathJax from reading a label between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{html}</div>'
