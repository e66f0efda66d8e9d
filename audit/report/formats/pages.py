"""The HTML and the PDF, from the same views and templates."""

import base64
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jinja2
from markupsafe import Markup

from audit.report import blocks, sections, templating
from audit.report.charts.canvas import Picture
from audit.report.charts.panels import PHONE, PanelChart
from audit.report.sections import page_one, provenance
from audit.result import Result
from audit.words import cautions, figures
from audit.words.story import Story
from audit.words.summary import summarise

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(
    f"[{_RIGHT_TO_LEFT}](?:[{_RIGHT_TO_LEFT}\u200c\u200d '\"/-]*[{_RIGHT_TO_LEFT}])?"
)


def render(result: Result, formats: Sequence[str], pdf_name: str) -> dict[str, bytes]:
    files, printer = {}, None
    if "pdf" in formats:
        from audit.report.formats.pdf import Printer

        printer = Printer()  # first, so that a missing Pango is told at once
    story, page = Story(result), Page()
    view, is_attached = _view(story), result.config.report.attach_result
    if "html" in formats:
        holder = pdf_name if printer and is_attached else "audit.json" if "json" in formats else None
        files["report.html"] = page.render(view, "html", provenance.how_to_check(story, holder)).encode()
    if printer:
        if unprintable := printer.unprintable(result):
            warnings.warn(_glyph_note(unprintable), stacklevel=2)
            page = Page(unprintable)
        how = provenance.how_to_check(story, pdf_name if is_attached else None)
        files["report.pdf"] = printer.print(page.render(view, "pdf", how), result)
    return files


def _view(story: Story) -> dict[str, Any]:
    summary = summarise(story)
    return branding(story.result) | {
        "summary": summary,
        "kicker": _kicker(story, summary.title),
        "first": page_one.parts(story, summary),
        "overview": sections.sections(story, sections.OVERVIEW),
        "found": sections.sections(story, sections.FOUND),
        "appendix": sections.sections(story, sections.APPENDIX),
    }


def branding(result: Result) -> dict[str, Any]:
    """What the head of any page needs."""
    return {
        "result": result,
        # Nothing in a stylesheet may close its element.
        "stylesheet": Markup((result.assets.stylesheet or "").replace("</", r"<\/")),
    }


def _kicker(story: Story, title: str) -> str:
    model, auditor = story.config.model, cautions.auditor(story)
    parts = [
        "Bias audit, public edition" if story.result.suppression else "Bias audit",
        f"{story.result.created:%Y-%m-%d}",
        model.name if model.name != title else None,
        model.version and f"version {model.version}",
        model.owner and f"Owner: {model.owner}",
        auditor and f"Auditor: {auditor}",
    ]
    return " · ".join(filter(None, parts))


def _glyph_note(characters: frozenset[str]) -> str:
    return (
        f"No installed font has {figures.plural(len(characters), 'character')} of the names in this audit, "
        f"so the PDF shows each by its code, such as [U+{ord(min(characters)):04X}]. "
        "Install a font that has them (Noto has most) and render again."
    )


@dataclass
class Page:
    unprintable: frozenset[str] = frozenset()
    # So that the HTML and the PDF share their charts.
    _drawn: dict[tuple[int, bool], list[Picture]] = field(default_factory=dict)

    def clean(self, text: str) -> str:
        return templating.clean(text, self.unprintable)

    def typeset(self, text: str) -> str:
        """Left-to-right marks keep a figure from joining the Arabic or Hebrew name beside it."""
        return _RIGHT_TO_LEFT_RUN.sub("\u200e\\g<0>\u200e", self.clean(text))

    def pictures(self, chart: PanelChart, phone: bool = False) -> list[Picture]:
        if (id(chart), phone) not in self._drawn:
            canvases = chart.draw(self.clean, PHONE if phone else None)
            self._drawn[id(chart), phone] = [canvas.picture() for canvas in canvases]
        return self._drawn[id(chart), phone]

    @cached_property
    def _environment(self) -> jinja2.Environment:
        """Its templates are compiled once for both media."""
        environment = templating.environment(self.typeset)
        environment.filters |= {"kind": lambda block: type(block).__name__, "address": _address}
        return environment

    def render(self, view: dict[str, Any], medium: str, how_to_check: blocks.Block | None = None) -> str:
        every = [section for part in ("overview", "found", "appendix") for section in view[part]]
        helpers = {
            "anchors": {anchor for section in every for anchor in blocks.anchors(section.blocks, medium)},
            "how_to_check": how_to_check,
            "glyph_note": _glyph_note(self.unprintable) if self.unprintable else "",
        }
        return self.fill("report.html", view | helpers, medium)

    def fill(self, template: str, view: dict[str, Any], medium: str) -> str:
        helpers = {"medium": medium, "pictures": self.pictures, "font_faces": templating.font_faces(medium)}
        return self._environment.get_template(template).render(view | helpers)


def _address(svg: bytes) -> Markup:
    return Markup("data:image/svg+xml;base64," + base64.b64encode(svg).decode())
