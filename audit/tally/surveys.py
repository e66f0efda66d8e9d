"""Small queries that come before the tally, because its query depends on their answers."""

from dataclasses import replace
from datetime import date

import numpy as np

from audit.errors import AuditError
from audit.tally import dates, limits
from audit.tally.cells import grouped
from audit.tally.codebook import Codebook
from audit.tally.dates import Window
from audit.tally.rows import Rows
from audit.text import fold, quoted

_HEAD = 50_000


def refuse_identifiers(rows: Rows) -> None:
    """Looks at the first rows, so that a column of millions of values is refused without counting them."""
    head = rows.first(_HEAD)
    keys = [*rows.keys.values(), *(key for key in ("label", "prediction") if key in rows.common)]
    counts = ", ".join(f"COUNT(DISTINCT {key})" for key in keys)
    if (
        max(rows.source.engine.rows(f"SELECT {counts} FROM ({head.sql}) head")[0])
        > limits.GROUPS_PER_ATTRIBUTE
    ):
        head, sets = replace(head, drop_no_rows=True), [(key,) for key in rows.keys.values()]
        Codebook.of(head, grouped(rows.source.engine, head.sql, sets, rows.common, {"n": "COUNT(*)"}), sets)


def refuse_thousands(rows: Rows) -> None:
    """Where a comma may be a decimal sign, 1,234 and 1.234 may each be a thousand times what they seem."""
    relation, dialect = rows.source.relation, rows.source.engine.dialect
    compared = [column for column, kind in rows.filter[1] if kind == "number"]
    columns = [c for c in (*rows.numbers.values(), *compared) if relation.column(c).kind == "text"]
    if not (relation.decimal_commas and columns):
        return
    examples = []
    for text in map(relation.text, columns):
        for sign in ",.":
            grouped_ = dialect.matches(text, f"^ *-?[1-9][0-9]{{0,2}}[{sign}][0-9]{{3}} *$")
            decimal = dialect.matches(text, f"^ *-?[0-9]*[{sign}][0-9]")
            examples += [
                f"MIN(CASE WHEN {grouped_} THEN {text} END)",
                f"MIN(CASE WHEN {decimal} AND NOT {grouped_} THEN {text} END)",
            ]
    found = rows.source.engine.rows(f"SELECT {', '.join(examples)} FROM ({relation.sql}) source")[0]
    for index, column in enumerate(columns):
        comma, clear_comma, point, clear_point = found[4 * index : 4 * index + 4]
        semicolons = ";" in relation.separators  # which are used where the comma is the decimal sign
        doubtful = (comma and not clear_comma and (point or clear_point or not semicolons) and comma) or (
            point and not clear_point and (comma or clear_comma or semicolons) and point
        )
        if doubtful:
            raise AuditError(
                f"The column {quoted(column)} holds {quoted(doubtful)}, which could be a decimal or have a "
                "thousands "
                "separator. Save it with no thousands separators, as a comma-separated file or a workbook."
            )


def survey_dates(rows: Rows, window: Window) -> tuple[Rows, list[date]]:
    """The rows within the window, each with its period, and the days that have rows."""
    config, options = rows.config, rows.config.data.date
    if not options:
        if window:
            raise AuditError("A window needs dates. Name their column in data.date.")
        return rows, []

    def keys(rows: Rows) -> list[str]:
        sql = f"SELECT DISTINCT day_key FROM ({rows.filtered}) dated LIMIT {limits.SPELLINGS + 1}"
        return [key for (key,) in rows.source.engine.rows(sql)]

    found = keys(rows)
    if len(found) > limits.SPELLINGS:
        raise AuditError(
            f"The column {quoted(options.column)} has more than {limits.SPELLINGS:,} distinct days or "
            "times, such as "
            f"{quoted(found[0])}. Write them as 2026-01-31 or 2026-01-31T09:00:00Z."
        )
    if fold(options.column) in map(fold, found):  # a repeated header
        rows = replace(rows, drop_no_rows=True)
        found = keys(rows)
    days = {
        key: day for key, day in dates.parse_days(found, options).items() if day is None or window.holds(day)
    }
    if window or config.trend:
        periods = {
            key: dates.period_name(day, config.trend) if day and config.trend else "all" if day else ""
            for key, day in days.items()
        }
        rows = replace(rows, periods=periods)
    return rows, sorted({day for day in days.values() if day})


def label_origin(rows: Rows) -> float:
    """A number near the labels of a regression."""
    if "actual" not in rows.numbers:
        return 0
    labels = f"SELECT actual FROM ({rows.used}) used WHERE actual IS NOT NULL LIMIT 1001"
    values = [value for (value,) in rows.source.engine.rows(labels)]
    return float(np.median(values)) if values else 0
