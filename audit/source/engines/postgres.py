"""PostgreSQL. Queries run on the server, read-only and in one snapshot. The URL is never repeated."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from audit.common.errors import AuditError
from audit.common.text import fold, nearest, printable, quoted
from audit.source.dialect import POSTGRES
from audit.source.table import Batch, Column, ColumnError, Engine, Kind, Part

if TYPE_CHECKING:
    import psycopg

_KINDS: dict[str, Kind] = {
    "int2": "number",
    "int4": "number",
    "int8": "number",
    "float8": "float",
    "float4": "single",
    "numeric": "single",  # by way of its text, like a 32-bit float: it too may be NaN
    "date": "day",
    "timestamp": "day",
    "timestamptz": "instant",
}
_FULL = "there are too many connections, for the server, the database or this user. Try again later"
# libpq's messages hold parts of the URL, so only the cause is passed on.
_CAUSES = {
    "too many c": _FULL,  # "connections for role", "connections for database" or "clients already"
    "connection slots": _FULL,
    "the database system is": "the server is starting, stopping or recovering. Try again later",
    "not permitted to log in": "this user may not log in",
    "not currently accepting": "the database is closed to connections",
    "password": "the password was refused, or none was given",
    "pg_hba.conf": "the server does not admit this user from this machine",
    'database "': "there is no such database, or no right to it",
    'role "': "there is no such user",
    "timeout": "the server did not answer in time",
    "refused": "the connection was refused, so the server is down or on another port",
    "host": "the host name was not found",
    "ssl": "SSL could not be agreed",
}
_SETTINGS = """
    SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 1;
    SET LOCAL standard_conforming_strings = on; SET LOCAL lock_timeout = '30s';
    SET LOCAL jit = off
"""
# Keepalives end the wait for a server that has vanished, however long a live one takes.
_DEFAULTS = {
    "connect_timeout": "10",
    "application_name": "bias-audit",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
_ICU = """
    SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu' AND current_setting('server_encoding') = 'UTF8'
"""
_TABLES = """
    SELECT n.nspname, c.relname, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'v', 'm', 'f', 'p') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
"""
_COLUMNS = """
    SELECT attname, own.typname, own.typcategory::text, item.typcategory::text,
        has_column_privilege(attrelid, attnum, 'SELECT')
    FROM pg_attribute JOIN pg_type own ON own.oid = atttypid LEFT JOIN pg_type item ON item.oid = own.typelem
    WHERE attrelid = {table}::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_ARRAY, _COMPOSITE = "A", "C"  # values of pg_type.typcategory


class Postgres:
    def __init__(self, connection: "psycopg.Connection[Any]") -> None:
        self.connection = connection
        self.withheld: list[str] = []
        self.engine = Engine(POSTGRES, self._batches)
        self.engine.rows(_SETTINGS)
        if self.engine.rows(_ICU):  # under the C locale, LOWER knows only A to Z
            self.engine = Engine(replace(POSTGRES, lower='LOWER(({}) COLLATE "und-x-icu")'), self._batches)

    def open_table(self, typed: str) -> Part:
        by_name: dict[str, list[str]] = {}
        for schema, table, visible in self.engine.rows(_TABLES):
            sql = f"{POSTGRES.identifier(schema)}.{POSTGRES.identifier(table)}"
            for name in [f"{schema}.{table}", table][: 1 + visible]:
                by_name.setdefault(name, []).append(sql)
        plain = typed if typed in by_name else typed.replace('"', "")
        found = by_name.get(plain) or [
            s for name in by_name if fold(name) == fold(plain) for s in by_name[name]
        ]
        if len(found) != 1:
            close = nearest(typed, by_name)
            cure = f"Did you mean {quoted(close)}?" if close else "Name it as schema.table."
            raise AuditError(
                f"The database has {'more than one' if found else 'no'} table or view {quoted(typed)}. {cure}"
            )
        described = self.engine.rows(_COLUMNS.format(table=POSTGRES.literal(found[0])))
        name = f"the table {printable(typed)}"
        # The test for an empty row reads every column that is listed, so only granted ones are.
        columns = tuple(_column(*column) for *column, granted in described if granted)
        if described and not columns:
            raise AuditError(f"This user may read no column of {name}. Grant SELECT on the audited ones.")
        if len(columns) == len(described):
            return Part(name, found[0], columns)
        self.withheld.append(f"{len(described) - len(columns):,} column(s) of {name}")
        # A row may hold something in the other columns, so none is known to be empty.
        return Part(name, found[0], columns, empty="FALSE")

    def field(self, part: Part, column: Column, keys: Sequence[str]) -> Column:
        path = ", ".join(map(POSTGRES.literal, keys))
        return Column("", f'(JSONB_EXTRACT_PATH_TEXT({column.json}, {path}) COLLATE "C")')

    def _batches(self, sql: str) -> Iterator[Batch]:
        import psycopg

        try:
            # A server-side cursor would forbid a parallel plan, and the result is small.
            cursor = self.connection.execute(sql.encode())
            while cursor.description and (batch := cursor.fetchmany(20_000)):
                yield batch
        except psycopg.Error as error:
            cause = printable(error.diag.message_primary or "the connection was lost")
            raise AuditError(
                f"PostgreSQL stopped the query: {cause}. Check the table and the right to read it."
            ) from None


def _column(name: str, type_: str, category: str, item_category: str | None) -> Column:
    sql = POSTGRES.identifier(name)
    if type_ == "money":  # whose text is in the server's own currency format
        return Column(name, f"CAST({sql} AS NUMERIC)", "single")
    if type_ in _KINDS:
        return Column(name, sql, _KINDS[type_])
    struct = _COMPOSITE in (category, item_category)
    if category == _ARRAY and not struct:
        return Column(name, f'(CAST({sql} AS TEXT[]) COLLATE "C")', "list")
    # A column's own collation may merge spellings, or forbid patterns.
    json = f"TO_JSONB({sql})" if struct or type_ in ("json", "jsonb") else None
    return Column(name, f'({POSTGRES.text(sql)} COLLATE "C")', "struct" if struct else "text", json=json)


@contextmanager
def connect(variable: str) -> Iterator[Postgres]:
    try:
        import psycopg
    except ImportError:
        raise AuditError(
            'PostgreSQL needs an extra. In the bias-audit folder: pip install ".[postgres]"'
        ) from None
    if not (url := os.environ.get(variable)):
        raise AuditError(
            f"The environment variable {variable} is not set. Set it to postgresql://user:password@host/db."
        )
    connection, cause = None, "the URL is not valid. Percent-encode any symbols in the password"
    try:
        plain = re.sub(r"^(postgres(ql)?)\+\w+://", r"\1://", url.strip())  # SQLAlchemy adds its driver
        options: dict[str, Any] = _DEFAULTS | psycopg.conninfo.conninfo_to_dict(plain)
        options["client_encoding"] = "utf8"
        connection = psycopg.connect(**options)
    except psycopg.OperationalError as error:
        cause = next(
            (words for sign, words in _CAUSES.items() if sign in str(error).lower()),
            "the server is not there",
        )
    except (psycopg.Error, ValueError):
        pass
    if connection is None:  # raised out here, so that the original is not kept as its context
        raise AuditError(
            f"Cannot connect to PostgreSQL: {cause}. Check the server, and the URL in {variable}."
        )
    try:
        connection.read_only = True
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        server = Postgres(connection)
        yield server
    except ColumnError as error:
        hints = (
            f"This user may not read {what}. Grant SELECT on the audited ones." for what in server.withheld
        )
        raise ColumnError("\n".join([str(error), *hints])) from None
    finally:
        connection.close()
