"""Two decisions on the same rows: Tango (1998) for the change in a rate, Nam and Blackwelder (2002) for
its factor, and Student's t on each row's change for a mean."""

from dataclasses import dataclass, replace

import numpy as np

from audit.catalog.metrics import Rate
from audit.common.arrays import Floats
from audit.stats.clusters import ClusteredRates
from audit.stats.estimate import Interval, Limit, PerEntry, invert
from audit.stats.means import Means, variance_of_mean
from audit.stats.rates import LOG_RANGE
from audit.stats.tails import skew_of_mean
from audit.tally.aggregates import Counts, VariableSums, hits_and_misses


def keeps_its_cases(rate: Rate) -> bool:
    """Whether the denominator is the same under any decision, as recall's is and precision's is not."""
    hits, misses = hits_and_misses(rate)
    return all(cell ^ 1 in hits + misses for cell in hits + misses)  # cell ^ 1 has the other prediction


@dataclass(frozen=True)
class PairedRates(PerEntry):
    """The shares of the cases that are hits under both decisions, or under one alone."""

    both: Floats
    old_only: Floats
    new_only: Floats
    effective_n: Floats

    @classmethod
    def of(cls, table: Counts, rate: Rate) -> "PairedRates":
        """`table` is (entries, the new decision's cell, the old one's)."""
        hits, misses = hits_and_misses(rate)
        kinds = ((hits, hits), (misses, hits), (hits, misses), (misses, misses))
        parts = table.map(lambda v: np.array([v[:, new][:, :, old].sum(axis=(1, 2)) for new, old in kinds]))
        total = parts.weight.sum(axis=0)
        shares = parts.weight / total
        squares = (np.array([[0], [-1], [1], [0]]) - (shares[2] - shares[1])) ** 2
        linearized = (shares * squares).sum(axis=0) * total**2 / (parts.squared * squares).sum(axis=0)
        return cls(shares[0], shares[1], shares[2], np.fmin(total**2 / parts.squared.sum(axis=0), linearized))

    def clustered(self, new: ClusteredRates, old: ClusteredRates, confidence: float) -> "PairedRates":
        own = new.jackknife
        variance = own.variance + old.jackknife.variance - 2 * own.covariance(old.jackknife, "change")
        per_row = self.old_only + self.new_only - self.value**2
        variance = np.where(variance > 1e-9 * own.variance, variance, 0)
        return replace(self, effective_n=own.effective_n(per_row, variance, self.effective_n, confidence))

    @property
    def value(self) -> Floats:
        return self.new_only - self.old_only

    def interval(self, confidence: float) -> Interval:
        ends = invert(lambda change: self._score(change, 0), 1.0, len(self.both), confidence)
        low, high = np.where(np.isnan(self.value + self.effective_n), np.nan, ends)
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        return side * self._score(limit, side * 0.5 / self.effective_n if conservative else 0)

    def _score(self, change: Limit, toward: Limit) -> Floats:
        lost, gained = self.old_only, self.new_only
        b = (2 + lost - gained) * change - (lost + gained)
        q = (np.sqrt(np.maximum(b**2 + 8 * lost * change * (1 - change), 0)) - b) / 4
        gap, variance = self.value - change - toward, np.maximum(2 * q + change * (1 - change), 0)
        return np.where(gap == 0, 0 * self.effective_n, gap / np.sqrt(variance / self.effective_n))

    def log_factor(self, confidence: float) -> tuple[Floats, Interval]:
        """The logarithm of the new rate over the old, with its interval. NaN where either is zero."""
        ratio = PairedRatio(self)
        value = np.log(ratio.value)
        low, high = np.where(np.isfinite(value), np.log(ratio.interval(confidence)), np.nan)
        return value, (low, high)


@dataclass(frozen=True)
class PairedRatio:
    """The new rate over the old."""

    rates: PairedRates

    @property
    def _old_and_new(self) -> tuple[Floats, Floats]:
        return self.rates.both + self.rates.old_only, self.rates.both + self.rates.new_only

    @property
    def value(self) -> Floats:
        old, new = self._old_and_new
        return new / old

    def interval(self, confidence: float) -> Interval:
        old, new = self._old_and_new
        ends = invert(lambda point: self._score(np.exp(point), 0), LOG_RANGE / 2, len(old), confidence)
        low, high = np.where(np.isnan(self.value), np.nan, np.exp(ends))
        return low * (new > 0), high / (old > 0)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        score = self._score(limit, side * 0.5 / self.rates.effective_n if conservative else 0)
        return np.where(np.isnan(self.value), np.nan, side * score)

    def _score(self, factor: Limit, toward: Limit) -> Floats:
        (old, new), lost = self._old_and_new, self.rates.old_only
        either = old + self.rates.new_only
        b = old * factor**2 - (either + lost)
        root = np.sqrt(np.maximum(b**2 - 4 * (1 - factor**2) * lost * either, 0))
        # The same as (root − b)/2, which loses its digits where b is large.
        half = np.where(b > 0, 2 * (factor**2 - 1) * lost * either / (root + b), (root - b) / 2)
        variance = np.maximum(half + either * (factor - 1), 0)
        return np.nan_to_num((new - toward - factor * old) / np.sqrt(variance / self.rates.effective_n))


def paired_means(sums: VariableSums, root: bool) -> Means:
    """The first term's mean less the second's or, with `root`, the same of their square roots."""
    means = np.where(sums.plain.weight[:, None] > 0, sums.plain.mean, np.nan)
    values = np.sqrt(means) if root else means
    slopes = np.nan_to_num(0.5 / values, posinf=0) if root else np.ones_like(values)
    variance = variance_of_mean(sums, slopes * [1, -1])
    return Means(values[:, 0] - values[:, 1], np.sqrt(variance), sums.effective_n - 1).skewed(
        skew_of_mean(sums)
    )
