"""What every kind of estimate can do, whether it is of a group's own figure or of a comparison."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Protocol, Self

import numpy as np
from scipy.special import ndtri, stdtr

from audit.common.arrays import Floats, Indices, Mask

Limit = float | Floats
Interval = tuple[Floats, Floats]
ENDS = np.array([[-1.0], [1.0]])  # times a margin: both ends of an interval at once
_BISECTIONS = 42


class Estimate(Protocol):
    """NaN stands for undefined throughout."""

    @property
    def value(self) -> Floats: ...

    def interval(self, confidence: float) -> Interval: ...

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        """The evidence, as a normal score, that the truth lies above (side 1) or below (-1) the limit.

        Plain evidence agrees with `interval`. Conservative evidence holds its error rate in small samples.
        """


class PerEntryEstimate(Estimate, Protocol):
    def take(self, index: Indices) -> Self: ...


class Comparable(Protocol):
    def take(self, index: Indices) -> Self: ...

    def contrast(self, other: Any, measure: str) -> Estimate:
        """The ratio or the difference of each entry and the one at its place in another of this kind."""


class Estimates(Estimate, Comparable, Protocol):
    """A metric for each group."""

    @property
    def precision(self) -> Floats:
        """Larger where the value is better known."""


class Joint(Protocol):
    """A comparison that is made from both groups' rows together, and not from each one's own figure.

    Its methods take an entry and its reference, pair by pair. The reference -1 is none.
    """

    @property
    def loss(self) -> str:
        """What a case lacks that is left out."""

    def contrast(self, own: Indices, reference: Indices, measure: str) -> Estimate: ...

    def figures(self, own: Indices, reference: Indices) -> tuple[Floats, Floats]:
        """The two that are compared."""

    def cases(self, own: Indices, reference: Indices) -> tuple[Floats, Floats]:
        """On each side, those that are really compared."""

    def share_lost(self, own: Indices, reference: Indices, cases: tuple[Floats, Floats]) -> Floats:
        """Of each entry's cases, given all that each side has."""


@dataclass(frozen=True)
class PerEntry:
    """Every array field starts with one place per entry."""

    def take(self, index: Indices) -> Self:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {id(v): v for v in parts.values() if isinstance(v, np.ndarray)}  # fields may share one
        copies = {key: array[index] for key, array in arrays.items()}
        taken: dict[str, Any] = {k: copies[id(v)] for k, v in parts.items() if id(v) in copies}
        taken |= {k: v.take(index) for k, v in parts.items() if isinstance(v, PerEntry)}
        return replace(self, **taken)


@dataclass(frozen=True)
class Withheld(PerEntry):
    """Figures of which some have no interval and no test, as the usual ones would mislead."""

    inner: Any
    mask: Mask

    @property
    def value(self) -> Floats:
        return self.inner.value

    @property
    def precision(self) -> Floats:
        return np.where(self.mask, np.nan, self.inner.precision)

    def interval(self, confidence: float) -> Interval:
        if self.mask.all():
            return np.full(len(self.mask), np.nan), np.full(len(self.mask), np.nan)
        low, high = np.where(self.mask, np.nan, self.inner.interval(confidence))
        return low, high

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        return np.where(
            self.mask, np.nan, np.nan if self.mask.all() else self.inner.z(limit, side, conservative)
        )

    def contrast(self, other: "Withheld", measure: str) -> "Withheld":
        return Withheld(self.inner.contrast(other.inner, measure), self.mask | other.mask)


def unwrapped(estimate: Any) -> Any:
    return unwrapped(estimate.inner) if isinstance(estimate, Withheld) else estimate


def critical(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def critical_among(tests: Limit, confidence: float) -> Floats:
    """The normal score that one of so many tests must reach, by Bonferroni's correction."""
    return -ndtri((1 - confidence) / 2 / np.maximum(tests, 1))


def normal_score(t: Floats, df: Floats) -> Floats:
    """The normal score with the same tail as Student's t."""
    return -np.sign(t) * ndtri(np.maximum(stdtr(df, -np.abs(t)), 1e-300))


def contrast(group: Floats, reference: Floats, measure: str) -> Floats:
    """Something over zero is infinite. A ratio to a negative reference means nothing."""
    if measure != "ratio":
        return group - reference
    return np.where((reference < 0) | ((reference == 0) & (group < 0)), np.nan, group / reference)


def invert(score: Callable[[Floats], Floats], reach: float, size: int, confidence: float) -> Floats:
    """Both ends of a score interval within ±reach, by bisection. The score falls as the hypothesis rises."""
    target = -critical(confidence) * ENDS
    middle, step = np.zeros((2, size)), reach
    for _ in range(_BISECTIONS):
        step /= 2
        middle += np.where(score(middle) > target, step, -step)
    return middle


def apart(first: Floats, first_ends: Interval, second: Floats, second_ends: Interval) -> Interval:
    """The interval of a difference of independent figures, from their own (Zou and Donner 2008)."""
    (low, high), (other_low, other_high) = first_ends, second_ends
    gap = first - second
    return gap - np.hypot(first - low, other_high - second), gap + np.hypot(high - first, second - other_low)
