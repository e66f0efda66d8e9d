"""Figures with no closed form, from seeded redraws of the tally's cells. Rows are never resampled."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from audit.config.schema import Measure
from audit.stats.estimate import contrast, critical, normal_score
from audit.tally.cells import Array
from audit.tally.sums import Counts

DRAWS = 2000
_AT_ONCE = 16  # pairs of groups whose draws fit in the processor's cache
_ONES = np.ones(DRAWS)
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
    freedom: Array | None = None  # where `bound` rests on an estimated spread: how well that is known

    @classmethod
    def of_bound(
        cls, value: Array, bound: Callable[[Array], Array], seeds: Sequence[str], freedom: Array | None = None
    ) -> "Redraws":
        """A figure with a closed-form interval, whose comparisons need draws to keep its skew."""
        return cls(
            value,
            lambda: bound(np.array([generator(seed).permutation(_NORMAL_SCORES) for seed in seeds])),
            bound,
            None if freedom is None else np.maximum(freedom, 1),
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
            low, high = _ends(self.draws, confidence)
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        score = _z(_summary(self.draws - limit, side), cautious, self.freedom)
        return np.where(np.isnan(self.value), np.nan, score)

    def versus(self, own: Array, other: "Redraws", theirs: Array, measure: Measure) -> "TwoRedraws":
        return TwoRedraws(self, own, other, theirs, measure)


@dataclass(frozen=True)
class TwoRedraws:
    first: Redraws
    own: Array
    second: Redraws
    theirs: Array
    measure: Measure

    @property
    def value(self) -> Array:
        return contrast(self.first.value[self.own], self.second.value[self.theirs], self.measure)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        first, second = self.first.draws[self.own], self.second.draws[self.theirs]
        draws = contrast(first, second, self.measure)
        # Zero over zero could be any ratio, so it counts against both ends.
        unknown = (first == 0) & (second == 0) & (self.measure == "ratio")
        if unknown.any():
            low = _ends(np.where(unknown, 0, draws), confidence)[0]
            high = _ends(np.where(unknown, np.inf, draws), confidence)[1]
        else:
            low, high = _ends(draws, confidence)
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        """A ratio is tested as own − limit × theirs, which stays finite where theirs may be zero."""
        scale, shift = (limit, 0) if self.measure == "ratio" else (1, limit)
        rivals, rival = np.unique(self.theirs, return_inverse=True)
        benchmark, summaries = scale * self.second.draws[rivals] + shift, np.empty((3, len(self.own)))
        for start in range(0, len(self.own), _AT_ONCE):
            run = slice(start, start + _AT_ONCE)
            excess = self.first.draws[self.own[run]]
            excess -= benchmark[rival[run]]
            summaries[:, run] = _summary(excess, side)
        freedom = None
        if self.first.freedom is not None and self.second.freedom is not None:
            freedom = np.minimum(self.first.freedom[self.own], self.second.freedom[self.theirs])
        return np.where(np.isnan(self.value), np.nan, _z(summaries, cautious, freedom))


def _ends(draws: Array, confidence: float) -> tuple[Array, Array]:
    ordered, outside = np.sort(draws, axis=1), max(int(round((1 - confidence) / 2 * DRAWS, 6)), 1)
    low, high = np.where(np.isnan(ordered[:, -1]), np.nan, ordered[:, [outside - 1, -outside]].T)
    return low, high


def _summary(excess: Array, side: int) -> Array:
    """Of draws less the limit: how many are beyond it on `side`, their sum that way, and their squares."""
    beyond = np.bitwise_count(np.packbits(excess > 0 if side > 0 else excess < 0, axis=1)).sum(axis=1)
    return np.array([beyond, side * (excess @ _ONES), np.vecdot(excess, excess)])


def _z(summary: Array, cautious: bool, freedom: Array | None) -> Array:
    share, mean, square = summary / DRAWS
    beyond, normal = ndtri(share), mean / np.sqrt(np.maximum(square - mean**2, 0))
    if cautious:
        weaker = np.minimum(beyond, normal)
        return weaker if freedom is None else normal_score(weaker, freedom)
    # The draws cannot show a tail smaller than one in DRAWS. The normal tail can.
    far = np.sign(beyond) * np.maximum(np.abs(normal), _NORMAL_SCORES[-1])
    return np.where(np.isinf(beyond), far, beyond)
