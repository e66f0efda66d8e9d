"""JSON Lines files. Every value is read as text, and a key that a line lacks is an empty cell."""

import json
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from audit.errors import AuditError
from audit.source.dialect import DUCKDB
from audit.source.duck import Duck, path_literal
from audit.source.paths import File, is_utf8
from audit.source.table import Column, Part
from audit.text import trim

_VALUE = "json_extract_string(json, {})"
# Python's json writes a missing value from pandas as a bare NaN. This is slower, so only for such files.
_VALUE_OR_NAN = "json_extract_string(REGEXP_REPLACE(json_extract(json, {}), '^NaN$', 'null'), '$')"
_CURE = "JSON Lines has one whole object on each line, and nothing else."


def open_json_lines(duck: Duck, file: File, encoding: str) -> Part:
    with file.text(encoding) as stream:
        layout = "array" if stream.read(1000).lstrip().startswith("[") else "newline_delimited"
    if is_utf8(encoding):
        with suppress(AuditError):
            return _part(duck, file.name, file.path, layout, "gzip" if file.gzipped else "uncompressed")
    copy = _tidy_copy(duck, file, encoding, check_lines=layout != "array")
    try:
        return _part(duck, file.name, copy, layout, "uncompressed")
    except AuditError:
        raise AuditError(f"{file.name} has no rows, or is not a list of JSON objects. {_CURE}") from None


def _part(duck: Duck, name: str, path: Path, layout: str, compression: str) -> Part:
    sql = (
        f"read_json_objects({path_literal(path)}, format = '{layout}', "
        f"compression = '{compression}', hive_partitioning = false)"
    )
    of_line = "CASE WHEN json_type(json) = 'OBJECT' THEN json_keys(json) ELSE [NULL] END"
    found = duck.engine.rows(
        f"SELECT DISTINCT UNNEST({of_line}), CONTAINS(json, 'NaN') FROM {sql} ORDER BY 1"
    )
    keys = list(dict.fromkeys(key for key, _ in found))
    value = _VALUE_OR_NAN if any(has_nan for _, has_nan in found) else _VALUE
    if None in keys or not keys:
        raise AuditError(_CURE)
    pointers = (DUCKDB.literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    columns = (Column(key, value.format(to)) for key, to in zip(keys, pointers, strict=True))
    return Part(name, sql, tuple(columns))


def _tidy_copy(duck: Duck, file: File, encoding: str, check_lines: bool) -> Path:
    """In UTF-8 with plain line ends. DuckDB miscounts lines, so a faulty one is looked for here."""
    path = duck.scratch / uuid4().hex
    with file.text(encoding) as stream, path.open("w", encoding="utf-8") as out:
        for number, line in enumerate(map(trim, stream), 1):
            if check_lines and line and not _is_object(line):
                raise AuditError(f"{file.name}, line {number}: this is not a JSON object. {_CURE}")
            out.write(line + "\n")
    return path


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
