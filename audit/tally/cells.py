"""The grouped query, and its result as columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.common.arrays import Indices, Mask, runs
from audit.common.errors import AuditError
from audit.source.table import Engine
from audit.tally import limits

Column = NDArray[Any]  # of text or of numbers
Keys = tuple[str, ...]
_SETS_AT_ONCE = 32  # each has a hash table of its own, which cannot spill to disk
_TOO_MANY = "which is too many groups. Is an identifier, or a number without `bins`, among the columns?"


@dataclass(frozen=True)
class Cells:
    """One entry per cell. Text is an array of objects, and a number that is NULL is NaN."""

    columns: dict[str, Column]

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, index: Indices | Mask | slice) -> "Cells":
        return Cells({name: values[index] for name, values in self.columns.items()})

    def plus(self, **columns: Column) -> "Cells":
        return Cells(self.columns | columns)

    @staticmethod
    def together(parts: Sequence["Cells"]) -> "Cells":
        """A key that some part lacks is None there."""
        names = dict.fromkeys(name for part in parts for name in part.columns)
        filled = [
            {name: np.full(len(part), None) for name in names if name not in part} | part.columns
            for part in parts
        ]
        return Cells({name: np.concatenate([part[name] for part in filled]) for name in names})

    def recode(self, name: str, code: Callable[[str], int]) -> Indices:
        """Each text of a column as its code. Cells that lack the column get -1."""
        if name not in self:
            return np.full(len(self), -1)
        codes = {text: -1 if text is None else code(text) for text in set(self[name])}
        return np.fromiter(map(codes.__getitem__, self[name]), np.int64, len(self))

    def spellings(self, name: str, among: Mask | slice = slice(None)) -> dict[str, float]:
        """Each text of a column with its rows."""
        rows: dict[str, float] = {}
        for text, n in zip(self[name][among], self["n"][among].tolist(), strict=True) if name in self else ():
            rows[text] = rows.get(text, 0) + n
        return rows


def widest(sets: Sequence[Keys]) -> list[Keys]:
    """The sets that no other holds. The rest are sums over these, and need no query of their own."""
    unique = list({frozenset(keys): keys for keys in sets}.values())
    every = list(map(frozenset, unique))
    return [keys for keys, own in zip(unique, every, strict=True) if not any(own < other for other in every)]


def set_holding(sets: Sequence[Keys], keys: Sequence[str]) -> int:
    return next(index for index, other in enumerate(sets) if set(keys) <= set(other))


def grouped(
    engine: Engine,
    rows: str,
    sets: Sequence[Keys],
    common: Keys,
    numbers: Mapping[str, str],
    texts: Mapping[str, str] | None = None,
    number_keys: Keys = (),
) -> Cells:
    """Aggregates `rows` by each set of text keys. `common` and `number_keys` are keys of every set."""
    if len(sets) > _SETS_AT_ONCE:
        batches = runs(len(sets), _SETS_AT_ONCE)
        parts = [grouped(engine, rows, sets[run], common, numbers, texts, number_keys) for run in batches]
        return Cells.together(
            [c.plus(set=c["set"] + run.start) for c, run in zip(parts, batches, strict=True)]
        )
    texts = texts or {}
    varying = list(dict.fromkeys(key for keys in sets for key in keys))
    lists = [", ".join((*keys, *common, *number_keys)) for keys in sets]
    if len(sets) == 1:
        which, by = "0", f"GROUP BY {lists[0]}" if lists[0] else ""
    else:
        tests = (" AND ".join(f"GROUPING({key}) = 0" for key in keys) for keys in sets)
        which = f"CASE {' '.join(f'WHEN {test} THEN {index}' for index, test in enumerate(tests))} END"
        by = f"GROUP BY GROUPING SETS ({', '.join(f'({keys})' for keys in lists)})"
    text_names, number_names = [*varying, *common, *texts], ["set", *number_keys, *numbers]
    chosen = [*varying, *common, *texts.values(), which, *number_keys, *numbers.values()]
    sql = f"SELECT {', '.join(chosen)} FROM ({rows}) parsed {by} LIMIT {limits.CELLS + 1}"

    pieces: list[list[Column]] = [
        [np.empty(0, object if name in text_names else float)] for name in text_names + number_names
    ]
    seen: list[dict[Any, Any]] = [{} for _ in text_names]
    size = 0
    for batch in engine.batches(sql):
        size += len(batch)
        for index, values in enumerate(zip(*batch, strict=True)):
            if index < len(seen):  # one object per distinct text, however many cells hold it
                pieces[index].append(np.array(list(map(seen[index].setdefault, values, values)), object))
            else:
                pieces[index].append(np.array(values, float))
        if any(len(values) > limits.SPELLINGS for values in seen):
            raise AuditError(
                f"A column has more than {limits.SPELLINGS:,} distinct values, {_TOO_MANY} "
                f"The limit is {limits.GROUPS_PER_ATTRIBUTE:,} groups per attribute."
            )
        if size > limits.CELLS:
            raise AuditError(
                f"The tally has more than {limits.CELLS:,} cells, {_TOO_MANY} The limit is {limits.GROUPS:,} "
                "groups in all."
            )
    return Cells(
        {name: np.concatenate(piece) for name, piece in zip(text_names + number_names, pieces, strict=True)}
    )
