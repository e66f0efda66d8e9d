"""Opens each data file by its format."""

from collections.abc import Sequence
from dataclasses import replace

from audit.config.schema import Data
from audit.errors import AuditError
from audit.source.delimited import open_csv
from audit.source.dialect import DUCKDB
from audit.source.duck import Duck, path_literal
from audit.source.json_lines import open_json_lines
from audit.source.paths import File
from audit.source.table import Column, Part
from audit.text import fold


def open_file(duck: Duck, file: File, data: Data, wanted: Sequence[str], copy_csv: bool) -> Part:
    if file.format == "workbook":
        from audit.source.workbook import open_workbook

        part = open_workbook(duck, file, data, wanted)
    elif file.format == "parquet":
        part = _parquet(duck, file)
    elif file.format == "jsonl":
        part = open_json_lines(duck, file, data.encoding)
    else:
        part = open_csv(duck, file, data, wanted, copy_csv)
    stored = {fold(column.name) for column in part.columns}
    partitions = tuple(
        Column(name, DUCKDB.literal(value))
        for name, value in file.partitions.items()
        if fold(name) not in stored
    )
    return replace(part, columns=part.columns + partitions, partitions=partitions)


def _parquet(duck: Duck, file: File) -> Part:
    path = path_literal(file.path)
    # A file's minimum and maximum leave NaN out, and DuckDB would trust them to settle a comparison.
    sql = f"read_parquet({path}, hive_partitioning = false, can_have_nan = true)"
    try:
        stored = {name for (name,) in duck.engine.rows(f"SELECT name FROM parquet_schema({path})")}
        columns = duck.columns(sql)
    except AuditError:
        raise AuditError(
            f"{file.name} is cut off, is not a Parquet file, or may not be read. Fetch or write it again."
        ) from None
    # DuckDB calls the second of `sex` and `Sex` `Sex_1`, which would hide that there are two.
    named = (c if c.name in stored else c._replace(name=c.name.rpartition("_")[0]) for c in columns)
    return Part(file.name, sql, tuple(named))
