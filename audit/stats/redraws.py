"""Figures with no closed form, from seeded redraws of the tally's cells. Rows are never resampled."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from audit.config.schema import Measure
from audit.stats.estimate import contrast, critical
from audit.tally.cells import Array
from audit.tally.sums import Counts

DRAWS = 2000
_NORMAL_SCORES = ndtri((np.arange(DRAWS) + 0.5) / DRAWS)


def generator(seed: str) -> np.random.Generator:
    """Seeded by a group's name, so that its figures do not depend on which other groups there are."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(seed.encode(errors="replace")).digest()[:8]))


def redraw_cells(cells: Counts, seeds: Sequence[str], prior: Array | float = 0.5) -> Array:
    """(cells, groups, DRAWS): each cell as a gamma variable, with a half-count prior.

    With weights, a cell counts for its own effective size or its part of Kish's, whichever is smaller.
    """
    kish = cells.squared.sum(axis=1, keepdims=True) / cells.weight.sum(axis=1, keepdims=True)
    scale = np.nan_to_num(np.fmax(cells.squared / cells.weight, kish), nan=1)
    # Rounded, because the generator branches on a shape of 1, where dust from the weights would matter.
    shape = np.round(cells.weight / scale + prior, 9)
    draws = np.empty((shape.shape[1], len(seeds), DRAWS))
    for group, seed in enumerate(seeds):
        rng = generator(seed)
        for cell, size in enumerate(shape[group]):
            rng.standard_gamma(size, out=draws[cell, group])
    return draws * scale.T[:, :, None]


@dataclass(frozen=True)
class Redraws:
    value: Array
    draw: Callable[[], Array]  # (groups, DRAWS), made only when needed
    bound: Callable[[Array], Array] | None = None  # the exact end of an interval at each normal score
    log: bool = False

    @classmethod
    def of_bound(cls, value: Array, bound: Callable[[Array], Array], seeds: Sequence[str]) -> "Redraws":
        """A figure with a closed-form interval, whose comparisons need draws to keep its skew."""
        return cls(
            value,
            lambda: bound(np.array([generator(seed).permutation(_NORMAL_SCORES) for seed in seeds])),
            bound,
        )

    @cached_property
    def draws(self) -> Array:
        return self.draw()

    @property
    def precision(self) -> Array:
        return -self.draws.std(axis=1)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        if self.bound:
            low, high = self.bound(critical(confidence) * np.array([[-1.0, 1.0]])).T
        else:
            ordered = np.sort(self.draws, axis=1)
            outside = int(round((1 - confidence) / 2 * DRAWS, 6))
            low, high = np.where(
                np.isnan(ordered[:, -1]), np.nan, ordered[:, [max(outside - 1, 0), -max(outside, 1)]].T
            )
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        beyond = ndtri(np.mean(side * (self.draws - limit) > 0, axis=1))
        draws, limit = (
            (np.log(np.maximum(self.draws, 1e-12)), np.log(limit)) if self.log else (self.draws, limit)
        )
        normal = side * (draws.mean(axis=1) - limit) / draws.std(axis=1)
        # The draws cannot show a tail smaller than one in DRAWS. The normal tail can.
        plain = np.where(
            np.isinf(beyond), np.sign(beyond) * np.fmax(np.abs(normal), _NORMAL_SCORES[-1]), beyond
        )
        return np.where(
            np.isnan(self.value + normal), np.nan, np.minimum(beyond, normal) if cautious else plain
        )

    def versus(self, own: Array, other: "Redraws", theirs: Array, measure: Measure) -> "Redraws":
        return Redraws(
            contrast(self.value[own], other.value[theirs], measure),
            lambda: contrast(self.draws[own], other.draws[theirs], measure),
            log=measure == "ratio",
        )
