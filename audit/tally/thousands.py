"""Whether 1,234 and 1.234 are decimals or thousands. The rest of the column must show it."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from audit.common.errors import AuditError
from audit.common.text import fold, quoted
from audit.source.dialect import Dialect
from audit.source.patterns import with_thousands
from audit.source.table import Origin
from audit.tally import limits
from audit.tally.rows import Rows

_WHOLE = "^ *-?[1-9][0-9]{0,2} *$"


class _Use(NamedTuple):
    """A value of the column for each use of one sign, or None."""

    doubtful: str | None  # 1,234
    decimal: str | None  # 0,5
    thousands: str | None  # 1,234.5 or 1,234,567
    padded: str | None  # 1,500: only a format with three fixed decimals writes such a decimal


class _Evidence(NamedTuple):
    spaced: str | None  # 1 234
    whole: str | None  # 900, which a format with fixed decimals would not write
    comma: _Use
    point: _Use

    @property
    def sign(self) -> str | None:
        """The sign that the column itself shows to stand between thousands."""
        uses = {",": self.comma, ".": self.point}
        return next((sign for sign, use in uses.items() if use.thousands and not use.decimal), None)


def survey_thousands(rows: Rows) -> Rows:
    relation, engine = rows.source.relation, rows.source.engine
    columns = [name for name in rows.read_as_numbers if relation.column(name).kind == "text"]
    if not columns:
        return rows
    # Without decimal commas, a separator that this look misses is refused later, and never misread.
    source = relation.sql
    if not any(relation.origins[fold(column)].decimal_commas for column in columns):
        source = f"SELECT * FROM ({source}) whole LIMIT {limits.HEAD}"
    examples = [sql for column in columns for sql in _examples(engine.dialect, relation.numeral(column))]
    found = iter(engine.rows(f"SELECT {', '.join(examples)} FROM ({source}) source")[0])
    evidence = {
        column: _Evidence(next(found), next(found), _Use(*islice(found, 4)), _Use(*islice(found, 4)))
        for column in columns
    }
    signs = {}
    for column, own in evidence.items():
        origin = relation.origins[fold(column)]
        beside = [other for name, other in evidence.items() if relation.origins[fold(name)] is origin]
        if own.comma.doubtful and origin.decimal_commas and "," in origin.separators:
            raise _in_doubt(column, own.comma.doubtful, " Its files differ in their separators.")
        sign = own.sign or _sign_beside(own, beside, origin)
        if not sign and (currency := relation.units.get(fold(column), "%")) != "%":
            sign = _sign_in_money(column, own, origin, currency)
        if not sign:
            if origin.decimal_commas or column != rows.numbers.get("repeats"):  # counts have their own check
                _refuse_doubt(column, own, origin)
            rows.source.notes.extend(_notes(column, own))
        if sign or own.spaced:
            signs[fold(column)] = sign or " "
    return replace(rows, source=replace(rows.source, relation=replace(relation, thousands=signs)))


def _examples(dialect: Dialect, text: str) -> list[str]:
    """A value for each field of `_Evidence`."""
    tests = [spaced := dialect.matches(text, with_thousands(" ")), dialect.matches(text, _WHOLE)]
    for sign in ",.":
        doubtful = dialect.matches(text, f"^ *-?[1-9][0-9]{{0,2}}[{sign}][0-9]{{3}} *$")
        decimal = dialect.matches(text, f"^ *-?[0-9]*[{sign}][0-9]+([eE][+-]?[0-9]+)? *$")
        thousands = dialect.matches(text, with_thousands(sign))
        tests += [
            doubtful,
            f"{decimal} AND NOT {doubtful}",
            f"{thousands} AND NOT {doubtful} AND NOT {spaced}",
            dialect.matches(text, f"^ *-?[1-9][0-9]{{0,2}}[{sign}][0-9]{{2}}0 *$"),
        ]
    return [f"MIN(CASE WHEN {test} THEN {text} END)" for test in tests]


def _sign_beside(own: _Evidence, beside: list[_Evidence], origin: Origin) -> str | None:
    """One source writes its numbers in one way: 1,234.5 in one column settles 1,585 in another."""
    shown = {other.sign for other in beside} - {None}
    if shown == {","} and own.comma.doubtful and not any(other.comma.decimal for other in beside):
        return ","
    is_unopposed = origin.separators == {";"} and not any(other.point.decimal for other in beside)
    return "." if shown == {"."} and own.point.doubtful and is_unopposed else None


def _sign_in_money(column: str, own: _Evidence, origin: Origin, currency: str) -> str | None:
    """Money seldom has three decimals. Dollars and pounds are written with a decimal point."""
    has_point, semicolons = currency.endswith(("$", "£")) and currency != "R$", ";" in origin.separators
    if own.comma.doubtful and not own.comma.decimal and (has_point or not semicolons):
        return ","
    if own.point.doubtful and not own.point.decimal and not has_point:
        if not semicolons:
            raise _in_doubt(column, own.point.doubtful)
        return "."
    return None


def _refuse_doubt(column: str, found: _Evidence, origin: Origin) -> None:
    """Semicolons are used where the comma is the decimal sign."""
    comma, point, semicolons = found.comma, found.point, ";" in origin.separators
    for use, other, usual in ((comma, point, semicolons), (point, comma, not semicolons)):
        if not use.doubtful or use.decimal or (use is comma and not origin.decimal_commas):
            continue
        if origin.decimal_commas and (other.doubtful or other.decimal or not usual):
            raise _in_doubt(column, use.doubtful)
        # A program writes 1.125 beside 2 of its own accord, but never 1.500.
        if found.whole and (use.padded or use is comma):
            raise _in_doubt(column, use.padded or use.doubtful, f" It also holds {quoted(found.whole)}.")


def _in_doubt(column: str, value: str, why: str = "") -> AuditError:
    return AuditError(
        f"The column {quoted(column)} holds {quoted(value)}, which could be a decimal or have a thousands "
        f"separator.{why} Save it with no thousands separators, as a comma-separated file or a workbook."
    )


def _notes(column: str, found: _Evidence) -> list[tuple[str, str]]:
    if not found.comma.doubtful or found.comma.decimal or found.spaced:
        return []
    sentence = (
        f"In the column {quoted(column)}, the comma of {quoted(found.comma.doubtful)} was read as a decimal "
        "sign, because the file has semicolons. If it stands between thousands, save the file without it."
    )
    return [("decimal_comma", sentence)]
