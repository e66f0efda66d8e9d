"""metrics.csv and findings.csv, safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from audit.result import FINDING_COLUMNS, METRIC_COLUMNS, Result, finding_rows, metric_rows
from audit.text import printable

# Where Excel splits at semicolons, a formula may also start after one.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")


def tables(result: Result) -> dict[str, bytes]:
    # Every finding of an incomplete audit may be a pass, so each row carries the audit's own verdict.
    findings = ((*row, result.verdict) for row in finding_rows(result))
    return {
        "metrics.csv": _table(METRIC_COLUMNS, metric_rows(result)),
        "findings.csv": _table((*FINDING_COLUMNS, "audit_verdict"), findings),
    }


def _table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    safe = (
        [_FORMULA.sub(r"\1'", printable(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    csv.writer(text).writerows([columns, *safe])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel does not read it as UTF-8
