"""How much of a gap the groups' mix over some columns accounts for, shared out as by Shapley (1953)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import factorial
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats, Indices, dense_ranks
from audit.stats.strata import MeanStrata, Strata


class Parts(NamedTuple):
    """Each figure comes with its standard error by the delete-one-row jackknife."""

    gap: float
    remaining: float
    mix: tuple[float, float]
    parts: list[tuple[float, float]]
    not_comparable: float


@dataclass(frozen=True)
class Crossing:
    """A group and its reference within every combination of some columns. The first `base` always count."""

    strata: Strata  # (2, strata)
    codes: Indices  # (strata, columns)
    base: int

    def merged(self, columns: Sequence[int]) -> Indices:
        """For each stratum, the one that it falls in when only those columns are told apart."""
        return dense_ranks(self.codes[:, [*range(self.base), *columns]])

    def _sums(self, stratum: Indices, kept: Floats | float = 1.0) -> Floats:
        """(4, merged strata): each side's weight, then each side's sum."""
        return np.array(
            [np.bincount(stratum, side * kept) for side in (*self.strata.total, *self.strata.sum)]
        )

    def gap(self, columns: Sequence[int], kept: Floats | float = 1.0) -> float:
        top, bottom = _terms(self._sums(self.merged(columns), kept))
        return float(top.sum() / bottom.sum())

    def shared(self, columns: Sequence[int]) -> Floats:
        """1 for each stratum whose rows have someone alike on the other side."""
        stratum = self.merged(columns)
        return (self._sums(stratum)[:2].min(axis=0) > 0)[stratum].astype(float)

    def unmatched(self, columns: Sequence[int]) -> Floats:
        """Each side's share of cases with nobody alike, of those that the base alone would compare."""
        return 1 - self.strata.cases @ self.shared(columns) / (self.strata.cases @ self.shared(()))

    def leaning(self, column: int) -> tuple[int, list[float]]:
        """The code of the column's value that does most to the gap. With it: each side's share that has the
        value, and the figure of both sides with it and without it."""
        codes, level = np.unique(self.codes[:, column], return_inverse=True)
        own, other, own_sum, other_sum = self._sums(level)
        weight, total = own + other, own_sum + other_sum
        shares = own / own.sum(), other / other.sum()
        within, without = total / weight, (total.sum() - total) / (weight.sum() - weight)
        pull = np.nan_to_num((shares[0] - shares[1]) * (within - total.sum() / weight.sum()))
        # Of two values, each does as much as the other. The one that the group has more of reads better.
        at = int(np.argmax(np.where(shares[0] > shares[1], pull * np.sign(pull.sum()), -np.inf)))
        return int(codes[at]), [float(part[at]) for part in (*shares, within, without)]

    def decompose(self, columns: Sequence[int]) -> Parts:
        rows, k = self._typical_rows(), len(columns)
        # Each figure is followed by what it would be without each kind of row.
        parts = np.zeros((k, 1 + len(rows.number)))
        for size in range(k + 1):
            for chosen in combinations(range(k), size):
                gaps = self._without_each([columns[place] for place in chosen], rows)
                for place in range(k):
                    others = size - (place in chosen)
                    weight = factorial(others) * factorial(k - others - 1) / factorial(k)
                    parts[place] += -weight * gaps if place in chosen else weight * gaps

        def with_error(figures: Floats) -> tuple[float, float]:
            n, moved = rows.number.sum(), figures[1:] - rows.number @ figures[1:] / rows.number.sum()
            return float(figures[0]), float(np.sqrt((n - 1) / n * (rows.number @ moved**2)))

        gap = self.gap(())
        not_comparable = gap - self.gap((), self.shared(columns))
        return Parts(
            gap,
            self.gap(columns),
            with_error(parts.sum(axis=0)),
            list(map(with_error, parts)),
            not_comparable,
        )

    def _typical_rows(self) -> "_Rows":
        """Two kinds of row per side and stratum, which have the mean and the spread of the real ones."""
        strata = self.strata
        side, stratum = np.nonzero(strata.total > 0)
        mean, size = strata.mean[side, stratum], strata.effective_n[side, stratum]
        if isinstance(strata, MeanStrata):
            deviation = np.sqrt(np.nan_to_num(strata.variance[side, stratum]) * (size - 1))
            values, shares = np.append(mean + deviation, mean - deviation), np.full(2 * len(mean), 0.5)
        else:
            values, shares = np.repeat([1.0, 0.0], len(mean)), np.append(mean, 1 - mean)
        weight = np.tile(strata.total[side, stratum] / size, 2)
        return _Rows(np.tile(side, 2), np.tile(stratum, 2), weight, values, shares * np.tile(size, 2))

    def _without_each(self, columns: Sequence[int], rows: "_Rows") -> Floats:
        stratum = self.merged(columns)
        sums, own, each = self._sums(stratum), stratum[rows.stratum], np.arange(len(rows.number))
        fewer = sums[:, own]
        fewer[rows.side, each] -= rows.weight
        fewer[rows.side + 2, each] -= rows.weight * rows.value
        fewer[:2][fewer[:2] < 1e-9 * sums[:2, own]] = 0
        (top, bottom), (new_top, new_bottom) = _terms(sums), _terms(fewer)
        moved = (top.sum() - top[own] + new_top) / (bottom.sum() - bottom[own] + new_bottom)
        return np.append(top.sum() / bottom.sum(), moved)


class _Rows(NamedTuple):
    side: Indices
    stratum: Indices
    weight: Floats
    value: Floats
    number: Floats  # of such rows


def _terms(sums: Floats) -> tuple[Floats, Floats]:
    """Each stratum's weighted gap, and its weight."""
    n1, n2, x1, x2 = sums
    both = (n1 > 0) & (n2 > 0)
    return np.where(both, (x1 * n2 - x2 * n1) / (n1 + n2), 0), np.where(both, n1 * n2 / (n1 + n2), 0)


def proxy_strength(members: Floats, rows: Floats) -> Floats:
    """The adjusted R² of each group's membership on a column. Arrays are (groups, levels)."""
    n, m, levels = rows.sum(axis=1), members.sum(axis=1), (rows > 0).sum(axis=1)
    within = np.nan_to_num(members * (rows - members) / rows).sum(axis=1) / (n - levels)
    return np.where(n > levels, np.maximum(1 - within / (m * (n - m) / n / (n - 1)), 0), np.nan)
