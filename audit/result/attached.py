"""The result that is attached to a PDF. It is not trusted."""

import json
import logging
from pathlib import Path

from audit.common.errors import AuditError
from audit.result.model import Result
from audit.result.stored import from_json, to_json


def attached_result(pdf: Path) -> Result:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        file = pdf.open("rb")
    except OSError as error:
        raise AuditError(f"Cannot read {pdf}: {error.strerror}. Check the path.") from None
    try:
        with file:
            found = list(pypdf.PdfReader(file).attachments.get("audit.json", []))
    except Exception:  # a damaged PDF can fail anywhere in pypdf
        raise AuditError(f"{pdf} is not a PDF that can be read. Get the report again.") from None
    if len(found) != 1:
        raise AuditError(
            f"{pdf} has {'more than one' if found else 'no'} audit.json attached. "
            "Verify the PDF as bias-audit wrote it, with report.attach_result on."
        )
    stored = from_json(found[0], f"The audit.json in {pdf}")
    if fault := _impossible(stored):
        raise AuditError(f"The audit.json in {pdf} is damaged ({fault}). Get the report again.")
    return stored


def _impossible(stored: Result) -> str | None:
    """What fits the schema, yet no run could have written."""
    if stored.created.tzinfo is None or not 1970 <= stored.created.year < 9999:
        return "created is no time of a run"
    if stored.data.since and stored.data.until and stored.data.since >= stored.data.until:
        return "its window is empty"
    whole_numbers: list[str] = []
    try:
        json.loads(to_json(stored), parse_int=whole_numbers.append)
    except ValueError:
        return "it holds a value that JSON cannot"
    return "it holds a number too large to count" if any(len(n) > 18 for n in whole_numbers) else None
