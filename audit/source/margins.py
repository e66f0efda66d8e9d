"""Lines of totals inside a table of counts, such as "Both sexes". They are known by their sums."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import gcd, log10
from typing import NamedTuple

from audit.common.errors import AuditError
from audit.common.text import fold, quoted
from audit.config.sections import Data
from audit.source.condition import Condition
from audit.source.files.totals import TOTAL
from audit.source.table import Engine, Need, Part, relation

Amounts = tuple[int, ...]  # a line's people and, where they stand beside them, the selected
_MOST_LINES = 50_000  # a longer file is no published table
_MOST_COLUMNS = 30
_EVERYONE = re.compile(
    r"^\W*$|\b(both|any|persons|everyone|combined|insgesamt|ensemble|ambos|alle|tous|todos)\b"
)
# Sums that agree in this many digits, beyond what round numbers explain, do not do so by chance.
_TELLING_DIGITS = 2.3
_SUPPRESSED = 0.1  # of a named total: what small cells that were not published may come to


class Margin(NamedTuple):
    column: str
    value: str
    is_sure: bool

    @property
    def condition(self) -> str:
        from audit.source import where  # here, as it imports the SQL parser

        """For `data.where`, to leave its lines out."""
        if not self.value.strip():
            return f"{where.name_in_sql(self.column)} IS NOT NULL"
        return where.comparison(self.column, "IS DISTINCT FROM", self.value)


def check_margins(
    engine: Engine, parts: Sequence[Part], data: Data, selected: str | None, condition: Condition | None
) -> list[tuple[str, str]]:
    """Refuses the sure ones, and gives a note for the others."""
    counts = [name for name in (data.count, selected) if name]
    margins = list(find_margins(*_lines(engine, parts, counts, condition, data)))
    if sure := [margin for margin in margins if margin.is_sure]:
        raise AuditError(
            f"{describe(sure)} Leave them out with data.where: "
            f"{' AND '.join(one.condition for one in sure)}. If they are a real group, give the table a line "
            "for each person."
        )
    return [("perhaps_totals", f"{describe([one])} If they are totals, leave them out.") for one in margins]


def describe(margins: Sequence[Margin]) -> str:
    places = " or ".join(f"{quoted(margin.column)} is {quoted(margin.value)}" for margin in margins)
    return f"The lines where {places} are the sums of the others, and would count people twice."


def find_margins(columns: Mapping[str, Sequence[str]], amounts: Sequence[Amounts]) -> Iterator[Margin]:
    """`columns` has each line's text in the columns that are no counts."""
    for name, values in columns.items():
        sizes: dict[str, int] = {}
        for value, amount in zip(values, amounts, strict=True):
            sizes[value] = sizes.get(value, 0) + amount[0]
        largest = sorted(sizes, key=lambda value: -sizes[value])[:3]  # other totals may outweigh this one
        for value in largest if len(sizes) > 2 else ():
            is_own = [other == value for other in values]
            sides = [texts for other, texts in columns.items() if other != name and _is_side(texts, is_own)]
            is_named = bool(TOTAL.search(value) or _EVERYONE.search(fold(value)))
            digits = _agreement(is_own, sides, amounts, is_named)
            if digits:
                yield Margin(name, value, is_named or digits >= _TELLING_DIGITS)


def _is_side(texts: Sequence[str], is_own: Sequence[bool]) -> bool:
    """Whether a column places the suspect lines among the others, as a percentage or a code does not."""
    own = {text for text, mine in zip(texts, is_own, strict=True) if mine}
    return own <= {text for text, mine in zip(texts, is_own, strict=True) if not mine}


def _agreement(
    is_own: Sequence[bool], sides: Sequence[Sequence[str]], amounts: Sequence[Amounts], is_named: bool
) -> float:
    """The digits in which each suspect line equals the sum of the others in its place. 0 if one does not."""
    cells: dict[tuple[object, ...], tuple[list[int], list[int]]] = {}
    for line, (mine, amount) in enumerate(zip(is_own, amounts, strict=True)):
        for kind, n in enumerate(amount):
            cells.setdefault((kind, *(side[line] for side in sides)), ([], []))[not mine].append(n)
    sums = set()
    for own, others in (cell for cell in cells.values() if cell[0]):
        total, addends = sum(own), [n for n in others if n]
        rounding = len(addends) if total >= 1000 else 0
        if not -rounding <= total - sum(addends) <= rounding + _SUPPRESSED * total * is_named:
            return 0
        if len(addends) > 1:
            sums.add(total // gcd(total, *addends))
    return sum(map(log10, sums))


def _lines(
    engine: Engine, parts: Sequence[Part], counts: list[str], condition: Condition | None, data: Data
) -> tuple[dict[str, list[str]], list[Amounts]]:
    """The lines that `where` keeps. None where the table is long, or the filter reads a joined column."""
    compared = condition.columns if condition else []
    if not all(part.find(name) for part in parts for name in (*counts, *compared)):
        return {}, []
    names = [column.name for column in parts[0].columns if column.kind not in ("list", "struct")]
    names = [
        name
        for name in names[:_MOST_COLUMNS]
        if fold(name) not in ("", *map(fold, counts))
        and all(sum(fold(column.name) == fold(name) for column in part.columns) == 1 for part in parts)
    ]
    needs = {fold(name): Need(name, "data") for name in (*counts, *names, *compared)}
    table = relation(engine.dialect, parts, list(needs.values()))
    zone = data.date.timezone if data.date else "UTC"
    kept = condition.sql(table, zone)[0] if condition else "TRUE"
    head = f"(SELECT * FROM ({table.sql}) every WHERE {kept} AND NOT no_row LIMIT {_MOST_LINES + 1}) head"
    if engine.rows(f"SELECT COUNT(*) FROM {head}")[0][0] > _MOST_LINES:
        return {}, []
    lines = engine.rows(f"SELECT {', '.join(map(table.text, (*counts, *names)))} FROM {head}")
    texts = {
        name: [(line[len(counts) + at] or "").strip() for line in lines] for at, name in enumerate(names)
    }
    return texts, [tuple(map(_people, line[: len(counts)])) for line in lines]


def _people(text: str | None) -> int:
    """A count that cannot be read stops the audit later, with its cause."""
    digits = re.sub(r"[.,]0{1,2}$|[\s.,'’]", "", text or "")
    return int(digits) if digits.isdecimal() and len(digits) < 16 else 0
