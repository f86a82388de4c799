"""What the plots share."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter

from .._text import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers, and two of Tol's.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#882255", "#999933"]
GREY = "#b0b0b0"
STAGE_COLOURS = dict(zip(["ps", "cs", "gs", "hs", "vs", "es", "ls"], PALETTE, strict=False))
KIND_COLOURS = {"draw": PALETTE[0], "dispatch": PALETTE[1], "barrier": "#e3b5ce"}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "fontsize": "small"}


def axes(ax: Axes | None, title: str, height: float = 3.6) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=(10, height), layout="constrained")[1]
    ax.set_title(plain(title, 100), loc="left", fontweight="bold", fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def nothing(ax: Axes, notes: Sequence[str], otherwise: str) -> Axes:
    """Says why there is nothing to draw."""
    reason = plain(notes[0] if notes else otherwise, 400)
    ax.text(0.5, 0.5, reason, ha="center", va="center", wrap=True, transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def plain(text: str, most: int = 48) -> str:
    """The user's text, which matplotlib must not read as a formula."""
    return printable(text, most).replace("$", r"\$")


def time_ticks(has_clock: bool = True) -> FuncFormatter:
    """For an axis in the tables' unit, so that users can draw their own columns on it: nanoseconds, or else cycles."""
    if not has_clock:
        return FuncFormatter(lambda cycles, _: f"{cycles:,.0f}")
    seconds = EngFormatter(unit="s")
    return FuncFormatter(lambda ns, _: seconds.format_data(ns / 1e9) if ns else "0")


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    ax.legend(handles, [plain(label) for label in labels], **BESIDE)
