"""Small queries that come before the tally, because its query depends on their answers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from audit.common.errors import AuditError
from audit.common.text import fold, quoted
from audit.config.sections import Date
from audit.plan import AUDITED
from audit.tally import dates, limits
from audit.tally.cells import Cells, grouped
from audit.tally.dates import Window
from audit.tally.encoding import Encoding
from audit.tally.rows import Rows
from audit.tally.scores import ranks
from audit.tally.signs import survey_signs
from audit.tally.thousands import survey_thousands

_MOST_CROSSED = 6
_FEW_CROSSINGS = 20_000
_FEWEST_LISTS = 10
_RANK = re.compile(r"(?i)^(?!.*(percent|pct)).*(?<![a-z])(rank(ing)?|pos(ition)?|place)(?![a-z])")


def kinds_in_head(rows: Rows) -> list[int]:
    """Each key's distinct values in the first rows. An identifier is refused here, before it is counted."""
    head = rows.first(limits.HEAD)
    keys = [
        *rows.keys.values(),
        *(key for key in rows.common if key == "label" or key.endswith("prediction")),
    ]
    counts = ", ".join(f"COUNT(DISTINCT {key})" for key in keys)
    kinds = rows.source.engine.rows(f"SELECT {counts} FROM ({head.sql}) head")[0]
    if max(kinds) > limits.GROUPS_PER_ATTRIBUTE:
        head, sets = replace(head, drop_no_rows=True), [(key,) for key in rows.keys.values()]
        Encoding.of(head, grouped(rows.source.engine, head.sql, sets, rows.common, {"n": "COUNT(*)"}), sets)
    return list(kinds[: len(rows.keys)])


def cross_cheaply(rows: Rows) -> bool:
    """Whether the covariates together make few cells, as far as the first rows show."""
    plan, head = rows.plan, rows.first(limits.HEAD)
    if len(plan.covariates) > _MOST_CROSSED:
        return False
    keys = ", ".join(rows.keys[name] for name in dict.fromkeys([*plan.covariates, *plan.attributes]))
    sql = f"SELECT COUNT(*) FROM (SELECT DISTINCT {keys} FROM ({head.sql}) head) kinds"
    return bool(rows.source.engine.rows(sql)[0][0] <= _FEW_CROSSINGS)


def many_numbers(head: Rows) -> list[str]:
    """The dimensions that hold too many distinct numbers to be used without bins."""
    relation = head.source.relation
    if not (unbinned := _unbinned(head)):
        return []
    columns = (head.plan.dimensions[name].column for name in unbinned)
    counts = ", ".join(f"COUNT(DISTINCT {relation.number(column)})" for column in columns)
    found = head.source.engine.rows(f"SELECT {counts} FROM ({head.filtered}) head")[0]
    return [name for (name, most), count in zip(unbinned.items(), found, strict=True) if count > most]


def many_numbers_in(rows: Rows, cells: Cells) -> list[str]:
    def numbers(name: str) -> int:
        texts = map(fold, set(cells[rows.keys[name]]) - {None})
        return len({text for text in texts if text.lstrip("-").replace(".", "", 1).isdecimal()})

    return [name for name, most in _unbinned(rows).items() if numbers(name) > most]


def _unbinned(rows: Rows) -> dict[str, int]:
    dimensions = rows.plan.dimensions
    return {name: one.bin_above for name, one in dimensions.items() if one.bin_above and not one.options.bins}


def with_quintiles(rows: Rows, names: Sequence[str]) -> Rows:
    if not names:
        return rows
    for name in names:  # any bins will do to have the column parsed
        rows = replace(rows, plan=rows.plan.with_bins(name, (0,)))
    rows = survey_thousands(survey_signs(rows))
    for name in names:
        edges = ranks.quintile_edges(rows, f"{rows.keys[name]}_number")
        rows = replace(rows, plan=rows.plan.with_bins(name, edges))
    return rows


def with_cutoffs(rows: Rows) -> Rows:
    plan = rows.plan
    for key, model in plan.models.items():
        if not model.score:
            continue
        model = replace(model, cutoff=ranks.find_cutoff(rows, f"{key}_score", model.score))
        if key == AUDITED and plan.alternatives and model.score:
            asked = plan.alternatives.cutoffs
            tried = ranks.even_cutoffs(rows, f"{key}_score", model.score) if asked == "auto" else asked
            model = replace(model, other_cutoffs=tuple(sorted({c for c in tried if c != model.cutoff})))
        plan = plan.with_model(model)
    return replace(rows, plan=plan)


def survey_dates(rows: Rows, window: Window) -> tuple[Rows, list[date]]:
    """The rows within the window, each with its period, and the days that have rows."""
    trend, options = rows.plan.trend, rows.plan.date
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
    parsed = dates.parse_days(found, _as_written(rows, options))
    days = {key: day for key, day in parsed.items() if day is None or window.holds(day)}
    if window or trend:
        periods = {
            key: dates.period_name(day, trend) if day and trend else "all" if day else ""
            for key, day in days.items()
        }
        rows = replace(rows, periods=periods, has_window=bool(window))
    return rows, sorted({day for day in days.values() if day})


def dropped_as_blank(rows: Rows, window: Window) -> int:
    """The rows of the window that `where` neither keeps nor rejects, because a cell is empty."""
    source, options = rows.source, rows.plan.date
    if source.condition is None or not (columns := source.condition.blind_to_blanks):
        return 0
    is_blank = " OR ".join(map(source.relation.is_missing, columns))
    dropped = replace(rows, condition=f"({rows.filter[0]} IS NULL AND ({is_blank}))", drop_no_rows=True)
    size = "SUM(people)" if rows.plan.design.count else "COUNT(*)"
    if not (window and options):
        return int(source.engine.rows(f"SELECT {size} FROM ({dropped.filtered}) dropped")[0][0] or 0)
    sql = (
        f"SELECT day_key, {size} FROM ({dropped.filtered}) dropped GROUP BY day_key LIMIT {limits.SPELLINGS}"
    )
    by_key = {key: int(n or 0) for key, n in source.engine.rows(sql)}
    try:
        days = dates.parse_days(by_key, _as_written(rows, options))
    except AuditError:  # these rows are not audited, so their dates need not be sound
        return sum(by_key.values())
    return sum(by_key[key] for key, day in days.items() if day is None or window.holds(day))


def repeated_ids(rows: Rows) -> int:
    """The rows whose id an earlier row has too. Clusters, pairs and lists allow for that."""
    design = rows.plan.design
    if not design.id or design.cluster or design.pair or rows.plan.ranking:
        return 0
    sql = f"SELECT SUM(n) - COUNT(DISTINCT person) FROM ({rows.used}) used WHERE person IS NOT NULL"
    return int(rows.source.engine.rows(sql)[0][0] or 0)


def _as_written(rows: Rows, options: Date) -> Date:
    """The engine writes a column of real dates as ISO, whatever format the config gives."""
    is_typed = rows.source.relation.column(options.column).kind in ("day", "instant")
    return options.model_copy(update={"format": None}) if is_typed else options


def origin(rows: Rows, number: str) -> float:
    """A number near the values of a column."""
    values = f"SELECT {number} AS x FROM ({rows.used}) used WHERE {number} IS NOT NULL LIMIT 1001"
    middle = f"SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY x) FROM ({values}) some_values"
    return float(rows.source.engine.rows(middle)[0][0] or 0)


def is_a_rank(rows: Rows, ends: tuple[float, float] | None) -> bool:
    """Whether the score is plainly a position: whole numbers from the first, named as such, or as many
    firsts as seconds and ever fewer of the later ones."""
    score = rows.plan.audited.score
    if not (score and ends and ends[0] in (0, 1) and ends[1] >= 3 and ends[1] % 1 == 0):
        return False
    value = f"{AUDITED}_score"
    sql = f"SELECT {value}, SUM(n) FROM ({rows.used}) used WHERE {value} <= 1000 GROUP BY {value}"
    places, counts = zip(*rows.source.engine.rows(f"{sql} ORDER BY 1 LIMIT 1001"), strict=True)
    thins_out = counts[-1] < counts[0] and all(more >= fewer for more, fewer in pairwise(counts))
    is_listed = len(counts) > 2 and thins_out and counts[0] == counts[1] >= _FEWEST_LISTS
    return all(place % 1 == 0 for place in places) and (is_listed or bool(_RANK.search(score.column)))
