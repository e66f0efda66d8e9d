"""A row of totals would pass for one more person. It is known by its arithmetic, whatever its name."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from math import isnan, nan
from operator import itemgetter

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import fold, listing, trim
from audit.config.sections import Data
from audit.source.condition import read_condition
from audit.source.dialect import DUCKDB
from audit.source.files.body import Body, Cells
from audit.source.files.header import SEARCH_LINES, Header, shape
from audit.source.patterns import GAPS
from audit.source.table import Column, Engine, Need, Part, relation

Numbers = np.ndarray[tuple[int], np.dtype[np.float64]]

_PLAIN_NAME = re.compile(r"((grand |sub[- ]?)?totals?|sum):?")
TOTAL = re.compile(
    r"\b((sub)?tota+l\w?|sum|all|overall|average|avg|mean|gesamt\w*|summ[ae]|somme|suma|razem|итого)\b"
    r"|合计|合計|总计|総計|합계",
    re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r",(\d{1,2}|\d{4,})\s*$|\.\d{3}[.,]|\b0,", re.MULTILINE)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WITH_POINT = str.maketrans("", "", f"{GAPS}$€£¥,")
_WITH_COMMA = str.maketrans(",", ".", f"{GAPS}$€£¥.")
_LAST_ROWS = 3  # a total may have an average and a count below it
_BLOCK_ROWS = 20  # or a whole block of statistics, among which it has a name or a gap
_STORED_ROWS = 100_000  # beyond this, reaching the end of a typed table costs another pass
_COLUMNS = 30  # looked at beside the wanted ones


def refuse_totals(
    engine: Engine, body: Body, data: Data, every: Callable[[], Iterable[Cells]] | None
) -> None:
    """`every` gives all rows, where the body's sample does not. It is called only for a likely total."""
    rows = body.sound
    places = list(dict.fromkeys([*body.places, *range(min(body.width, _COLUMNS))]))
    columns = {place: list(map(itemgetter(place), rows)) for place in places}
    commas = {place: bool(_DECIMAL_COMMA.search("\n".join(columns[place][-20:]))) for place in places}
    sample = cache(lambda place: _numbers(columns[place], commas[place]))  # most files never need it
    # The rows that a suspect would sum are those above it or, for the first row, those below.
    for index in _suspects(rows):
        row = rows[index]
        amounts = {place: _number(row[place], commas[place]) for place in places}
        texts = [place for place in places if isnan(amounts[place]) and trim(row[place])]
        amounts = {place: amount for place, amount in amounts.items() if abs(amount) > 0}
        label = next((place for place in texts if TOTAL.search(row[place])), None)
        is_total = index < 0 and label is not None and _is_called_total(row, rows)
        if index < -_LAST_ROWS:  # among so many, a rating of Average would now and then lie on the mean
            label = None
        if not is_total:
            if not (least := _least_addends(row, columns, texts, label)):
                continue
            if label is None and any(_is_usual(sample(place), index) for place in body.places):
                continue
            numbers = {place: sample(place) for place in amounts}
            named = _named(rows, label)
            likely = [p for p in amounts if _may_sum(amounts[p], _others(numbers[p], named, index), label)]
            if not likely:
                continue
            if every:
                numbers, named = _read_all(every(), body, likely[:5], commas, label)
            addends = {
                place: _addends(row[place], amounts[place], numbers[place], named, index, label is not None)
                for place in likely
                if place in numbers
            }
            summed = {place for place, count in addends.items() if count}
            is_total = sum(addends.values()) >= least and bool(
                summed & set(body.places) or 2 * len(summed) >= min(len(amounts), 8)
            )
        if is_total and not _is_left_out(engine, body, row, data):
            raise AuditError(
                f"{body.source} {'ends' if index else 'starts'} with what looks like a row of totals: "
                f"{listing(filter(None, map(trim, row)))}. It would count as one more case. Remove it, or "
                "leave it out with data.where. If it is a case, move it to the middle of the table."
            )


def refuse_stored_totals(engine: Engine, part: Part, wanted: Sequence[str], data: Data) -> None:
    """For Parquet, JSON and frames, whose last rows only the engine can reach."""
    used = set(map(fold, wanted))  # a frame's other columns may be of types that the engine cannot read
    columns = [
        column
        for place, column in enumerate(part.columns)
        if column not in part.partitions and (fold(column.name) in used or (place < _COLUMNS and part.path))
    ]
    size = engine.rows(f"SELECT COUNT(*) FROM (SELECT 1 FROM {part.sql} LIMIT {_STORED_ROWS + 1})")[0][0]
    if not columns or size > _STORED_ROWS:
        return
    texts = ", ".join(f"COALESCE({column.text(DUCKDB)}, '')" for column in columns)

    def rows(limit: str = "") -> list[Cells]:
        return list(map(list, engine.rows(f"SELECT {texts} FROM {part.sql} {limit}")))

    is_whole = size <= 2 * SEARCH_LINES
    sample = rows() if is_whole else rows(f"LIMIT {SEARCH_LINES}") + rows(f"OFFSET {size - SEARCH_LINES}")
    body = Body(part.name, Header(0, 0, [column.name for column in columns]), wanted, sample)
    refuse_totals(engine, body, data, None if is_whole else rows)


def _suspects(rows: Sequence[Cells]) -> Iterator[int]:
    for index in range(-1, -1 - min(_BLOCK_ROWS, len(rows)), -1):
        start = rows[index][:_COLUMNS]
        if index >= -_LAST_ROWS or "" in start or TOTAL.search(" ".join(start)):
            yield index
    if rows:
        yield 0


def _is_usual(numbers: Numbers, index: int) -> bool:
    """Whether the row has a value that others have too, as a label of 1 is. A total would not."""
    others = _others(numbers, [], index)
    return bool(numbers[index] in others and others.min() < others.max())


def _is_called_total(row: Cells, rows: Sequence[Cells]) -> bool:
    """Total and numbers, where no other row has that value. Its numbers may be of anything."""
    place, *rest = (place for place, cell in enumerate(row) if trim(cell))
    return (
        bool(_PLAIN_NAME.fullmatch(fold(row[place])))
        and all(shape(row[other]) == "0" for other in rest)
        and not any(other != row and fold(other[place]) == fold(row[place]) for other in rows)
    )


def _least_addends(row: Cells, columns: dict[int, Cells], texts: list[int], label: int | None) -> int | None:
    """How many numbers must add up to rule chance out. None for a row whose words are those of any other."""
    if label is not None:
        return 2
    if any(not trim(row[place]) and 2 * cells.count("") < len(cells) for place, cells in columns.items()):
        return 4
    is_unique = any(columns[place].count(row[place]) == 1 for place in texts)
    return 6 if is_unique or not texts else None


def _named(rows: Sequence[Cells], label: int | None) -> list[int]:
    """The rows that are named as totals too."""
    return [] if label is None else [index for index, row in enumerate(rows) if TOTAL.search(row[label])]


def _others(numbers: Numbers, named: list[int], index: int) -> Numbers:
    plain = numbers.copy()
    plain[named] = nan
    plain = plain[:index] if index else plain[1:]
    return plain[~np.isnan(plain)]


def _may_sum(amount: float, others: Numbers, label: int | None) -> bool:
    """Whether the sample leaves it possible."""
    if len(others) < 2:
        return False
    if label is not None:
        return amount not in others
    if abs(amount) <= np.abs(others).max():
        return False
    return bool(others.min() < 0 or amount >= 0.49 * others.sum())


def _addends(cell: str, amount: float, numbers: Numbers, named: list[int], index: int, is_named: bool) -> int:
    """How many numbers of its column the amount sums up. 0 if it is no sum of them."""
    others = _others(numbers, named, index)
    decimals = re.search(r"[.,](\d+)\s*$", cell)
    is_rounded = decimals or (others != others.round()).any()
    slack = 0.002 * abs(amount) + (0.5 * 10.0 ** -len(decimals[1] if decimals else "") if is_rounded else 0)
    readings = [(others.sum(), others)]
    if is_named:
        at = index % len(numbers)
        before = max((other for other in named if other < at), default=-1)
        after = min((other for other in named if other > at), default=len(numbers))
        run = np.nan_to_num(numbers[before + 1 : at] if index else numbers[1:after])
        readings += [(run.sum(), run), (others.mean(), others)]
        # With a total for each group, it is what the other totals leave of the whole.
        readings.append((others.sum() - np.nansum(numbers[named]) + amount, others))
    elif np.count_nonzero(others) >= 10:  # subtotals with no name double the sum
        readings.append((others.sum() / 2, others))
    counts = (int(np.count_nonzero(parts)) for value, parts in readings if abs(amount - value) <= slack)
    return next((count for count in counts if count > 1), 0)


def _read_all(
    rows: Iterable[Cells], body: Body, places: list[int], commas: dict[int, bool], label: int | None
) -> tuple[dict[int, Numbers], list[int]]:
    rest = filter(body.is_sound, rows)
    pieces: dict[int, list[Numbers]] = {place: [] for place in places}
    named: list[int] = []
    count = 0
    while batch := list(islice(rest, 2000)):
        named += [count + index for index in _named(batch, label)]
        count += len(batch)
        for place in places:
            pieces[place].append(_numbers([row[place] for row in batch], commas[place]))
    return {place: np.concatenate(piece) for place, piece in pieces.items()}, named


def _number(cell: str, decimal_comma: bool) -> float:
    """NaN for a cell that is no number."""
    text = cell.translate(_WITH_COMMA if decimal_comma else _WITH_POINT).strip()
    number = float(text) if _NUMBER.fullmatch(text) else nan
    return number if abs(number) < 1e100 else nan


def _numbers(cells: Cells, decimal_comma: bool) -> Numbers:
    values = {cell: _number(cell, decimal_comma) for cell in set(cells)}
    return np.array([values[cell] for cell in cells])


def _is_left_out(engine: Engine, body: Body, row: Cells, data: Data) -> bool:
    """Whether `where` drops the row. A column that comes from elsewhere is empty in it."""
    if not (condition := read_condition(data.where, "data.where")):
        return False
    cells = {fold(name): cell for name, cell in zip(body.header.names, row, strict=True)}
    names = list(dict.fromkeys(map(fold, condition.columns)))
    if not set(names) & set(cells):
        return False
    columns = tuple(Column(name, DUCKDB.literal(cells.get(name, ""))) for name in names)
    part = Part(body.source, "(SELECT 1)", columns, body.header.separator)
    alone = relation(DUCKDB, [part], [Need(name, "data.where") for name in names])
    kept, tests = condition.sql(alone, data.date.timezone if data.date else "UTC")
    unreadable = " OR ".join(tests.values()) or "FALSE"
    return not engine.rows(f"SELECT 1 FROM ({alone.sql}) WHERE COALESCE({kept}, {unreadable})")
