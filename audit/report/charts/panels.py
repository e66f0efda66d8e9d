"""Charts with two axes, up to three abreast: curves, and figures over time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from audit.report import fonts
from audit.report.charts.canvas import (
    ACCENT,
    ALERT,
    BAND,
    INK,
    MUTED,
    RULE,
    WIDTH,
    Canvas,
    Clean,
    wrap,
)
from audit.report.charts.scale import Scale
from audit.report.fonts import LEADING, SIZE

# Okabe and Ito's colours, each with a shape and a dash of its own.
_SERIES = (
    ("#0072b2", "o", "-"),
    ("#d55e00", "s", (0, (4, 1.5))),
    ("#009e73", "^", (0, (1, 1.2))),
    ("#1c2127", "D", (0, (5, 1.5, 1, 1.5))),
    ("#cc79a7", "v", "-"),
    ("#b07a00", "P", (0, (2.5, 2.5))),
)
MOST_SERIES = len(_SERIES)
_ABREAST, _HEIGHT = 3, 104
PHONE = 250  # the width that a phone shows at full size
# Shape, colour and fill, by tone. The shape alone tells a breach from a pass on a grey printer.
STYLES = {
    "pass": ("o", ACCENT, True),
    "harm": ("s", ALERT, True),
    "muted": ("o", MUTED, False),
    "reference": ("D", INK, True),
}
Point = tuple[float, float | None]


@dataclass(frozen=True)
class Dot:
    value: float | None
    low: float | None = None
    high: float | None = None
    style: str = "pass"  # a key of STYLES


@dataclass(frozen=True)
class Curve:
    series: int
    points: Sequence[Point]
    marked: Sequence[Point] = ()


@dataclass(frozen=True)
class Panel:
    title: str
    x_title: str
    x: Scale
    y: Scale
    curves: Sequence[Curve] = ()
    dots: Sequence[tuple[float, Dot]] = ()
    band: tuple[float | None, float | None] | None = None
    diagonal: bool = False
    upright: float | None = None  # a dashed line at this x
    x_ticks: Sequence[float] = ()
    parity: float | None = None  # always gets a tick
    labels: Sequence[tuple[float, float, str]] = ()  # x, y and text. One that would collide is left out


@dataclass(frozen=True)
class PanelChart:
    alt: str
    panels: Sequence[Panel]
    legend: Mapping[int, str] = field(default_factory=dict)  # by series
    height: float = _HEIGHT

    @property
    def abreast(self) -> int:
        return 2 if len(self.panels) == 4 else min(len(self.panels), _ABREAST)

    def draw(self, clean: Clean, width: float | None = None) -> list[Canvas]:
        """A canvas for each panel, so that a phone can set them one under the other."""
        width = width or WIDTH / self.abreast
        titles = [wrap(clean(panel.title), (width - 12) / 1.05, 4) for panel in self.panels]
        top = max(map(len, titles)) * LEADING + 7
        canvases = []
        for panel, title in zip(self.panels, titles, strict=True):
            canvases.append(canvas := Canvas(top + self.height + (26 if panel.x_title else 16), width))
            for number, line in enumerate(title):
                canvas.text(0, 6 + number * LEADING, line, bold=True)
            _panel(canvas, panel, clean, top, self.height)
        return canvases

    def keys(self) -> list[tuple[bytes, str]]:
        """The legend: a sample of each line, and its name."""
        entries = []
        for series, name in self.legend.items():
            canvas, (colour, shape, dashes) = Canvas(8, 24), _SERIES[series]
            canvas.line([0, 24], [4, 4], colour, 1.1, linestyle=dashes)
            canvas.marks([12], [4], shape, colour, size=3.5)
            entries.append((canvas.picture().svg, name))
        return entries


def _panel(canvas: Canvas, panel: Panel, clean: Clean, top: float, height: float) -> None:
    limits = [end for end in panel.band or () if end is not None]
    marked = limits if panel.parity is None else [*limits, panel.parity]
    y_ticks, bottom = panel.y.ticks(height, marked, across=False), top + height
    right = canvas.width - 14
    left = max((fonts.width(panel.y.label(tick), SIZE) for tick in y_ticks), default=0) + 5

    def x(value: float) -> float:
        return left + panel.x.at(value) * (right - left)

    def y(value: float | None) -> float:
        return math.nan if value is None else bottom - panel.y.at(value) * height

    if panel.band:
        low, high = panel.band
        canvas.box(left, top if high is None else y(high), right, bottom if low is None else y(low), BAND)
    for tick in y_ticks:
        colour, dashes = (MUTED, (0, (4, 4))) if tick in limits else (RULE, "-")
        canvas.line([left, right], [y(tick)] * 2, colour, 0.4, dashes)
        canvas.text(left - 4, y(tick), panel.y.label(tick), "right", MUTED)
    canvas.line([left, left, right], [top, bottom, bottom], MUTED, 0.5)
    for tick in panel.x.ticks(right - left, panel.x_ticks):
        canvas.line([x(tick)] * 2, [bottom, bottom + 2.5], MUTED)
        canvas.text(x(tick), bottom + 8, panel.x.label(tick), "center", MUTED)
    canvas.text((left + right) / 2, bottom + 19, clean(panel.x_title), "center", MUTED)
    if panel.diagonal:
        canvas.line([left, right], [bottom, top], MUTED, 0.4)
    if panel.upright is not None:
        canvas.line([x(panel.upright)] * 2, [top, bottom], INK, 0.6, linestyle=(0, (3, 3)))

    for curve in panel.curves:
        colour, _, dash = _SERIES[curve.series]
        canvas.line([x(a) for a, _ in curve.points], [y(b) for _, b in curve.points], colour, 1.1, dash)
    for curve in panel.curves:
        colour, shape, _ = _SERIES[curve.series]
        canvas.marks(
            [x(a) for a, _ in curve.marked], [y(b) for _, b in curve.marked], shape, colour, size=3.5
        )
    for style_name, (shape, colour, filled) in STYLES.items():
        dots = [(at, dot) for at, dot in panel.dots if dot.style == style_name and dot.value is not None]
        spans = [(x(at), y(dot.low), y(math.inf if dot.high is None else dot.high)) for at, dot in dots]
        if dots:
            canvas.line(
                [v for at, _, _ in spans for v in (at, at, at)],
                [v for _, a, b in spans for v in (a, b, math.nan)],
                colour,
                0.7,
            )
            size = 3.6 if len(panel.dots) <= 30 else 1.8
            for at, dot in dots:
                value = dot.value or 0
                own = "v" if value < panel.y.low else "^" if value > panel.y.high else shape
                canvas.marks([x(at)], [y(value)], own, colour, filled, size)
    taken: list[tuple[float, float, float]] = []
    for at, value, text in panel.labels:
        text = wrap(clean(text), (right - left) / 2, 1)[0]
        size = fonts.width(text, SIZE) * 1.06
        start = x(at) + 5 if x(at) + 5 + size < canvas.width else x(at) - 5 - size
        for line in (y(value) - 6, y(value) + 7):
            if not any(a < start + size and start < b and abs(line - c) < LEADING for a, b, c in taken):
                taken.append((start, start + size, line))
                canvas.text(start, line, text)
                break
