"""The output formats and their files. Each renderer is imported only when it is asked for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from audit.common.errors import AuditError
from audit.common.text import quoted, suggestion
from audit.config.schema import STATUTES, Config
from audit.result import Result, to_json

FORMATS = ("html", "pdf", "json", "markdown", "junit", "csv", "statutory")
PAGE_SIGN, PDF_SIGN = b'<meta name="generator" content="bias-audit">', b"bias-audit"


class File(NamedTuple):
    format: str
    sign: bytes  # near its start, or as a PDF's creator: what tells it from a user's file of that name


FILES = {
    "audit.json": File("json", b'"format_version"'),
    "report.html": File("html", PAGE_SIGN),
    "report.pdf": File("pdf", PDF_SIGN),
    "statutory.html": File("statutory", PAGE_SIGN),
    "statutory.pdf": File("statutory", PDF_SIGN),
    "summary.md": File("markdown", b"## Bias audit: "),
    "junit.xml": File("junit", b'<testsuites name="bias-audit"'),
    "metrics.csv": File("csv", b"attribute,group,class,n,metric,value,low,high"),
    "findings.csv": File("csv", b"id,rule,metric,measure,severity,attribute,"),
    "periods.csv": File("csv", b"id,rule,metric,measure,severity,attribute,"),
    "explanations.csv": File("csv", b"id,rule,attribute,group,class,segment,stage,part,"),
    "proxies.csv": File("csv", b"column,attribute,group,strength"),
    "alternatives.csv": File("csv", b"alternative,cutoff,less_discriminatory,"),
}


def parse(formats: str | Iterable[str]) -> list[str]:
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    for name in names or [""]:
        if name not in FORMATS:
            raise AuditError(f"There is no format {quoted(name)}. {suggestion(name, FORMATS)}")
    return names


def require_possible(config: Config, formats: Sequence[str]) -> None:
    if "statutory" in formats and not config.statute:
        raise AuditError(f"The format statutory is the page of a law. Extend one of {', '.join(STATUTES)}.")


def card_pdf(result: Result) -> str:
    return f"bias-audit-{result.config.name}.pdf"


def render(result: Result, formats: Sequence[str], pdf_name: str = "report.pdf") -> dict[str, bytes]:
    """Each file's name and content. `pdf_name` is what the PDF calls itself."""
    require_possible(result.config, formats)
    files: dict[str, bytes] = {}
    if "statutory" in formats:
        from audit.report.formats import statutory

        files |= statutory.render(result)
    if "html" in formats or "pdf" in formats:
        from audit.report.formats import pages

        files |= pages.render(result, formats, pdf_name)
    if "markdown" in formats:
        from audit.report.formats import markdown

        files["summary.md"] = markdown.summary(result).encode()
    if "junit" in formats:
        from audit.report.formats import junit

        files["junit.xml"] = junit.document(result).encode()
    if "csv" in formats:
        from audit.report.formats import spreadsheet

        files |= spreadsheet.tables(result)
    if "json" in formats:
        files["audit.json"] = to_json(result)
    return files
