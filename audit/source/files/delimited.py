"""CSV files. A tidy one is read in place. Any other is first copied, row by row, into a tidy one."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING
from uuid import uuid4

from audit.common.errors import AuditError
from audit.common.text import fold, trim
from audit.config.sections import Data
from audit.source.dialect import DUCKDB
from audit.source.engines.duck import Duck, path_literal
from audit.source.files.body import Body, Cells, Record, passed_over
from audit.source.files.header import SEARCH_LINES, Header, find_header, named_header
from audit.source.files.paths import File, is_utf8
from audit.source.files.quotes import has_value_over_lines, refuse_swallowed_rows
from audit.source.files.totals import refuse_totals
from audit.source.table import Column, Part

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_WITHIN_VALUES = re.compile(r'"[^"]*"|(?<=\d),(?=\d)')
_LONGEST_LINE = 8_000_000
_LARGE_FILE, _WIDE_BUFFER = 100_000_000, 32_000_000  # a sixth quicker, for more memory on each thread


def open_csv(duck: Duck, file: File, data: Data, wanted: Sequence[str], copy: bool) -> Part:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    file.refuse_binary()
    with file.text(data.encoding) as stream:
        lines = list(islice(iter(lambda: stream.readline(_LONGEST_LINE), ""), data.skip_lines + SEARCH_LINES))
        is_whole = not stream.read(1)
    if lines and "\0" in lines[0]:
        raise file.wrong_encoding(data.encoding)
    header = _header(lines, data, wanted, file.name)
    titles = [
        (number, [line])
        for number, line in enumerate(lines[data.skip_lines : header.line], data.skip_lines + 1)
        if re.search(r"\w", line) and not re.match(r'"?sep=', line)
    ]
    head, tail = list(_lenient(lines[header.end :], header)), []
    if not is_whole:
        tail = list(_lenient(file.last_lines(data.encoding, 20 * max(map(len, lines))), header))
    body = Body(file.name, header, wanted, head + tail)
    notes = passed_over(file.name, titles, "a title")
    if head and not data.header_names and (what := body.header_part(head[0])):
        notes += passed_over(file.name, [(header.end + 1, head[0])], what)
        height = 1 + sum(len(re.findall(r"\r\n?|\n", cell)) for cell in head[0])
        header = header._replace(end=header.end + height)
        body = Body(file.name, header, wanted, head[1:] + tail)

    def rows() -> Iterator[Cells]:
        return body.rows(_records(file, data.encoding, body))

    refuse_totals(duck.engine, body, data, None if is_whole else rows)
    if copy or not is_utf8(data.encoding) or not _plain_start(lines, header) or body.has_remarks:
        part = tidy_part(duck, rows(), header, file.name)
        notes += passed_over(file.name, body.remarks, "a remark")
        return replace(part, separator=header.separator, notes=tuple(notes))
    buffer = _WIDE_BUFFER if duck.is_roomy and file.path.stat().st_size > _LARGE_FILE else _LONGEST_LINE
    part = _part(file.path, header, file.name, "gzip" if file.gzipped else "none", buffer)
    return replace(part, notes=tuple(notes), check=partial(_check_quotes, file, header, wanted))


def tidy_part(duck: Duck, rows: Iterable[Cells], header: Header, name: str) -> Part:
    """Writes rows to a scratch file that the strict read accepts."""
    path = duck.scratch / f"{uuid4().hex}.csv"
    with File(path, name).errors(), path.open("w", encoding="utf-8", newline="") as out:
        # DuckDB takes the first line break for the line end, even one within quotes, so give it a plain one.
        out.write("header\n")
        csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return _part(path, Header(0, 1, header.names), name, "none")


def _part(path: Path, header: Header, name: str, compression: str, buffer: int = _LONGEST_LINE) -> Part:
    columns = tuple(Column(trim(text), f"f{index}") for index, text in enumerate(header.names))
    # DuckDB's sniffer drops rows and retypes columns without a word, so everything is spelled out.
    sql = (
        f"read_csv({path_literal(path)}, auto_detect = false, header = false, skip = {header.end}, "
        f"delim = {DUCKDB.literal(header.separator)}, quote = '\"', escape = '\"', strict_mode = true, "
        f"compression = '{compression}', hive_partitioning = false, "
        f"max_line_size = {_LONGEST_LINE}, buffer_size = {buffer}, "
        f"columns = {dict.fromkeys((column.sql for column in columns), 'VARCHAR')})"
    )
    return Part(name, sql, columns, header.separator, has_header=True, path=path)


def _header(lines: list[str], data: Data, wanted: Sequence[str], source: str) -> Header:
    skip, separators = data.skip_lines, _SEPARATORS
    if not data.header_names and len(needed := set(map(fold, wanted))) > 1:
        # No later line can do better than a first one that holds every column.
        first = [
            c for c in _candidates(lines, range(skip, skip + 1), separators) if c.holds(wanted) == len(needed)
        ]
        if first:
            return max(first, key=lambda candidate: len(candidate.names))
    filled = [line.strip() for line in lines[skip:] if trim(line)]
    spaced = sum(" " in line and not re.search(r"[,;\t|]", _WITHIN_VALUES.sub("", line)) for line in filled)
    is_one_column = len(wanted) == 1 and any(fold(line.strip('"')) == fold(wanted[0]) for line in filled)
    if 2 * spaced > len(filled) and not is_one_column:
        separators += " "
    candidates = list(_candidates(lines, range(skip, len(lines)), separators))
    if data.header_names:
        return named_header(candidates, data.header_names, source)
    header = find_header(candidates, wanted, source)
    return header._replace(names=["", *header.names]) if _has_row_names(lines, header) else header


def _has_row_names(lines: list[str], header: Header) -> bool:
    """R's write.table starts each row with its number in quotes, and gives that column no heading."""
    below = [line for line in lines[header.end :] if trim(line)]
    numbered = re.compile(f'"[0-9]+"{re.escape(header.separator)}')
    return (
        bool(below)
        and all(map(numbered.match, below))
        and lines[header.line].startswith('"')
        and all(len(cells) == len(header.names) + 1 and cells[-1] for cells in _lenient(below, header))
    )


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    if separator == " ":  # a space at the end would stand for an empty cell, and hide that one is missing
        lines = (line.rstrip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _candidates(lines: list[str], starts: range, separators: str) -> Iterator[Header]:
    """Each line as a header under each separator. A title's stray quote spoils only its own line."""
    for start in starts:
        for separator in separators:
            reader = _reader(lines[start : start + 20], separator)
            with suppress(csv.Error, StopIteration):
                cells = next(reader)
                yield Header(start, start + reader.line_num, cells, separator)


def _lenient(lines: list[str], header: Header) -> Iterator[Cells]:
    """For a sample, which may start or end within quotes: there each line is read alone."""
    with suppress(csv.Error):
        rows = list(_reader(lines, header.separator, strict=True))
        return iter(rows)
    return (
        candidate.names for line in lines for candidate in _candidates([line], range(1), header.separator)
    )


def _plain_start(lines: list[str], header: Header) -> bool:
    """Whether DuckDB will count the lines above the rows, and see quotes, as an editor does."""
    text = "".join(lines)
    both = text.count("\r\n")
    endings = sum(count > 0 for count in (both, text.count("\n") - both, text.count("\r") - both))
    balanced = all(line.count('"') % 2 == 0 for line in lines[: header.end])
    padded_quote = '  "' in text and re.search(f'(^|[\r\n{re.escape(header.separator)}])  +"', text)
    return endings <= 1 and balanced and not padded_quote and header.separator != " "


def _records(file: File, encoding: str, body: Body, strict: bool = True) -> Iterator[Record]:
    above = body.header.end
    line = above + 1
    try:
        with file.text(encoding) as stream:
            reader = _reader(islice(stream, above, None), body.header.separator, strict)
            for cells in reader:
                if (last := above + reader.line_num) > line:
                    refuse_swallowed_rows(body, cells, line, last)
                yield line, cells
                line = last + 1
    except csv.Error:
        raise AuditError(
            f"{file.name}, line {line}: a quoted value is never closed, or text follows its closing quote. "
            'Close it, and write a quote inside it as "".'
        ) from None


def _check_quotes(file: File, header: Header, wanted: Sequence[str], stop: Event) -> None:
    if has_value_over_lines(file, stop):
        with file.text("utf-8") as stream:
            lines = list(islice(stream, header.end, header.end + SEARCH_LINES))
        body = Body(file.name, header, wanted, list(_lenient(lines, header)))
        for _ in _records(file, "utf-8", body, strict=False):
            if stop.is_set():
                return
