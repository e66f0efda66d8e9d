"""The HTML and the PDF, from the same views and templates."""

import base64
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from audit import words
from audit.report import blocks, features, templating
from audit.report.charts.canvas import Picture
from audit.report.charts.panels import PHONE, PanelChart
from audit.report.views import extras, findings, groups, impact, method, overview, people, scores, trend
from audit.report.views.parts import parts_of
from audit.result import Result
from audit.words import cautions, figures

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(
    f"[{_RIGHT_TO_LEFT}](?:[{_RIGHT_TO_LEFT}\u200c\u200d '\"/-]*[{_RIGHT_TO_LEFT}])?"
)
_MOST_OPTIONS = 12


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
    parts, story = parts_of(result), words.Story(result)
    featured = features.sections(story, parts)
    sections = [section for section in featured if section.anchor in features.LEADING]
    sections += [*findings.sections(story, parts), *impact.sections(story, parts)]
    sections += [section for section in featured if section.anchor not in features.LEADING]
    sections += [
        section for view in (trend, groups, scores, extras, people) for section in view.sections(story, parts)
    ]
    sections += method.sections(story)
    sections = [_with_notes(section, story, sections) for section in sections]
    return {
        "result": result,
        "config": result.config,
        "title": words.title(result),
        "first": overview.first_page(story, parts),
        "sections": sections,
        # Nothing in a stylesheet may close its element.
        "stylesheet": Markup((result.assets.stylesheet or "").replace("</", r"<\/")),
    }


def _with_notes(
    section: blocks.Section, story: words.Story, every: Sequence[blocks.Section]
) -> blocks.Section:
    texts = cautions.notes_for(story, section.anchor, [one.anchor for one in every])
    notes, (first, *rest) = [blocks.Paragraph(text, "Note") for text in texts], section.blocks
    # After the opening paragraph, where that is an account of the data. Otherwise last.
    return replace(
        section, blocks=[first, *notes, *rest] if section.anchor == "people" else [first, *rest, *notes]
    )


def _glyph_note(characters: frozenset[str]) -> str:
    return (
        f"No installed font has {figures.plural(len(characters), 'character')} of the names in this audit, "
        f"so the PDF shows each by its code, such as [U+{ord(min(characters)):04X}]. "
        "Install a font that has them (Noto has most) and render again."
    )


class _Filter(NamedTuple):
    """Radio buttons that hide rows through CSS alone."""

    name: str
    title: str
    options: list[tuple[str, str]]  # id and text
    classes: list[str]  # each row's option


def _choices(table: blocks.Table, places: Sequence[int]) -> list[_Filter]:
    filters = []
    for number, (title, values) in enumerate(table.filters.items()):
        name, counts = (
            f"filter-{table.style.partition(' ')[0]}-{number}",
            Counter(values[place] for place in places),
        )
        ids = {value: f"{name}-{index}" for index, value in enumerate(counts)}
        options = [(ids[value], f"{value} ({n:,})") for value, n in counts.items()][:_MOST_OPTIONS]
        if len(options) > 1:
            filters.append(_Filter(name, title, options, [ids.get(value, "") for value in values]))
    return filters


def _spoken(bar: blocks.Bar) -> str:
    name, *rest = (cell if isinstance(cell, str) else cell.text for cell in (bar.name, *bar.cells[:1]))
    return f"Chart of {name}: {''.join(rest) or 'no figure'}"


@dataclass
class _Page:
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
    def _template(self) -> jinja2.Template:
        """Compiled once for both media."""
        environment = templating.environment(self.typeset)
        environment.filters |= {"kind": lambda block: type(block).__name__, "address": _address}
        return environment.get_template("report.html")

    def render(self, view: dict[str, Any], medium: str) -> str:
        helpers = {
            "medium": medium,
            "pictures": self.pictures,
            "choices": _choices,
            "spoken": _spoken,
            "font_faces": templating.font_faces(medium),
            "glyph_note": _glyph_note(self.unprintable) if self.unprintable else "",
        }
        return self._template.render(view | helpers)


def _address(svg: bytes) -> Markup:
    return Markup("data:image/svg+xml;base64," + base64.b64encode(svg).decode())
