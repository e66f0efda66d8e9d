"""CSV files. A tidy one is read in place. Any other is first copied, row by row, into a tidy one."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from uuid import uuid4

from audit.config.schema import Data
from audit.errors import AuditError
from audit.source.dialect import DUCKDB
from audit.source.duck import Duck, path_literal
from audit.source.header import SEARCH_LINES, Header, even_rows, find_header, named_header, refuse_total
from audit.source.paths import File, is_utf8
from audit.source.table import Column, Part
from audit.text import trim

_SEPARATORS = ",;\t|"
_LONGEST_LINE = 8_000_000


def open_csv(duck: Duck, file: File, data: Data, wanted: Sequence[str], copy: bool) -> Part:
    with file.text(data.encoding) as stream:
        lines = list(islice(iter(lambda: stream.readline(_LONGEST_LINE), ""), data.skip_lines + SEARCH_LINES))
    if lines and "\0" in lines[0]:
        raise file.wrong_encoding(data.encoding)
    candidates = list(_candidates(lines, data.skip_lines))
    if data.header_names:
        header = named_header(candidates, data.header_names, file.name)
    else:
        header = find_header(candidates, wanted, file.name)
    rows = (c.names for c in candidates if c.separator == header.separator and c.line >= header.end)
    refuse_total(_last_row(file, data, lines, header.separator), rows, data.where, file.name)
    if copy or not is_utf8(data.encoding) or not _plain_start(lines, header):
        part = tidy_part(duck, _records(file, data.encoding, header), header, file.name)
        return replace(part, separator=header.separator)
    return _part(file.path, header, file.name, "gzip" if file.gzipped else "none")


def tidy_part(duck: Duck, rows: Iterable[tuple[int, list[str]]], header: Header, name: str) -> Part:
    """Writes numbered rows to a scratch file that the strict read accepts."""
    path = duck.scratch / f"{uuid4().hex}.csv"
    with File(path, name).errors(), path.open("w", encoding="utf-8", newline="") as out:
        # DuckDB takes the first line break for the line end, even one within quotes, so give it a plain one.
        out.write("header\n")
        csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(even_rows(rows, header, name))
    return _part(path, Header(0, 1, header.names), name, "none")


def _part(path: Path, header: Header, name: str, compression: str) -> Part:
    columns = tuple(Column(trim(text), f"f{index}") for index, text in enumerate(header.names))
    # DuckDB's sniffer drops rows and retypes columns without a word, so everything is spelled out.
    sql = (
        f"read_csv({path_literal(path)}, auto_detect = false, header = false, skip = {header.end}, "
        f"delim = {DUCKDB.literal(header.separator)}, quote = '\"', escape = '\"', strict_mode = true, "
        f"compression = '{compression}', hive_partitioning = false, "
        f"max_line_size = {_LONGEST_LINE}, buffer_size = {_LONGEST_LINE}, "
        f"columns = {dict.fromkeys((column.sql for column in columns), 'VARCHAR')})"
    )
    return Part(name, sql, columns, header.separator, has_header=True)


def _candidates(lines: list[str], skip: int) -> Iterator[Header]:
    """Each line as a header under each separator. A title's stray quote spoils only its own line."""
    for start in range(skip, len(lines)):
        for separator in _SEPARATORS:
            reader = csv.reader(lines[start : start + 20], delimiter=separator, skipinitialspace=True)
            with suppress(csv.Error):
                cells = next(reader)
                yield Header(start, start + reader.line_num, cells, separator)


def _last_row(file: File, data: Data, head: list[str], separator: str) -> list[str]:
    """Empty where it would take a pass over the file: in a long one that is packed or is not UTF-8."""
    lines = head
    if len(head) == data.skip_lines + SEARCH_LINES:
        if file.gzipped or not is_utf8(data.encoding):
            return []
        with file.errors(), file.path.open("rb") as stream:
            stream.seek(max(0, file.stamp()[0] - 10_000))
            lines = stream.read().decode(errors="replace").splitlines()
    last = next((line for line in reversed(lines) if trim(line.replace(separator, ""))), "")
    with suppress(csv.Error):
        return next(csv.reader([last], delimiter=separator, skipinitialspace=True), [])
    return []


def _plain_start(lines: list[str], header: Header) -> bool:
    """Whether DuckDB will count the lines above the rows, and see quotes, as an editor does."""
    endings = {line[len(line.rstrip("\r\n")) :] for line in lines} - {""}
    balanced = all(line.count('"') % 2 == 0 for line in lines[: header.end])
    padded_quote = re.compile(f'(^|{re.escape(header.separator)})  +"')
    return len(endings) <= 1 and balanced and not any(map(padded_quote.search, lines))


def _records(file: File, encoding: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    limit = csv.field_size_limit(_LONGEST_LINE)
    line = header.end + 1
    try:
        with file.text(encoding) as stream:
            rows = islice(stream, header.end, None)
            reader = csv.reader(rows, delimiter=header.separator, skipinitialspace=True, strict=True)
            for cells in reader:
                yield line, cells
                line = header.end + reader.line_num + 1
    except csv.Error:
        raise AuditError(
            f"{file.name}, line {line}: a quoted value is never closed, or text follows its closing quote. "
            'Close it, and write a quote inside it as "".'
        ) from None
    finally:
        csv.field_size_limit(limit)
