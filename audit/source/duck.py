"""DuckDB, the engine for files and local frames."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from audit.errors import AuditError
from audit.source.dialect import DUCKDB
from audit.source.table import Batch, Column, Engine, Kind
from audit.text import printable

_KINDS: dict[str, Kind] = {
    "VARCHAR": "text",
    "DOUBLE": "float",
    "FLOAT": "single",
    "DATE": "day",
    "TIMESTAMP WITH TIME ZONE": "instant",
    "TIMESTAMPTZ_NS": "instant",
}


class UntidyCsv(AuditError):
    """The strict read failed. A tidy copy may do, or will show which line is at fault."""


@dataclass(frozen=True)
class Duck:
    connection: duckdb.DuckDBPyConnection
    scratch: Path

    @classmethod
    def connect(cls, scratch: Path) -> "Duck":
        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "enable_external_file_cache": False,
                # Each reserves 70 MB of address space, and local files need few.
                "async_threads": 2,
                # Beyond this it spills to disk, so that a large join cannot exhaust the machine.
                "memory_limit": f"{max(384, 128 * (os.cpu_count() or 1))}MB",
                "temp_directory": str(scratch / "spill"),
            }
        )
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        # It moves a TRY_CAST into the CSV scan, where a score of "n/a" then stops the query.
        connection.execute("SET disabled_optimizers = 'type_pushdown'")
        return cls(connection, scratch)

    @property
    def engine(self) -> Engine:
        return Engine(DUCKDB, self._batches)

    def columns(self, sql: str) -> tuple[Column, ...]:
        described = self.engine.rows(f"DESCRIBE SELECT * FROM {sql}")
        return tuple(_column(name, type_) for name, type_, *_ in described)

    def _batches(self, sql: str) -> Iterator[Batch]:
        try:
            cursor = self.connection.execute(sql)
            while batch := cursor.fetchmany(20_000):
                yield batch
        except (duckdb.Error, RuntimeError) as error:
            if "Query interrupted" in str(error):
                self.connection.interrupt()
                raise KeyboardInterrupt from None
            if isinstance(error, duckdb.ParserException | duckdb.InternalException | RuntimeError):
                raise
            cause = printable(str(error).split("\n")[0])
            if isinstance(error, duckdb.OutOfMemoryException):
                raise AuditError(
                    f"{cause.rstrip('.')}. Free some memory and temporary disk space, or audit fewer groups."
                ) from None
            kind = UntidyCsv if "CSV" in str(error) or "GZIP" in cause else AuditError
            raise kind(
                f"Cannot read the data: {cause} Check that the file is whole and is what its name says."
            ) from None


def path_literal(path: Path) -> str:
    """DuckDB takes every path for a pattern."""
    return DUCKDB.literal(glob.escape(str(path.absolute())))


def _column(name: str, type_: str) -> Column:
    sql = DUCKDB.identifier(name)
    if fraction := re.fullmatch(r"DECIMAL\((\d\d?),\1\)", type_):  # whose 0.5 would be written as .5
        sql = f"CAST({sql} AS DECIMAL(38, {fraction[1]}))"
    return Column(name, sql, _kind(type_))


def _kind(type_: str) -> Kind:
    if type_ in _KINDS:
        return _KINDS[type_]
    if type_.endswith(("INT", "INTEGER")):
        return "number"
    return "day" if type_.startswith("TIMESTAMP") and "[" not in type_ else "other"
