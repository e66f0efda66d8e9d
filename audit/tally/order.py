"""An amount's values in order. The engine sorts them, and only those near the ranks asked for leave it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats
from audit.source.table import Engine


class Run(NamedTuple):
    """Neighbours in one entry's order. Ranks start at 1, and a value holds those up to its `last`."""

    values: Floats
    last: Floats

    def at(self, ranks: Floats) -> Floats:
        return self.values[np.searchsorted(self.last, ranks)]


def runs_of(
    engine: Engine, rows: str, is_counted: bool, spans: Sequence[tuple[Floats, Floats]]
) -> dict[int, Run]:
    """`rows` has `entry`, `amount` and `n`. Each span has a first and a last rank for every entry."""
    order = "PARTITION BY entry ORDER BY amount"
    last = f"SUM(n) OVER ({order} ROWS UNBOUNDED PRECEDING)" if is_counted else f"ROW_NUMBER() OVER ({order})"
    ranked = f"SELECT entry, amount, n, {last} AS place FROM ({rows}) amounts"

    def of_entry(ranks: Floats) -> str:
        return engine.dialect.look_up(ranks.tolist(), "entry")

    is_near = " OR ".join(
        f"(place >= {of_entry(low)} AND place - n < {of_entry(high)})" for low, high in spans
    )
    sql = f"SELECT entry, amount, MAX(place) FROM ({ranked}) ranked WHERE {is_near} GROUP BY entry, amount"
    found = np.array(engine.rows(sql), float).reshape(-1, 3)
    found = found[np.lexsort([found[:, 1], found[:, 0]])]
    entries, starts = np.unique(found[:, 0], return_index=True)
    return {
        int(entry): Run(*part[:, 1:].T)
        for entry, part in zip(entries, np.split(found, starts[1:]), strict=False)
    }


def beside_edges(engine: Engine, rows: str, edges: Floats, entries: int) -> Floats:
    """`edges` is (slices, edges). Gives (2, entries, edges): each entry's rows below an edge, and on it."""
    at_edge = [engine.dialect.look_up(edge.tolist(), "slice") for edge in edges.T]
    sums = [f"SUM(CASE WHEN amount {sign} {edge} THEN n ELSE 0 END)" for sign in "<=" for edge in at_edge]
    found = np.zeros((entries, len(sums)))
    for entry, *counts in engine.rows(
        f"SELECT entry, {', '.join(sums)} FROM ({rows}) amounts GROUP BY entry"
    ):
        found[entry] = counts
    return np.moveaxis(found.reshape(entries, 2, -1), 1, 0)
