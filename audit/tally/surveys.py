"""Small queries that come before the tally, because its query depends on their answers."""

from dataclasses import replace
from datetime import date

from audit.errors import AuditError
from audit.tally import dates, limits
from audit.tally.cells import grouped
from audit.tally.codebook import Codebook
from audit.tally.dates import Window
from audit.tally.rows import Rows
from audit.text import fold, quoted


def refuse_identifiers(rows: Rows) -> None:
    """Looks at the first rows, so that a column of millions of values is refused without counting them."""
    head = rows.first(limits.HEAD)
    keys = [*rows.keys.values(), *(key for key in ("label", "prediction") if key in rows.common)]
    counts = ", ".join(f"COUNT(DISTINCT {key})" for key in keys)
    if (
        max(rows.source.engine.rows(f"SELECT {counts} FROM ({head.sql}) head")[0])
        > limits.GROUPS_PER_ATTRIBUTE
    ):
        head, sets = replace(head, drop_no_rows=True), [(key,) for key in rows.keys.values()]
        Codebook.of(head, grouped(rows.source.engine, head.sql, sets, rows.common, {"n": "COUNT(*)"}), sets)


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
            f"times, such as {quoted(found[0])}. Write them as 2026-01-31 or 2026-01-31T09:00:00Z or, "
            "if they count from 1970, give data.date `format: '%s'`."
        )
    if fold(options.column) in map(fold, found):  # a repeated header
        rows = replace(rows, drop_no_rows=True)
        found = keys(rows)
    if rows.source.relation.column(options.column).kind in ("day", "instant"):
        options = options.model_copy(update={"format": None})  # the engine has written these as ISO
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
    middle = f"SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY actual) FROM ({labels}) labels"
    return float(rows.source.engine.rows(middle)[0][0] or 0)
