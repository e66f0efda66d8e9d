"""Counts of simulated audits, and whether they keep a promise."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from scipy.special import bdtrc

# A count misses by more than simulation error when chance would give it less often than this.
_CHANCE = 0.0005


@dataclass(frozen=True)
class Cell:
    kind: str
    column: str
    setting: str
    events: int
    audits: int
    promised: bool = True

    @property
    def share(self) -> float:
        return self.events / self.audits


@dataclass(frozen=True)
class Promise:
    title: str
    bound: float
    at_least: bool
    each_cell: bool  # or else on average, for each kind and column

    def missed(self, cells: Sequence[Cell]) -> Iterator[str]:
        promised = [cell for cell in cells if cell.promised]
        averages = [_pooled(some) for some in _by_kind_and_column(promised).values()]
        for cell in [*averages, *(promised if self.each_cell else ())]:
            bad, allowed = (
                (cell.audits - cell.events, 1 - self.bound) if self.at_least else (cell.events, self.bound)
            )
            if bad and bdtrc(bad - 1, cell.audits, allowed) < _CHANCE:
                yield f"{self.title}: {cell.kind}, {cell.column}, {cell.setting}: {cell.share:.1%}"

    def table(self, cells: Sequence[Cell]) -> str:
        """Markdown: the average, and in brackets the worst cell."""
        found, worst = _by_kind_and_column(cells), min if self.at_least else max
        columns = list(dict.fromkeys(cell.column for cell in cells))

        def entry(some: list[Cell] | None) -> str:
            return (
                f"{100 * _pooled(some).share:.1f} ({100 * worst(c.share for c in some):.1f})" if some else ""
            )

        rows = [["Figure", *columns], ["---"] * (len(columns) + 1)] + [
            [kind, *(entry(found.get((kind, column))) for column in columns)]
            for kind in dict.fromkeys(cell.kind for cell in cells)
        ]
        promise = f"at {'least' if self.at_least else 'most'} {self.bound:.0%}"
        size = f"{len(cells):,} cells of {min(cell.audits for cell in cells):,} or more audits"
        title = f"{self.title}, {promise}. Percent: average (worst) of {size}"
        return "\n".join([title, "", *(f"| {' | '.join(row)} |" for row in rows)])


def seeded(*names: object) -> np.random.Generator:
    """Each cell has its own stream, so that its figures do not depend on which others run."""
    return np.random.default_rng(crc32(repr(names).encode()))


def _by_kind_and_column(cells: Iterable[Cell]) -> dict[tuple[str, str], list[Cell]]:
    found: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        found.setdefault((cell.kind, cell.column), []).append(cell)
    return found


def _pooled(cells: Sequence[Cell]) -> Cell:
    events, audits = sum(cell.events for cell in cells), sum(cell.audits for cell in cells)
    return Cell(cells[0].kind, cells[0].column, "on average", events, audits)
