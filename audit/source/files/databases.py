"""SQLite and DuckDB files, opened read-only."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from uuid import uuid4

from audit.common.errors import AuditError
from audit.common.text import fold, listing, printable, quoted, suggestion
from audit.source.dialect import DUCKDB
from audit.source.engines.duck import Duck
from audit.source.files.delimited import tidy_part
from audit.source.files.header import Header
from audit.source.files.paths import File
from audit.source.table import Part

_SQLITE_TABLES = (
    r"SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
)


def open_database(duck: Duck, file: File, table: str | None) -> Part:
    with file.errors(), file.path.open("rb") as stream:
        is_sqlite = stream.read(15) == b"SQLite format 3"
    return _sqlite(duck, file, table) if is_sqlite else _duckdb(duck, file, table)


def _sqlite(duck: Duck, file: File, table: str | None) -> Part:
    """Its rows are copied as text, since an SQLite column may hold values of any type."""
    try:
        with closing(sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            name = _choose(file, [name for (name,) in database.execute(_SQLITE_TABLES)], table)
            rows = database.execute(f"SELECT * FROM {DUCKDB.identifier(name)}")
            header = Header(0, 1, [column[0] for column in rows.description])
            return tidy_part(duck, (list(map(_text, row)) for row in rows), header, file.name)
    except sqlite3.Error as error:
        raise AuditError(
            f"Cannot read the SQLite database {file.name}: {printable(str(error))}. Check that it is whole, "
            "and that no program has it locked."
        ) from None


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def _duckdb(duck: Duck, file: File, table: str | None) -> Part:
    # The data and its join may be two tables of one file, which can be attached only once.
    path = DUCKDB.literal(str(file.path.resolve()))
    attached = duck.engine.rows(f"SELECT database_name FROM duckdb_databases() WHERE path = {path}")
    alias = attached[0][0] if attached else f"file_{uuid4().hex}"
    try:
        duck.engine.rows(f"ATTACH IF NOT EXISTS {path} AS {alias} (READ_ONLY, TYPE duckdb)")
    except AuditError:
        raise AuditError(
            f"{file.name} is neither an SQLite nor a DuckDB database, is cut off, or is being written to. "
            "Close the program that has it open, or fetch it again."
        ) from None
    listed = f"SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = '{alias}'"
    tables = {
        name if schema == "main" else f"{schema}.{name}": ".".join(
            [alias, *map(DUCKDB.identifier, (schema, name))]
        )
        for schema, name in duck.engine.rows(listed)
    }
    sql = tables[_choose(file, list(tables), table)]
    return Part(file.name, sql, duck.columns(sql))


def _choose(file: File, names: Sequence[str], typed: str | None) -> str:
    if not names:
        raise AuditError(f"The database {file.name} has no table. Check the export that made it.")
    if typed is None and len(names) > 1:
        raise AuditError(
            f"The database {file.name} has several tables: {listing(sorted(names), 30)}. Name one in "
            "data.table."
        )
    for name in names:
        if typed is None or fold(name) == fold(typed):
            return name
    raise AuditError(
        f"The database {file.name} has no table {quoted(typed or '')}. {suggestion(typed or '', names)}"
    )
