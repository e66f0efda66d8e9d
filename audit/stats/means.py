"""Means: Student's t for one, Welch for a difference, and the delta method on the log scale for a ratio."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from audit.config.schema import Measure
from audit.stats.estimate import contrast, normal_score
from audit.stats.rates import Rates
from audit.tally.cells import Array
from audit.tally.moments import Moments

_FEWEST_CONSTANT = 30  # fewer equal values than this say little about the spread
# A skewed variable's spread is less well known than a normal one's. The cautious test allows for that.
UNSTEADY = 6


def variance_of_mean(plain: Moments, squared: Moments, gradient: Array) -> tuple[Array, Array]:
    """The variance of a combination of means, the larger of Kish's and the linearized, and Kish's size."""

    def along(centred: Array) -> Array:
        return np.maximum(np.einsum("gi,gij,gj->g", gradient, centred, gradient), 0)

    size = plain.weight**2 / squared.weight
    offset = ((squared.mean - plain.mean) * gradient).sum(axis=1)
    linearized = (along(squared.centred) + squared.weight * offset**2) / plain.weight**2
    variance = np.maximum(along(plain.centred) / plain.weight / size, linearized) * size / (size - 1)
    return np.where((size > 1 + 1e-9) & ((variance > 0) | (size >= _FEWEST_CONSTANT)), variance, np.nan), size


@dataclass(frozen=True)
class Means:
    value: Array
    error: Array  # the standard error, of the logarithm if `log`
    freedom: Array
    log: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def of(cls, plain: Moments, squared: Moments, bounds: tuple[float, float]) -> "Means":
        """The mean of the first variable."""
        first = np.zeros_like(plain.mean)
        first[:, 0] = 1
        variance, size = variance_of_mean(plain, squared, first)
        return cls(
            np.where(plain.weight > 0, plain.mean[:, 0], np.nan), np.sqrt(variance), size - 1, bounds=bounds
        )

    def root(self) -> "Means":
        error = np.where(self.value == 0, self.error, self.error / (2 * self.value))
        return Means(np.sqrt(self.value), error, self.freedom, log=True)

    @property
    def precision(self) -> Array:
        return -self._plain_error

    @property
    def _plain_error(self) -> Array:
        return self.error * self.value if self.log else self.error

    def interval(self, confidence: float) -> tuple[Array, Array]:
        margin = stdtrit(self.freedom, (1 + confidence) / 2) * self.error
        margins = margin * np.array([[-1], [1]])
        ends = self.value * np.exp(margins * np.sign(self.value)) if self.log else self.value + margins
        low, high = np.clip(ends, *self.bounds)
        return low, high

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        gap = np.log(self.value) - np.log(limit) if self.log else self.value - limit
        return _score(side * gap, self.error, side * self.third_cumulant, self.freedom, cautious)

    @property
    def third_cumulant(self) -> Array:
        """A mean near a bound is skewed away from it. This is by how much, for a gamma variable."""
        low, high = self.bounds
        return np.nan_to_num(2 * self.error**4 * (1 / (self.value - low) - 1 / (high - self.value)))

    def versus(self, own: Array, other: "Means", theirs: Array, measure: Measure) -> "TwoMeans":
        return TwoMeans(self._take(own), other._take(theirs), measure)

    def _take(self, index: Array) -> "Means":
        return Means(self.value[index], self._plain_error[index], self.freedom[index], bounds=self.bounds)


@dataclass(frozen=True)
class TwoMeans:
    first: Means
    second: Means
    measure: Measure

    @property
    def value(self) -> Array:
        return contrast(self.first.value, self.second.value, self.measure)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        return self._estimate.interval(confidence)

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        first, second = self.first, self.second
        # A ratio can be tested as own − limit × theirs also where a mean is zero, and has no logarithm.
        scale, shift = (limit, 0) if self.measure == "ratio" else (1, limit)
        error, freedom = self._welch(first.error, scale * second.error)
        if cautious:  # Welch trusts the two spreads, and in skewed data the smaller group's runs low
            freedom = np.minimum(first.freedom, second.freedom)
        gap = first.value - scale * second.value - shift
        third = first.third_cumulant - scale**3 * second.third_cumulant
        score = _score(side * gap, error, side * third, freedom, cautious)
        if self.measure == "ratio":
            logged = self._estimate.z(limit, side, cautious)
            score = np.fmin(score, logged) if cautious else np.where(np.isfinite(logged), logged, score)
        return np.where(np.isnan(self.value), np.nan, score)

    @property
    def _estimate(self) -> Means:
        ratio = self.measure == "ratio"
        errors = (
            np.where(m.error == 0, 0, m.error / m.value) if ratio else m.error
            for m in (self.first, self.second)
        )
        return Means(self.value, *self._welch(*errors), log=ratio)

    def _welch(self, first: Array, second: Array) -> tuple[Array, Array]:
        """The standard error of a difference, and its degrees of freedom."""
        error = np.hypot(first, second)
        freedom = 1 / (
            (first / error) ** 4 / self.first.freedom + (second / error) ** 4 / self.second.freedom
        )
        return error, np.where(error == 0, self.first.freedom, freedom)


def as_rate(plain: Moments, squared: Moments) -> Rates:
    """A mean of numbers from 0 to 1, as a rate with the same variance.

    Half a row at each end stands for the rare large value that a small group has not met.
    """
    means = Means.of(plain, squared, (0, 1))
    value, size = np.clip(means.value, 0, 1), means.freedom + 1
    centre = (size * value + 0.5) / (size + 1)
    spread = (size**2 * np.nan_to_num(means.error) ** 2 + (centre**2 + (1 - centre) ** 2) / 2) / (size + 1)
    return Rates(value, size * np.maximum(centre * (1 - centre) / spread, 1))


def _score(gap: Array, error: Array, third: Array, freedom: Array, cautious: bool) -> Array:
    t = gap / error
    if not cautious:
        return normal_score(t, freedom)
    # Hall's transformation, where it weakens the evidence: a group that missed its long tail looks too sure.
    skew = np.minimum(third / error**3, 0)
    return normal_score(np.fmin(t, t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6), freedom / UNSTEADY)
