"""The report's typeface. It ships with the package, so that a bare server gives the same pages."""

import base64
from functools import cache
from importlib import util
from pathlib import Path

from fontTools.ttLib import TTFont

from audit.common.shipped import TEMPLATES

FAMILY = "Report Sans"
FALLBACK = "Report Fallback"
SIZE, LEADING = 8.5, 10.0  # of a chart's words, in points
_WEIGHTS = {400: "Regular", 600: "Semibold"}


def path(weight: int = 400) -> Path:
    return TEMPLATES / "fonts" / f"SourceSans3-{_WEIGHTS[weight]}.ttf"


def files() -> dict[str, tuple[str, int, Path]]:
    """Family, weight and file, by the address that the PDF's stylesheet gives each."""
    # Found, not imported: only a chart with two axes is worth matplotlib's start-up time.
    package = util.find_spec("matplotlib")
    assert package and package.origin
    fallback = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    faces = [*((FAMILY, weight, path(weight)) for weight in _WEIGHTS), (FALLBACK, 400, fallback)]
    return {f"font:{file.name}": (family, weight, file) for family, weight, file in faces}


def embedded_css() -> str:
    """For the HTML file. A browser has fallbacks of its own."""
    encoded = {
        weight: base64.b64encode(path(weight).with_suffix(".woff2").read_bytes()) for weight in _WEIGHTS
    }
    return "".join(
        _face(FAMILY, weight, f"data:font/woff2;base64,{data.decode()}") for weight, data in encoded.items()
    )


def linked_css() -> str:
    return "".join(_face(family, weight, address) for address, (family, weight, _) in files().items())


def _face(family: str, weight: int, address: str) -> str:
    return f'@font-face {{ font-family: "{family}"; font-weight: {weight}; src: url("{address}"); }}\n'


@cache
def _advances() -> dict[str, float]:
    """Each character's width, in ems."""
    with TTFont(path(), lazy=True) as font:
        widths, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): widths[glyph][0] / em for code, glyph in font.getBestCmap().items()}


def has(character: str) -> bool:
    return character in _advances()


def width(text: str, size: float) -> float:
    """In points. A character that the font lacks counts as a full square."""
    advances = _advances()
    return size * sum(advances.get(character, 1.0) for character in text)
