"""A table as an engine sees it, and how its columns are matched with those that the config names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any, Literal, NamedTuple

from audit.common.errors import AuditError
from audit.common.text import MISSING_WORDS, fold, quoted, suggestion
from audit.source.dialect import Dialect
from audit.source.patterns import GAPS, WITH_ZONE, with_thousands

# `single` is a 32-bit float, `instant` a timestamp with a zone, and `day` a date or one without.
Kind = Literal["text", "number", "float", "single", "instant", "day", "list", "struct", "other"]
Batch = Sequence[Sequence[Any]]
ITEM_SEPARATOR = "\x1f"
_WIDEST_LOOK = 200  # columns that show a row to be empty, beside the used ones: each costs memory
_NAN = "'NaN'"  # which equals itself on all three engines
_NESTED = {
    "list": "lists, and one value a row is needed. Keep one item of each, or give each item a column.",
    "struct": "records with fields, and one value a row is needed. Name one of its fields, as in "
    "speaker.accent.",
}
HEADER_CURE = (
    "If the file has no header, list its columns in data.header_names, "
    "and pass over any lines above the rows with data.skip_lines."
)


class Engine(NamedTuple):
    dialect: Dialect
    batches: Callable[[str], Iterator[Batch]]
    # For rows that are read many times: a query that gives them more cheaply. A server is never written to.
    keep: Callable[[str], str] = lambda sql: sql

    def rows(self, sql: str) -> list[Sequence[Any]]:
        return [row for batch in self.batches(sql) for row in batch]


class Column(NamedTuple):
    name: str
    sql: str
    kind: Kind = "text"
    items: str | None = None  # SQL for a list's joined items, where `sql` is no list to the engine
    record: str | None = None  # SQL for a struct or a map itself, whose text `sql` is
    json: str | None = None  # or for a JSON object

    def text(self, dialect: Dialect) -> str:
        if self.kind in ("float", "single"):
            return f"CASE WHEN {self.sql} <> {dialect.double(_NAN)} THEN {dialect.text(self.sql)} END"
        if self.kind == "instant":
            return f"({dialect.local_time(self.sql, 'UTC')} || 'Z')"
        return self.sql if self.kind == "text" else dialect.text(self.sql)

    def joined(self, dialect: Dialect) -> str:
        """The items of a list as one text. Any other value is a list of one."""
        if self.kind != "list" or self.items:
            return self.items or self.text(dialect)
        return join_items(dialect, self.sql)


def join_items(dialect: Dialect, sql: str) -> str:
    return f"CASE WHEN {sql} IS NOT NULL THEN {dialect.join_list(sql, ITEM_SEPARATOR)} END"


class Need(NamedTuple):
    """A column that the config names, and the place where it does."""

    name: str
    place: str


class ColumnError(AuditError):
    """The config names columns that the data lacks."""


@dataclass(frozen=True)
class Part:
    """One file, frame or database table."""

    name: str
    sql: str
    columns: tuple[Column, ...]
    separator: str = ","
    has_header: bool = False
    empty: str | None = None  # SQL for "all cells are empty", where `columns` does not list them all
    partitions: tuple[Column, ...] = ()  # those of `columns` that are kept in the names of folders
    sheet: str | None = None
    notes: tuple[tuple[str, str], ...] = ()  # a code and a sentence for each thing that was passed over
    path: Path | None = None  # the one file that `sql` reads, as its first argument
    schema: str = ""  # files are read in one scan only where this is the same
    check: Callable[[Event], None] | None = None  # runs beside the queries, until the event is set

    def find(self, name: str) -> Column | None:
        found = [column for column in self.columns if fold(column.name) == fold(name)]
        if len(found) > 1:
            raise AuditError(
                f"{self.name} has {len(found)} columns named {quoted(name)}, and they differ. "
                "Rename all but one."
            )
        return found[0] if found else None


def without_copies(engine: Engine, part: Part, wanted: Sequence[str]) -> Part:
    """Columns of one name that agree in every row are one column. With none wanted, all are looked at."""
    by_name: dict[str, list[Column]] = {}
    for column in part.columns:
        by_name.setdefault(fold(column.name), []).append(column)
    for name in dict.fromkeys(map(fold, wanted)) or by_name:
        if not name or len(copies := by_name.get(name, [])) < 2:
            continue
        first, *others = (f"COALESCE({engine.dialect.fold(c.text(engine.dialect))}, '')" for c in copies)
        differs = " OR ".join(f"{first} <> {other}" for other in others)
        if not engine.rows(f"SELECT 1 FROM {part.sql} WHERE {differs} LIMIT 1"):
            note = f"{part.name} has {len(copies)} equal columns named {quoted(copies[0].name)}, read as one."
            columns = tuple(column for column in part.columns if column not in copies[1:])
            part = replace(part, columns=columns, notes=(*part.notes, ("column_repeated", note)))
    return part


class Origin(NamedTuple):
    """The source that a column comes from, and the separators of its files."""

    name: str
    separators: frozenset[str]

    @property
    def decimal_commas(self) -> bool:
        return bool(self.separators - {","})


@dataclass(frozen=True)
class Relation:
    """SQL with one column per need, and `no_row`, which marks empty rows and repeated headers."""

    dialect: Dialect
    sql: str
    columns: dict[str, Column]
    origins: dict[str, Origin]  # by folded column
    thousands: dict[str, str] = field(default_factory=dict)  # by folded column: the sign between thousands
    numerals: dict[str, str] = field(default_factory=dict)  # by folded column: SQL for its bare numbers
    units: dict[str, str] = field(default_factory=dict)  # by folded column: its currency or percent sign

    @property
    def decimal_commas(self) -> bool:
        return any(origin.decimal_commas for origin in self.origins.values())

    def column(self, name: str) -> Column:
        return self.columns[fold(name)]

    def text(self, name: str) -> str:
        """The one value that each row has in the column."""
        column = self.column(name)
        if column.kind in _NESTED:
            raise AuditError(f"The column {quoted(column.name)} holds {_NESTED[column.kind]}")
        return column.text(self.dialect)

    def written(self, name: str) -> str:
        """As `text`, with a list or a struct as the engine writes it."""
        return self.column(name).text(self.dialect)

    def joined(self, name: str, separator: str) -> str:
        """A list's items as one text: NULL for no list, and '' for an empty one."""
        dialect, column = self.dialect, self.column(name)
        if column.kind != "list":
            return self.text(name)
        signs = f"{dialect.literal(ITEM_SEPARATOR)}, {dialect.literal(separator)}"
        return f"REPLACE({column.joined(dialect)}, {signs})"

    def numeral(self, name: str) -> str:
        """The column's text without its unit."""
        return self.numerals.get(fold(name)) or self.text(name)

    def number(self, name: str) -> str:
        """The column as a double. NULL, NaN or infinite where it holds anything else."""
        column = self.column(name)
        if column.kind in ("number", "float"):
            return self.dialect.double(column.sql)
        # A 32-bit 0.7 goes by way of its text: widened directly, it is under 0.7.
        dialect, text, sign = self.dialect, self.numeral(name), self.thousands.get(fold(name))
        if sign:
            joined = f"TRANSLATE({text}, {dialect.literal(sign + GAPS)}, '')"
            text = f"CASE WHEN {dialect.matches(text, with_thousands(sign))} THEN {joined} ELSE {text} END"
        commas = sign == "." or (sign != "," and self.origins[fold(name)].decimal_commas)
        return dialect.try_double(f"REPLACE({text}, ',', '.')" if commas else text)

    def folded(self, name: str, keep_case: bool = False) -> str:
        """The text in which values are compared. Engines print a large whole float each in its own way."""
        dialect, column, text = self.dialect, self.column(name), self.written(name)
        if column.kind == "float":
            whole = f"ABS({column.sql}) < 1e18 AND {column.sql} = FLOOR({column.sql})"
            text = f"CASE WHEN {whole} THEN {dialect.text(f'CAST({column.sql} AS BIGINT)')} ELSE {text} END"
        return f"NULLIF({dialect.tidy(text) if keep_case else dialect.fold(text)}, '')"

    def local_time(self, name: str, timezone: str) -> str:
        """The column's text, with any ISO time that names its zone moved into `timezone`."""
        dialect, column = self.dialect, self.column(name)
        if column.kind == "instant":
            return dialect.local_time(column.sql, timezone)
        text = dialect.trim(self.text(name))
        local = dialect.local_time(dialect.instant(text), timezone)
        return f"CASE WHEN {dialect.matches(text, WITH_ZONE)} THEN COALESCE({local}, {text}) ELSE {text} END"

    def is_missing(self, name: str, also: Sequence[str] = ()) -> str:
        words = self.dialect.literals(sorted({*MISSING_WORDS, *map(fold, also)}))
        return f"COALESCE({self.dialect.fold(self.written(name))}, '') IN {words}"


def missing_columns(needs: Sequence[Need], source: str, names: Sequence[str], cure: str = "") -> ColumnError:
    known = [name for name in names if fold(name)]
    lines = [
        f"{need.place}: {source} has no column {quoted(need.name)}. {suggestion(need.name, known)}"
        for need in needs
    ]
    return ColumnError("\n".join(filter(None, [*lines, cure])))


def relation(dialect: Dialect, parts: Sequence[Part], needs: Sequence[Need], prefix: str = "c") -> Relation:
    """The parts one below the other, matched by column name."""
    found = [_match(part, needs) for part in parts]
    kinds = [{columns[index].kind for columns in found} for index in range(len(needs))]
    # A union would force one type on all parts, so a column whose type may vary among them goes as text.
    typed = [len(kind) == 1 and not kind & {"other", *_NESTED} for kind in kinds]
    merged = [
        _merged(need.name, f"{prefix}{index}", kinds[index], typed[index]) for index, need in enumerate(needs)
    ]
    selects = []
    for part, columns in zip(parts, found, strict=True):
        chosen = [
            f"{column.sql if typed[index] else column.text(dialect)} AS {prefix}{index}"
            for index, column in enumerate(columns)
        ]
        chosen += [
            f"{column.joined(dialect)} AS {whole.items}"
            for column, whole in zip(columns, merged, strict=True)
            if whole.items
        ]
        chosen.append(f"{_no_row(dialect, part, columns)} AS no_row")
        selects.append(f"SELECT {', '.join(chosen)} FROM {part.sql}")
    by_name = {fold(column.name): column for column in merged}
    origin = Origin(parts[0].name, frozenset(part.separator for part in parts))
    return Relation(dialect, nested(selects, "UNION ALL"), by_name, dict.fromkeys(by_name, origin))


def _merged(name: str, sql: str, kinds: set[Kind], typed: bool) -> Column:
    if "struct" in kinds:
        return Column(name, sql, "struct")
    if "list" in kinds:
        return Column(name, sql, "list", f"{sql}_items")
    return Column(name, sql, min(kinds) if typed else "text")


def nested(terms: Sequence[str], operator: str) -> str:
    """In halves, because engines limit the depth of a query, and a chain is as deep as it is long."""
    if len(terms) <= 8:
        return f" {operator} ".join(terms)
    half = len(terms) // 2
    return f"({nested(terms[:half], operator)}) {operator} ({nested(terms[half:], operator)})"


def _match(part: Part, needs: Sequence[Need]) -> list[Column]:
    found = {need: part.find(need.name) for need in needs}
    if absent := [need for need, column in found.items() if not column]:
        cure = HEADER_CURE if part.has_header and len(absent) == len(needs) else ""
        raise missing_columns(absent, part.name, [column.name for column in part.columns], cure)
    return [column for column in found.values() if column]


def _no_row(dialect: Dialect, part: Part, used: Sequence[Column]) -> str:
    cells = [column for column in part.columns if column not in part.partitions]
    cells = [column for index, column in enumerate(cells) if index < _WIDEST_LOOK or column in used]
    blanks = [f"COALESCE({dialect.trim(column.text(dialect))}, '') = ''" for column in cells]
    empty = part.empty or _all_of(blanks)
    # Files that were glued together repeat their header. One name alone could be a value.
    telling = [column for column in cells if column in used or column in cells[:2]]
    if not part.has_header or len(telling) < 2:
        return f"({empty})"
    names = [
        f"COALESCE({dialect.fold(column.text(dialect))}, '') = {dialect.fold(dialect.literal(column.name))}"
        for column in telling
    ]
    return f"({empty} OR {_all_of(names)})"


def _all_of(tests: Sequence[str]) -> str:
    """The first settles nearly every row. Under a plain AND, DuckDB would work out the others too."""
    return f"CASE WHEN {tests[0]} THEN {nested(tests, 'AND')} ELSE FALSE END"
