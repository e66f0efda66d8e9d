"""Opens each data file by its format, and has the engine read files that are alike in one scan."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from audit.common.errors import AuditError
from audit.common.text import fold
from audit.config.sections import Data
from audit.source.dialect import DUCKDB
from audit.source.engines.duck import Duck, path_literal
from audit.source.fields import with_fields
from audit.source.files.delimited import open_csv
from audit.source.files.in_memory import READERS, open_in_memory
from audit.source.files.json_lines import open_json_lines, open_tidy_json_lines
from audit.source.files.paths import File
from audit.source.table import Column, Part, without_copies


def open_file(duck: Duck, file: File, data: Data, wanted: Sequence[str], copy_csv: bool) -> Part:
    (part,) = open_files(duck, [file], data, wanted, copy_csv)
    return with_fields(duck, without_copies(duck.engine, part, wanted), wanted)


def open_files(
    duck: Duck, files: Sequence[File], data: Data, wanted: Sequence[str], copy_csv: bool
) -> list[Part]:
    opened = _parquet_files(duck, [file for file in files if file.format == "parquet"])
    opened |= open_tidy_json_lines(duck, [file for file in files if file.format == "jsonl"], data.encoding)
    parts: list[Part] = []
    for file in files:
        part = opened.get(file) or _open(duck, file, data, wanted, copy_csv)
        if parts and parts[-1].columns == part.columns:  # thousands of files then share one tuple
            part = replace(part, columns=parts[-1].columns)
        parts.append(part)
    return [_with_partitions(part, file) for part, file in zip(parts, files, strict=True)]


def stacked(parts: Sequence[Part], wanted: Sequence[str]) -> list[Part]:
    """One part for each set of files that are read alike. A scan of its own costs a file megabytes."""
    alike: dict[object, list[Part]] = {}
    for part in parts:
        stored = part.columns[: len(part.columns) - len(part.partitions)]
        reading = _reading(part.sql) if part.path else part.sql
        key = reading, stored, tuple(column.name for column in part.partitions), part.separator, part.schema
        alike.setdefault(key, []).append(part)
    return [_stack(group, set(map(fold, wanted))) for group in alike.values()]


def _reading(sql: str) -> str:
    """The call without its file."""
    return re.sub(r"'(?:[^']|'')*'", "", sql, count=1)


def _stack(parts: list[Part], wanted: set[str]) -> Part:
    first, paths = parts[0], [part.path for part in parts if part.path]
    if len(paths) < 2:
        return first
    every = f"[{', '.join(map(path_literal, paths))}]"
    sql = first.sql.replace(path_literal(paths[0]), every, 1)
    used = [index for index, column in enumerate(first.partitions) if fold(column.name) in wanted]
    if not used:
        return replace(first, sql=sql, path=None)
    # Each row gets the values in its file's folders by way of the file's name.
    folders = ", ".join(
        f"({DUCKDB.literal(str(path.absolute()))}, {', '.join(part.partitions[i].sql for i in used)})"
        for part, path in zip(parts, paths, strict=True)
    )
    partitions = tuple(first.partitions[index]._replace(sql=f'"folder {index}"') for index in used)
    sql = (
        f"{sql.removesuffix(')')}, filename = 'path of file') LEFT JOIN (VALUES {folders}) "
        f"""AS folders ("path of file", {", ".join(c.sql for c in partitions)}) USING ("path of file")"""
    )
    stored = first.columns[: -len(first.partitions)]
    return replace(first, sql=sql, columns=stored + partitions, partitions=partitions, path=None)


def _open(duck: Duck, file: File, data: Data, wanted: Sequence[str], copy_csv: bool) -> Part:
    if file.format == "workbook":
        from audit.source.files.workbook import open_workbook

        return open_workbook(duck, file, data, wanted)
    if file.format == "database":
        from audit.source.files.databases import open_database

        return open_database(duck, file, data.table)
    if file.format in READERS:
        # In a table of counts, any column may hold lines of totals.
        return open_in_memory(duck, file, () if data.count else wanted, data.encoding)
    if file.format == "parquet":
        return _parquet(duck, file)
    if file.format == "jsonl":
        return open_json_lines(duck, file, data.encoding, wanted)
    return open_csv(duck, file, data, wanted, copy_csv)


def _with_partitions(part: Part, file: File) -> Part:
    if not (folders := file.partitions):
        return part
    stored = {fold(column.name) for column in part.columns}
    partitions = tuple(
        Column(name, DUCKDB.literal(value)) for name, value in folders.items() if fold(name) not in stored
    )
    return replace(part, columns=part.columns + partitions, partitions=partitions)


def _parquet_files(duck: Duck, files: Sequence[File]) -> dict[File, Part]:
    """Each schema is described once. If a file is damaged, none is opened here."""
    schemas: dict[str, str] = {}
    if len(files) > 1:
        with suppress(AuditError):
            every = ", ".join(path_literal(file.path) for file in files)
            nodes = "CAST(LIST(ROW(*COLUMNS(* EXCLUDE (file_name))) ORDER BY column_id) AS VARCHAR)"
            sql = f"SELECT file_name, MD5({nodes}) FROM parquet_schema([{every}]) GROUP BY 1"
            schemas = {row[0]: row[1] for row in duck.engine.rows(sql)}
    described: dict[str, tuple[Column, ...]] = {}
    parts = {}
    for file in files:
        if schema := schemas.get(str(file.path.absolute())):
            parts[file] = _parquet(duck, file, schema, described.get(schema))
            described[schema] = parts[file].columns
    return parts


def _parquet(duck: Duck, file: File, schema: str = "", columns: tuple[Column, ...] | None = None) -> Part:
    path = path_literal(file.path)
    # A file's minimum and maximum leave NaN out, and DuckDB would trust them to settle a comparison.
    sql = f"read_parquet({path}, hive_partitioning = false, can_have_nan = true)"
    if columns is None:
        try:
            stored = duck.engine.rows(f"SELECT name FROM parquet_schema({path})")
            described = duck.columns(sql)
        except AuditError:
            raise AuditError(
                f"{file.name} is cut off, is not a Parquet file, or may not be read. Fetch or write it again."
            ) from None
        # DuckDB calls the second of `sex` and `Sex` `Sex_1`, which would hide that there are two.
        names = {name for (name,) in stored}
        columns = tuple(
            c if c.name in names else c._replace(name=c.name.rpartition("_")[0]) for c in described
        )
    return Part(file.name, sql, columns, path=file.path, schema=schema or path)
