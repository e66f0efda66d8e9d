"""A model's runs at the size of a word: a mark for each verdict, under a line of its leading gap."""

import base64
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markupsafe import Markup

from audit.result.portfolio import Audit, Run
from audit.result.records import Finding
from audit.words.figures import plural
from audit.words.names import VERDICTS

_MOST = 24
_WIDTH, _HEIGHT, _EDGE = 132, 26, 4
_INK, _WITHIN = "#33414e", "#dfeae1"


class Mark(NamedTuple):
    name: str
    colour: str
    outline: str  # from its centre, r to each side and d across
    stroke: float


MARKS = {
    "fail": Mark("A cross", "#b3261e", "m-{r} -{r}l{d} {d}m0 -{d}l-{d} {d}", 0.6),
    "incomplete": Mark("A triangle", "#8a5a00", "m0 -{r}l{r} {d}h-{d}z", 0.45),
    "none": Mark("A dash", "#59626d", "m-{r} 0h{d}", 0.5),
    "pass": Mark("A dot", "#4f7a5c", "h0.01", 1.6),
}


def charted(audit: Audit) -> list[Run]:
    return [run for run in audit.history if run.status != "repeated"][-_MOST:]


def in_words(audit: Audit) -> str:
    verdicts = [VERDICTS[run.verdict].lower() for run in charted(audit)]
    return f"{plural(len(verdicts), 'run')}, oldest first: {', '.join(verdicts)}"


def key(verdict: str) -> Markup:
    return _picture(8, 8, [_marks(verdict, [4], 4, 2.5)])


def chart(audit: Audit) -> Markup:
    runs = charted(audit)
    step = min(14, (_WIDTH - 2 * _EDGE) / max(len(runs) - 1, 1))
    at = [(_EDGE + step * place, run) for place, run in enumerate(runs)]
    line = list(_line([(x, run.value) for x, run in at], audit.finding)) if audit.finding else []
    y = (_HEIGHT + 3 if line else 0) + _EDGE
    marks = [
        _marks(verdict, [x for x, run in at if run.verdict == verdict], y, min(2.5, step * 0.3))
        for verdict in dict.fromkeys(run.verdict for run in runs)
    ]
    return _picture(_WIDTH, y + _EDGE, [*line, *marks])


def _line(points: list[tuple[float, float | None]], finding: Finding) -> Iterator[str]:
    values, limits = [value for _, value in points if value is not None], finding.limits
    if len(values) < 2:
        return
    nearer = finding.nearer_limit
    ends = [*values, *([] if nearer is None else [nearer])]
    low, span = min(ends), max(ends) - min(ends)

    def y(value: float) -> float:
        share = (value - low) / span if span else 0.5
        return min(max(_HEIGHT - _EDGE - (_HEIGHT - 2 * _EDGE) * share, 0), _HEIGHT)

    top = 0 if limits.max is None else y(limits.max)
    bottom = _HEIGHT if limits.min is None else y(limits.min)
    yield f'<path d="M0 {top:.1f}H{points[-1][0] + _EDGE:.1f}V{bottom:.1f}H0z" fill="{_WITHIN}"/>'
    path, joined = "", False
    for x, value in points:
        if value is not None:  # a point that starts the line is a stroke too, so that a lone one shows
            path += f"L{x:.1f} {y(value):.1f}" if joined else f"M{x:.1f} {y(value):.1f}h0.01"
        joined = value is not None
    yield _stroke(path, _INK, 1.3)
    if (last := points[-1][1]) is not None:
        yield _stroke(f"M{points[-1][0]:.1f} {y(last):.1f}h0.01", _INK, 4)


def _marks(verdict: str, xs: list[float], y: float, size: float) -> str:
    """One path for all, as a PDF takes its time over each shape."""
    mark = MARKS[verdict]
    outline = mark.outline.format(r=f"{size:.2f}", d=f"{2 * size:.2f}")
    return _stroke("".join(f"M{x:.1f} {y}{outline}" for x in xs), mark.colour, size * mark.stroke)


def _stroke(path: str, colour: str, width: float) -> str:
    return (
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width:.1f}" '
        'stroke-linecap="round" stroke-linejoin="round"/>'
    )


def _picture(width: int, height: int, shapes: Iterable[str]) -> Markup:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(shapes)}</svg>'
    return Markup("data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode())
