"""Opens each data file by its format."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

from audit.config.schema import Data
from audit.errors import AuditError
from audit.source.delimited import open_csv
from audit.source.dialect import DUCKDB
from audit.source.duck import Duck, path_literal
from audit.source.paths import File, is_utf8
from audit.source.table import Column, Part


def open_file(duck: Duck, file: File, data: Data, wanted: Sequence[str], copy_csv: bool) -> Part:
    if file.format == "workbook":
        from audit.source.workbook import open_workbook

        return open_workbook(duck, file, data, wanted)
    if file.format == "parquet":
        return _parquet(duck, file)
    if file.format == "jsonl":
        return _json_lines(duck, file, data.encoding)
    return open_csv(duck, file, data, wanted, copy_csv)


def _parquet(duck: Duck, file: File) -> Part:
    path = path_literal(file.path)
    sql = f"read_parquet({path}, hive_partitioning = false)"
    stored = {name for (name,) in duck.engine.rows(f"SELECT name FROM parquet_schema({path})")}
    # DuckDB calls the second of `sex` and `Sex` `Sex_1`, which would hide that there are two.
    columns = [
        c if c.name in stored else c._replace(name=c.name.rpartition("_")[0]) for c in duck.columns(sql)
    ]
    # Spark and pandas keep a partition's column in the names of folders: sex=F/part-0.parquet.
    for name, _, value in (folder.partition("=") for folder in Path(file.name).parts[:-1] if "=" in folder):
        if unquote(name) not in stored:
            text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            columns.append(Column(unquote(name), DUCKDB.literal(text)))
    return Part(file.name, sql, tuple(columns))


def _json_lines(duck: Duck, file: File, encoding: str) -> Part:
    path, compression = file.path, "gzip" if file.gzipped else "uncompressed"
    if not is_utf8(encoding):
        path, compression = duck.scratch / uuid4().hex, "uncompressed"
        with file.text(encoding) as stream, path.open("w", encoding="utf-8") as out:
            shutil.copyfileobj(stream, out)
    sql = (
        f"read_json_objects({path_literal(path)}, format = 'newline_delimited', "
        f"compression = '{compression}', hive_partitioning = false)"
    )
    keys = "CASE WHEN json_type(json) = 'OBJECT' THEN json_keys(json) ELSE [NULL] END"
    cure = "JSON Lines has one object on each line. If the file is not UTF-8, set data.encoding."
    try:
        names = [
            name for (name,) in duck.engine.rows(f"SELECT DISTINCT UNNEST({keys}) FROM {sql} ORDER BY 1")
        ]
    except AuditError as error:
        raise AuditError(f"{file.name}: {error} {cure}") from None
    if None in names or not names:
        raise AuditError(f"{file.name} has no rows, or has a line that is not an object. {cure}")
    pointers = {name: "/" + name.replace("~", "~0").replace("/", "~1") for name in names}
    columns = (
        Column(name, f"json_extract_string(json, {DUCKDB.literal(to)})") for name, to in pointers.items()
    )
    return Part(file.name, sql, tuple(columns))
