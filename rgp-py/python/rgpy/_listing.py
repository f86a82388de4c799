"""The listing of `rgp instructions`."""

import re
from html import escape

# The terminal's codes for a style. Users' text cannot hold one, since the listing prints control characters as escapes.
_STYLE_CODE = re.compile(r"\x1b\[(\d+)m")
_STYLED_TEXT = re.compile(r"\x1b\[([1-9]\d*)m(.*?)\x1b\[0m", re.DOTALL)
# These colours can be read on light and on dark.
_CSS = {
    "1": "font-weight:700",
    "2": "opacity:.6",
    "31": "color:#d55e00",
    "32": "color:#009e73",
    "33": "color:#b87d00",
    "36": "color:#3b8fd0",
}


class Listing:
    """What `rgp instructions` prints. It shows itself in Jupyter, and `str` gives its text."""

    def __init__(self, painted: str) -> None:
        self._painted = painted

    def __str__(self) -> str:
        return _STYLE_CODE.sub("", self._painted).rstrip()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        def span(found: re.Match[str]) -> str:
            return f'<span style="{_CSS.get(found[1], "")}">{found[2]}</span>'

        html = _STYLE_CODE.sub("", _STYLED_TEXT.sub(span, escape(self._painted.rstrip())))
        # The classes keep MathJax from reading source code between two dollar signs as a formula.
        style = "white-space:pre;overflow-x:auto;line-height:1.25"
        return f'<pre class="tex2jax_ignore mathjax_ignore" style="{style}">{html}</pre>'
