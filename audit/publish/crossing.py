"""The finest crossing of the attributes, with each group as a sum of its cells.

Crossing every attribute with every other would give too many cells. So only the attributes that tables tie
together are crossed, in the cliques of a junction tree. Counts that agree wherever two cliques meet are
always the margins of one whole table (Vorob'ev's theorem), so nothing is lost.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from audit.result.records import GroupName

Key = tuple[str | None, ...]
_MOST_CELLS = 20_000


class Unprovable(Exception):
    """Says why no edition can be shown to be safe."""


class Table(NamedTuple):
    """A grouping within each segment. Its groups share no row, and leave none out."""

    segmentation: tuple[str, ...]
    grouping: tuple[str, ...]

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(self.segmentation + self.grouping)

    def key(self, segment: GroupName, group: GroupName) -> Key:
        """An intersection has one missing group, for the rows that lack any of its attributes."""
        own = tuple(group[name] for name in self.grouping)
        return *(segment[name] for name in self.segmentation), *((None,) * len(own) if None in own else own)


class Crossing:
    def __init__(self, tables: Mapping[Table, Collection[Key]]) -> None:
        """`tables` has the keys of the groups that are not empty. The cells of the others are left out."""
        self._tables = tables
        self._cliques = _cliques([table.columns for table in tables])
        self._cells: dict[frozenset[str], list[tuple[int, GroupName]]] = {}
        self.size = 0
        for clique in self._cliques:
            self._cells[clique] = list(enumerate(self._cross(clique), self.size))
            self.size += len(self._cells[clique])

    def sums(self, groups: Iterable[tuple[Table, Key]]) -> sparse.csr_matrix:
        """A row for each group, with 1 for each of its cells."""
        members: dict[tuple[Table, Key], list[int]] = {}
        for table in self._tables:
            for index, cell in self._cells_of(table):
                members.setdefault((table, table.key(cell, cell)), []).append(index)
        return self._matrix([members.get(group, []) for group in groups])

    def agreement(self) -> sparse.csr_matrix:
        """Rows that come to 0 when the cliques agree on the attributes that they share."""
        sides: dict[Hashable, tuple[list[int], list[int]]] = {}
        for pair in _tree(self._cliques):
            shared = sorted(pair[0] & pair[1])
            for side, clique in enumerate(pair):
                for index, cell in self._cells[clique]:
                    sides.setdefault((pair, *map(cell.get, shared)), ([], []))[side].append(index)
        return self._matrix([a for a, _ in sides.values()]) - self._matrix([b for _, b in sides.values()])

    def remainders(self) -> sparse.csr_matrix:
        """Sums that are no group, yet may follow from groups: the women less those of each race are the
        women of unknown race."""
        members: dict[Hashable, list[int]] = {}
        for table in self._tables:
            own = table.grouping
            parts = [part for size in range(1, len(own)) for part in combinations(own, size)]
            for index, cell in self._cells_of(table):
                for part in parts:
                    if any(cell[name] is None for name in own if name not in part):
                        values = map(cell.get, table.segmentation + part)
                        members.setdefault((table, part, *values), []).append(index)
        return self._matrix(list(dict.fromkeys(map(tuple, members.values()))))

    def _cells_of(self, table: Table) -> list[tuple[int, GroupName]]:
        return next(cells for clique, cells in self._cells.items() if table.columns <= clique)

    def _cross(self, clique: frozenset[str]) -> list[GroupName]:
        cells: list[GroupName] = [{}]
        crossed: set[str] = set()
        for name in sorted(clique):
            crossed.add(name)
            levels = dict.fromkeys(self._levels(name))
            tables = [table for table in self._tables if name in table.columns and table.columns <= crossed]
            if len(cells) * len(levels) <= 50 * _MOST_CELLS:
                wider = (cell | {name: level} for cell in cells for level in levels)
                cells = [c for c in wider if all(t.key(c, c) in self._tables[t] for t in tables)]
                if len(cells) <= _MOST_CELLS:
                    continue
            raise Unprovable(
                f"crossing {', '.join(sorted(clique))} gives too many cells to prove them safe. "
                "Run the audit with fewer intersections, or merge groups."
            )
        return cells

    def _levels(self, name: str) -> Iterator[str | None]:
        for table, keys in self._tables.items():
            if name in table.columns:
                place = (table.segmentation + table.grouping).index(name)
                yield from (key[place] for key in keys)

    def _matrix(self, rows: Collection[Collection[int]]) -> sparse.csr_matrix:
        columns = np.array([index for row in rows for index in row], int)
        starts = np.cumsum([0, *map(len, rows)])
        return sparse.csr_matrix((np.ones(len(columns), int), columns, starts), (len(rows), self.size))


def _cliques(tables: list[frozenset[str]]) -> list[frozenset[str]]:
    """By elimination: each time, the column with the fewest neighbours goes, and ties those together."""
    found: list[frozenset[str]] = []
    while names := sorted(frozenset().union(*tables)):
        around = {name: frozenset().union(*(t for t in tables if name in t)) for name in names}
        name = min(names, key=lambda name: len(around[name]))
        if not any(around[name] <= clique for clique in found):
            found.append(around[name])
        tables = [table for table in tables if name not in table] + [around[name] - {name}]
    return found or [frozenset()]


def _tree(cliques: list[frozenset[str]]) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """A spanning tree with the most shared columns is a junction tree."""
    joined, waiting = cliques[:1], cliques[1:]
    while waiting:
        pair = max(((a, b) for a in joined for b in waiting), key=lambda pair: len(pair[0] & pair[1]))
        waiting.remove(pair[1])
        joined.append(pair[1])
        yield pair
