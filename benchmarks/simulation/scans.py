"""How often the scan reports a subgroup where every subgroup has the same error rate."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from audit.stats.scan import scan
from audit.tally.cells import Array
from audit.tally.sums import Counts, Grouping, Key, Sums, Tally
from benchmarks.simulation.populations import config_for
from benchmarks.simulation.promises import Cell, seeded

_COLUMNS = {"a": 2, "b": 3, "c": 4}  # the number of values of each


def false_alarms(rate: float, rows: int, audits: int) -> Iterator[Cell]:
    config = config_for(scan={"columns": list(_COLUMNS), "metric": "error_rate"})
    rng = seeded("scan", rate, rows)
    chance = np.array([[1 - rate, rate], [0, 0], [0, 0]])
    for values in reversed(_COLUMNS.values()):  # uneven, so that some subgroups are tiny
        chance = np.multiply.outer(np.arange(1, values + 1) ** 2, chance)
    tables = rng.multinomial(rows, chance.ravel() / chance.sum(), audits).reshape(-1, *chance.shape)
    events = sum(bool(scan(config, _tally(table.astype(float)), None)) for table in tables)
    yield Cell("scan", "depth 2", f"rate {rate}, {rows} rows", events, audits)


def _tally(table: Array) -> Tally:
    def grouping(columns: tuple[str, ...]) -> Grouping:
        others = tuple(axis for axis, name in enumerate(_COLUMNS) if name not in columns)
        counts = table.sum(axis=others).reshape(-1, 3, 2)
        keys: list[Key] = list(product(*(map(str, range(_COLUMNS[name])) for name in columns)))
        return Grouping(columns, keys, keys, Sums(Counts(counts, counts, counts)))

    scanned = {columns: grouping(columns) for depth in (1, 2) for columns in combinations(_COLUMNS, depth)}
    return Tally({(): grouping(())}, {}, scanned, {}, (), {}, {}, [], [], None, None, "synthetic", [], [])
