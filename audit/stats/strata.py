"""Rates compared within strata: Mantel-Haenszel, with the Greenland-Robins and Sato variances."""

from dataclasses import dataclass

import numpy as np

from audit.config.schema import Measure
from audit.stats.means import Means
from audit.stats.rates import effective_size
from audit.tally.cells import Array
from audit.tally.sums import Counts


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

    def versus(self, own: Array, other: "Strata", theirs: Array, measure: Measure) -> Means:
        both = (self.total[own] > 0) & (other.total[theirs] > 0)
        x1, n1, x2, n2 = (
            both * values
            for values in (self.hits[own], self.total[own], other.hits[theirs], other.total[theirs])
        )
        n = np.where(both, n1 + n2, 1)

        def total(values: Array) -> Array:
            return np.where(both, values, 0).sum(axis=1)

        weight = n1 * n2 / n
        # The formulas take sums of weights for counts. This puts them on the effective sizes.
        design = total(weight**2 * (1 / self.size[own] + 1 / other.size[theirs])) / total(weight)
        # What half a case adds to the group's side, in its most heavily weighted stratum.
        half = np.where(both, 0.5 * weight / self.size[own], 0).max(axis=1)
        first, second = total(x1 * n2 / n), total(x2 * n1 / n)
        if measure == "ratio":
            value, slack = np.where(both.any(axis=1), first / second, np.nan), half / first
            variance = total((n1 * n2 * (x1 + x2) - x1 * x2 * n) / n**2) / (first * second)
        else:
            value, slack = (first - second) / total(weight), half / total(weight)
            p = total((n1**2 * x2 - n2**2 * x1 + n1 * n2 * (n2 - n1) / 2) / n**2)
            q = total((x1 * (n2 - x2) + x2 * (n1 - x1)) / (2 * n))
            variance = (value * p + q) / total(weight) ** 2
        error = np.sqrt(np.where(np.isfinite(variance) & (variance > 0), variance * design, np.nan))
        bounds = (0, np.inf) if measure == "ratio" else (-1, 1)
        return Means(value, error, np.full(len(value), np.inf), measure == "ratio", bounds, slack)
