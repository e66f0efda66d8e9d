"""Numbers as a spreadsheet shows them: with a currency or a percent sign, or as true and false."""

from dataclasses import replace

from audit.common.errors import AuditError
from audit.common.text import FALSE_WORDS, TRUE_WORDS, fold, quoted
from audit.source.dialect import Dialect
from audit.source.patterns import BESIDE_A_SIGN, SIGNED
from audit.source.table import Relation
from audit.tally import limits
from audit.tally.rows import Rows

_NOT_ZERO = r"^\s*-?[0-9.,]*[1-9][0-9.,]*\s*$"


def survey_signs(rows: Rows) -> Rows:
    """The first rows show how each column is written. A later value in another form stops the audit."""
    relation, engine = rows.source.relation, rows.source.engine
    columns = [name for name in rows.read_as_numbers if relation.column(name).kind in ("text", "other")]
    if not columns:
        return rows
    outcomes = {column for name, column in rows.numbers.items() if "_outcome" in name}
    examples = [_examples(relation, column) for column in columns]
    chosen = ", ".join(sql for own in examples for sql in own)
    found = iter(
        engine.rows(f"SELECT {chosen} FROM (SELECT * FROM ({relation.sql}) whole LIMIT {limits.HEAD}) head")[
            0
        ]
    )
    numerals, units = {}, {}
    for column, own in zip(columns, examples, strict=True):
        sign, other_sign, bare, word, amount = (next(found) for _ in own)
        if sign:
            _refuse_two_units(column, sign, other_sign, bare)
            units[fold(column)] = sign
            numerals[fold(column)] = _without(engine.dialect, relation.text(column), sign)
        elif word and column in outcomes and not amount:
            numerals[fold(column)] = _as_one_or_zero(engine.dialect, relation.folded(column))
    return replace(
        rows, source=replace(rows.source, relation=replace(relation, numerals=numerals, units=units))
    )


def _examples(relation: Relation, column: str) -> list[str]:
    """SQL for its first and its last sign, a bare number, a yes or a no, and a number that is neither."""
    dialect, text = relation.dialect, relation.text(column)
    bare_sign = f"TRANSLATE({text}, {dialect.literal(BESIDE_A_SIGN)}, '')"
    sign = f"CASE WHEN {dialect.matches(text, SIGNED)} THEN {bare_sign} END"
    words = [word for word in (*TRUE_WORDS, *FALSE_WORDS) if word.isalpha()]
    lowered = f"LOWER({dialect.trim(text)})"
    is_amount = f"{dialect.try_double(text)} NOT IN (0, 1)"
    return [
        f"MIN({sign})",
        f"MAX({sign})",
        f"MIN(CASE WHEN {dialect.matches(text, _NOT_ZERO)} THEN {text} END)",
        f"MIN(CASE WHEN {lowered} IN {dialect.literals(words)} THEN {text} END)",
        f"MIN(CASE WHEN {is_amount} THEN {text} END)",
    ]


def _refuse_two_units(column: str, sign: str, other_sign: str, bare: str | None) -> None:
    if sign != other_sign:
        raise AuditError(
            f"The column {quoted(column)} holds amounts in {quoted(sign)} and in {quoted(other_sign)}, which "
            "cannot be compared. Convert them to one currency or unit."
        )
    if sign == "%" and bare:
        raise AuditError(
            f"The column {quoted(column)} holds percentages and also {quoted(bare)}, which may be one too or "
            "a fraction. Write all its values in one way."
        )


def _without(dialect: Dialect, text: str, sign: str) -> str:
    """An accountant's ($5) is -5. Among percentages, a bare number other than 0 is left unreadable."""
    stripped = dialect.trim(f"REPLACE({text}, {dialect.literal(sign)}, '')")
    negative = "'-' || " + dialect.trim(f"TRANSLATE({stripped}, '()', '')")
    otherwise = f"CASE WHEN NOT {dialect.matches(text, _NOT_ZERO)} THEN {text} END" if sign == "%" else text
    return (
        f"CASE WHEN NOT {dialect.matches(text, SIGNED)} THEN {otherwise} "
        f"WHEN {dialect.matches(stripped, '^[(].*[)]$')} THEN {negative} ELSE {stripped} END"
    )


def _as_one_or_zero(dialect: Dialect, folded: str) -> str:
    true, false = dialect.literals(TRUE_WORDS), dialect.literals(FALSE_WORDS)
    return f"CASE WHEN {folded} IN {true} THEN '1' WHEN {folded} IN {false} THEN '0' END"
