"""Charts with one row per group. Each is a table with a column of marks.

So a chart always has its numbers beside it, fits a phone, wraps a long name, and breaks between pages.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from audit.report.charts.scale import Scale

_TRACK = 170  # about the narrowest that the column of marks gets, in points


@dataclass(frozen=True)
class Mark:
    value: float | None
    low: float | None = None
    high: float | None = None  # None beside a `low` is unbounded
    tone: str = "neutral"  # harm, doubt, favour, plain, reference, neutral or faint
    start: float | None = 0  # where the bar starts. None draws a dot
    before: float | None = None  # a hollow dot, joined to the value
    tick: float | None = None  # an upright benchmark
    band: tuple[float | None, float | None] | None = None  # in place of the chart's


class Shape(NamedTuple):
    classes: str
    place: str  # as CSS


@dataclass(frozen=True)
class Track:
    """The axis that the marks of a chart share."""

    scale: Scale
    band: tuple[float | None, float | None] | None = None  # shaded. None at an end runs to the edge
    line: float | None = None

    def ticks(self) -> list[tuple[str, str]]:
        first: Sequence[float] = () if self.line is None else (self.line,)
        return [(self.scale.label(t), f"{self.scale.at(t):.1%}") for t in self.scale.ticks(_TRACK, first)]

    def shading(self, mark: Mark) -> str:
        if not (band := mark.band or self.band):
            return ""
        low, high = (edge if end is None else self.scale.at(end) for edge, end in enumerate(band))
        # Some PDF viewers draw a dark line for two stops on the very edge.
        before, after = f"#fff {low:.1%}," * (low > 0.0005), f",#fff {high:.1%}" * (high < 0.9995)
        stops = f"{before}#e2eee4 {low:.1%},#e2eee4 {high:.1%}{after}"
        return f"background:linear-gradient(90deg,{stops})"

    def shapes(self, mark: Mark) -> list[Shape]:
        at = self.scale.at

        def span(classes: str, a: float, b: float) -> Shape:
            return Shape(classes, f"left:{min(at(a), at(b)):.1%};width:{abs(at(a) - at(b)):.1%}")

        def point(classes: str, value: float) -> Shape:
            return Shape(classes, f"left:{at(value):.1%}")

        shapes = [] if self.line is None else [point("zero", self.line)]
        if mark.value is None:
            return shapes
        if mark.start is not None:
            shapes.append(span(f"bar {mark.tone}", mark.start, mark.value))
        if mark.before is not None:
            shapes += [span("move", mark.before, mark.value), point("dot hollow", mark.before)]
        if mark.low is not None:
            high = math.inf if mark.high is None else mark.high
            ends = (" from" if mark.low >= self.scale.low else "") + (
                " to" if high <= self.scale.high else ""
            )
            shapes += [span("range", mark.low, high), span("ends" + ends, mark.low, high)]
        if mark.tick is not None:
            shapes.append(point("tick", mark.tick))
        if mark.start is None:
            shapes.append(point(f"dot {mark.tone}", mark.value))
        return shapes
