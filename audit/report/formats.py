"""The output formats and their files. Each renderer is imported only when it is asked for."""

from collections.abc import Iterable, Sequence

from audit.errors import AuditError
from audit.result import Result, to_json
from audit.text import quoted, suggestion

FORMATS = ("html", "pdf", "json", "markdown", "junit", "csv")


def parse(formats: str | Iterable[str]) -> list[str]:
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    for name in names or [""]:
        if name not in FORMATS:
            raise AuditError(f"There is no format {quoted(name)}. {suggestion(name, FORMATS)}")
    return names


def render(result: Result, formats: Sequence[str]) -> dict[str, bytes]:
    """Each file's name and content."""
    files: dict[str, bytes] = {}
    if "html" in formats or "pdf" in formats:
        from audit.report import pages

        files |= pages.render(result, html="html" in formats, pdf="pdf" in formats)
    if "markdown" in formats:
        from audit.report import markdown

        files["summary.md"] = markdown.summary(result).encode()
    if "junit" in formats:
        from audit.report import junit

        files["junit.xml"] = junit.document(result).encode()
    if "csv" in formats:
        from audit.report import spreadsheet

        files |= spreadsheet.tables(result)
    if "json" in formats:
        files["audit.json"] = to_json(result)
    return files
