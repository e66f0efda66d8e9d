"""The report's typeface. It ships with the package, so that a bare server gives the same pages."""

import base64
from functools import cache
from importlib import resources
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

FAMILY = "Report Sans"
FALLBACK = "Report Fallback"
TEMPLATES = Path(str(resources.files("audit") / "templates"))
_WEIGHTS = {400: "Regular", 600: "Semibold"}


def path(weight: int = 400) -> Path:
    return TEMPLATES / "fonts" / f"SourceSans3-{_WEIGHTS[weight]}.ttf"


def files() -> dict[str, tuple[str, int, Path]]:
    """Family, weight and file, by the address that the PDF's stylesheet gives each."""
    fallback = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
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
def _font() -> FT2Font:
    font = FT2Font(str(path()))
    font.set_size(100, 72)
    return font


def has(character: str) -> bool:
    return bool(_font().get_char_index(ord(character)))


@cache
def _advance(character: str) -> float:
    return _font().load_char(ord(character)).linearHoriAdvance / 65536 / 100 if has(character) else 1.0


def width(text: str, size: float) -> float:
    """In points. A character that the font lacks counts as a full square."""
    return size * sum(map(_advance, text))
