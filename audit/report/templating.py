"""How every page is filled in, so that users' text stays text in each."""

import re
from collections.abc import Callable

import jinja2
from markupsafe import Markup

from audit.common.shipped import TEMPLATES
from audit.common.text import printable
from audit.report import fonts


def clean(text: str, unprintable: frozenset[str]) -> str:
    text = printable(re.sub(r"[\r\n\t]+", " ", text))
    return "".join(f"[U+{ord(c):04X}]" if c in unprintable else c for c in text) if unprintable else text


def environment(typeset: Callable[[str], str]) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: typeset(value) if type(value) is str else value,
    )


def font_faces(medium: str) -> Markup:
    return Markup(fonts.linked_css() if medium == "pdf" else fonts.embedded_css())
