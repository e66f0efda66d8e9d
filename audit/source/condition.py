"""`data.where`, as the rest of the code sees it. Only an audit that has one imports the SQL parser."""

from collections.abc import Callable
from typing import NamedTuple

from audit.source.table import Relation

Unreadable = dict[tuple[str, str], str]  # by column and kind: SQL for "it cannot be compared as that"


class Condition(NamedTuple):
    columns: list[str]
    blind_to_blanks: list[str]  # the columns whose empty cells fail a test that was not aimed at them
    sql: Callable[[Relation, str], tuple[str, Unreadable]]  # given the time zone


def read_condition(text: str | None, place: str) -> Condition | None:
    if not text:
        return None
    from audit.source import where

    tree = where.parse(text, place)

    def sql(relation: Relation, timezone: str) -> tuple[str, Unreadable]:
        writer = where.Filter(relation, place, timezone)
        return writer.condition(tree), writer.unreadable

    return Condition(where.columns(tree), where.blind_to_blanks(tree), sql)
