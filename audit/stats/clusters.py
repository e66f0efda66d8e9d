"""Rates and means of clustered rows, from the delete-one-cluster jackknife.

A rate gets the effective size of Korn and Graubard (1998), and then the formulas for independent rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from audit.common.arrays import Floats, Indices
from audit.stats.estimate import PerEntry, critical
from audit.stats.means import FEWEST_CONSTANT, Means, TwoMeans
from audit.stats.rates import Rates, TwoRates
from audit.tally.aggregates import ClusterSums

_UNSTEADY = 2  # the jackknife and the effective number of clusters already err on the safe side


@dataclass(frozen=True)
class Jackknife(PerEntry):
    sums: ClusterSums
    entry: Indices

    @property
    def variance(self) -> Floats:
        return self.sums.variance[self.entry]

    @property
    def clusters(self) -> Floats:
        """One cluster has no interval."""
        clusters = self.sums.clusters[self.entry]
        return np.where(clusters > 1 + 1e-9, clusters, np.nan)

    def covariance(self, other: "Jackknife", measure: str) -> Floats:
        if measure == "change":
            return self.sums.with_champion[self.entry]
        known = self.sums.covariance if other.sums is self.sums else {}
        pairs = zip(
            np.minimum(self.entry, other.entry).tolist(),
            np.maximum(self.entry, other.entry).tolist(),
            strict=True,
        )
        return np.array([known.get(pair, 0.0) for pair in pairs])

    def effective_n(self, per_row: Floats, variance: Floats, most: Floats, confidence: float) -> Floats:
        """The independent rows that would give the same variance. `per_row` is that of one row."""
        # A rare outcome's variance rests on the few clusters that have it. This is about their number.
        holding = per_row**2 / variance
        df = np.minimum(self.clusters - 1, np.fmax(holding, 1))
        few = (critical(confidence) / stdtrit(df, (1 + confidence) / 2)) ** 2
        size = np.where(variance > 1e-24, per_row / variance * few, 0)
        return np.minimum(np.maximum(np.nan_to_num(size), self.clusters), most)


@dataclass(frozen=True, kw_only=True)
class ClusteredRates(Rates):
    most: Floats  # the effective size, were the rows independent
    jackknife: Jackknife

    @classmethod
    def of_rates(cls, rates: Rates, jackknife: Jackknife, confidence: float) -> "ClusteredRates":
        size = jackknife.effective_n(
            rates.rate * (1 - rates.rate), jackknife.variance, rates.effective_n, confidence
        )
        return cls(rates.rate, size, most=rates.effective_n, jackknife=jackknife)

    def contrast(self, other: Rates, measure: str) -> TwoRates:
        """Clusters that the two share move them together, and so their gap less."""
        assert isinstance(other, ClusteredRates)
        scale = self.rate / other.rate if measure == "ratio" else 1.0
        independent = self.jackknife.variance + scale**2 * other.jackknife.variance
        left = independent - 2 * scale * self.jackknife.covariance(other.jackknife, measure)
        gain = np.where(left > 1e-9 * independent, independent / left, 1)
        first, second = (
            np.minimum(side.effective_n * np.nan_to_num(gain, nan=1), side.most) for side in (self, other)
        )
        return TwoRates(self.rate, first, other.rate, second, measure)


@dataclass(frozen=True, kw_only=True)
class ClusteredMeans(Means):
    jackknife: Jackknife

    @classmethod
    def of_values(cls, value: Floats, jackknife: Jackknife, bounds: tuple[float, float]) -> "ClusteredMeans":
        variance, clusters = jackknife.variance, jackknife.clusters
        steady = (variance > (1e-13 * value) ** 2) | (clusters >= FEWEST_CONSTANT)
        error = np.sqrt(np.where(steady & ~np.isnan(clusters), variance, np.nan))
        return cls(value, error, clusters - 1, bounds=bounds, unsteady=_UNSTEADY, jackknife=jackknife)

    def contrast(self, other: Means, measure: str) -> TwoMeans:
        assert isinstance(other, ClusteredMeans)
        spread = np.sqrt(self.jackknife.variance * other.jackknife.variance)
        correlation = np.nan_to_num(
            self.jackknife.covariance(other.jackknife, measure) / spread, posinf=0, neginf=0
        )
        return TwoMeans(self.unlogged(), other.unlogged(), measure, np.clip(correlation, -1, 1))
