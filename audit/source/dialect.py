"""The few pieces of SQL that the engines spell differently. Everything else is common to all three."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

_NUMBER = r"^\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?\s*$"
_SPACES = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"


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
    _local_day: str

    def identifier(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def literal(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.name)

    def literals(self, texts: Iterable[str]) -> str:
        return "(" + ", ".join(map(self.literal, texts)) + ")"

    def number(self, value: float) -> str:
        # A bare 0.6 is a decimal in SQL, and need not round to the same double as the data's 0.6.
        return self.double(f"'{float(value)!r}'")

    def text(self, sql: str) -> str:
        return f"CAST({sql} AS {self.text_type})"

    def double(self, sql: str) -> str:
        return f"CAST({sql} AS {self.double_type})"

    def try_double(self, text: str) -> str:
        if self.name == "duckdb":
            return f"TRY_CAST({text} AS DOUBLE)"
        # PostgreSQL has no TRY_CAST, and Spark's reads "1d" as 1.
        return f"CASE WHEN {self.matches(text, _NUMBER)} THEN {self.double(text)} END"

    def trim(self, text: str) -> str:
        return f"TRIM(BOTH {self.literal(_SPACES)} FROM {text})"

    def fold(self, text: str) -> str:
        """As much of `audit.text.fold` as every engine can do alike."""
        return self.keep_group(f"LOWER({self.trim(text)})", r"^(-?(0|[1-9][0-9]*))\.0+$")

    def matches(self, text: str, pattern: str) -> str:
        return self._matches.format(text, self.literal(pattern))

    def keep_group(self, text: str, pattern: str) -> str:
        """Replaces a match of the pattern by its first group."""
        return self._replace.format(text, self.literal(pattern), self.literal(self._group))

    def instant(self, text: str) -> str:
        return self._instant.format(text)

    def local_day(self, instant: str, timezone: str) -> str:
        return self.text(f"CAST({self._local_day.format(instant, self.literal(timezone))} AS DATE)")


DUCKDB = Dialect(
    "duckdb",
    "VARCHAR",
    "DOUBLE",
    "FSUM",
    "REGEXP_MATCHES({}, {})",
    "REGEXP_REPLACE({}, {}, {})",
    r"\1",
    "TRY_CAST({} AS TIMESTAMPTZ)",
    "{} AT TIME ZONE {}",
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
    "{} AT TIME ZONE {}",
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
    # By way of the epoch, so that the session's own time zone plays no part.
    "CONVERT_TIMEZONE('UTC', {1}, TIMESTAMPADD(SECOND, UNIX_SECONDS({0}), TIMESTAMP_NTZ '1970-01-01 "
    "00:00:00'))",
)
