"""JSON Lines files. Every value is read as text, and a key that a line lacks is an empty cell."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from audit.common.errors import AuditError
from audit.common.text import trim
from audit.source.dialect import DUCKDB
from audit.source.engines.duck import Duck, path_literal
from audit.source.files.body import FENCE, Record, passed_over
from audit.source.files.paths import File, is_utf8
from audit.source.table import Column, Part, join_items

_VALUE = "json_extract_string(json, {})"
# Python's json writes a missing value from pandas as a bare NaN. This is slower, so only for such files.
_VALUE_OR_NAN = "json_extract_string(REGEXP_REPLACE(json_extract(json, {}), '^NaN$', 'null'), '$')"
_CURE = "JSON Lines has one whole object on each line, and nothing else."
_LINES, _ARRAY = "newline_delimited", "array"


def open_json_lines(duck: Duck, file: File, encoding: str, wanted: Sequence[str]) -> Part:
    part = _open(duck, file, encoding)
    names_a_field = any("." in name for name in wanted)
    if all(column.kind in ("list", "struct") for column in part.columns) and not names_a_field:
        raise AuditError(
            f"Each key of {file.name} holds a list or an object, so it has no rows to read. "
            'Write one object for each row, as pandas does with to_json(orient="records"), or name a '
            "field of an object, as in speaker.accent."
        )
    return part


def _open(duck: Duck, file: File, encoding: str) -> Part:
    with file.text(encoding) as stream:
        starts = (trim(stream.readline(1000)) for _ in range(200))
        first = next((start for start in starts if start and not _is_remark(start)), "")
    layout = _ARRAY if first.startswith("[") else _LINES
    if layout == _ARRAY:
        _refuse_open_array(file, encoding)
    if is_utf8(encoding):
        with suppress(AuditError):
            return _parts(duck, [file], layout, "gzip" if file.gzipped else "uncompressed")[0]
    copy, remarks = _tidy_copy(duck, file, encoding, check_lines=layout == _LINES)
    try:
        (part,) = _parts(duck, [File(copy, file.name)], layout, "uncompressed")
    except AuditError:
        if layout == _ARRAY:
            _refuse_broken_array(file.name, copy)
        raise AuditError(f"{file.name} has no rows, or is not a list of JSON objects. {_CURE}") from None
    return replace(part, notes=tuple(passed_over(file.name, remarks, "a remark")))


def open_tidy_json_lines(duck: Duck, files: Sequence[File], encoding: str) -> dict[File, Part]:
    """Many files in one query. If any of them is untidy, none is opened."""
    parts: dict[File, Part] = {}
    for compression, gzipped in (("uncompressed", False), ("gzip", True)):
        alike = [file for file in files if file.gzipped == gzipped]
        if len(alike) > 1 and is_utf8(encoding):
            with suppress(AuditError):
                parts.update(zip(alike, _parts(duck, alike, _LINES, compression), strict=True))
    return parts


def _refuse_open_array(file: File, encoding: str) -> None:
    """DuckDB reads an array that stops after any of its objects."""
    lines = [line for line in map(trim, file.last_lines(encoding)) if line and not _is_remark(line)]
    if not lines or not lines[-1].endswith("]"):
        raise AuditError(
            f"{file.name} is cut off: its list of objects does not end with ]. Fetch or write it again."
        )


def _refuse_broken_array(name: str, path: Path) -> None:
    try:
        if path.stat().st_size < 50_000_000:
            json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise AuditError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). Correct it."
        ) from None
    except (ValueError, RecursionError):
        pass


def _parts(duck: Duck, files: Sequence[File], layout: str, compression: str) -> list[Part]:
    def read(paths: str) -> str:
        return (
            f"read_json_objects({paths}, format = '{layout}', "
            f"compression = '{compression}', hive_partitioning = false)"
        )

    keys = "CASE WHEN json_type(json) = 'OBJECT' THEN json_keys(json) ELSE [NULL] END"
    # Only a line with a second bracket can hold a list or an object.
    types = r"CASE WHEN REGEXP_MATCHES(json, ':\s*[\[{]') THEN json_type(json, '$.*') END"
    every = read(f"[{', '.join(path_literal(file.path) for file in files)}]")
    found: dict[str, dict[str, set[str]]] = {str(file.path.absolute()): {} for file in files}
    with_nan = set()
    for path, key, type_, has_nan in duck.engine.rows(
        f"SELECT DISTINCT filename, UNNEST({keys}), UNNEST({types}), CONTAINS(json, 'NaN') FROM {every} "
        "ORDER BY 2"
    ):
        if key is None or path not in found:
            raise AuditError(_CURE)
        found[path].setdefault(key, set()).add(type_)
        with_nan |= {path} if has_nan else set()
    if not all(found.values()):
        raise AuditError(_CURE)
    value = _VALUE_OR_NAN if with_nan else _VALUE
    return [
        Part(
            file.name,
            read(path_literal(file.path)),
            tuple(_column(key, types, value) for key, types in found[str(file.path.absolute())].items()),
            path=file.path,
        )
        for file in files
    ]


def _column(key: str, types: set[str], value: str) -> Column:
    pointer = DUCKDB.literal("/" + key.replace("~", "~0").replace("/", "~1"))
    sql = value.format(pointer)
    if "OBJECT" in types:
        return Column(key, sql, "struct", json=f"json_extract(json, {pointer})")
    if "ARRAY" not in types:
        return Column(key, sql)
    items = join_items(DUCKDB, f"json_extract_string(json_extract(json, {pointer}), '$[*]')")
    return Column(
        key, sql, "list", f"CASE WHEN json_type(json, {pointer}) = 'ARRAY' THEN {items} ELSE {sql} END"
    )


def _tidy_copy(duck: Duck, file: File, encoding: str, check_lines: bool) -> tuple[Path, list[Record]]:
    """In UTF-8, with plain line ends and no remarks. DuckDB miscounts lines, so faults are sought here."""
    path, remarks = duck.scratch / uuid4().hex, []
    with file.text(encoding) as stream, path.open("w", encoding="utf-8") as out:
        for number, line in enumerate(map(trim, stream), 1):
            if _is_remark(line):
                remarks.append((number, [line]))
                out.write("\n")
            elif check_lines and line and not _is_object(line):
                raise AuditError(f"{file.name}, line {number}: this is not a JSON object. {_CURE}")
            else:
                out.write(line + "\n")
    return path, remarks


def _is_remark(line: str) -> bool:
    """No line of JSON can start so, because a string holds no line break."""
    return bool(re.match("#|//", line) or FENCE.match(line))


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
