"""A chart's marks, drawn by matplotlib, and its words, which the page sets over them.

Words in an SVG would be set letter by letter in the PDF, which is slow and breaks scripts such as Arabic.
Everything is placed in points from the top left, so that a long name always has its room.
"""

import io
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from audit.report import fonts
from audit.report.fonts import LEADING, SIZE

WIDTH = 500
INK, MUTED, RULE, BAND, ACCENT, ALERT = "#1c2127", "#59626d", "#d3d8de", "#e2eee4", "#1f4e84", "#b3261e"
Clean = Callable[[str], str]

_INKS = {INK: "", MUTED: "muted", ALERT: "alert", ACCENT: "accent"}
_STYLED = ("lines.", "patch.", "path.", "svg.")
_METADATA = ("Creator", "Date", "Format", "Type")


class Label(NamedTuple):
    text: str
    classes: str
    place: str  # as CSS, in parts of the chart, so that it scales with it


class Picture(NamedTuple):
    svg: bytes
    labels: Sequence[Label]
    width: float


class _Shape(NamedTuple):
    points: Sequence[tuple[float, float]]
    closed: bool = False
    marker: tuple[str, float] | None = None  # its shape and size, drawn at each point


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
    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.height, self.width = height, width
        self._labels: list[Label] = []
        # One path for all that looks alike: each element of an SVG costs time in the PDF.
        self._paths: dict[tuple[int, str, str, float, Any], list[_Shape]] = {}

    def text(
        self, x: float, y: float, text: str, align: str = "left", colour: str = INK, bold: bool = False
    ) -> None:
        """`y` is the middle of the line."""
        width = fonts.width(text, SIZE) * 1.06 + 1
        left = x - width * {"left": 0, "center": 0.5, "right": 1}[align]
        top = (y - LEADING / 2) / self.height
        place = f"left:{left / self.width:.2%};top:{top:.2%};width:{width / self.width:.2%}"
        if text:
            self._labels.append(
                Label(text, " ".join(filter(None, (align, _INKS[colour], "bold" if bold else ""))), place)
            )

    def box(self, left: float, top: float, right: float, bottom: float, colour: str, layer: int = 0) -> None:
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        self._paths.setdefault((layer, colour, "none", 0, "-"), []).append(_Shape(corners, closed=True))

    def line(
        self,
        xs: Sequence[float],
        ys: Sequence[float],
        colour: str = RULE,
        width: float = 0.6,
        linestyle: Any = "-",
    ) -> None:
        """NaN leaves a gap."""
        if xs:
            self._paths.setdefault((1, "none", colour, width, linestyle), []).append(
                _Shape(list(zip(xs, ys, strict=True)))
            )

    def marks(
        self,
        xs: Sequence[float],
        ys: Sequence[float],
        shape: str,
        colour: str,
        filled: bool = True,
        size: float = 5,
    ) -> None:
        if points := [(x, y) for x, y in zip(xs, ys, strict=True) if not math.isnan(y)]:
            style = (2, colour if filled else "white", colour, 1, "-")
            self._paths.setdefault(style, []).append(_Shape(points, marker=(shape, size)))

    def picture(self) -> Picture:
        """The same bytes each time, whatever the user's matplotlibrc says."""
        # Here, since most reports have no such chart and these imports take a tenth of a run.
        import matplotlib
        from matplotlib.backends.backend_svg import RendererSVG
        from matplotlib.markers import MarkerStyle
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path
        from matplotlib.transforms import Affine2D

        def outlines(shape: _Shape) -> list[Path]:
            if not shape.marker:
                return [Path(shape.points, closed=shape.closed)]
            marker, size = MarkerStyle(shape.marker[0]), shape.marker[1]
            outline = marker.get_path().transformed(marker.get_transform() + Affine2D().scale(size, -size))
            return [outline.transformed(Affine2D().translate(x, y)) for x, y in shape.points]

        defaults: Any = {k: value for k, value in matplotlib.rcParamsDefault.items() if k.startswith(_STYLED)}
        out, downward = io.StringIO(), Affine2D().scale(1, -1).translate(0, self.height)
        with matplotlib.rc_context(defaults):
            # Straight to the renderer: importing Figure and its Axes would add a tenth to a run.
            renderer = RendererSVG(self.width, self.height, out, metadata=dict.fromkeys(_METADATA))
            for (_, face, edge, width, dashes), shapes in sorted(
                self._paths.items(), key=lambda item: item[0][0]
            ):
                style = {"facecolor": face, "edgecolor": edge, "linewidth": width, "linestyle": dashes}
                paths = [path for shape in shapes for path in outlines(shape)]
                PathPatch(Path.make_compound_path(*paths), transform=downward, **style).draw(renderer)
            renderer.finalize()
        svg = out.getvalue()
        return Picture(svg[svg.index("<svg") :].encode(), self._labels, self.width)
