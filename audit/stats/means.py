"""Means: Student's t for one, Welch (1947) for a difference, and the delta method on logs for a ratio."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from audit.common.arrays import Floats
from audit.stats.estimate import ENDS, Estimate, Interval, Limit, PerEntry, contrast, critical, normal_score
from audit.stats.rates import Rates
from audit.stats.tails import skew_of_mean, stretch_for
from audit.tally.aggregates import VariableSums

FEWEST_CONSTANT = 30  # fewer equal values than this say little about the spread
# A skewed variable's spread is less well known than a normal one's. The conservative test allows for that.
UNSTEADY = 6


def linearized_variance(sums: VariableSums, gradient: Floats) -> Floats:
    """Of a combination of the terms' means: the larger of Kish's variance and the linearized one."""
    plain, squared, size = sums.plain, sums.squared, sums.effective_n

    def along(centred: Floats) -> Floats:
        return np.maximum(np.einsum("...i,...ij,...j->...", gradient, centred, gradient), 0)

    offset = ((squared.mean - plain.mean) * gradient).sum(axis=-1)
    linearized = (along(squared.centred) + squared.weight * offset**2) / plain.weight**2
    variance = np.maximum(along(plain.centred) / plain.weight / size, linearized) * size / (size - 1)
    return np.where(size > 1 + 1e-9, variance, np.nan)


def variance_of_mean(sums: VariableSums, gradient: Floats) -> Floats:
    variance = linearized_variance(sums, gradient)
    return np.where((variance > 0) | (sums.effective_n >= FEWEST_CONSTANT), variance, np.nan)


def first_term(sums: VariableSums) -> Floats:
    """The gradient of the first term's mean."""
    return np.broadcast_to(np.eye(sums.plain.mean.shape[-1])[0], sums.plain.mean.shape)


@dataclass(frozen=True)
class Means(PerEntry):
    value: Floats
    std_error: Floats  # of the logarithm if `log`
    df: Floats
    log: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)
    unsteady: Floats | float = UNSTEADY
    stretch_low: Floats | float = 1.0
    stretch_high: Floats | float = 1.0

    @classmethod
    def of(cls, sums: VariableSums, bounds: tuple[float, float]) -> "Means":
        value = np.where(sums.plain.weight > 0, sums.plain.mean[:, 0], np.nan)
        error = np.sqrt(variance_of_mean(sums, first_term(sums)))
        return cls(value, error, sums.effective_n - 1, bounds=bounds).skewed(skew_of_mean(sums))

    def skewed(self, skew: Floats) -> "Means":
        """With more room on the side of its tail."""
        low, high = stretch_for(skew)
        return replace(self, stretch_low=low, stretch_high=high)

    def negated(self) -> "Means":
        return replace(self, value=-self.value, stretch_low=self.stretch_high, stretch_high=self.stretch_low)

    def error(self, side: int) -> Floats:
        """Toward the upper end (1) or the lower."""
        return self.std_error * (self.stretch_high if side > 0 else self.stretch_low)

    def root(self) -> "Means":
        error = np.where(self.value == 0, self.std_error, self.std_error / (2 * self.value))
        return replace(self, value=np.sqrt(self.value), std_error=error, log=True, bounds=(-np.inf, np.inf))

    def unlogged(self) -> "Means":
        return replace(self, std_error=self.std_error * self.value, log=False) if self.log else self

    @property
    def precision(self) -> Floats:
        return -self.unlogged().std_error

    def interval(self, confidence: float) -> Interval:
        margins = stdtrit(self.df, (1 + confidence) / 2) * np.array([-self.error(-1), self.error(1)])
        ends = self.value * np.exp(margins * np.sign(self.value)) if self.log else self.value + margins
        low, high = np.clip(ends, *self.bounds)
        return low, high

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        gap = np.log(self.value) - np.log(limit) if self.log else self.value - limit
        df = self.df / self.unsteady if conservative else self.df
        return _score(side * gap, self.error(-side), side * self.third_cumulant, df, conservative)

    @property
    def third_cumulant(self) -> Floats:
        """A mean near a bound is skewed away from it. This is by how much, for a gamma variable."""
        low, high = self.bounds
        return np.nan_to_num(2 * self.std_error**4 * (1 / (self.value - low) - 1 / (high - self.value)))

    def contrast(self, other: "Means", measure: str) -> "TwoMeans":
        return TwoMeans(self.unlogged(), other.unlogged(), measure)


@dataclass(frozen=True)
class TwoMeans:
    first: Means
    second: Means
    measure: str
    correlation: Floats | None = None  # where the two may share clusters

    @property
    def value(self) -> Floats:
        return contrast(self.first.value, self.second.value, self.measure)

    def interval(self, confidence: float) -> Interval:
        return self._estimate.interval(confidence)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        first, second = self.first, self.second
        # A ratio can be tested as group − limit × reference also where a mean is zero, and has no logarithm.
        scale, shift = (limit, 0) if self.measure == "ratio" else (1, limit)
        df = self._of_difference(first.std_error, scale * second.std_error)[1]
        error = self._of_difference(first.error(-side), scale * second.error(side))[0]
        if conservative:  # Welch trusts the two spreads, and in skewed data the smaller group's runs low
            df = np.minimum(first.df, second.df) / first.unsteady
        gap = first.value - scale * second.value - shift
        third = first.third_cumulant - scale**3 * second.third_cumulant
        score = _score(side * gap, error, side * third, df, conservative)
        if self.measure == "ratio":
            logged = self._estimate.z(limit, side, conservative)
            score = np.fmin(score, logged) if conservative else np.where(np.isfinite(logged), logged, score)
        return np.where(np.isnan(self.value), np.nan, score)

    @property
    def _estimate(self) -> Means:
        ratio = self.measure == "ratio"

        def relative(means: Means, error: Floats) -> Floats:
            return np.where(error == 0, 0, error / means.value) if ratio else error

        def combined(first: Floats, second: Floats) -> tuple[Floats, Floats]:
            return self._of_difference(relative(self.first, first), relative(self.second, second))

        error, df = combined(self.first.std_error, self.second.std_error)
        # The gap is larger where the first is higher or the second is lower.
        low, high = (
            np.where(error > 0, combined(self.first.error(side), self.second.error(-side))[0] / error, 1)
            for side in (-1, 1)
        )
        unsteady = self.first.unsteady
        return Means(self.value, error, df, ratio, unsteady=unsteady, stretch_low=low, stretch_high=high)

    def _of_difference(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """The standard error, and its degrees of freedom."""
        if self.correlation is not None:
            variance = first**2 + second**2 - 2 * self.correlation * first * second
            return np.sqrt(np.maximum(variance, 0)), np.minimum(self.first.df, self.second.df)
        error = np.hypot(first, second)
        df = 1 / ((first / error) ** 4 / self.first.df + (second / error) ** 4 / self.second.df)
        return error, np.where(error == 0, self.first.df, df)


@dataclass(frozen=True)
class Standardized:
    """A difference of means in standard deviations, whose own error counts too (Hedges and Olkin 1985)."""

    difference: Estimate
    deviation: Floats
    effective_n: Floats  # of the rows behind the deviation

    @property
    def value(self) -> Floats:
        return np.where(
            self.deviation == 0, 0 * self.difference.value, self.difference.value / self.deviation
        )

    def interval(self, confidence: float) -> Interval:
        margins = np.array(self.difference.interval(confidence)) / self.deviation - self.value
        low, high = self.value + ENDS * np.hypot(margins, critical(confidence) * self._error_of(self.value))
        return low, high

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        score = self.difference.z(limit * self.deviation, side, conservative)
        return np.sign(score) / np.hypot(
            1 / score, np.nan_to_num(self._error_of(limit) / (self.value - limit))
        )

    def _error_of(self, value: Limit) -> Floats:
        return value / np.sqrt(2 * (self.effective_n - 1))


def as_rate(sums: VariableSums) -> Rates:
    """A mean of numbers from 0 to 1, as a rate with the same variance.

    Half a row at each end stands for the rare large value that a small group has not met.
    """
    means = Means.of(sums, (0, 1))
    value, size = np.clip(means.value, 0, 1), means.df + 1
    centre = (size * value + 0.5) / (size + 1)
    spread = (size**2 * np.nan_to_num(means.std_error) ** 2 + (centre**2 + (1 - centre) ** 2) / 2) / (
        size + 1
    )
    return Rates(value, size * np.maximum(centre * (1 - centre) / spread, 1))


def _score(gap: Floats, error: Floats, third: Floats, df: Floats, conservative: bool) -> Floats:
    t = gap / error
    if not conservative:
        return normal_score(t, df)
    # Hall's transformation (1992), where it weakens the evidence: a missed tail makes a group too sure.
    skew = np.minimum(third / error**3, 0)
    return normal_score(np.fmin(t, t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6), df)
