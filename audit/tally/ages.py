"""Ages from dates or years of birth. Each distinct one is parsed once, and joined to the rows."""

import re
from dataclasses import replace
from datetime import date

from audit.common.errors import AuditError
from audit.common.text import MISSING_WORDS, fold, quoted
from audit.config.sections import Date
from audit.plan import Dimension
from audit.source.table import Column
from audit.tally import dates, limits
from audit.tally.rows import Rows

_OLDEST = 120
_CURE = (
    "Write dates of birth as 1986-06-30, and list any value that means unknown in the attribute's `missing`."
)


def with_ages(rows: Rows) -> Rows:
    """Each dimension with `age_on` gets a column of whole years in place of its own."""
    for name, dimension in rows.plan.dimensions.items():
        if dimension.options.age_on:
            rows = _with_age(rows, name, dimension, dimension.options.age_on)
    return rows


def _with_age(rows: Rows, name: str, dimension: Dimension, on: date) -> Rows:
    relation, engine = rows.source.relation, rows.source.engine
    key, sql = dates.day_key(relation, Date(column=dimension.column)), f"{rows.keys[name]}_age"
    kept = f"NOT no_row AND COALESCE({rows.filter[0]}, {' OR '.join(rows.filter[1].values()) or 'FALSE'})"
    found = engine.rows(
        f"SELECT DISTINCT {key} FROM ({relation.sql}) source WHERE {kept} LIMIT {limits.SPELLINGS + 1}"
    )
    if len(found) > limits.SPELLINGS:
        raise AuditError(f"The column {quoted(dimension.column)} has too many distinct values. {_CURE}")
    ages = _ages([text for (text,) in found], dimension, on)
    # No key is a lone space, and VALUES may not be empty.
    pairs = ", ".join(f"({engine.dialect.literal(text)}, {age})" for text, age in (ages or {" ": 0}).items())
    joined = (
        f"SELECT born.*, ages.{sql} FROM ({relation.sql}) born "
        f"LEFT JOIN (VALUES {pairs}) AS ages (birth, {sql}) ON {key} = ages.birth"
    )
    column = f"{dimension.title} on {on}"
    relation = replace(
        relation,
        sql=joined,
        columns=relation.columns | {fold(column): Column(column, sql, "number")},
        origins=relation.origins | {fold(column): relation.origins[fold(dimension.column)]},
    )
    aged = replace(dimension, column=column, options=dimension.options.model_copy(update={"missing": ()}))
    plan = replace(rows.plan, dimensions=rows.plan.dimensions | {name: aged})
    return replace(rows, plan=plan, source=replace(rows.source, relation=relation))


def _ages(texts: list[str], dimension: Dimension, on: date) -> dict[str, int]:
    """A year alone gives the age that is reached in the year of that day."""
    unknown = {*MISSING_WORDS, *map(fold, dimension.options.missing)}
    known = [text for text in texts if fold(text) not in unknown]
    ages = {text: on.year - int(fold(text)) for text in known if re.fullmatch(r"[0-9]{4}", fold(text))}
    for text, born in dates.parse_days(set(known) - set(ages), Date(column=dimension.column), _CURE).items():
        if born:
            ages[text] = on.year - born.year - ((on.month, on.day) < (born.month, born.day))
    for text in sorted(ages):
        if not 0 <= ages[text] <= _OLDEST:
            raise AuditError(
                f"The column {quoted(dimension.column)} holds {quoted(text)}, which gives an age of "
                f"{ages[text]} on {on}. {_CURE}"
            )
    return ages
