"""A result's CSV files, safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from audit.common.text import printable
from audit.result import Result
from audit.result.names import group_name, grouping_name
from audit.result.tables import (
    ALTERNATIVE_COLUMNS,
    EXPLANATION_COLUMNS,
    FINDING_COLUMNS,
    METRIC_COLUMNS,
    alternative_rows,
    explanation_rows,
    finding_rows,
    metric_rows,
    period_rows,
)

# Where Excel splits at semicolons, a formula may also start after one.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")


def tables(result: Result) -> dict[str, bytes]:
    files = {
        "metrics.csv": table(METRIC_COLUMNS, metric_rows(result)),
        "findings.csv": table(FINDING_COLUMNS, finding_rows(result)),
    }
    if result.periods is not None:
        files["periods.csv"] = table(FINDING_COLUMNS, period_rows(result))
    if explanations := list(explanation_rows(result)):
        files["explanations.csv"] = table(EXPLANATION_COLUMNS, explanations)
    if result.proxies:
        proxies = [
            (p.column, grouping_name(p.group), group_name(p.group), p.strength) for p in result.proxies
        ]
        files["proxies.csv"] = table(("column", "attribute", "group", "strength"), proxies)
    if result.alternatives:
        files["alternatives.csv"] = table(ALTERNATIVE_COLUMNS, alternative_rows(result))
    return files


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel does not read it as UTF-8


@lru_cache(maxsize=4096)
def _inert(text: str) -> str:
    return _FORMULA.sub(r"\1'", printable(text))
