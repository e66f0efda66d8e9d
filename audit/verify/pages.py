"""Whether a report's pages say what its attachment does."""

import io
import re
import warnings
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pypdf

from audit.common.errors import AuditError
from audit.common.text import quoted
from audit.report.formats import card_pdf, render
from audit.result import Result
from audit.words.names import VERDICTS, title

# Every release starts a line of page one with the verdict, after its mark.
_VERDICT = re.compile(r"^\s*[✓✗?!–]\s*(Pass|Fail|Incomplete|No verdict)", re.MULTILINE)


class _Page(NamedTuple):
    text: str
    overlays: int  # pictures and annotations, which could cover the text


class _Pdf(NamedTuple):
    pages: list[_Page]
    producer: str

    @property
    def vocabulary(self) -> set[str]:
        return {word for page in self.pages for word in re.findall(r"[^\W\d_]+|\d+", page.text)}


def page_differences(pdf: Path, stored: Result, is_of_this_release: bool) -> list[str]:
    """A report of this release is printed again and compared. Of an earlier one, the verdict is read."""
    given = _read(pdf.read_bytes())
    if differences := _on_page_one(given, stored):
        return differences
    if not is_of_this_release:
        return []
    try:
        is_of_a_card = _squeezed(card_pdf(stored)) in _squeezed("".join(page.text for page in given.pages))
        again = _read(
            render(stored, ["pdf"], card_pdf(stored) if is_of_a_card else "report.pdf")["report.pdf"]
        )
    except AuditError as error:
        warnings.warn(f"Of the pages, only the verdict was compared. {error}", stacklevel=2)
        return []
    differences = _page_by_page(given, again)
    is_other_printer = given.producer.startswith("WeasyPrint") and given.producer != again.producer
    if (
        differences
        and is_other_printer
        and all(w.isdecimal() and len(w) < 3 for w in given.vocabulary ^ again.vocabulary)
    ):
        warnings.warn(
            f"The report was printed by {given.producer[:30]}, which breaks its pages elsewhere. The pages "
            "have the attachment's verdict, words and figures, and their order was not compared.",
            stacklevel=2,
        )
        return []
    return differences


def _on_page_one(given: _Pdf, stored: Result) -> list[str]:
    text = given.pages[0].text if given.pages else ""
    # A title is the user's text, and may read like a verdict.
    heading = r"\s*".join(map(re.escape, _squeezed(title(stored.config))))
    shown = _VERDICT.search(re.sub(rf"^{heading}$", "", text, count=1, flags=re.MULTILINE))
    attached = VERDICTS[stored.verdict]
    if not shown:
        return [f"Page one shows no verdict, and that of the attachment is {attached}."]
    return [] if shown[1] == attached else [f"Page one says {shown[1]}, and the attachment says {attached}."]


def _page_by_page(given: _Pdf, again: _Pdf) -> list[str]:
    differences = []
    for number, (one, other) in enumerate(zip_longest(given.pages, again.pages, fillvalue=_Page("", 0)), 1):
        if _squeezed(one.text) != _squeezed(other.text):
            differences.append(
                f"Page {number} is not what the attachment prints as{_first_change(one, other)}."
            )
        elif one.overlays != other.overlays:
            differences.append(f"Page {number} has a picture or an annotation that the attachment lacks.")
    return differences


def _first_change(one: _Page, other: _Page) -> str:
    expected = _squeezed(other.text)
    line = next((line for line in one.text.splitlines() if _squeezed(line) not in expected), None)
    return f": it has {quoted(line.strip())}" if line else ""


def _squeezed(text: str) -> str:
    """Without spaces, since where a line breaks is no part of what it says."""
    return "".join(text.split())


def _read(content: bytes) -> _Pdf:
    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        pages = [_Page(page.extract_text(), _overlays(page)) for page in reader.pages]
        producer = str((reader.metadata and reader.metadata.producer) or "")
        return _Pdf(pages, producer.partition("; pyHanko")[0])
    except Exception:  # a damaged PDF can fail anywhere in pypdf
        raise AuditError("The report's pages cannot be read. Get the report again.") from None


def _overlays(page: pypdf.PageObject) -> int:
    annotations = (one.get_object() for one in page.annotations or ())
    # A signature is an annotation with no size.
    seen = (one for one in annotations if one.get("/Subtype") != "/Link" and any(one.get("/Rect", [1])))
    return len(page.images) + len(list(seen))
