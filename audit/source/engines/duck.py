"""DuckDB, the engine for files and local frames."""

import glob
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from audit.common.errors import AuditError
from audit.common.text import printable
from audit.source.dialect import DUCKDB
from audit.source.table import Batch, Column, Engine, Kind, Part

_KINDS: dict[str, Kind] = {
    "VARCHAR": "text",
    "DOUBLE": "float",
    "FLOAT": "single",
    "DATE": "day",
    "TIMESTAMP WITH TIME ZONE": "instant",
    "TIMESTAMPTZ_NS": "instant",
}
_BATCH = 20_000
_GLANCE = 0.05  # seconds between looks for a signal
# In MB. Beyond the usual limit DuckDB spills to disk, so memory does not grow with the rows.
_USUAL_MEMORY, _PER_THREAD, _FOR_PYTHON = 512, 64, 200


class UntidyCsv(AuditError):
    """The strict read failed. A tidy copy may do, or will show which line is at fault."""


@dataclass(frozen=True)
class Duck:
    connection: duckdb.DuckDBPyConnection
    scratch: Path
    memory_limits: tuple[int, ...]  # in MB: the usual one, then those that a query may need
    is_roomy: bool  # each thread has twice the memory that it needs
    _kept: dict[str, str] = field(default_factory=dict)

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
                "temp_directory": str(scratch / "spill"),
            }
        )
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        # It moves a TRY_CAST into the CSV scan, where a score of "n/a" then stops the query.
        connection.execute("SET disabled_optimizers = 'type_pushdown'")
        # DuckDB's own defaults follow the container's quotas, as Python's counts do not.
        ((ceiling, cores),) = connection.execute(
            "SELECT PARSE_FORMATTED_BYTES(CURRENT_SETTING('memory_limit')), CURRENT_SETTING('threads')"
        ).fetchall()
        threads, limits = budget(ceiling // 10**6, cores)
        connection.execute(f"SET threads = {threads}; SET memory_limit = '{limits[0]}MB'")
        return cls(connection, scratch, limits, limits[0] >= 2 * threads * _PER_THREAD)

    @property
    def engine(self) -> Engine:
        return Engine(DUCKDB, self._batches, self._keep)

    def _keep(self, sql: str) -> str:
        """In a temporary table, which spills to disk as any query does."""
        if sql not in self._kept:
            name = f"kept_rows_{len(self._kept)}"
            self.engine.rows(f"CREATE TEMPORARY TABLE {name} AS {sql}")
            self._kept[sql] = f"SELECT * FROM {name}"
        return self._kept[sql]

    def keep_order(self) -> None:
        """One thread adds up the rows in the same order each time."""
        self.connection.execute("SET threads = 1")

    def columns(self, sql: str) -> tuple[Column, ...]:
        described = self.engine.rows(f"DESCRIBE SELECT * FROM {sql}")
        return tuple(_column(name, type_, DUCKDB.identifier(name)) for name, type_, *_ in described)

    def field(self, part: Part, column: Column, keys: Sequence[str]) -> Column:
        if column.json:
            pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)
            return Column("", f"json_extract_string({column.json}, {DUCKDB.literal(pointer)})")
        sql = f"{column.record}{''.join(f'[{DUCKDB.literal(key)}]' for key in keys)}"
        ((_, type_, *_),) = self.engine.rows(f"DESCRIBE SELECT {sql} FROM {part.sql}")
        return _column("", type_, sql)

    def _start(self, sql: str) -> Batch:
        """The first batch. What cannot spill, such as a table for each grouping set, gets more memory."""
        with suppress(duckdb.OutOfMemoryException):  # what is held already may not fit in the usual limit
            self.connection.execute(f"SET memory_limit = '{self.memory_limits[0]}MB'")
        for larger in self.memory_limits[1:]:
            with suppress(duckdb.OutOfMemoryException):
                return self._first_batch(sql)
            self.connection.execute(f"SET memory_limit = '{larger}MB'")
        return self._first_batch(sql)

    def _first_batch(self, sql: str) -> Batch:
        """On a thread, as DuckDB looks for a Ctrl-C only between tasks, and one may be the whole scan."""
        with ThreadPoolExecutor(1) as pool:
            batch = pool.submit(lambda: self.connection.execute(sql).fetchmany(_BATCH))
            try:
                while not wait([batch], _GLANCE).done:
                    pass
            finally:
                while not batch.done():  # an interrupt is lost on a query that has not begun
                    self.connection.interrupt()
                    wait([batch], _GLANCE)
            return batch.result()

    def _batches(self, sql: str) -> Iterator[Batch]:
        try:
            batch = self._start(sql)
            while batch:
                yield batch
                batch = self.connection.fetchmany(_BATCH)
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


def budget(ceiling: int, cores: int) -> tuple[int, tuple[int, ...]]:
    """The threads, and the memory limits to try in turn, for a machine that can spare `ceiling` MB."""
    most = max(ceiling - _FOR_PYTHON, ceiling // 2)
    limits = [min(_USUAL_MEMORY, most)]
    while limits[-1] < most:
        limits.append(min(2 * limits[-1], most))
    return max(1, min(cores, limits[0] // _PER_THREAD)), tuple(limits)


def path_literal(path: Path) -> str:
    """DuckDB takes every path for a pattern."""
    return DUCKDB.literal(glob.escape(str(path.absolute())))


def _column(name: str, type_: str, sql: str) -> Column:
    if type_ == "BLOB":  # as older writers of Parquet store text
        return Column(name, f"COALESCE(TRY(DECODE({sql})), {DUCKDB.text(sql)})")
    if type_ == "JSON":
        return Column(name, sql, "other", json=sql)
    item = re.fullmatch(r"(.*)\[\d*\]", type_, re.DOTALL)
    if (item[1] if item else type_).startswith(("STRUCT", "MAP", "TUPLE", "UNION")) or (
        item and item[1].endswith("]")
    ):
        return Column(name, DUCKDB.text(sql), "struct", record=sql)
    if item:
        return Column(name, f"CAST({sql} AS VARCHAR[])", "list")
    if fraction := re.fullmatch(r"DECIMAL\((\d\d?),\1\)", type_):  # whose 0.5 would be written as .5
        sql = f"CAST({sql} AS DECIMAL(38, {fraction[1]}))"
    return Column(name, sql, _kind(type_))


def _kind(type_: str) -> Kind:
    if type_ in _KINDS:
        return _KINDS[type_]
    if type_.endswith(("INT", "INTEGER")):
        return "number"
    return "day" if type_.startswith("TIMESTAMP") else "other"
