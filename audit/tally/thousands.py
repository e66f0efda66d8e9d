"""Whether 1,234 and 1.234 are decimals or thousands. The rest of the column must show it."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from audit.errors import AuditError
from audit.source.dialect import Dialect
from audit.source.patterns import with_thousands
from audit.tally import limits
from audit.tally.rows import Rows
from audit.text import fold, quoted


class _Use(NamedTuple):
    """A value of the column for each use of one sign, or None."""

    doubtful: str | None  # 1,234
    decimal: str | None  # 0,5
    thousands: str | None  # 1,234.5 or 1,234,567


def survey_thousands(rows: Rows) -> Rows:
    relation, engine = rows.source.relation, rows.source.engine
    compared = [column for column, kind in rows.filter[1] if kind == "number"]
    columns = [c for c in (*rows.numbers.values(), *compared) if relation.column(c).kind == "text"]
    if not columns:
        return rows
    # Without decimal commas, a separator that this look misses is refused later, and never misread.
    source = relation.sql
    if not relation.decimal_commas:
        source = f"SELECT * FROM ({source}) whole LIMIT {limits.HEAD}"
    examples = [sql for column in columns for sql in _examples(engine.dialect, relation.text(column))]
    found = iter(engine.rows(f"SELECT {', '.join(examples)} FROM ({source}) source")[0])
    signs = {}
    for column in columns:
        spaced, comma, point = next(found), _Use(*islice(found, 3)), _Use(*islice(found, 3))
        if comma.thousands and not comma.decimal:
            signs[fold(column)] = ","
        elif point.thousands and not point.decimal:
            signs[fold(column)] = "."
        else:
            if relation.decimal_commas:
                _refuse_doubt(column, comma, point, ";" in relation.separators)
            if spaced:
                signs[fold(column)] = " "
    return replace(rows, source=replace(rows.source, relation=replace(relation, thousands=signs)))


def _examples(dialect: Dialect, text: str) -> list[str]:
    """A number such as 1 234, and then the uses of the comma and of the point."""
    tests = [spaced := dialect.matches(text, with_thousands(" "))]
    for sign in ",.":
        doubtful = dialect.matches(text, f"^ *-?[1-9][0-9]{{0,2}}[{sign}][0-9]{{3}} *$")
        decimal = dialect.matches(text, f"^ *-?[0-9]*[{sign}][0-9]+([eE][+-]?[0-9]+)? *$")
        thousands = dialect.matches(text, with_thousands(sign))
        tests += [
            doubtful,
            f"{decimal} AND NOT {doubtful}",
            f"{thousands} AND NOT {doubtful} AND NOT {spaced}",
        ]
    return [f"MIN(CASE WHEN {test} THEN {text} END)" for test in tests]


def _refuse_doubt(column: str, comma: _Use, point: _Use, semicolons: bool) -> None:
    """Semicolons are used where the comma is the decimal sign."""
    for use, other, usual in ((comma, point, semicolons), (point, comma, not semicolons)):
        if use.doubtful and not use.decimal and (other.doubtful or other.decimal or not usual):
            raise AuditError(
                f"The column {quoted(column)} holds {quoted(use.doubtful)}, which could be a decimal or have "
                "a thousands separator. Save it with no thousands separators, as a comma-separated file or "
                "a workbook."
            )
