"""The text of every example in every format. It guards wording and layout only."""

import html
import os
import re
from pathlib import Path

import pytest

from audit.report.formats import render
from audit.report.formats.github import annotations
from tests.report.results import EXAMPLES, OF_EACH_SECTION, RESULTS

SNAPSHOTS = Path(__file__).parent / "snapshots"


def readable(markup):
    """A line for each block and each row of a table."""
    bare = re.sub(r"<(style|nav)\b.*?</\1>|<!DOCTYPE html>", "", markup, flags=re.DOTALL)
    bare = re.sub(r"</t[dh]>", " | ", " ".join(bare.split()))
    bare = re.sub(r"</(p|h\d|tr|li|summary|caption)>", "\n", bare)
    lines = (" ".join(html.unescape(re.sub(r"<[^>]*>", " ", line)).split()) for line in bare.splitlines())
    return "\n".join(filter(None, lines))


def snapshot(result):
    files = {
        name: text.decode("utf-8-sig")
        for name, text in render(result, ["html", "markdown", "junit", "csv"]).items()
    }
    texts = {
        "terminal": str(result),
        "github": annotations(result),
        "notebook": readable(result._repr_html_()),
        "summary.md": files.pop("summary.md"),
        "junit.xml": "\n".join(files.pop("junit.xml").splitlines()[:12]),
        "report.html": readable(files.pop("report.html")),
    }
    texts |= {name: table.splitlines()[0] for name, table in files.items()}
    whole = "".join(f"======== {name}\n{text.strip()}\n\n" for name, text in texts.items())
    return re.sub(r"(python|duckdb|numpy|scipy|bias-audit) \d[\w.+]*|\b[0-9a-f]{64}\b", r"\1…", whole)


@pytest.mark.parametrize("name", [*EXAMPLES, *OF_EACH_SECTION])
def test_the_text_is_as_it_was(name):
    path, text = SNAPSHOTS / f"{name.replace(' ', '-')}.txt", snapshot(RESULTS[name]())
    if os.environ.get("RENEW_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8"), "If the change is meant, run `make snapshots`."
