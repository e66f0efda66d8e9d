"""Attributes kept in a second source."""

from collections.abc import Sequence

from audit.common.errors import AuditError
from audit.common.text import fold, quoted
from audit.source.table import Engine, Need, Part, Relation, missing_columns, relation


def joined(
    engine: Engine, main: Sequence[Part], second: Sequence[Part], needs: Sequence[Need], key: Need
) -> Relation:
    dialect, left, right = engine.dialect, main[0], second[0]
    others = [need for need in needs if fold(need.name) != fold(key.name)]
    if absent := [need for need in others if not left.find(need.name) and not right.find(need.name)]:
        names = [column.name for column in (*left.columns, *right.columns)]
        raise missing_columns(absent, f"{left.name} (with {right.name})", names)
    theirs = [need for need in others if right.find(need.name)]
    for need in theirs:
        if left.find(need.name):
            raise AuditError(
                f"{need.place}: both {left.name} and {right.name} have a column {quoted(need.name)}. "
                "Rename one."
            )
    rows = relation(dialect, main, [key, *(need for need in others if need not in theirs)])
    people = relation(dialect, second, [key, *theirs], prefix="j")
    row_key, person_key = rows.folded(key.name), people.folded(key.name)
    known = f"SELECT * FROM ({people.sql}) people WHERE NOT no_row"
    repeated = engine.rows(
        f"SELECT {person_key}, COUNT(*) FROM ({known}) known WHERE {person_key} IS NOT NULL "
        "GROUP BY 1 HAVING COUNT(*) > 1 ORDER BY 1 LIMIT 1"
    )
    for value, times in repeated:
        raise AuditError(
            f"{right.name} has {times:,} rows whose {quoted(key.name)} is {quoted(value)}. "
            "A join key must be unique there, or rows would count twice. Keep one row for each."
        )
    columns = people.columns | rows.columns
    chosen = [sql for column in columns.values() for sql in (column.sql, column.items) if sql]
    sql = (
        f"SELECT {', '.join(chosen)}, main.no_row FROM ({rows.sql}) main "
        f"LEFT JOIN ({known}) known ON {row_key} = {person_key}"
    )
    return Relation(dialect, sql, columns, people.origins | rows.origins)
