"""Rates compared within strata: Mantel-Haenszel, with the Greenland-Robins and Sato variances."""

from dataclasses import dataclass, replace

import numpy as np

from audit.config.schema import Measure
from audit.stats.estimate import critical
from audit.stats.rates import TwoRates, effective_size
from audit.tally.cells import Array
from audit.tally.sums import Counts

_FEW = 10  # with fewer hits or misses on a side, the usual variances give down to 75% coverage


@dataclass(frozen=True)
class Strata:
    """Each array is (groups, strata)."""

    hits: Array
    total: Array
    size: Array  # effective

    @classmethod
    def of(cls, hits: Counts, misses: Counts) -> "Strata":
        return cls(hits.weight, hits.weight + misses.weight, effective_size(hits, misses))

    def standardized(self, among: Array) -> Array:
        """Observed over expected hits, were each group treated like the others in its strata.

        The crude rate would pick the wrong best group just where a control matters.
        """
        shared = (self.total[among] > 0).sum(axis=0) > 1
        pooled = np.nan_to_num(self.hits[among].sum(axis=0) / self.total[among].sum(axis=0))
        observed, expected = self.hits @ shared, self.total @ (pooled * shared)
        return np.where(expected > 0, observed / expected, np.where(self.total @ shared > 0, 1, np.nan))

    def versus(self, own: Array, other: "Strata", theirs: Array, measure: Measure) -> "Pooled":
        both = (self.total[own] > 0) & (other.total[theirs] > 0)
        x1, n1, x2, n2 = (
            both * values
            for values in (self.hits[own], self.total[own], other.hits[theirs], other.total[theirs])
        )
        n = np.where(both, n1 + n2, 1)

        def total(values: Array) -> Array:
            return np.where(both, values, 0).sum(axis=1)

        weight = n1 * n2 / n
        shared = total(weight)
        spread1, spread2 = total(weight**2 / self.size[own]), total(weight**2 / other.size[theirs])
        # The formulas take sums of weights for counts. This puts them on the effective sizes.
        design = (spread1 + spread2) / shared
        first, second = total(x1 * n2 / n), total(x2 * n1 / n)
        if measure == "ratio":
            variance = total((n1 * n2 * (x1 + x2) - x1 * x2 * n) / n**2) / (first * second)
        else:
            p = total((n1**2 * x2 - n2**2 * x1 + n1 * n2 * (n2 - n1) / 2) / n**2)
            q = total((x1 * (n2 - x2) + x2 * (n1 - x1)) / (2 * n))
            variance = ((first - second) / shared * p + q) / shared**2
        p1, p2 = np.minimum(first / shared, 1), np.minimum(second / shared, 1)
        return Pooled(TwoRates(p1, shared**2 / spread1, p2, shared**2 / spread2, measure), variance * design)


@dataclass(frozen=True)
class Pooled:
    """Each side's rate, averaged over the strata with Mantel-Haenszel's weights, on its effective size."""

    rates: TwoRates
    variance: Array  # of the difference, or of the ratio's logarithm

    @property
    def value(self) -> Array:
        return self.rates.value

    @property
    def _sparse(self) -> Array:
        r = self.rates
        fewest = np.minimum(r.n1 * np.minimum(r.p1, 1 - r.p1), r.n2 * np.minimum(r.p2, 1 - r.p2))
        return ~((fewest.round(6) >= _FEW) & (self.variance > 0))

    def interval(self, confidence: float) -> tuple[Array, Array]:
        """Sparse tables, zero cells among them, get the score interval of the two averaged rates."""
        margin = critical(confidence) * np.sqrt(self.variance) * np.array([[-1], [1]])
        ratio = self.rates.measure == "ratio"
        usual = self.value * np.exp(margin) if ratio else np.clip(self.value + margin, -1, 1)
        low, high = np.where(self._sparse, self.rates.interval(confidence), usual)
        return low, high

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        r, ratio = self.rates, self.rates.measure == "ratio"
        if not cautious:
            gap = np.log(self.value) - np.log(limit) if ratio else self.value - limit
            return np.where(self._sparse, r.z(limit, side, False), side * gap / np.sqrt(self.variance))
        # The score test allows for skew. Its sizes are scaled by what stratifying does to the variance.
        unstratified = sum(p * (1 - p) / n / (p**2 if ratio else 1) for p, n in ((r.p1, r.n1), (r.p2, r.n2)))
        gain = np.where(self._sparse, 1, unstratified / self.variance)
        return replace(r, n1=r.n1 * gain, n2=r.n2 * gain).z(limit, side, True)
