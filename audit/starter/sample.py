"""Reads a sample of a file's rows, under the header that `run` will find."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.text import fold, listing, trim
from audit.config.sections import Data
from audit.source.condition import read_condition
from audit.source.dialect import DUCKDB
from audit.source.engines.duck import Duck, UntidyCsv
from audit.source.files.formats import open_file
from audit.source.files.paths import find_files
from audit.source.opening import local_engine
from audit.source.table import Column, Need, Part, relation
from audit.starter import names
from audit.starter.profile import FEW, Profile, is_no_number, words_of

SIZE = 20_000
_TOP = 5  # the rows that are searched for a second header
_OPTIONS = (
    "Give init such a key with --set, as in --set data.skip_lines=1 "
    "--set 'data.header_names=[age, sex, income]'."
)


@dataclass(frozen=True)
class Sample:
    columns: list[Profile]
    total: int  # the file's rows
    top: list[list[str]]  # the first of them, where the file has a header line
    headings: list[str]  # of every column, also those that no role could fit


def read_sample(data: Data, wanted: Sequence[str]) -> Sample:
    """`run` takes the line that holds the config's columns for the header, and `wanted` stands for those."""
    sample = _read(data, wanted)
    if (cells := _second_header(sample)) is None:
        return sample
    above = [column.name for column in sample.columns]
    if not wanted and _telling(cells) > _telling(above):
        return read_sample(data, [cell for cell in cells if cell])
    raise AuditError(
        f"Below the header ({listing(above, 4)}) is a line of headings or units, which is no row: "
        f"{listing(cells, 4)}. If it is the header, name one of its columns with --label, --prediction or "
        "--attribute. Otherwise remove it."
    )


def _telling(headings: Sequence[str]) -> int:
    """How many of them are short and name a role."""
    words = [[word for word in words_of(heading) if len(word) > 1] for heading in headings]
    return sum(len(each) <= 4 and not names.TELLING.isdisjoint(each) for each in words)


def _second_header(sample: Sample) -> list[str] | None:
    """The last of the first rows whose cells are words that stand alone among numbers or repeated values."""
    tame = [
        (place, column)
        for place, column in enumerate(sample.columns)
        if len(column.texts) <= _TOP < len(column.number_of) or 1 < len(column) <= len(column.codes) / 5
    ]
    for cells in reversed(sample.top):
        filled = [(fold(cells[place]), column) for place, column in tame if cells[place]]
        odd = [
            key
            for key, column in filled
            if column.rows.get(key, 0) <= 1 and re.search(r"[^\W\d_e]", key) and not is_no_number(key)
        ]
        if len(odd) >= max(2, 0.75 * len(filled)):
            return cells
    return None


def _read(data: Data, wanted: Sequence[str]) -> Sample:
    try:
        try:
            with local_engine() as duck:
                return _sample(duck, data, wanted, copy_csv=False)
        except UntidyCsv:
            with local_engine() as duck:
                return _sample(duck, data, wanted, copy_csv=True)
    except AuditError as error:
        if re.search(r"data\.(encoding|sheet|header|skip|table)", str(error)):
            raise AuditError(f"{error} {_OPTIONS}") from None
        raise


def _first_copies(part: Part) -> Part:
    """Of columns that share a name, the first. The audit itself checks that they are equal."""
    first: dict[str, Column] = {}
    for column in part.columns:
        first.setdefault(fold(column.name), column)
    return replace(part, columns=tuple(first.values()))


def _may_matter(column: Column, wanted: Sequence[str]) -> bool:
    """A list may hold a person's groups. Others, such as embeddings, are large and have no role."""
    if column.kind != "list":
        return column.kind != "struct"
    traits = names.GROUP.union(*names.PROTECTED.values())
    words = (form for word in words_of(column.name) for form in (word, re.sub("ies$", "y", word), word[:-1]))
    return fold(column.name) in map(fold, wanted) or not traits.isdisjoint(words)


def _sample(duck: Duck, data: Data, wanted: Sequence[str], copy_csv: bool) -> Sample:
    files = find_files(data.path or "", Path())[0]
    first = _first_copies(open_file(duck, files[0], data, wanted, copy_csv))
    headings = [c.name for c in first.columns if fold(c.name) and _may_matter(c, wanted)]
    parts = [first, *(_first_copies(open_file(duck, file, data, headings, copy_csv)) for file in files[1:])]
    shared = set.intersection(*({fold(column.name) for column in part.columns} for part in parts))
    headings = [name for name in headings if fold(name) in shared] or headings
    condition = read_condition(data.where, "--where")
    needs = {fold(name): Need(name, "--where") for name in (condition.columns if condition else ())}
    needs |= {fold(name): Need(name, "init") for name in headings}
    table = relation(DUCKDB, parts, list(needs.values()))
    kept = condition.sql(table, "UTC")[0] if condition else "TRUE"
    cells = ", ".join(f"{table.written(name)} AS v{place}" for place, name in enumerate(headings))
    rows = f"(SELECT {cells} FROM ({table.sql}) WHERE NOT no_row AND {kept})"

    # From the whole file, because one that is sorted by its label starts with one value only.
    drawn = duck.engine.rows(f"SELECT * FROM {rows} USING SAMPLE reservoir({SIZE} ROWS) REPEATABLE (0)")
    if not drawn:
        cure = "Check --where." if condition else "Check the export that made it."
        raise AuditError(f"{first.name} has no rows{' that meet the condition' * bool(condition)}. {cure}")
    texts = list(zip(*drawn, strict=True))
    total, rare = len(drawn), {}
    if total == SIZE:  # one stray value that the sample missed would stop the audit
        few = [place for place, column in enumerate(texts) if len(set(column)) <= FEW]
        lists = "".join(f", map_keys(histogram(v{place}))" for place in few)
        ((total, *values),) = duck.engine.rows(f"SELECT count(*){lists} FROM {rows}")
        rare = dict(zip(few, values, strict=True))
    top = duck.engine.rows(f"SELECT * FROM {rows} LIMIT {_TOP}") if first.has_header else []
    return Sample(
        [
            Profile.of(name, texts[place], table.decimal_commas, filter(None, rare.get(place) or ()))
            for place, name in enumerate(headings)
        ],
        total,
        [[trim(cell or "") for cell in row] for row in top],
        [column.name for column in first.columns if fold(column.name)],
    )
