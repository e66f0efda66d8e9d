"""Groups that are given as probabilities: the weighted and the linear estimator, and the span of both.

Neither is safe alone: see Chen et al. (2019) and Elzayn et al. (2025). Ratios follow Fieller (1954).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats, Indices, Mask
from audit.stats.estimate import (
    ENDS,
    Estimate,
    Interval,
    Limit,
    PerEntry,
    contrast,
    critical,
    normal_score,
    unwrapped,
)
from audit.stats.means import UNSTEADY, Standardized
from audit.tally.aggregates import Grouping, MembershipSums

_FEW_HITS = 5


class Fit(NamedTuple):
    """One estimator, by slice."""

    value: Floats  # (slices, groups)
    covariance: Floats  # (slices, groups, groups)
    per_case: Floats  # the same, were the variance of each case 1


def _fits(sums: MembershipSums) -> tuple[Fit, Fit]:
    gram, by_pair = sums.fourth.sum(axis=(3, 4)), sums.third.sum(axis=3)
    mass, totals = gram.sum(axis=2), by_pair.sum(axis=2)
    present = mass > 0
    # The missing group, which is the last, is known for certain and has its own rows.
    n, groups = mass[:, :-1].sum(axis=1), present[:, :-1].sum(axis=1)

    def corrected(matrix: Floats, lost: Indices | int) -> Floats:
        return matrix * np.where(n > lost, n / (n - lost), np.nan)[:, None, None]

    mean, outer = np.nan_to_num(totals / mass), np.where(present, mass, 1)
    outer = outer[:, :, None] * outer[:, None, :]
    residual = (
        sums.second
        - (mean[:, :, None] + mean[:, None, :]) * by_pair
        + mean[:, :, None] * mean[:, None, :] * gram
    )
    weighted = Fit(mean, corrected(residual / outer, 1), gram / outer)

    identity = np.eye(mass.shape[1])
    gram = gram + identity * ~present[:, None, :]
    scale = np.sqrt(np.einsum("sii->si", gram))
    scale = scale[:, :, None] * scale[:, None, :]
    singular = (np.linalg.eigvalsh(gram / scale)[:, 0] < 1e-9)[:, None, None]
    inverse = np.where(singular, np.nan, np.linalg.inv(np.where(singular, identity, gram / scale)) / scale)
    beta = np.einsum("sij,sj->si", inverse, totals)
    meat = sums.second - 2 * np.einsum("sijk,sk->sij", sums.third, beta)
    meat += np.einsum("sijkl,sk,sl->sij", sums.fourth, beta, beta)
    return Fit(beta, corrected(inverse @ meat @ inverse, groups), inverse), weighted


@dataclass(frozen=True)
class Combination(PerEntry):
    """Each entry as a weighted sum of its slice's groups: itself or, for a rest, the others."""

    fit: Fit
    slice_of: Indices
    coefficients: Floats
    origin: float
    floor: Floats  # the least variance of one case

    @property
    def value(self) -> Floats:
        return (self.fit.value[self.slice_of] * self.coefficients).sum(axis=1) + self.origin

    def _along(self, matrix: Floats, other: "Combination") -> Floats:
        return np.einsum("ei,eij,ej->e", self.coefficients, matrix[self.slice_of], other.coefficients)

    @property
    def effective_n(self) -> Floats:
        return 1 / self._along(self.fit.per_case, self)

    @property
    def variance(self) -> Floats:
        return np.maximum(self._along(self.fit.covariance, self), self.floor / self.effective_n)

    def contrast(self, other: "Combination", measure: str, is_rate: bool) -> "Fieller":
        covariance = self._along(self.fit.covariance, other) if other.fit is self.fit else 0 * self.value
        size = np.minimum(self.effective_n, other.effective_n)
        return Fieller(
            self.value, other.value, self.variance, covariance, other.variance, size, measure, is_rate
        )

    def alone(self, is_rate: bool) -> "Fieller":
        zero = 0 * self.value
        return Fieller(self.value, zero, self.variance, zero, zero, self.effective_n, "difference", is_rate)


class Fieller(NamedTuple):
    """The ratio or the difference of two jointly normal estimates."""

    first: Floats
    second: Floats
    first_variance: Floats
    covariance: Floats
    second_variance: Floats
    effective_n: Floats
    measure: str
    is_rate: bool

    @property
    def value(self) -> Floats:
        return contrast(self.first, self.second, self.measure)

    def _variance(self, scale: Limit) -> Floats:
        return np.maximum(
            self.first_variance - 2 * scale * self.covariance + scale**2 * self.second_variance, 0
        )

    def interval(self, confidence: float) -> Interval:
        z = critical(confidence)
        if self.measure != "ratio":
            low, high = self.value + z * np.sqrt(self._variance(1)) * ENDS
            return low, high
        a, c = self.second**2 - z**2 * self.second_variance, self.first**2 - z**2 * self.first_variance
        b = self.first * self.second - z**2 * self.covariance
        low, high = (b + ENDS * np.sqrt(np.maximum(b**2 - a * c, 0))) / a
        # A reference that may be zero leaves the ratio unbounded.
        unbounded = (a <= 0) | (self.second <= 0)
        least = np.where((a < 0) & (c > 0) & (self.first > 0), low, 0)
        return np.where(unbounded, least, low), np.where(unbounded, np.inf, high)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        scale, shift = (limit, 0) if self.measure == "ratio" else (1, limit)
        gap, error = side * (self.first - scale * self.second - shift), np.sqrt(self._variance(scale))
        if not conservative:
            return gap / error
        if self.is_rate:  # half a case toward the limit, and Student's tail for the estimated variance
            return normal_score((gap - 0.5 / self.effective_n) / error, self.effective_n / UNSTEADY)
        return normal_score(gap / error, self.effective_n / UNSTEADY)


@dataclass(frozen=True)
class Span:
    """The linear figure where it is possible and else the weighted one, with the span of both intervals."""

    linear: Fieller
    weighted: Fieller
    is_linear: Mask
    bounds: tuple[float, float]

    @property
    def sides(self) -> tuple[Floats, Floats]:
        first, second = np.where(self.is_linear, self.linear[:2], self.weighted[:2])
        return first, second

    @property
    def weighted_alone(self) -> "Span":
        return Span(self.weighted, self.weighted, self.is_linear, self.bounds)

    @property
    def value(self) -> Floats:
        return contrast(*self.sides, self.linear.measure)

    def interval(self, confidence: float) -> Interval:
        (low, high), (other_low, other_high) = (
            self.linear.interval(confidence),
            self.weighted.interval(confidence),
        )
        ends = np.clip([np.fmin(low, other_low), np.fmax(high, other_high)], *self.bounds)
        low, high = np.where(self._is_saturated, np.nan, ends)
        return low, high

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        """A claim must hold under both."""
        weighted = self.weighted.z(limit, side, conservative)
        both = np.fmin(self.linear.z(limit, side, conservative), weighted)
        return np.where(np.isnan(weighted) | self._is_saturated, np.nan, both)

    @property
    def _is_saturated(self) -> Mask:
        """With no more rows than groups, the linear figure fits exactly and has no variance."""
        return self.is_linear & np.isnan(self.linear.first_variance + self.linear.second_variance)


@dataclass(frozen=True)
class UncertainGroups(PerEntry):
    linear: Combination
    weighted: Combination
    is_rate: bool
    bounds: tuple[float, float]

    @classmethod
    def with_rests(
        cls, grouping: Grouping, sums: MembershipSums, is_rate: bool, bounds: tuple[float, float]
    ) -> tuple["UncertainGroups", "UncertainGroups"]:
        fits, slice_of = _fits(sums), grouping.slice_of
        mass = sums.fourth.sum(axis=(2, 3, 4))[slice_of]
        own = np.eye(mass.shape[1])[sums.place]

        def of(among: Floats) -> "UncertainGroups":
            cases = (among * mass).sum(axis=1)
            coefficients = among * mass / cases[:, None]
            hits = (fits[1].value[slice_of] * coefficients).sum(axis=1) * cases
            # With few hits the residuals understate the variance, and with none they make it zero.
            rate = (hits + 2) / (cases + 4)
            floor = np.where(is_rate & (np.minimum(hits, cases - hits) < _FEW_HITS), rate * (1 - rate), 0)
            linear, weighted = (Combination(fit, slice_of, coefficients, sums.origin, floor) for fit in fits)
            return cls(linear, weighted, is_rate, bounds)

        return of(own), of((1 - own) * (np.arange(mass.shape[1]) < mass.shape[1] - 1))

    @property
    def _possible(self) -> Mask:
        return (self.linear.value >= self.bounds[0] - 1e-9) & (self.linear.value <= self.bounds[1] + 1e-9)

    @property
    def span(self) -> Span:
        return Span(
            self.linear.alone(self.is_rate), self.weighted.alone(self.is_rate), self._possible, self.bounds
        )

    @property
    def value(self) -> Floats:
        return np.clip(self.span.value, *self.bounds)

    @property
    def precision(self) -> Floats:
        return -self.weighted.variance

    def interval(self, confidence: float) -> Interval:
        return self.span.interval(confidence)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        return self.span.z(limit, side, conservative)

    def contrast(self, other: "UncertainGroups", measure: str) -> Span:
        low, high = self.bounds
        bounds = (0 if low >= 0 else -np.inf, np.inf) if measure == "ratio" else (low - high, high - low)
        linear, weighted = (
            own.contrast(theirs, measure, self.is_rate)._replace(
                first=_without_dust(own.value, self.bounds), second=_without_dust(theirs.value, self.bounds)
            )
            for own, theirs in ((self.linear, other.linear), (self.weighted, other.weighted))
        )
        return Span(linear, weighted, self._possible & other._possible, bounds)


def span_of(estimate: Estimate) -> Span | None:
    """Both estimators, where an estimate rests on probabilities. For a standardized one, before it was."""
    inner = unwrapped(estimate.difference if isinstance(estimate, Standardized) else estimate)
    return inner.span if isinstance(inner, UncertainGroups) else inner if isinstance(inner, Span) else None


def _without_dust(values: Floats, bounds: tuple[float, float]) -> Floats:
    """A rate of −1e-17 is zero, and a ratio to it is no more negative than one to zero."""
    return np.where(np.abs(values - bounds[0]) < 1e-9, bounds[0], values)
