"""The few pieces of SQL that the engines spell differently. Everything else is common to all three."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_NUMBER = r"^\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?\s*$"
_SPACES = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"

# Text that needs no escaping. Most audits have no other, and are spared the import of sqlglot.
_PLAIN, _PLAIN_IN_DUCKDB = re.compile(r"[A-Za-z0-9 .,:+\-\x1f]*"), re.compile(r"[^'\"\0]*")


@dataclass(frozen=True)
class Dialect:
    name: str
    text_type: str
    double_type: str
    float_sum: str
    _matches: str
    _replace: str
    _group: str
    _instant: str
    _from_epoch: str
    _local: str
    _look_up: str
    _joined: str = "ARRAY_TO_STRING({}, {})"
    _zone_prefix: str = ""
    lower: str = "LOWER({})"
    _fence: str = ""

    def identifier(self, name: str) -> str:
        if self.name == "duckdb" and _PLAIN_IN_DUCKDB.fullmatch(name):
            return f'"{name}"'
        from sqlglot import exp

        return exp.to_identifier(name, quoted=True).sql(self.name)

    def literal(self, text: str) -> str:
        if (_PLAIN_IN_DUCKDB if self.name == "duckdb" else _PLAIN).fullmatch(text):
            return f"'{text}'"
        from sqlglot import exp

        sql = exp.Literal.string(text).sql(self.name)
        # Spark would replace ${name} by a setting, even within quotes.
        return sql.replace("${", r"$\u007b") if self.name == "spark" else sql

    def literals(self, texts: Iterable[str]) -> str:
        return "(" + ", ".join(map(self.literal, texts)) + ")"

    def number(self, value: float) -> str:
        # A bare 0.6 is a decimal in SQL, and need not round to the same double as the data's 0.6.
        return self.double(f"'{float(value)!r}'")

    def text(self, sql: str) -> str:
        return f"CAST({sql} AS {self.text_type})"

    def double(self, sql: str) -> str:
        return f"CAST({sql} AS {self.double_type})"

    def look_up(self, values: Sequence[float], place: str) -> str:
        """The value at a place, counted from 0. The values must be finite."""
        if len(set(values)) == 1:
            return self.number(values[0])
        return self._look_up.format(
            ",".join(repr(float(value)) for value in values), f"CAST({place} + 1 AS INTEGER)"
        )

    def adding(self, rows: str, **columns: str) -> str:
        """The rows with more columns, each worked out once however often it is used."""
        added = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        return f"SELECT given.*, {added} FROM ({rows}) given{self._fence}"

    def try_double(self, text: str) -> str:
        if self.name == "duckdb":
            return f"TRY_CAST({text} AS DOUBLE)"
        # PostgreSQL has no TRY_CAST, and Spark's reads "1d" as 1.
        return f"CASE WHEN {self.matches(text, _NUMBER)} THEN {self.double(text)} END"

    def trim(self, text: str) -> str:
        return f"TRIM(BOTH {self.literal(_SPACES)} FROM {text})"

    def fold(self, text: str) -> str:
        """As much of `audit.common.text.fold` as every engine can do alike."""
        return self.tidy(self.lower.format(text))

    def tidy(self, text: str) -> str:
        """Without the spaces around it, and a whole number without its .0."""
        return self.keep_group(self.trim(text), r"^(-?(0|[1-9][0-9]*))\.0+$")

    def matches(self, text: str, pattern: str) -> str:
        return self._matches.format(text, self.literal(pattern))

    def keep_group(self, text: str, pattern: str) -> str:
        """Replaces a match of the pattern by its first group."""
        return self._replace.format(text, self.literal(pattern), self.literal(self._group))

    def join_list(self, items: str, separator: str) -> str:
        """A column of kind `list` as one text, without its NULL items. Empty if that leaves nothing."""
        return f"COALESCE({self._joined.format(items, self.literal(separator))}, '')"

    def instant(self, text: str) -> str:
        return self._instant.format(text)

    def from_epoch(self, seconds: str) -> str:
        return self._from_epoch.format(seconds)

    def local_time(self, instant: str, timezone: str) -> str:
        return self.text(self._in_zone(instant, timezone))

    def local_day(self, instant: str, timezone: str) -> str:
        return self.text(f"CAST({self._in_zone(instant, timezone)} AS DATE)")

    def _in_zone(self, instant: str, timezone: str) -> str:
        return self._local.format(instant, self.literal(self._zone_prefix + timezone))


DUCKDB = Dialect(
    "duckdb",
    "VARCHAR",
    "DOUBLE",
    "FSUM",
    "REGEXP_MATCHES({}, {})",
    "REGEXP_REPLACE({}, {}, {})",
    r"\1",
    "TRY_CAST({} AS TIMESTAMPTZ)",
    "TO_TIMESTAMP({})",
    "{} AT TIME ZONE {}",
    "(CAST('[{}]' AS DOUBLE[]))[{}]",
)
POSTGRES = Dialect(
    "postgres",
    "TEXT",
    "DOUBLE PRECISION",
    "SUM",
    "({} ~ {})",
    "REGEXP_REPLACE({}, {}, {})",
    r"\1",
    "CAST({} AS TIMESTAMPTZ)",
    "TO_TIMESTAMP({})",
    "{} AT TIME ZONE {}",
    "(CAST('{{{}}}' AS DOUBLE PRECISION[]))[{}]",
    _fence=" OFFSET 0",
    # A bare CET is an abbreviation, with no summer time. After a colon it can only be the zone of that name.
    _zone_prefix=":",
)
SPARK = Dialect(
    "spark",
    "STRING",
    "DOUBLE",
    "SUM",
    "({} RLIKE {})",
    "REGEXP_REPLACE({}, {}, {})",
    "$1",
    "TRY_CAST({} AS TIMESTAMP)",
    "TIMESTAMP_SECONDS({})",
    # By way of the epoch, so that the session's own time zone plays no part.
    "CONVERT_TIMEZONE('UTC', {1}, TIMESTAMP_NTZ '1970-01-01 00:00:00' "
    "+ INTERVAL '0.000001' SECOND * UNIX_MICROS({0}))",
    "ELEMENT_AT(CAST(SPLIT('{}', ',') AS ARRAY<DOUBLE>), {})",
    _joined="ARRAY_JOIN({}, {})",
)
