"""Charts with two axes, up to three abreast: curves, and figures over time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from audit.report import fonts
from audit.report.charts.canvas import BAND, INK, LEADING, MUTED, RULE, SIZE, WIDTH, Canvas, Clean, wrap
from audit.report.charts.dots import STYLES, Dot
from audit.report.charts.scale import Scale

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
Point = tuple[float, float | None]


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


@dataclass(frozen=True)
class PanelChart:
    alt: str
    panels: Sequence[Panel]
    legend: Mapping[int, str] = field(default_factory=dict)  # by series

    def draw(self, clean: Clean) -> list[Canvas]:
        abreast = 2 if len(self.panels) == 4 else min(len(self.panels), _ABREAST)
        width = WIDTH / abreast
        names = [wrap(clean(name), WIDTH / _ABREAST - 34) for name in self.legend.values()]
        legend_row = max(map(len, names), default=0) * LEADING + 2
        legend = math.ceil(len(names) / _ABREAST) * legend_row
        canvases = []
        for start in range(0, len(self.panels), abreast):
            panels = self.panels[start : start + abreast]
            titles = [wrap(clean(panel.title), (width - 12) / 1.05, 4) for panel in panels]
            top = max(map(len, titles)) * LEADING + 7
            canvas = Canvas(top + _HEIGHT + 28 + legend)
            for place, (panel, title) in enumerate(zip(panels, titles, strict=True)):
                for number, line in enumerate(title):
                    canvas.text(place * width, 6 + number * LEADING, line, bold=True)
                _panel(canvas, panel, place * width, (place + 1) * width - 14, top)
            for place, (series, lines) in enumerate(zip(self.legend, names, strict=True)):
                x, y = (
                    place % _ABREAST * WIDTH / _ABREAST,
                    top + _HEIGHT + 33 + place // _ABREAST * legend_row,
                )
                colour, shape, dashes = _SERIES[series]
                canvas.line([x, x + 24], [y, y], colour, 1.1, linestyle=dashes)
                canvas.marks([x + 12], [y], shape, colour, size=3.5)
                for number, line in enumerate(lines):
                    canvas.text(x + 28, y + number * LEADING, line)
            canvases.append(canvas)
        return canvases


def _panel(canvas: Canvas, panel: Panel, left: float, right: float, top: float) -> None:
    limits = [end for end in panel.band or () if end is not None]
    marked = limits if panel.parity is None else [*limits, panel.parity]
    y_ticks, bottom = panel.y.ticks(_HEIGHT, marked, across=False), top + _HEIGHT
    left += max((fonts.width(panel.y.label(tick), SIZE) for tick in y_ticks), default=0) + 5

    def x(value: float) -> float:
        return left + panel.x.at(value) * (right - left)

    def y(value: float | None) -> float:
        return math.nan if value is None else bottom - panel.y.at(value) * _HEIGHT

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
    canvas.text((left + right) / 2, bottom + 19, panel.x_title, "center", MUTED)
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
