"""Means: Student's t for one, Welch for a difference, and the delta method on the log scale for a ratio."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from audit.config.schema import Measure
from audit.stats.estimate import contrast
from audit.tally.cells import Array
from audit.tally.moments import Moments

_FEWEST_CONSTANT = 30  # fewer equal values than this say little about the spread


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
    slack: Array | float = (
        0.0  # what a cautious test moves the value toward the limit, on the scale of `error`
    )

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
        ends = (
            self.value * np.exp(sign * margin) if self.log else self.value + sign * margin for sign in (-1, 1)
        )
        return np.clip(next(ends), *self.bounds), np.clip(next(ends), *self.bounds)

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        gap = np.log(self.value) - np.log(limit) if self.log else self.value - limit
        t = (side * gap - self.slack * cautious) / self.error
        return -np.sign(t) * ndtri(np.maximum(stdtr(self.freedom, -np.abs(t)), 1e-300))

    def versus(self, own: Array, other: "Means", theirs: Array, measure: Measure) -> "Means":
        values = self.value[own], other.value[theirs]
        first, second = self._plain_error[own] ** 2, other._plain_error[theirs] ** 2
        if measure == "ratio":
            first, second = first / values[0] ** 2, second / values[1] ** 2
        variance = first + second
        welch = variance**2 / (first**2 / self.freedom[own] + second**2 / other.freedom[theirs])
        freedom = np.where(variance == 0, self.freedom[own], welch)
        return Means(contrast(*values, measure), np.sqrt(variance), freedom, log=measure == "ratio")
