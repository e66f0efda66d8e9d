"""Dot-and-interval charts: one row per group, with plots and columns of text beside its name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from audit.report import fonts
from audit.report.charts.canvas import (
    ACCENT,
    ALERT,
    BAND,
    INK,
    LEADING,
    MUTED,
    SIZE,
    WIDTH,
    Canvas,
    Clean,
    wrap,
)
from audit.report.charts.scale import Scale

_NAME_WIDTH = 125
_TALLEST = 250  # a longer chart goes on in another, so that a page break can fall between them
_HEAD, _FOOT, _GAP, _PADDING = 16, 15, 10, 4.5
# Shape, colour and fill. The shape alone tells them apart on a grey printer.
STYLES = {
    "pass": ("o", ACCENT, True),
    "fail": ("s", ALERT, True),
    "warn": ("s", ALERT, False),
    "waived": ("s", ALERT, False),
    "not_judged": ("o", MUTED, False),
    "reference": ("D", INK, True),
}


@dataclass(frozen=True)
class Dot:
    value: float | None
    low: float | None = None
    high: float | None = None
    style: str = "pass"  # a key of STYLES, or "bar"
    tick: float | None = None  # a benchmark
    remark: str = ""  # in place of a value


@dataclass(frozen=True)
class Plot:
    title: str
    scale: Scale
    band: tuple[float | None, float | None] | None = None
    line: float | None = None


@dataclass(frozen=True)
class Words:
    title: str
    align: str = "right"
    leads: bool = False  # its title runs on over the plot that follows


@dataclass(frozen=True)
class Row:
    name: str
    n: int
    cells: Sequence[Dot | str]
    alert: bool = False


@dataclass(frozen=True)
class DotChart:
    alt: str
    columns: Sequence[Plot | Words]
    rows: Sequence[Row]

    def draw(self, clean: Clean) -> list[Canvas]:
        rows = [replace(row, name=clean(row.name)) for row in self.rows]
        name_width = min(
            max(fonts.width(text, SIZE) for text in ("Group", *(row.name for row in rows))) + 1, _NAME_WIDTH
        )
        names = [wrap(row.name, name_width, 5) for row in rows]
        heights = [len(lines) * LEADING + _PADDING for lines in names]
        edges = self._edges(name_width)
        pieces = math.ceil(sum(heights) / _TALLEST)
        piece_of = [
            int((end - height / 2) * pieces / sum(heights))
            for end, height in zip(accumulate(heights), heights, strict=True)
        ]
        canvases = []
        for piece in dict.fromkeys(piece_of):
            own = [index for index, at in enumerate(piece_of) if at == piece]
            bottom = _HEAD + sum(heights[index] for index in own)
            canvas, top = Canvas(bottom + _FOOT), float(_HEAD)
            self._frame(canvas, edges, bottom)
            for index in own:
                self._row(canvas, edges, rows[index], names[index], top + heights[index] / 2)
                top += heights[index]
            canvases.append(canvas)
        return canvases

    def _edges(self, name_width: float) -> list[tuple[float, float]]:
        """Left and right of the column of sizes, then of each column. Plots share what the text leaves."""
        texts = [["Rows", *(f"{row.n:,}" for row in self.rows)]]
        texts += [
            [c.title * (not c.leads), *(str(row.cells[i]) for row in self.rows)]
            if isinstance(c, Words)
            else []
            for i, c in enumerate(self.columns)
        ]
        widths = [max((fonts.width(text, SIZE) * 1.05 for text in column), default=0) for column in texts]
        share = (WIDTH - 4 - name_width - sum(widths) - _GAP * len(widths)) / texts.count([])
        widths = [
            width if column else max(share, 2 * _GAP) for width, column in zip(widths, texts, strict=True)
        ]
        rights = list(accumulate((width + _GAP for width in widths), initial=name_width))[1:]
        return [(right - width, right) for right, width in zip(rights, widths, strict=True)]

    def _frame(self, canvas: Canvas, edges: list[tuple[float, float]], bottom: float) -> None:
        canvas.text(0, 7, "Group", colour=MUTED, bold=True)
        for column, (left, right) in zip([Words("Rows"), *self.columns], edges, strict=True):
            if isinstance(column, Words):
                align = "left" if column.leads else column.align
                canvas.text(right if align == "right" else left, 7, column.title, align, MUTED, bold=True)
                continue
            left, right, scale = left + 4, right - 4, column.scale
            canvas.text(left, 7, column.title, colour=MUTED, bold=True)
            marked = [value for value in (*(column.band or ()), column.line) if value is not None]
            if column.band:
                low, high = (
                    default if end is None else scale.at(end)
                    for end, default in zip(column.band, (0, 1), strict=True)
                )
                canvas.box(left + low * (right - left), _HEAD, left + high * (right - left), bottom, BAND)
            for value in marked:
                x = left + scale.at(value) * (right - left)
                canvas.line(
                    [x, x],
                    [_HEAD, bottom],
                    MUTED,
                    0.5,
                    linestyle="-" if value == column.line else (0, (4, 4)),
                )
            for tick in scale.ticks(right - left, marked):
                x = left + scale.at(tick) * (right - left)
                canvas.line([x, x], [bottom, bottom + 2.5], MUTED)
                canvas.text(x, bottom + 8, scale.label(tick), "center", MUTED)
        canvas.line([0, WIDTH, math.nan, 0, WIDTH], [_HEAD, _HEAD, math.nan, bottom, bottom])

    def _row(
        self, canvas: Canvas, edges: list[tuple[float, float]], row: Row, name: list[str], y: float
    ) -> None:
        for number, line in enumerate(name):
            canvas.text(0, y + (number - (len(name) - 1) / 2) * LEADING, line)
        canvas.text(edges[0][1], y, f"{row.n:,}", "right", MUTED)
        for column, cell, (left, right) in zip(self.columns, row.cells, edges[1:], strict=True):
            if isinstance(column, Plot) and isinstance(cell, Dot):
                _dot(canvas, cell, column.scale, left + 4, right - 4, y)
            elif isinstance(column, Words):
                alert = row.alert and column is self.columns[-1]
                canvas.text(
                    right if column.align == "right" else left,
                    y,
                    str(cell),
                    column.align,
                    ALERT if alert else INK,
                    alert,
                )


def _dot(canvas: Canvas, dot: Dot, scale: Scale, left: float, right: float, y: float) -> None:
    def x(value: float) -> float:
        return left + scale.at(value) * (right - left)

    if dot.value is None:
        remark = dot.remark if fonts.width(dot.remark, SIZE) <= right - left else "n/a"
        if remark:  # on white, so that no line runs through it
            canvas.box(left, y - 5, left + fonts.width(remark, SIZE) + 4, y + 5, "white", layer=2)
            canvas.text(left + 2, y, remark, colour=MUTED)
        return
    shape, colour, filled = STYLES.get(dot.style, STYLES["pass"])
    if dot.style == "bar":
        canvas.box(left, y - 3, x(dot.value), y + 3, "#7d9cc0")
    elif dot.low is not None:
        high = math.inf if dot.high is None else dot.high
        canvas.line([x(dot.low), x(high)], [y, y], colour, 1)
        for goes_on, edge, inward in ((dot.low < scale.low, left, 3), (high > scale.high, right, -3)):
            if goes_on:
                canvas.line([edge + inward, edge, edge + inward], [y - 2, y, y + 2], colour, 0.8)
    if dot.tick is not None:
        canvas.line([x(dot.tick)] * 2, [y - 5, y + 5], INK, 1.1)
    if dot.style == "bar":
        return
    if scale.low <= dot.value <= scale.high:
        canvas.marks([x(dot.value)], [y], shape, colour, filled, 4.2 if shape != "o" else 4.8)
        return
    below = dot.value < scale.low
    label = "∞" if math.isinf(dot.value) else scale.label(dot.value)
    edge, inward = (left, 1) if below else (right, -1)
    canvas.marks([edge + inward * 2], [y], "<" if below else ">", colour, filled, 6)
    canvas.text(edge + inward * 8, y - 4, label, "left" if below else "right", colour, bold=True)
