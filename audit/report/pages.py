"""The HTML and the PDF, from the same views and templates."""

import base64
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import jinja2
from markupsafe import Markup

from audit import figures, wording
from audit.report import fonts
from audit.report.charts.canvas import Picture
from audit.report.charts.dots import DotChart
from audit.report.charts.panels import PanelChart
from audit.report.views import blocks, extras, groups, impact, method, overview, people, scores, trend
from audit.result import Result, title
from audit.text import printable


def render(result: Result, html: bool, pdf: bool) -> dict[str, bytes]:
    files, printer = {}, None
    if pdf:
        from audit.report.pdf import Printer

        printer = Printer()  # first, so that a missing Pango is told at once
    view, page = _view(result), _Page()
    if html:
        files["report.html"] = page.render(view, "html").encode()
    if printer:
        if unprintable := printer.unprintable(result):
            warnings.warn(_glyph_note(unprintable), stacklevel=2)
            page = _Page(unprintable)
        files["report.pdf"] = printer.print(page.render(view, "pdf"), result)
    return files


def _view(result: Result) -> dict[str, Any]:
    parts = blocks.parts(result)
    sections = [*impact.sections(result, parts), people.section(result, parts)]
    sections += [
        section for view in (groups, scores, trend, extras) for section in view.sections(result, parts)
    ]
    return {
        "result": result,
        "config": result.config,
        "title": title(result),
        "headline": wording.headline(result.verdict, result.findings),
        "confidence": blocks.confidence(result),
        "main_findings": overview.main_findings(result),
        "grids": list(overview.grids(result, parts)),
        "cautions": list(overview.cautions(result)),
        "sections": sections,
        "definitions": method.definitions(result),
        "rules": method.rules(result.config),
        "provenance": method.provenance(result),
        # Nothing in a stylesheet may close its element.
        "stylesheet": Markup((result.assets.stylesheet or "").replace("</", r"<\/")),
    }


def _glyph_note(characters: frozenset[str]) -> str:
    return (
        f"No installed font has {figures.plural(len(characters), 'character')} of the names in this audit, "
        "so the PDF shows each "
        "by its code, such as [U+"
        + f"{ord(min(characters)):04X}]. Install a font that has them (Noto has most) and render again."
    )


@dataclass
class _Page:
    unprintable: frozenset[str] = frozenset()
    _drawn: dict[int, list[Picture]] = field(
        default_factory=dict
    )  # so that the HTML and the PDF share their charts

    def clean(self, text: str) -> str:
        text = printable(re.sub(r"[\r\n\t]+", " ", text))
        return (
            "".join(f"[U+{ord(c):04X}]" if c in self.unprintable else c for c in text)
            if self.unprintable
            else text
        )

    def pictures(self, chart: DotChart | PanelChart) -> list[Picture]:
        if id(chart) not in self._drawn:
            self._drawn[id(chart)] = [canvas.picture() for canvas in chart.draw(self.clean)]
        return self._drawn[id(chart)]

    def render(self, view: dict[str, Any], medium: str) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(fonts.TEMPLATES),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: self.clean(value) if type(value) is str else value,
        )
        environment.filters |= {"kind": lambda block: type(block).__name__, "address": _address}
        environment.globals |= {
            "medium": medium,
            "pictures": self.pictures,
            "wording": wording,
            "plural": figures.plural,
            "symbols": blocks.SYMBOLS,
            "font_faces": Markup(fonts.linked_css() if medium == "pdf" else fonts.embedded_css()),
            "glyph_note": _glyph_note(self.unprintable) if self.unprintable else "",
        }
        return environment.get_template("report.html").render(view)


def _address(svg: bytes) -> Markup:
    return Markup("data:image/svg+xml;base64," + base64.b64encode(svg).decode())
