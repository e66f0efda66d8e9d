"""A matplotlib figure that is laid out in points, from the top left, with no Axes.

Axes would take most of a report's time, and their layout cannot promise that a long name fits.
"""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from audit.report import fonts

WIDTH = 500
SIZE = 8.0
LEADING = 9.5
INK, MUTED, RULE, BAND, ACCENT, ALERT = "#1c2127", "#59626d", "#d3d8de", "#e4ecf5", "#1f4e84", "#b3261e"
Clean = Callable[[str], str]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    label: Callable[[float], str]
    log: bool = False
    whole: bool = False  # only the ticks that are asked for

    @classmethod
    def around(
        cls,
        values: Sequence[float | None],
        label: Callable[[float], str],
        log: bool = False,
        bounds: tuple[float, float] = (-math.inf, math.inf),
    ) -> "Scale":
        usable = [v for v in values if v is not None and math.isfinite(v) and (v > 0 or not log)] or [1.0]
        low, high = min(usable), max(usable)
        if log:
            margin = max((high / low) ** 0.06, 1.04)
            return cls(low / margin, high * margin, label, log)
        margin = (high - low) * 0.08 or abs(high) * 0.1 or 0.1
        return cls(max(low - margin, bounds[0]), min(high + margin, bounds[1]), label)

    def at(self, value: float) -> float:
        """From 0 to 1. What lies outside the scale is held at its edge."""
        value, low, high = min(max(value, self.low), self.high), self.low, self.high
        return math.log(value / low) / math.log(high / low) if self.log else (value - low) / (high - low)

    def ticks(self, length: float, first: Sequence[float] = (), across: bool = True) -> list[float]:
        """Round values whose labels do not collide. Those in `first` have priority."""
        steps: Sequence[float]
        if first and self.whole:
            steps = ()
        elif self.log:
            steps = (1, 2, 0.5, 5, 0.2, 10, 0.1, 100, 0.01, 20, 0.05, 1.5, 3, 0.3, 0.7, 1.2, 0.9, 1.1)
        else:
            room = (
                max(fonts.width(self.label(end), SIZE) for end in (self.low, self.high)) + 12
                if across
                else 24
            )
            steps = MaxNLocator(int(min(max(length / room, 2), 5)), steps=[1, 2, 2.5, 5, 10]).tick_values(
                self.low, self.high
            )
        ticks: list[float] = []
        slack = (self.high - self.low) * 1e-9
        for tick in (*first, *map(float, steps)):
            needed = [
                (fonts.width(self.label(tick) + self.label(t), SIZE) / 2 + 5 if across else LEADING)
                for t in ticks
            ]
            apart = all(
                abs(self.at(tick) - self.at(t)) * length >= room
                for t, room in zip(ticks, needed, strict=True)
            )
            if self.low - slack <= tick <= self.high + slack and apart:
                ticks.append(tick)
        return ticks


def wrap(text: str, width: float, most: int = 3) -> list[str]:
    """Breaks at spaces where it can. What does not fit in `most` lines loses its middle."""
    lines = [""]
    for word in re.findall(r"[^ ]+ *", text):
        if lines[-1] and fonts.width(lines[-1] + word.rstrip(), SIZE) > width >= fonts.width(
            word.rstrip(), SIZE
        ):
            lines.append("")
        for character in word:
            if character != " " and fonts.width(lines[-1] + character, SIZE) > width:
                lines.append("")
            lines[-1] += character
    if len(lines) > most:
        lines = [*lines[: most - 1], "…" + lines[-1]]
    return [line.strip() for line in lines]


class Canvas:
    def __init__(self, height: float) -> None:
        self.figure = Figure((WIDTH / 72, height / 72), dpi=72, frameon=False, layout="none")
        self.place = Affine2D().scale(1, -1).translate(0, height)

    def text(
        self, x: float, y: float, text: str, align: str = "left", colour: str = INK, bold: bool = False
    ) -> None:
        """`y` is the middle of the line."""
        weight = 600 if bold else 400
        font = FontProperties(
            family=[fonts.FAMILY, fonts.FALLBACK, "sans-serif"],
            fname=fonts.path(weight),
            size=SIZE,
            weight=weight,
        )
        if text:  # parse_math is off, or $25k_$50k would be read as a formula
            self._add(
                Text(
                    x,
                    y + SIZE * 0.32,
                    text,
                    color=colour,
                    ha=align,
                    fontproperties=font,
                    parse_math=False,
                    usetex=False,
                )
            )

    def line(
        self, xs: Sequence[float], ys: Sequence[float], colour: str = RULE, width: float = 0.6, **style: Any
    ) -> None:
        self._add(Line2D(xs, ys, color=colour, linewidth=width, solid_capstyle="butt", **style))

    def marks(
        self,
        xs: Sequence[float],
        ys: Sequence[float],
        shape: str,
        colour: str,
        filled: bool = True,
        size: float = 5,
    ) -> None:
        face = colour if filled else "white"
        self.line(
            xs,
            ys,
            colour,
            linestyle="none",
            marker=shape,
            markersize=size,
            markerfacecolor=face,
            markeredgewidth=1,
        )

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self._add(Rectangle((left, top), right - left, bottom - top, facecolor=colour, linewidth=0))

    def svg(self) -> str:
        out = io.StringIO()
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph|Matplotlib currently does not support"
            )  # the page's fonts draw the text
            FigureCanvasSVG(self.figure).print_svg(
                out, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
            )
        svg = out.getvalue()
        # Several charts share one page, so the ids of their groups and their global style must go.
        svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
        return re.sub(r">\s+<", "><", re.sub(r'<g id="[\w.]+">', "<g>", svg))

    def _add(self, artist: Any) -> None:
        artist.set_transform(self.place)
        artist.set_zorder(1)  # in the order of drawing
        self.figure.add_artist(artist)


def drawing(salt: str) -> Any:
    """Settings under which a chart is the same bytes whatever the user's matplotlibrc says."""
    styles = ("lines.", "patch.", "text.", "font.", "path.", "svg.", "markers.", "figure.")
    defaults: Any = {
        key: value for key, value in matplotlib.rcParamsDefault.items() if key.startswith(styles)
    }
    return matplotlib.rc_context(defaults | {"svg.fonttype": "none", "svg.hashsalt": salt})
