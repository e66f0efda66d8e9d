"""Rates and means compared within strata, on the weights of Mantel and Haenszel (1959).

A ratio of rates has the variance of Greenland and Robins (1985), and a difference that of Sato (1989).
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from scipy.special import chdtrc

from audit.common.arrays import Floats, Mask
from audit.stats.estimate import ENDS, Estimate, Interval, Limit, PerEntry, critical
from audit.stats.means import FEWEST_CONSTANT, Means, TwoMeans, first_term, linearized_variance
from audit.stats.rates import Rates, TwoRates, effective_size
from audit.stats.tails import cumulants_of_mean, stretch_for
from audit.tally.aggregates import Counts, VariableSums

_FEW = 10  # with fewer hits or misses on a side, the usual variances give down to 75% coverage


@dataclass(frozen=True)
class Strata(PerEntry):
    """Arrays are (entries, strata)."""

    total: Floats  # the weight of the cases
    sum: Floats  # of their weighted values, which for a rate are its hits
    effective_n: Floats
    cases: Floats  # a head count

    @property
    def mean(self) -> Floats:
        return self.sum / self.total

    def only(self, columns: slice, mask: Mask) -> Self:
        """A run of the strata, of which those outside the mask are left empty."""
        parts: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        own = replace(self, **{name: v[:, columns] for name, v in parts.items() if np.ndim(v) == 2})
        return replace(own, total=own.total * mask, sum=own.sum * mask)

    def weights(self, other: "Strata") -> Floats:
        return np.nan_to_num(self.total * other.total / (self.total + other.total))

    def averaged(self, weights: Floats) -> tuple[Floats, Floats]:
        """The mean over the strata under some weights, and its effective size."""
        whole = weights.sum(axis=1)
        return _sum(weights * self.mean, weights) / whole, whole**2 / _sum(
            weights**2 / self.effective_n, weights
        )

    def contrast(self, other: Any, measure: str) -> Estimate:
        raise NotImplementedError

    def pooled(self) -> Estimate:
        """The plain figure of all the strata together."""
        raise NotImplementedError

    def homogeneity_p(self, other: Any) -> Floats:
        """Low where the gap differs among the strata."""
        raise NotImplementedError

    def steadied(self, mean: Floats, size: Floats, log: bool) -> tuple[Floats, Floats]:
        """Means of parts of the entries, or their logarithms, with variances that hold in small parts."""
        raise NotImplementedError


@dataclass(frozen=True)
class RateStrata(Strata):
    hits: Floats  # a head count

    @classmethod
    def of(cls, hits: Counts, misses: Counts) -> "RateStrata":
        both = hits + misses
        size = both.rows if both.are_heads else effective_size(hits, misses)
        return cls(both.weight, hits.weight, size, both.rows, hits.rows)

    def pooled(self) -> Rates:
        rate, size = self.averaged(self.total)
        return Rates(np.minimum(rate, 1), size)

    def contrast(self, other: "RateStrata", measure: str) -> "MantelHaenszel":
        weight = self.weights(other)
        x1, n1, x2, n2 = self.sum, self.total, other.sum, other.total
        n, shared = n1 + n2, weight.sum(axis=1)
        spread1, spread2 = (_sum(weight**2 / side.effective_n, weight) for side in (self, other))
        # The formulas take sums of weights for counts. This puts them on the effective sizes.
        design = (spread1 + spread2) / shared
        first, second = _sum(x1 * n2 / n, weight), _sum(x2 * n1 / n, weight)
        if measure == "ratio":
            variance = _sum((n1 * n2 * (x1 + x2) - x1 * x2 * n) / n**2, weight) / (first * second)
        else:
            p = _sum((n1**2 * x2 - n2**2 * x1 + n1 * n2 * (n2 - n1) / 2) / n**2, weight)
            q = _sum((x1 * (n2 - x2) + x2 * (n1 - x1)) / (2 * n), weight)
            variance = ((first - second) / shared * p + q) / shared**2
        p1, p2 = np.minimum(first / shared, 1), np.minimum(second / shared, 1)
        return MantelHaenszel(
            TwoRates(p1, shared**2 / spread1, p2, shared**2 / spread2, measure), variance * design
        )

    def cochran_z(self, other: "RateStrata") -> Floats:
        """The Cochran-Mantel-Haenszel test, signed and without continuity correction."""
        weight, n1, n2 = self.weights(other), self.effective_n, other.effective_n
        n, hits = n1 + n2, self.mean * n1 + other.mean * n2
        variance = n1 * n2 * hits * (n - hits) / (n**2 * (n - 1))
        return _sum(self.mean * n1 - n1 * hits / n, weight) / np.sqrt(_sum(variance, weight))

    def homogeneity_p(self, other: "RateStrata") -> Floats:
        """Breslow and Day (1980)."""
        n1, n2 = self.effective_n, other.effective_n
        x1, x2 = self.mean * n1, other.mean * n2
        n, hits = n1 + n2, x1 + x2
        telling = (self.weights(other) > 0) & (hits > 0) & (hits < n)
        odds = (_sum(x1 * (n2 - x2) / n, telling) / _sum(x2 * (n1 - x1) / n, telling))[:, None]
        b = n2 - hits + odds * (n1 + hits)
        fitted = 2 * odds * n1 * hits / (b + np.sqrt(b**2 + 4 * (1 - odds) * odds * n1 * hits))
        precision = 1 / fitted + 1 / (n1 - fitted) + 1 / (hits - fitted) + 1 / (n2 - hits + fitted)
        return _chi_squared_p((x1 - fitted) ** 2 * precision, telling)

    def steadied(self, mean: Floats, size: Floats, log: bool) -> tuple[Floats, Floats]:
        hits = mean * size + 0.5
        if log:
            # At a rate of 1 the usual variance is zero, which would give that part all the weight.
            return np.log(hits / (size + 0.5)), np.maximum(size + 0.5 - hits, 0.5) / (hits * (size + 0.5))
        return mean, hits * (size + 1 - hits) / (size + 1) ** 2 / size


@dataclass(frozen=True)
class MantelHaenszel:
    """Each side's rate, averaged over the strata, on its effective size."""

    rates: TwoRates
    variance: Floats  # of the difference, or of the ratio's logarithm

    @property
    def value(self) -> Floats:
        return self.rates.value

    @property
    def _sparse(self) -> Mask:
        r = self.rates
        fewest = np.minimum(r.n1 * np.minimum(r.p1, 1 - r.p1), r.n2 * np.minimum(r.p2, 1 - r.p2))
        return ~((fewest.round(6) >= _FEW) & (self.variance > 0))

    def interval(self, confidence: float) -> Interval:
        """Sparse tables, zero cells among them, get the score interval of the two averaged rates."""
        margin = critical(confidence) * np.sqrt(self.variance) * ENDS
        usual = (
            self.value * np.exp(margin)
            if self.rates.measure == "ratio"
            else np.clip(self.value + margin, -1, 1)
        )
        low, high = (
            np.where(self._sparse, self.rates.interval(confidence), usual) if self._sparse.any() else usual
        )
        return low, high

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        r, ratio = self.rates, self.rates.measure == "ratio"
        if not conservative:
            gap = np.log(self.value) - np.log(limit) if ratio else self.value - limit
            return np.where(self._sparse, r.z(limit, side, False), side * gap / np.sqrt(self.variance))
        # The score test allows for skew. Its sizes are scaled by what stratifying does to the variance.
        unstratified = sum(p * (1 - p) / n / (p**2 if ratio else 1) for p, n in ((r.p1, r.n1), (r.p2, r.n2)))
        gain = np.where(self._sparse, 1, unstratified / self.variance)
        return replace(r, n1=r.n1 * gain, n2=r.n2 * gain).z(limit, side, True)


@dataclass(frozen=True)
class MeanStrata(Strata):
    variance: Floats  # of each stratum's mean. NaN where it has one row
    spread: Floats  # per entry: the variance of its rows within their strata, and its degrees of freedom
    df: Floats
    second: Floats  # cumulants of each stratum's mean, for the skew of their average
    third: Floats
    bounds: tuple[float, float]

    @classmethod
    def of(cls, sums: VariableSums, bounds: tuple[float, float]) -> "MeanStrata":
        total, size, variance = (
            sums.plain.weight,
            sums.effective_n,
            linearized_variance(sums, first_term(sums)),
        )
        df = _sum(size - 1, ~np.isnan(variance))
        spread = _sum(variance * size * (size - 1), ~np.isnan(variance)) / df
        summed, (second, third) = total * sums.plain.mean[..., 0], cumulants_of_mean(sums)
        return cls(total, summed, size, sums.rows, variance, spread, df, second, third, bounds)

    def pooled(self) -> Means:
        return self._averaged(self.total, self)

    def _averaged(self, weights: Floats, other: "MeanStrata") -> Means:
        """A stratum of one row borrows the spread of the side's other strata, or else of the other side's."""
        spread, df = (
            np.where(self.df > 0, own, theirs)
            for own, theirs in ((self.spread, other.spread), (self.df, other.df))
        )
        each = np.where(np.isnan(self.variance), spread[:, None] / self.effective_n, self.variance)
        (mean, size), variance = (
            self.averaged(weights),
            _sum(weights**2 * each, weights) / weights.sum(axis=1) ** 2,
        )
        error = np.sqrt(np.where((variance > 0) | (size >= FEWEST_CONSTANT), variance, np.nan))
        df = np.where(size > 1 + 1e-9, np.minimum(size - 1, df), np.nan)
        skew = _sum(weights**3 * self.third, weights) / _sum(weights**2 * self.second, weights) ** 1.5
        return Means(mean, error, df, bounds=self.bounds).skewed(skew)

    def contrast(self, other: "MeanStrata", measure: str) -> TwoMeans:
        weights = self.weights(other)
        first, second = self._averaged(weights, other), other._averaged(weights, self)
        # In strata of one row against one, as of matched pairs, the gaps' own spread is all there is.
        pairs, count = (self.df == 0) & (other.df == 0), (weights > 0).sum(axis=1)
        scale = (first.value / second.value)[:, None] if measure == "ratio" else 1.0
        gaps = self.mean - first.value[:, None] - scale * (other.mean - second.value[:, None])
        variance = _sum((weights * gaps) ** 2, weights) / weights.sum(axis=1) ** 2 * count / (count - 1)
        skew = _sum((weights * gaps) ** 3, weights) / _sum((weights * gaps) ** 2, weights) ** 1.5
        low, high = stretch_for(np.where(pairs, skew, 0))
        first = replace(first, stretch_low=first.stretch_low * low, stretch_high=first.stretch_high * high)
        first, second = (
            replace(
                side,
                std_error=np.where(pairs, error, side.std_error),
                df=np.where(pairs, count - 1.0, side.df),
            )
            for side, error in ((first, np.sqrt(variance)), (second, 0))
        )
        return TwoMeans(first, second, measure)

    def homogeneity_p(self, other: "MeanStrata") -> Floats:
        """Cochran's Q (1954) of the differences."""
        telling = self.weights(other) > 0
        precision = 1 / (self.spread[:, None] / self.effective_n + other.spread[:, None] / other.effective_n)
        gaps = self.mean - other.mean
        common = _sum(precision * gaps, telling) / _sum(precision, telling)
        return _chi_squared_p(precision * (gaps - common[:, None]) ** 2, telling)

    def steadied(self, mean: Floats, size: Floats, log: bool) -> tuple[Floats, Floats]:
        variance = self.spread[:, None] / size
        return (np.log(mean), variance / mean**2) if log else (mean, variance)


def _sum(values: Floats, among: Floats | Mask) -> Floats:
    return np.where(among > 0, values, 0).sum(axis=1)


def _chi_squared_p(terms: Floats, telling: Mask) -> Floats:
    df = telling.sum(axis=1) - 1
    return np.where(df > 0, chdtrc(np.maximum(df, 1), _sum(terms, telling)), np.nan)
