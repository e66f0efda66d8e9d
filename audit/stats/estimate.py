"""What every kind of estimate can do, whether it is of a group's own figure or of a comparison."""

from typing import Any, Protocol

import numpy as np
from scipy.special import ndtri, stdtr

from audit.config.schema import Measure
from audit.tally.cells import Array


class Estimate(Protocol):
    """NaN stands for undefined throughout."""

    @property
    def value(self) -> Array: ...

    def interval(self, confidence: float) -> tuple[Array, Array]: ...

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        """The evidence, as a normal score, that the truth lies above (side 1) or below (-1) the limit.

        Plain evidence agrees with `interval`. Cautious evidence holds its error rate in small samples.
        """


class Comparable(Protocol):
    @property
    def value(self) -> Array: ...

    @property
    def precision(self) -> Array:
        """Larger where the value is better known."""

    def versus(self, own: Array, other: Any, theirs: Array, measure: Measure) -> Estimate:
        """Compares entries `own` of this with entries `theirs` of another of the same kind."""


class Figures(Estimate, Comparable, Protocol):
    """A metric for each group."""


def critical(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def normal_score(t: Array, freedom: Array) -> Array:
    """The normal score with the same tail as Student's t."""
    return -np.sign(t) * ndtri(np.maximum(stdtr(freedom, -np.abs(t)), 1e-300))


def contrast(own: Array, theirs: Array, measure: Measure) -> Array:
    """Something over zero is infinite. A ratio to a negative reference means nothing."""
    if measure == "difference":
        return own - theirs
    return np.where((theirs < 0) | ((theirs == 0) & (own < 0)), np.nan, own / theirs)
